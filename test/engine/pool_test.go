package engine_test

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// awaitServing mines until an endpoint serves the head.
func (w *world) awaitServing(ix *harness.Indexer, name string) {
	ix.Await(func() error {
		head := w.MineLogs(transfer(1))
		w.exact(ix)
		served := ix.Rows(`SELECT endpoint FROM coverage WHERE to_block = $1`, head.Number)
		return harness.Expect(served[0] == name, "%s to serve the head", name)
	})
}

func TestFailsOverAndBack(t *testing.T) {
	for name, fault := range map[string]faults{"null": {Null: true}, "down": {Down: true}, "lagging": {Lag: 15}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 20)
			preferred, backup := w.Endpoint(), w.Endpoint()
			ix := w.start(endpoints(endpoint("backup", backup, "priority: 1"), endpoint("preferred", preferred)))
			awaitEndpoint(ix, "preferred", "FailClosed")
			w.awaitServing(ix, "preferred")
			preferred.Set(with(fault))
			w.awaitServing(ix, "backup")
			w.fork(2, 3)
			w.exact(ix)
			preferred.Heal()
			w.awaitServing(ix, "preferred")
		})
	}
}

func TestEqualsShareTheLoad(t *testing.T) {
	w := newWorld(t, 10)
	a, b, spare := w.Endpoint(), w.Endpoint(), w.Endpoint()
	ix := w.start(endpoints(endpoint("a", a), endpoint("b", b), endpoint("spare", spare, "priority: 1")), "logChunk: 10")
	for _, name := range []string{"a", "b", "spare"} {
		awaitEndpoint(ix, name, "FailClosed")
	}
	w.exact(ix)
	for _, e := range []*fakechain.Endpoint{a, b, spare} {
		e.ResetCounts()
	}
	w.MineEmpty(600)
	w.exact(ix)
	assert.Greater(t, min(len(rangeQueries(a)), len(rangeQueries(b))), 10)
	assert.Empty(t, rangeQueries(spare))
}

func TestAnEndpointJoinsWhenItPassesALaterProbe(t *testing.T) {
	w := newWorld(t, 20)
	node := w.Endpoint(with(faults{Down: true}))
	ix := w.start(only(node))
	ix.AwaitCondition("EndpointsReady", "Unreachable")
	node.Heal()
	w.exact(ix)

	node.Set(with(faults{Clamp: true}))
	_, err := ix.Request("reprobe", "node")
	require.NoError(t, err)
	ix.AwaitCondition("Ready", "FailOpen")
}

func TestLearnsAStatedRangeLimitAtOnce(t *testing.T) {
	w := newWorld(t, 10)
	w.MineEmpty(2000)
	node := w.Endpoint(with(faults{MaxRange: 70}))
	w.exact(w.start(only(node)))
	widths := map[bool]int{}
	for _, r := range rangeQueries(node) {
		widths[r.Len() > 70]++
	}
	assert.LessOrEqual(t, widths[true], 8, "only those that were under way at the first refusal")
	assert.Less(t, widths[false], 2*2000/70)
}

func TestWidensAgainWhenALimitIsLifted(t *testing.T) {
	w := newWorld(t, 10)
	w.MineEmpty(300)
	node := w.Endpoint(with(faults{MaxRange: 20, Refusal: fakechain.Vague}))
	ix := w.start(only(node))
	w.exact(ix)
	node.Heal()
	node.ResetCounts()
	w.MineEmpty(6000)
	w.exact(ix)
	widest := uint64(0)
	for _, r := range rangeQueries(node) {
		widest = max(widest, r.Len())
	}
	assert.Greater(t, widest, uint64(20))
}

func TestKeepsToARate(t *testing.T) {
	for name, c := range map[string]struct {
		field       string
		mostRefused float64
	}{"given": {"maxRequestsPerSecond: 50", 0}, "learnt": {"priority: 0", 200}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 20)
			ix := w.start(only(w.Endpoint(with(faults{RateLimit: 70})), c.field))
			w.exact(ix)
			assert.LessOrEqual(t, ix.Metric(`rpc_errors_total{endpoint="node",kind="rate_limited"}`), c.mostRefused)
		})
	}
}

func TestWaitsOutRetryAfter(t *testing.T) {
	w := newWorld(t, 10)
	node := w.Endpoint()
	ix := w.start(only(node))
	w.exact(ix)

	const pause = 3 * time.Second // longer than the client would wait by itself
	var mu sync.Mutex
	var refusals []time.Time
	waited := false
	node.Set(func(f *faults) {
		f.RetryAfter = pause
		hook(getHeader, func(*fakechain.Call) *fakechain.Answer {
			mu.Lock()
			defer mu.Unlock()
			if waited = waited || len(refusals) > 0 && time.Since(refusals[0]) >= pause; waited {
				return nil
			}
			refusals = append(refusals, time.Now())
			return &fakechain.Answer{Error: &fakechain.Error{Message: "no", Status: http.StatusTooManyRequests}}
		})(f)
	})
	ix.Await(func() error {
		mu.Lock()
		defer mu.Unlock()
		return harness.Expect(waited, "a call after the pause")
	})
	assert.LessOrEqual(t, len(refusals), 2, "the first, and one that was under way")
	w.grow(2)
	w.exact(ix)
}

func TestABudgetOutlastsARestartAndServesTheHeadFirst(t *testing.T) {
	w := newWorld(t, 0)
	w.MineEmpty(3000)
	node := w.Endpoint()
	const budget = 2000
	ix := w.start(only(node, fmt.Sprint("callsPerDay: ", budget), "readBy: Block"), "pollInterval: 300ms")
	ix.AwaitCondition("Backfilled", "BudgetSpent")
	ix.Stop()

	spent := node.Count()
	head := w.MineLogs(transfer(1))
	ix.Start()
	ix.AwaitRows(transfers, w.truth(0, head.Number)...)
	ix.AwaitCondition("Backfilled", "BudgetSpent")
	assert.GreaterOrEqual(t, ix.Metric(`budget_spent_calls{endpoint="node"}`), float64(spent))
	assert.LessOrEqual(t, node.Count(), budget)
}

func socket(e *fakechain.Endpoint) string { return "wsURL: " + strconv.Quote(e.WSURL()) }

func (w *world) awaitSocket(ix *harness.Indexer) {
	ix.Await(func() error {
		w.grow(1)
		return harness.Expect(ix.Metric(`subscription_connected{endpoint="node"}`) == 1, "a subscription")
	})
}

func TestFollowsAWebSocketWithoutPolling(t *testing.T) {
	w := newWorld(t, 20)
	node := w.Endpoint()
	ix := w.start(only(node, socket(node)), "pollInterval: 1h")
	ix.AwaitCondition("Synced", "Following")
	w.awaitSocket(ix)
	w.fork(3, 4)
	w.exact(ix)

	node.Set(with(faults{Down: true}))
	ix.AwaitOutput("until the WebSocket is back")
	node.Heal()
	w.awaitSocket(ix)
	w.exact(ix)
}

func TestPollingTakesOverFromASilentWebSocket(t *testing.T) {
	w := newWorld(t, 20)
	node := w.Endpoint()
	ix := w.start(only(node, socket(node)))
	w.awaitSocket(ix)
	node.Set(with(faults{SilentSocket: true}))
	w.grow(3)
	w.exact(ix)
	ix.Await(func() error {
		return harness.Expect(ix.Metric(`subscription_disconnects_total{endpoint="node"}`) > 0, "a new connection")
	})
}

func TestPollingTakesOverFromAWebSocketThatSyncsAnew(t *testing.T) {
	w := newWorld(t, 0)
	w.MineEmpty(5000)
	syncing := w.Endpoint()
	ix := w.start(only(w.Endpoint(), socket(syncing)), "pollInterval: 200ms")
	w.awaitSocket(ix)
	w.exact(ix)
	lag := uint64(4000)
	syncing.Set(with(faults{Lag: lag}))
	head := w.MineLogs(transfer(1))
	ix.Await(func() error {
		lag--
		syncing.Set(with(faults{Lag: lag}))
		return harness.Expect(ix.Status().IndexedBlock == int64(head.Number), "the head")
	})
}
