package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// losesBlocks is an endpoint whose eth_getLogs lacks every fifth block.
var losesBlocks = with(faults{Hide: func(l *chain.Log) bool { return l.BlockNumber%5 == 0 }})

func TestTheAuditIsASampleThatIsNotRepeated(t *testing.T) {
	w := newWorld(t, 0)
	for range 1200 {
		w.MineLogs(fakechain.Transfer(other, alice, bob, 1))
	}
	node := w.Endpoint()
	ix := w.start(only(node))
	w.exact(ix)
	audit := *ix.Status().Endpoints[0].Audit
	assert.InDelta(t, 300, audit.Blocks, 5)
	assert.Equal(t, "1.0%", audit.DetectableLoss)
	assert.Equal(t, []string{"-1"}, ix.Rows(`SELECT last_proven_block FROM indexer_checkpoints`))
	var asked []chain.Range
	for _, q := range node.LogQueries() {
		asked = append(asked, q.Range)
	}
	assert.Contains(t, asked, chain.Block(w.Finalized()))

	ix.Stop()
	node.ResetCounts()
	w.MineEmpty(3)
	ix.Start()
	w.exact(ix)
	assert.Equal(t, audit, *ix.Status().Endpoints[0].Audit)
	assert.Zero(t, node.Count(getReceipts))
}

func TestTheAuditCatchesAnEndpointWhileOurContractIsQuiet(t *testing.T) {
	w := newWorld(t, 0)
	for range 60 {
		w.MineLogs(fakechain.Transfer(other, alice, bob, 1))
	}
	ix := w.start(only(w.Endpoint(losesBlocks)))
	assert.Regexp(t, `block \d*[05] `, awaitEndpoint(ix, "node", "MissingLogs").Message)
	w.exact(ix)
	ix.AwaitCondition("Ready", "Indexing")
}

func TestMissingLogsLastsUntilACleanSample(t *testing.T) {
	w := newWorld(t, 60)
	node := w.Endpoint(losesBlocks)
	ix := w.start(only(node))
	w.exact(ix)
	assert.False(t, awaitEndpoint(ix, "node", "MissingLogs").Ready)
	assert.Equal(t, []string{"Proven"}, ix.Rows(`SELECT DISTINCT level FROM coverage`))

	ix.Stop()
	node.ResetCounts()
	w.grow(10)
	w.MineEmpty(300)
	ix.Start()
	w.exact(ix)
	assert.Empty(t, rangeQueries(node))

	out, err := ix.Request("reprobe", "node")
	require.Error(t, err)
	assert.Contains(t, out, "stays MissingLogs")
	assert.Equal(t, "MissingLogs", ix.Status().Endpoints[0].Reason)
	out, err = ix.Request("reprobe", "nod")
	require.Error(t, err)
	assert.Contains(t, out, "no endpoint nod")

	node.Heal()
	out, err = ix.Request("reprobe", "node")
	require.NoError(t, err, out)
	assert.True(t, ix.Status().Endpoints[0].Ready)
	w.MineEmpty(300)
	w.exact(ix)
	assert.NotEmpty(t, rangeQueries(node))
}

func TestANewURLIsAuditedAnew(t *testing.T) {
	w := newWorld(t, 40)
	ix := w.start(only(w.Endpoint(losesBlocks)))
	awaitEndpoint(ix, "node", "MissingLogs")
	ix.Apply("%s", spec(w.ID(), only(w.Endpoint())))
	awaitEndpoint(ix, "node", "FailClosed")
	w.exact(ix)
}

func TestHistoryFromAnOutageIsAudited(t *testing.T) {
	w := newWorld(t, 20)
	node := w.Endpoint()
	ix := w.indexer(only(node))
	ix.Once()
	w.grow(60)
	w.MineEmpty(240)
	node.Set(losesBlocks)
	ix.Once()
	w.exact(ix)
}

func TestAnEndpointThatGoesBeforeItsAuditHoldsNothingUp(t *testing.T) {
	for name, gone := range map[string]faults{"down": {Down: true}, "null": {Null: true}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 0)
			w.mineTransfers(30)
			first := w.Endpoint(losesBlocks)
			audit := first.Hold(getReceipts, "")
			ix := w.start(endpoints(endpoint("first", first)))
			ix.AwaitRows(`SELECT DISTINCT endpoint FROM coverage`, "first")
			ix.Kill()
			audit.Release()

			first.Set(hook(getLogs, func(call *fakechain.Call) *fakechain.Answer {
				if asksForToken(call) {
					first.Set(with(gone))
					return &fakechain.Answer{}
				}
				return nil
			}))
			ix.Apply("%s", spec(w.ID(), endpoints(endpoint("first", first), endpoint("second", w.Endpoint(), "priority: 1"))))
			ix.Start()
			w.exact(ix)
		})
	}
}

func TestAPrunedNodeLeavesHistoryUncovered(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(40)
	pruned := w.Endpoint(with(faults{PrunedBelow: 20}))
	ix := w.start(only(pruned))
	assert.Contains(t, ix.AwaitCondition("Backfilled", "ReadFailed").Message, "serves no receipts")
	ix.AwaitCondition("Synced", "Following")
	assert.LessOrEqual(t, ix.Status().Contracts[0].LastScannedBlock, int64(0))

	ix.Apply("%s", spec(w.ID(), endpoints(endpoint("node", pruned), endpoint("archive", w.Endpoint(), "priority: 1"))))
	w.exact(ix)
}

func TestRepairKeepsToItsBudgetAndSaysWhatItNeeds(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(100)
	node := w.Endpoint(losesBlocks)
	ix := w.start(only(node), "verification: {callsPerDay: 330}")
	awaitEndpoint(ix, "node", "MissingLogs")
	assert.Regexp(t, `up to \d+ calls, or [\d.]+ days at 330 a day.*raise verification.callsPerDay`, ix.AwaitCondition("Backfilled", "BudgetSpent").Message)
	scanned := ix.Status().Contracts[0].LastScannedBlock
	assert.Less(t, scanned, int64(w.Finalized()))
	assert.Subset(t, ix.Rows(transfers), w.truth(0, uint64(max(scanned, 0))))

	ix.Apply("%s", spec(w.ID(), only(node), "verification: {callsPerDay: 1000}"))
	w.exact(ix)
}

// strayLoss mines a block with three transfers, and returns the fault that hides one of them.
func (w *world) strayLoss() (block uint64, hide func(*faults)) {
	w.MineEmpty(50)
	block = w.MineLogs(transfer(1), transfer(2), transfer(3)).Number
	return block, with(faults{Hide: func(l *chain.Log) bool { return l.BlockNumber == block && l.Index == 1 }})
}

// TestFullRepairsOneLogDeepInHistory proves all the blocks above the loss as well with END_BLOCK=200000.
func TestFullRepairsOneLogDeepInHistory(t *testing.T) {
	w := newWorld(t, 10)
	block, hide := w.strayLoss()
	w.MineEmpty(100_000)
	end := min(uint64(harness.Setting(t, "END_BLOCK", 3000)), w.Head().Number)
	b := w.Endpoint(with(faults{Down: true})) // until a has served the block
	ix := w.start(endpoints(endpoint("a", w.Endpoint(hide)), endpoint("b", b, "priority: 1")), "verification: {mode: Full}", contract(fmt.Sprint("endBlock: ", end)))
	ix.AwaitRows(fmt.Sprintf(`SELECT DISTINCT endpoint FROM coverage WHERE %d BETWEEN from_block AND to_block`, block), "a")
	b.Heal()
	ix.AwaitRows(`SELECT last_proven_block FROM indexer_checkpoints`, fmt.Sprint(end))
	assert.Equal(t, w.truth(0, end), ix.Rows(transfers))
	assert.Contains(t, awaitEndpoint(ix, "a", "MissingLogs").Message, fmt.Sprintf("block %d ", block))
	assert.True(t, awaitEndpoint(ix, "b", "FailClosed").Ready)
	assert.Equal(t, []string{"repair|1|0"}, ix.Rows(`SELECT kind, logs_added, logs_removed FROM reorgs`))
}

func TestVerifyReportsWhatItProvedAndRepaired(t *testing.T) {
	w := newWorld(t, 10)
	block, hide := w.strayLoss()
	w.grow(20)
	node := w.Endpoint(hide, hook(getHeader, func(call *fakechain.Call) *fakechain.Answer {
		if string(call.Params[0]) != fmt.Sprintf(`"%#x"`, block) {
			return nil
		}
		// The block looks empty, so that the sample passes it over.
		h := w.Header(block)
		return &fakechain.Answer{Result: fmt.Sprintf(
			`{"number":"%#x","hash":%q,"parentHash":%q,"timestamp":"%#x","receiptsRoot":%q,"logsBloom":"%#x","transactions":[]}`,
			block, h.Hash, h.Parent, h.Time, h.ReceiptsRoot, chain.Bloom{}.Bytes())}
	}))
	ix := w.start(only(node))
	ix.AwaitScanned(w.Head())
	require.Len(t, ix.Rows(transfers), len(w.truth(0, w.Head().Number))-1)
	node.Heal()

	out, err := ix.Request("verify", "--from", "5", "--to", "14")
	require.NoError(t, err)
	assert.Regexp(t, `5.*14: 10 proven.*adding 0 logs and removing 0`, out)
	out, err = ix.Request("verify")
	require.NoError(t, err)
	assert.Regexp(t, fmt.Sprintf(`: %d proven.*adding 1 logs and removing 0`, w.Finalized()+1), out)
	w.exact(ix)
	ix.AwaitRows(`SELECT last_proven_block FROM indexer_checkpoints`, fmt.Sprint(w.Head().Number))
	awaitEndpoint(ix, "node", "MissingLogs")

	out, err = ix.Request("verify", "--from", "9", "--to", "3")
	require.Error(t, err)
	assert.Contains(t, out, "--to is below --from")
}
