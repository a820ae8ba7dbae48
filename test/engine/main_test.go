// Package engine_test runs the binary against nodes and PostgreSQL, and checks what users see.
package engine_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type faults = fakechain.Faults

var (
	token, other = fakechain.Address(1), fakechain.Address(2)
	alice, bob   = fakechain.Address(3), fakechain.Address(4)
	transfers    = harness.TransfersIn("token_transfer")
	// fast is a chain whose blocks take less than a second, so that its head is read by range.
	fast = fakechain.BlockSeconds(0)
)

const (
	getLogs     = "eth_getLogs"
	getHeader   = "eth_getBlockByNumber"
	getReceipts = "eth_getBlockReceipts"
)

// world is a chain on which two tokens trade, of which the indexer wants one.
type world struct {
	*fakechain.Chain
	t   *testing.T
	rng *rand.Rand
}

func newWorld(t *testing.T, blocks int, options ...fakechain.Option) *world {
	t.Parallel()
	w := &world{fakechain.New(t, options...), t, rand.New(rand.NewPCG(1, 0))}
	w.grow(blocks)
	return w
}

func (w *world) grow(blocks int) chain.Header { return w.fork(0, blocks) }

func (w *world) fork(drop, blocks int) chain.Header {
	return w.Reorg(drop, fakechain.RandomBlocks(w.rng, blocks, token, token, other)...)
}

func transfer(value uint64) fakechain.Log { return fakechain.Transfer(token, alice, bob, value) }

// endpoint is an entry of spec.endpoints.
func endpoint(name string, e *fakechain.Endpoint, fields ...string) string {
	return fmt.Sprintf("{%s}", strings.Join(append(fields, "name: "+name, "url: "+strconv.Quote(e.URL())), ", "))
}

func endpoints(entries ...string) string { return "endpoints: [" + strings.Join(entries, ", ") + "]" }

func only(e *fakechain.Endpoint, fields ...string) string {
	return endpoints(endpoint("node", e, fields...))
}

// contract is spec.contracts with the token alone.
func contract(fields ...string) string {
	return fmt.Sprintf("contracts: [{%s}]", strings.Join(append(fields, fmt.Sprintf("name: token, addresses: [%q], abi: {standard: erc20}", token)), ", "))
}

// spec joins fields, and adds those that most tests share.
func spec(chainID uint64, fields ...string) string {
	for _, usual := range []string{fmt.Sprint("chainId: ", chainID), "headDepth: 0", "pollInterval: 50ms", contract()} {
		key, _, _ := strings.Cut(usual, " ")
		if !slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(field, key) }) {
			fields = append([]string{usual}, fields...)
		}
	}
	return strings.Join(fields, "\n")
}

func (w *world) indexer(fields ...string) *harness.Indexer {
	return harness.New(w.t, "%s", spec(w.ID(), fields...))
}

func (w *world) start(fields ...string) *harness.Indexer {
	return harness.Start(w.t, "%s", spec(w.ID(), fields...))
}

// truth returns the token's canonical transfers in some blocks.
func (w *world) truth(from, to uint64) []string {
	return harness.Transfers(w.LogsIn(chain.Range{From: from, To: to}, chain.Filter{}), token)
}

// exact waits for the checkpoint to reach the head. The rows must then be the chain's.
func (w *world) exact(ix *harness.Indexer) {
	w.t.Helper()
	head := w.Head()
	ix.AwaitScanned(head)
	require.Equal(w.t, w.truth(0, head.Number), ix.Rows(transfers))
}

// awaitCalls waits for so many more calls of a method, which shows that the indexer has had its chance to go wrong.
func awaitCalls(ix *harness.Indexer, e *fakechain.Endpoint, method string, more int) {
	want := e.Count(method) + more
	ix.Await(func() error { return harness.Expect(e.Count(method) >= want, "%d calls of %s", want, method) })
}

func awaitEndpoint(ix *harness.Indexer, name, reason string) (found v1alpha1.EndpointStatus) {
	ix.Await(func() error {
		all := ix.Status().Endpoints
		found = all[slices.IndexFunc(all, func(e v1alpha1.EndpointStatus) bool { return e.Name == name })]
		return harness.Expect(found.Reason == reason, "endpoint %s to be %s", name, reason)
	})
	return found
}

// rangeQueries returns the requests for the token's logs by range, those for one block aside, which the audit makes.
func rangeQueries(e *fakechain.Endpoint) (ranges []chain.Range) {
	for _, q := range e.LogQueries() {
		if q.BlockHash == nil && q.Range.Len() > 1 && slices.Contains(q.Filter.Addresses, token) {
			ranges = append(ranges, q.Range)
		}
	}
	return ranges
}

// hook has an endpoint answer one method in its own way.
func hook(method string, answer func(*fakechain.Call) *fakechain.Answer) func(*faults) {
	return func(f *faults) {
		f.Hook = func(call *fakechain.Call) *fakechain.Answer {
			if call.Method != method {
				return nil
			}
			return answer(call)
		}
	}
}

// asksForToken tells the indexer's requests for logs from the probe's.
func asksForToken(call *fakechain.Call) bool {
	return strings.Contains(string(call.Params[0]), fmt.Sprintf("%x", token[:]))
}

func with(f faults) func(*faults) {
	f.FinalityDepth = cmp.Or(f.FinalityDepth, fakechain.DefaultFinalityDepth)
	return func(old *faults) { *old = f }
}
