// Package api_test reads the binary's REST and GraphQL as applications do.
package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const transfers = "/v1/events/token/transfer"

var (
	token, other = fakechain.Address(1), fakechain.Address(2)
	alice, bob   = fakechain.Address(3), fakechain.Address(4)

	tokenContract = fmt.Sprintf("contracts:\n- {name: token, addresses: [%q], abi: {standard: erc20}}\n", token)
	balances      = `rollups:
		- name: balances
		  keys: [account]
		  values: [{name: balance, aggregate: Sum}, {name: "how many? 100%", aggregate: Count}]
		  from:
		  - {contract: token, event: Transfer, columns: {account: to, balance: value}}
		  - {contract: token, event: Transfer, columns: {account: from, balance: -value}}
		- {name: hourly, bucket: Hour, values: [{name: value, aggregate: Sum}], from: [{contract: token, event: Transfer}]}
		- {name: flows, bucket: Minute, keys: [from], values: [{name: value, aggregate: Sum}], from: [{contract: token, event: Transfer}]}
		- {name: total, values: [{name: value, aggregate: Sum}], from: [{contract: token, event: Transfer}]}
		`
)

// world is a chain, a node and an indexer.
type world struct {
	*harness.Indexer
	*fakechain.Chain
	t    *testing.T
	node *fakechain.Endpoint
	rng  *rand.Rand
	// header goes with each request.
	header http.Header
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	c := fakechain.New(t)
	return &world{harness.New(t, ""), c, t, c.Endpoint(), rand.New(rand.NewPCG(7, 1)), http.Header{}}
}

// run is a subtest on the same indexer.
func (w *world) run(name string, test func(*world)) {
	w.t.Run(name, func(t *testing.T) {
		sub := *w
		sub.t, sub.header = t, w.header.Clone()
		test(&sub)
	})
}

func (w *world) edit(spec string) {
	w.Apply("chainId: 31337\nheadDepth: 0\npollInterval: 50ms\nendpoints: [{name: node, url: %q}]\n%s", w.node.URL(), spec)
}

func (w *world) follow(spec string) {
	w.edit(spec)
	w.Start()
	w.AwaitScanned(w.Head())
}

// fork replaces the newest blocks with some of random transfers.
func (w *world) fork(drop, blocks int) chain.Header {
	return w.Reorg(drop, fakechain.RandomBlocks(w.rng, blocks, token, token, other)...)
}

type reply struct {
	*http.Response
	body []byte
}

func (w *world) open(method, path string, body io.Reader) *http.Response {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), method, "http://"+w.Address("listen")+path, body)
	require.NoError(w.t, err)
	request.Header, request.Host = w.header.Clone(), w.header.Get("Host")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	client := http.Client{Timeout: harness.Patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	require.NoError(w.t, err)
	return response
}

func (w *world) send(method, path string, body io.Reader) reply {
	w.t.Helper()
	response := w.open(method, path, body)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(w.t, err)
	return reply{response, data}
}

func (w *world) get(path string) reply {
	w.t.Helper()
	return w.send(http.MethodGet, path, nil)
}

type object = map[string]any

func parse[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value), "%s", data)
	return value
}

type blocks struct{ FromBlock, ToBlock uint64 }

type page struct {
	Items                      []object
	Next                       *string
	WholeThrough, IndexedBlock int64
	Gap                        *blocks
	Waiting                    bool
}

func (w *world) page(path string) page {
	w.t.Helper()
	r := w.get(path)
	require.Equal(w.t, http.StatusOK, r.StatusCode, "%s: %s", path, r.body)
	return parse[page](w.t, r.body)
}

// after returns the path, which has parameters, of the page after p.
func after(path string, p page) string { return path + "&cursor=" + *p.Next }

// pages returns the rows from a page on, up to the end or to a gap, and the last page.
func (w *world) pages(path string, p page) ([]object, page) {
	w.t.Helper()
	rows := p.Items
	for ; p.Next != nil && !p.Waiting; rows = append(rows, p.Items...) {
		p = w.page(after(path, p))
	}
	return rows, p
}

func (w *world) all(path string) []object {
	w.t.Helper()
	rows, last := w.pages(path, w.page(path))
	require.Nil(w.t, last.Next)
	return rows
}

type problem struct {
	Error string
	blocks
}

func (w *world) refused(path string, status int, mention string) problem {
	w.t.Helper()
	r := w.get(path)
	require.Equal(w.t, status, r.StatusCode, "%.200s: %s", path, r.body)
	p := parse[problem](w.t, r.body)
	require.Contains(w.t, p.Error, mention)
	return p
}

// truth returns the token's canonical transfers that pass a test, if there is one.
func (w *world) truth(tests ...func(chain.Log) bool) []string {
	var logs []chain.Log
	for _, l := range w.Logs() {
		if len(tests) == 0 || tests[0](l) {
			logs = append(logs, l)
		}
	}
	return harness.Transfers(logs, token)
}

// lines spells transfers as truth does.
func lines(rows []object) []string {
	all := []string{}
	for _, row := range rows {
		at, _ := time.Parse(time.RFC3339, row["block_time"].(string))
		line := fmt.Sprint(row["block_number"], "|", at.Unix(), "|")
		all = append(all, line+columns([]object{row}, "block_hash", "tx_index", "log_index", "tx_hash", "contract_address", "from", "to", "value")[0])
	}
	return all
}

// columns spells some columns of each row as harness.Query does.
func columns(rows []object, names ...string) []string {
	all := []string{}
	for _, row := range rows {
		var values []string
		for _, name := range names {
			values = append(values, fmt.Sprint(row[name]))
		}
		all = append(all, strings.Join(values, "|"))
	}
	return all
}

func blockOf(row object) uint64 {
	n, _ := row["block_number"].(json.Number).Int64()
	return uint64(n)
}
