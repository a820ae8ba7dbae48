package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// shake does random things to a chain and to its indexer. Now and then, and at the end, the two must agree.
func shake(t *testing.T, rng *rand.Rand, ix *harness.Indexer, agree func(), actions ...func()) {
	actions = append(actions,
		agree,
		func() { ix.Kill(); actions[rng.IntN(2)](); ix.Start() },
		func() { ix.Address("listen"); ix.Stop(); ix.Start() },
	)
	for range harness.Setting(t, "STEPS", 40) {
		actions[rng.IntN(len(actions))]()
		for range rng.IntN(4) { // lets the indexer get some way, or none
			ix.Status()
		}
	}
	agree()
}

func TestViewsEqualARealChainAfterAnyHistory(t *testing.T) {
	t.Parallel()
	rng := harness.Seeded(t)
	node, err := devnet.Start(devnet.Options{Seed: rng.Uint64(), Tokens: 2})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, node.Close()) })
	const finality = 12
	node.SetFinalityDepth(finality)
	require.NoError(t, node.Trade(30))
	traded := node.Tokens()[0]
	ix := harness.Start(t, "%s", spec(devnet.ChainID, fmt.Sprintf("endpoints: [{name: geth, url: %q, wsURL: %q}]", node.HTTPURL(), node.WSURL()),
		strings.Replace(contract(), token.Hex(), traded.Hex(), 1)))

	agree := func() {
		head := node.Head()
		ix.AwaitScanned(chain.Header{Number: head.Number.Uint64(), Hash: head.Hash()})
		var logs []chain.Log
		var raw []string
		for _, l := range node.Logs(traded) {
			logs = append(logs, chain.Log{
				BlockNumber: l.BlockNumber, BlockHash: l.BlockHash, BlockTime: node.Header(l.BlockNumber).Time, TxIndex: uint32(l.TxIndex),
				TxHash: l.TxHash, Index: uint64(l.Index), Address: l.Address, Data: l.Data, TopicCount: uint8(len(l.Topics)),
			})
			copy(logs[len(logs)-1].Topics(), l.Topics)
			raw = append(raw, fmt.Sprintf("%s|%d", l.BlockHash, l.Index))
		}
		require.Equal(t, harness.Transfers(logs), ix.Rows(transfers))
		require.Equal(t, raw, ix.Rows(`SELECT hex(block_hash), log_index FROM raw_logs ORDER BY block_number, log_index`))
	}
	shake(t, rng, ix, agree,
		func() { require.NoError(t, node.Trade(1+rng.IntN(6))) },
		func() {
			if room := int(node.Head().Number.Int64() - node.Finalized().Number.Int64()); room > 0 {
				depth := 1 + rng.IntN(room)
				require.NoError(t, node.Replace(depth, max(1, depth-1+rng.IntN(3))))
			}
		},
		agree,
	)
}

func TestViewsEqualAFastChainAfterAnyFaults(t *testing.T) {
	w := newWorld(t, 60, fast)
	w.rng = harness.Seeded(t)
	const finality = 20
	troubles := []faults{
		{}, {Flaky: 0.2}, {Null: true}, {Down: true}, {Lag: 5, LagShare: 0.4}, {Lag: 40}, {Stuck: 1}, {Clamp: true, Lag: 3},
		{MaxRange: 4, MaxResults: 8, Refusal: fakechain.Vague}, {MaxBatch: 2}, {Repeat: true, Removed: true, Timestamps: fakechain.NoTimestamps}, {NoReceipts: true},
	}
	healthy := with(faults{FinalityDepth: finality})
	troubled := w.Endpoint(healthy)
	ix := w.start(endpoints(endpoint("troubled", troubled), endpoint("sound", w.Endpoint(healthy), "priority: 1")))

	peak := w.Head().Number
	grow := func() { peak = max(peak, w.grow(1+w.rng.IntN(15)).Number) }
	agree := func() {
		// Only a longer branch outweighs a stale node, and one that has fallen silent is noticed by its head.
		w.grow(int(peak-w.Head().Number) + 1)
		peak++
		w.exact(ix)
	}
	shake(t, w.rng, ix, agree, grow,
		func() {
			if room := int(w.Head().Number + finality - peak); room > 0 {
				depth := 1 + w.rng.IntN(room)
				peak = max(peak, w.fork(depth, max(1, depth-1+w.rng.IntN(3))).Number)
			}
		},
		func() {
			trouble := troubles[w.rng.IntN(len(troubles))]
			t.Logf("%+v", trouble)
			trouble.FinalityDepth = finality
			troubled.Set(with(trouble))
		},
		agree,
	)
	w.MineEmpty(finality)
	troubled.Set(healthy)
	ix.AwaitRows(finalized, fmt.Sprint(peak))
	w.exact(ix)
}
