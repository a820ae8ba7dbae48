package engine_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func levelOf(ix *harness.Indexer, block uint64) []string {
	return ix.Rows(`SELECT DISTINCT level FROM coverage WHERE $1 BETWEEN from_block AND to_block`, block)
}

// TestOddAnswers has each go through history, by range, and through the head, by range on a fast chain.
func TestOddAnswers(t *testing.T) {
	for name, f := range map[string]faults{
		"removed logs, repeats, and times of 0x0": {Removed: true, Repeat: true, Timestamps: fakechain.ZeroTimestamps, NoReceipts: true},
		"times as numbers":                        {Timestamps: fakechain.NumberTimestamps},
		"no times":                                {Timestamps: fakechain.NoTimestamps},
		"a silent cut at a round count":           {CutAt: 100},
		"a silent cut at any count":               {CutAt: 37},
		"a limit on results":                      {MaxResults: 15},
		"vague limits":                            {MaxResults: 15, MaxRange: 20, MaxBatch: 2, Refusal: fakechain.Vague},
		"a block above the limit":                 {MaxResults: 4, Refusal: &fakechain.Error{Code: 7, Message: "demande refusée", Status: 418}},
		"flaky and lagging":                       {Flaky: 0.15, Lag: 3, LagShare: 0.3},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 90, fakechain.BlockSeconds(1), fakechain.ChainID(42161))
			ix := w.start(only(w.Endpoint(with(f))))
			w.exact(ix)
			w.grow(20)
			w.exact(ix)
			assert.Equal(t, "FailClosed", ix.Status().Endpoints[0].Reason)
		})
	}
}

func TestOddPositions(t *testing.T) {
	w := newWorld(t, 0)
	odd := fakechain.Block{Txs: []fakechain.Tx{
		{Logs: []fakechain.Log{transfer(1).WithIndex(0), transfer(2).WithIndex(0)}},
		{Logs: []fakechain.Log{transfer(3).WithIndex(0), transfer(4).WithIndex(1<<32 - 1), transfer(5).WithZeroTxHash()}},
	}}
	w.MineBlocks(odd)
	w.MineEmpty(20)
	w.MineBlocks(odd)
	ix := w.start(only(w.Endpoint(with(faults{Repeat: true}))))
	const stored = `SELECT block_number, string_agg(value::text, '' ORDER BY value), count(DISTINCT (tx_index, log_index)) FROM token_transfer GROUP BY 1 ORDER BY 1`
	ix.AwaitScanned(w.Head())
	assert.Equal(t, []string{"1|12345|5", "22|12345|5"}, ix.Rows(stored))

	out, err := ix.Request("verify")
	require.NoError(t, err)
	assert.Contains(t, out, "adding 0 logs and removing 0")
	assert.Equal(t, []string{"10"}, ix.Rows(`SELECT count(*) FROM raw_logs`))
}

func TestABlockDoesNotCountUntilItsLogsArrive(t *testing.T) {
	for name, c := range map[string]struct {
		option   fakechain.Option
		receipts string
	}{
		"empty receipts":      {fakechain.BlockSeconds(12), "[]"},
		"null receipts":       {fakechain.BlockSeconds(12), "null"},
		"by range, when fast": {fast, "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 40, c.option)
			node := w.Endpoint()
			ix := w.start(only(node))
			w.exact(ix)
			node.Set(func(f *faults) {
				f.Hide = func(l *chain.Log) bool { return l.BlockNumber > 40 }
				hook(getReceipts, func(*fakechain.Call) *fakechain.Answer { return &fakechain.Answer{Result: c.receipts} })(f)
			})
			w.MineBlocks(fakechain.BlockOf(transfer(1)), fakechain.BlockOf(transfer(2)))
			awaitCalls(ix, node, getReceipts, 22)
			assert.Equal(t, []string{"40"}, ix.Rows(`SELECT last_scanned_block FROM indexer_checkpoints`))
			node.Heal()
			w.exact(ix)
		})
	}
}

func TestBloomsThatDoNotFit(t *testing.T) {
	for name, c := range map[string]struct {
		faults    faults
		zeroBloom string
	}{"with receipts": {faults{}, "Proven"}, "without": {faults{NoReceipts: true}, "Anchored"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 10, fakechain.ChainID(1))
			hidden := fakechain.BlockOf(transfer(1))
			hidden.Bloom = new(chain.Bloom)
			odd := []fakechain.Block{hidden, {Bloom: new(w.MineLogs(transfer(2)).Bloom)}}
			w.MineBlocks(odd...)
			w.grow(20)
			head := w.MineBlocks(odd...).Number
			ix := w.start(only(w.Endpoint(with(c.faults))))
			w.exact(ix)
			assert.Equal(t, []string{c.zeroBloom}, levelOf(ix, head-1))
			assert.Equal(t, []string{"Anchored"}, levelOf(ix, head))
		})
	}
}

func TestKeepsSystemLogsOutsideTheRoot(t *testing.T) {
	w := newWorld(t, 31, fakechain.ChainID(137))
	w.MineLogs(transfer(1).AsSystem())
	w.MineLogs(transfer(2))
	ix := w.start(only(w.Endpoint()))
	w.exact(ix)
	assert.Equal(t, []string{"Anchored", "Proven"}, append(levelOf(ix, 32), levelOf(ix, 33)...))
}

func TestWrongReceiptsAreTakenFromAnotherEndpoint(t *testing.T) {
	w := newWorld(t, 20)
	const value = 0xabcdef
	liar := w.Endpoint(hook(getReceipts, func(call *fakechain.Call) *fakechain.Answer {
		answer := call.Usual()
		answer.Result = strings.ReplaceAll(answer.Result, fakechain.Word(value).Hex(), fakechain.Word(1).Hex())
		return answer
	}))
	ix := w.start(endpoints(endpoint("liar", liar)))
	w.exact(ix)
	w.MineLogs(transfer(value))
	ix.AwaitOutput("receipts root mismatch")
	assert.Equal(t, w.truth(0, 20), ix.Rows(transfers))

	ix.Apply("%s", spec(w.ID(), endpoints(endpoint("liar", liar), endpoint("honest", w.Endpoint(), "priority: 1"))))
	w.exact(ix)
	assert.Equal(t, []string{"Proven|honest"}, ix.Rows(`SELECT level, endpoint FROM coverage WHERE to_block = 21`))
}

func TestAFailOpenNodeIsUsedOnlyByBlock(t *testing.T) {
	w := newWorld(t, 40)
	node := w.Endpoint(with(faults{Clamp: true}))
	ix := w.start(only(node))
	assert.Regexp(t, "readBy: Block.*headDepth: 0", ix.AwaitCondition("Ready", "FailOpen").Message)
	assert.Contains(t, ix.AwaitCondition("Synced", "NoEndpoint").Message, "readBy: Block")
	assert.Empty(t, ix.Rows(`SELECT FROM coverage`))

	ix.Apply("%s", spec(w.ID(), only(node, "readBy: Block")))
	w.exact(ix)
	w.fork(2, 3)
	w.exact(ix)
	assert.Equal(t, []string{"41"}, ix.Rows(`SELECT last_proven_block FROM indexer_checkpoints`))
	assert.Empty(t, rangeQueries(node))
}

func TestANodeThatCallsUnknownBlocksEmptyIsReadByItsReceipts(t *testing.T) {
	w := newWorld(t, 30, fakechain.ChainID(143)) // whose blooms show nothing
	var executed atomic.Uint64
	executed.Store(30)
	node := w.Endpoint(func(f *faults) {
		f.Hide = func(l *chain.Log) bool { return l.BlockNumber > executed.Load() }
		f.Hook = func(call *fakechain.Call) *fakechain.Answer {
			switch head := w.Head(); {
			case call.Method == getLogs:
				return emptyByHash(call)
			case call.Method == getReceipts && head.Number > executed.Load() && string(call.Params[0]) == fmt.Sprintf("%q", head.Hash):
				return &fakechain.Answer{}
			}
			return nil
		}
	})
	ix := w.start(only(node, "readBy: Block"))
	w.exact(ix)
	w.MineLogs(transfer(1))
	awaitCalls(ix, node, getReceipts, 6)
	executed.Store(31)
	w.exact(ix)
	assert.Equal(t, []string{"Proven"}, ix.Rows(`SELECT DISTINCT level FROM coverage`))
}
