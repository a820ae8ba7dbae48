// Package spec_test checks, through the binary, what a manifest can say and what editing it costs.
package spec_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const transferEvent = "Transfer(address indexed from, address indexed to, uint256 value)"

var (
	usdc, dai, weth   = fakechain.Address(1), fakechain.Address(2), fakechain.Address(3)
	alice, bob, carol = fakechain.Address(1000), fakechain.Address(1001), fakechain.Address(1002)
)

// world is a chain, a node and an indexer.
type world struct {
	*harness.Indexer
	*fakechain.Chain
	t    *testing.T
	node *fakechain.Endpoint
	rng  *rand.Rand
}

func newWorld(t *testing.T, faults ...func(*fakechain.Faults)) *world {
	t.Parallel()
	c := fakechain.New(t)
	return &world{harness.New(t, ""), c, t, c.Endpoint(faults...), rand.New(rand.NewPCG(1, 2))}
}

// beside returns a world on the same chain, with a node and a database of its own.
func (w *world) beside() *world {
	return &world{harness.New(w.t, ""), w.Chain, w.t, w.Endpoint(), w.rng}
}

// edit replaces all of the spec but its chain.
func (w *world) edit(spec string, args ...any) {
	w.Apply("chainId: 31337\nheadDepth: 0\npollInterval: 100ms\nendpoints: [{name: node, url: %q}]\n%s", w.node.URL(), fmt.Sprintf(spec, args...))
}

// sync runs a spec to its end. The node then remembers only what that run asked.
func (w *world) sync(spec string, args ...any) {
	w.t.Helper()
	w.edit(spec, args...)
	w.node.ResetCounts()
	w.Once()
}

// follow starts a spec, and waits for it to reach the head.
func (w *world) follow(spec string, args ...any) {
	w.t.Helper()
	w.edit(spec, args...)
	w.Start()
	w.awaitHead()
}

func (w *world) awaitHead() {
	w.t.Helper()
	w.AwaitRows(`SELECT DISTINCT last_scanned_block FROM indexer_checkpoints`, fmt.Sprint(w.Head().Number))
}

// bury makes all blocks so far final.
func (w *world) bury() { w.MineEmpty(fakechain.DefaultFinalityDepth + 1) }

func (w *world) trade(blocks int, tokens ...chain.Address) {
	w.MineBlocks(fakechain.RandomBlocks(w.rng, blocks, tokens...)...)
}

func (w *world) request(args ...string) {
	w.t.Helper()
	out, err := w.Request(args...)
	require.NoError(w.t, err, out)
}

func (w *world) expect(sql string, rows ...string) {
	w.t.Helper()
	require.Equal(w.t, append([]string{}, rows...), w.Rows(sql), sql)
}

// logs returns the canonical logs that pass all of the tests.
func (w *world) logs(tests ...func(chain.Log) bool) []chain.Log {
	return slices.DeleteFunc(w.Logs(), func(l chain.Log) bool {
		return slices.ContainsFunc(tests, func(passes func(chain.Log) bool) bool { return !passes(l) })
	})
}

func of(addresses ...chain.Address) func(chain.Log) bool {
	return func(l chain.Log) bool { return slices.Contains(addresses, l.Address) }
}

func between(from, to uint64) func(chain.Log) bool {
	return func(l chain.Log) bool { return from <= l.BlockNumber && l.BlockNumber <= to }
}

func (w *world) expectTransfers(view string, tests ...func(chain.Log) bool) {
	w.t.Helper()
	want := harness.Transfers(w.logs(tests...))
	require.NotEmpty(w.t, want)
	w.expect(harness.TransfersIn(view), want...)
}

func (w *world) awaitTransfers(view string, tests ...func(chain.Log) bool) {
	w.t.Helper()
	w.AwaitRows(harness.TransfersIn(view), harness.Transfers(w.logs(tests...))...)
}

// fetched returns the logs that the node was asked for by their event, which leaves out the audit.
func (w *world) fetched() []chain.Log {
	queries := w.node.LogQueries()
	return w.logs(func(l chain.Log) bool {
		return slices.ContainsFunc(queries, func(q fakechain.LogQuery) bool {
			return len(q.Filter.Topics[0]) > 0 && q.Range.Has(l.BlockNumber) && q.Filter.Matches(&l)
		})
	})
}

// expectFetched checks that the last run fetched these logs and no others.
func (w *world) expectFetched(tests ...func(chain.Log) bool) {
	w.t.Helper()
	positions := func(logs []chain.Log) (all []string) {
		for _, l := range logs {
			all = append(all, fmt.Sprint(l.BlockNumber, "/", l.Index))
		}
		return all
	}
	require.Equal(w.t, positions(w.logs(tests...)), positions(w.fetched()))
}

func nothing(chain.Log) bool { return false }

func (w *world) views(pattern string) []string {
	return w.Rows(`SELECT viewname FROM pg_views WHERE schemaname = 'test' AND viewname !~ '^_' AND viewname ~ $1 ORDER BY 1`, pattern)
}

// configMap returns a further document with one key, "value".
func configMap(name, value string) string {
	return fmt.Sprintf("\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {value: %q}}", name, value)
}
