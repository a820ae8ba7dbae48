package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

const reorgs = `SELECT kind, from_block, to_block, logs_removed FROM reorgs ORDER BY id`

func TestAReorgLeavesTombstones(t *testing.T) {
	w := newWorld(t, 30)
	lost := w.MineLogs(transfer(1), transfer(2))
	w.MineEmpty(1)
	ix := w.start(only(w.Endpoint()))
	w.exact(ix)

	// The block that had logs has none now, and the other way round.
	w.Reorg(2, fakechain.Block{}, fakechain.BlockOf(transfer(3)), fakechain.Block{})
	w.exact(ix)
	assert.Equal(t, []string{"reorg|31|32|2"}, ix.Rows(reorgs))
	assert.Equal(t, []string{"token|" + lost.Hash.Hex() + "|0", "token|" + lost.Hash.Hex() + "|1"},
		ix.Rows(`SELECT contract, hex(block_hash), log_index FROM removed_logs JOIN reorgs ON id = reorg_id ORDER BY 3`))
	assert.Equal(t, []string{"retract|31|32", "add|31|33"},
		ix.Rows(`SELECT kind, from_block, to_block FROM changes WHERE from_block = 31 ORDER BY id`))
	assert.EqualValues(t, 2, ix.Metric("reorg_depth_blocks_sum"))
	ix.Await(func() error {
		last := ix.Status().LastReorg
		return harness.Expect(last != nil && last.Ancestor == 30 && last.Depth == 2, "the reorg in the status")
	})
}

func TestALowerHeadDeletesNothingButAShorterForkDoes(t *testing.T) {
	w := newWorld(t, 20)
	w.MineEmpty(10_000)
	w.grow(20)
	node := w.Endpoint()
	ix := w.start(only(node))
	w.exact(ix)

	for _, lag := range []uint64{10_000, 5000, 3} {
		node.Set(with(faults{Lag: lag}))
		awaitCalls(ix, node, getHeader, 5)
		w.exact(ix)
	}
	ix.Stop()
	node.Set(with(faults{Lag: 10_000}))
	ix.Start()
	ix.AwaitCondition("Synced", "NodeBehind")
	w.exact(ix)
	assert.Empty(t, ix.Rows(reorgs))

	node.Heal()
	w.fork(5, 2)
	w.exact(ix)
	assert.Equal(t, []string{"10036|10040"}, ix.Rows(`SELECT from_block, to_block FROM reorgs`))
}

func TestOneStaleNodeIsNoFork(t *testing.T) {
	w := newWorld(t, 30)
	node := w.Endpoint()
	w.fork(3, 4)
	ix := w.start(only(node))
	w.exact(ix)
	node.Set(with(faults{Stuck: 0.3}))
	awaitCalls(ix, node, getHeader, 60)
	assert.Empty(t, ix.Rows(reorgs))
	w.exact(ix)
}

func TestFinalBlocksAreNotTakenFromADeadBranch(t *testing.T) {
	for _, readBy := range []string{"Range", "Block"} {
		t.Run(readBy, func(t *testing.T) {
			w := newWorld(t, 0)
			w.mineTransfers(40)
			w.fork(30, 60)
			stale := w.Endpoint()
			both := endpoints(endpoint("stale", stale, "readBy: "+readBy), endpoint("sound", w.Endpoint(), "readBy: "+readBy, "priority: 1"))
			ix := w.start(both, contract("startBlock: 65"))
			awaitEndpoint(ix, "stale", "FailClosed")
			awaitEndpoint(ix, "sound", "FailClosed")
			ix.AwaitScanned(w.Head())

			stale.Set(with(faults{Stuck: 1}))
			ix.Apply("%s", spec(w.ID(), both, "logChunk: 5", contract("endBlock: 30")))
			ix.AwaitRows(`SELECT last_scanned_block FROM indexer_checkpoints`, "30")
			assert.Equal(t, w.truth(0, 30), ix.Rows(transfers))
		})
	}
}

func TestDeepReorgsOnAFastChain(t *testing.T) {
	w := newWorld(t, 40, fast)
	ix := w.start(only(w.Endpoint(with(faults{FinalityDepth: 1100}))))
	branch := func(blocks int) []fakechain.Block {
		return slices.Concat(fakechain.RandomBlocks(w.rng, 20, token), make([]fakechain.Block, blocks-40), fakechain.RandomBlocks(w.rng, 20, token))
	}
	w.MineBlocks(branch(1200)...)
	w.exact(ix)
	for _, depth := range []int{80, 1000} {
		w.Reorg(depth, branch(depth+1)...)
		w.exact(ix)
	}

	ix.Kill()
	w.Reorg(80, branch(80)...)
	ix.Start()
	w.exact(ix)

	w.MineEmpty(10)
	w.exact(ix)
	w.fork(6, 7) // with logs where there were none
	w.exact(ix)
	w.fork(20, 15)
	w.exact(ix)
}

func TestAReorgWhileDownThatIsFinalByTheRestart(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(30)
	ix := w.indexer(only(w.Endpoint()))
	ix.Once()
	w.fork(4, 4)
	w.MineEmpty(400)
	ix.Once()
	w.exact(ix)
	assert.Equal(t, []string{"reorg|27|30|4"}, ix.Rows(reorgs))
}

// TestAReorgDuringBackfillOfALargeTable is run at the size that users have reported with HISTORY_ROWS=5000000.
func TestAReorgDuringBackfillOfALargeTable(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(50)
	var loading atomic.Bool
	loading.Store(true)
	node := w.Endpoint(hook(getLogs, func(call *fakechain.Call) *fakechain.Answer {
		if r := rangeOf(call); loading.Load() && asksForToken(call) && r.From < 30 && r.To >= 20 {
			return &fakechain.Answer{Error: &fakechain.Error{Message: "pruned history unavailable"}}
		}
		return nil
	}))
	ix := w.indexer(only(node), "logChunk: 10")
	ix.URL += map[bool]string{true: "&", false: "?"}[strings.Contains(ix.URL, "?")] + "statement_timeout=5s"
	ix.Start()
	ix.AwaitRows(transfers, append(w.truth(0, 19), w.truth(30, 50)...)...)

	rows := harness.Setting(t, "HISTORY_ROWS", 100_000)
	history := ix.Rows(`SELECT format('_events_%s_history', number) FROM _tables WHERE view = 'token_transfer'`)[0]
	columns := ix.Rows(`SELECT string_agg(attname, ', ') FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND attname <> 'log_index'`, history)[0]
	ix.Rows(fmt.Sprintf(`
		INSERT INTO %[1]s (log_index, %[3]s) SELECT n, %[3]s FROM %[1]s, generate_series(1, %[2]d / 10) n WHERE block_number <= 10;
		INSERT INTO _logs SELECT l.* FROM _logs l, generate_series(1, %[2]d / 10) WHERE block_number <= 10`, history, rows, columns))
	ix.AwaitCondition("Backfilled", "ReadFailed")

	start := time.Now()
	w.fork(2, 3)
	recent := strings.Replace(transfers, "ORDER BY", "WHERE block_number >= 30 ORDER BY", 1)
	ix.AwaitRows(`SELECT max(block_number) FROM _headers`, "51")
	t.Logf("the reorg took %s on %d rows", time.Since(start), rows)
	assert.Equal(t, w.truth(30, 51), ix.Rows(recent))
	assert.Equal(t, []string{"reorg|49|50|2"}, ix.Rows(reorgs))
	assert.Equal(t, []string{fmt.Sprintf("%d|%[1]d", rows+19)},
		ix.Rows(`SELECT (SELECT count(*) FROM token_transfer WHERE block_number < 30), (SELECT count(*) FROM raw_logs WHERE block_number < 30)`))
	assert.NotContains(t, ix.Output(), "timeout")
}
