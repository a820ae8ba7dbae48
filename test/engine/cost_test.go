package engine_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// callsPerPoll mines blocks just before each poll, and returns the mean cost of a poll, finality aside.
func (w *world) callsPerPoll(blocks ...fakechain.Block) float64 {
	node := w.Endpoint(with(faults{FinalityDepth: 1000}))
	ix := w.start(only(node))
	w.exact(ix)

	const polls = 10
	var mu sync.Mutex
	seen, calls := 0, 0
	node.Set(func(f *faults) {
		f.Hook = func(call *fakechain.Call) *fakechain.Answer {
			mu.Lock()
			defer mu.Unlock()
			if len(call.Params) == 0 || string(call.Params[0]) == `"finalized"` {
				return nil
			}
			if string(call.Params[0]) == `"latest"` {
				seen++
				node.Set(func(f *faults) { f.FinalityDepth += uint64(len(blocks)) }) // the final block stays
				w.MineBlocks(blocks...)
			}
			if 0 < seen && seen <= polls {
				calls++
			}
			return nil
		}
	})
	ix.Await(func() error {
		mu.Lock()
		defer mu.Unlock()
		return harness.Expect(seen > polls, "%d polls", polls)
	})
	return float64(calls) / polls
}

func TestCallsForEachPoll(t *testing.T) {
	ours, others := fakechain.BlockOf(transfer(1)), fakechain.BlockOf(fakechain.Transfer(other, alice, bob, 1))
	hinting := fakechain.BlockOf(fakechain.Transfer(other, alice, bob, 1), fakechain.Event(token, nil, fakechain.Topic("Paused()")))
	twelve := func(last fakechain.Block) []fakechain.Block { return append(make([]fakechain.Block, 11), last) }
	for name, c := range map[string]struct {
		chainID uint64
		blocks  []fakechain.Block
		calls   float64
	}{
		"no new block":                   {1, nil, 1},
		"a block that the bloom skips":   {1, []fakechain.Block{others}, 1},
		"a block of ours":                {1, []fakechain.Block{ours}, 2},
		"100 ms blocks":                  {4663, twelve(ours), 4},
		"and a bloom that hints at more": {4663, twelve(hinting), 5},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 0, fakechain.ChainID(c.chainID))
			w.MineEmpty(1010)
			assert.Equal(t, c.calls, w.callsPerPoll(c.blocks...))
		})
	}
}

func TestAMissingTimeIsReadOnce(t *testing.T) {
	w := newWorld(t, 0, fakechain.ChainID(4663))
	w.MineEmpty(20)
	node := w.Endpoint(with(faults{Timestamps: fakechain.ZeroTimestamps}))
	ix := w.start(only(node))
	w.exact(ix)
	w.MineBlocks(fakechain.BlockOf(transfer(1), transfer(2)), fakechain.BlockOf(transfer(3)), fakechain.Block{})
	w.exact(ix)
	w.MineEmpty(10)
	ix.AwaitRows(finalized, "25")
	assert.Equal(t, 2, node.Count("eth_getBlockByHash"))
}
