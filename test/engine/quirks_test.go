package engine_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

// nullRounds serves the empty blocks of a chain as Lotus does heights without a block.
func (w *world) nullRounds(call *fakechain.Call) *fakechain.Answer {
	if call.Method != getHeader && call.Method != "eth_getBlockByHash" {
		return nil
	}
	isNull := func(n uint64) bool { return n > 0 && len(w.Header(n).Transactions) == 0 }
	answer := call.Usual()
	var number uint64
	if _, err := fmt.Sscanf(answer.Result, `{"number":"0x%x"`, &number); err != nil || number == 0 {
		return answer
	}
	if isNull(number) && strings.HasPrefix(string(call.Params[0]), `"0x`) {
		return &fakechain.Answer{Error: &fakechain.Error{Code: 1, Message: fmt.Sprintf("requested epoch was a null round (%d)", number)}}
	}
	parent := number - 1
	for isNull(parent) {
		parent--
	}
	answer.Result = strings.Replace(answer.Result, w.Header(number-1).Hash.Hex(), w.Header(parent).Hash.Hex(), 1)
	return answer
}

func TestNullRounds(t *testing.T) {
	for name, field := range map[string]string{"by range": "readBy: Range", "by block": "readBy: Block"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 0, fakechain.ChainID(314))
			null, block := fakechain.Block{}, fakechain.BlockOf(transfer(1))
			for range 3 {
				w.MineBlocks(null, block, null, null, null, null, null, null, block, block)
			}
			ix := w.start(only(w.Endpoint(with(faults{FinalityDepth: 10, Hook: w.nullRounds})), field), "logChunk: 3", "headDepth: 2")
			settles := func(scanned, last uint64) {
				ix.AwaitRows(`SELECT last_scanned_block, hex(last_scanned_block_hash) FROM indexer_checkpoints`, fmt.Sprint(scanned, "|", w.Header(last).Hash))
				require.Equal(t, w.truth(0, scanned), ix.Rows(transfers))
			}
			settles(28, 22)
			w.MineBlocks(null, null, null, block)
			settles(32, 30)
			w.Reorg(3, block, block, null, block) // a null round turns out to have a block
			settles(33, 33)
		})
	}
}

func TestALimitOnRangesThatReadsAsAnotherFault(t *testing.T) {
	for name, refusal := range map[string]*fakechain.Error{
		"a plan":          {Code: -32000, Message: "Upgrade to a paid plan to query that much"},
		"a bare 403":      {Code: -32000, Message: "no", Status: http.StatusForbidden},
		"the head":        {Code: -32602, Message: "invalid block range"},
		"pruning":         {Code: -32000, Message: "queries of this size need a node without pruning"},
		"a missing thing": {Code: -32000, Message: "no route found: backend not found"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 20)
			w.MineEmpty(400)
			w.grow(20)
			node := w.Endpoint(with(faults{MaxRange: 12, Refusal: refusal}))
			ix := w.indexer(only(node))
			ix.Once()
			w.exact(ix)
			assert.NotContains(t, ix.Output(), "will try again")
		})
	}
}

// rangeOf returns the blocks that a call for logs names, or block 0.
func rangeOf(call *fakechain.Call) (r chain.Range) {
	_, _ = fmt.Sscanf(string(call.Params[0]), `{"fromBlock":"0x%x","toBlock":"0x%x"`, &r.From, &r.To)
	return r
}

func TestAGatewayThatDropsWideRanges(t *testing.T) {
	w := newWorld(t, 20)
	w.MineEmpty(600)
	ix := w.indexer(only(w.Endpoint(hook(getLogs, func(call *fakechain.Call) *fakechain.Answer {
		if r := rangeOf(call); asksForToken(call) && r.From < 20 && r.Len() > 9 {
			return &fakechain.Answer{Result: "<html>"}
		}
		return nil
	}))))
	ix.Once()
	w.exact(ix)
}

func TestAnEmptyAnswerIsNotBelievedOfANodeWithoutTheReceipts(t *testing.T) {
	for name, c := range map[string]struct {
		chainID uint64
		bloom   *chain.Bloom
	}{"on a chain whose blooms say nothing": {1329, nil}, "under a zero bloom": {fakechain.DefaultChainID, new(chain.Bloom)}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 20, fakechain.ChainID(c.chainID))
			var executed atomic.Bool
			executed.Store(true)
			node := w.Endpoint(with(faults{Hook: func(call *fakechain.Call) *fakechain.Answer {
				switch {
				case executed.Load():
				case call.Method == getReceipts:
					return &fakechain.Answer{Result: "null"}
				case call.Method == getLogs && strings.Contains(string(call.Params[0]), "blockHash"):
					executed.Store(true)
					return &fakechain.Answer{Result: "[]"}
				}
				return nil
			}}))
			ix := w.start(only(node))
			w.exact(ix)
			executed.Store(false)
			w.MineBlocks(fakechain.Block{Txs: fakechain.BlockOf(transfer(1)).Txs, Bloom: c.bloom})
			w.exact(ix)
			require.True(t, executed.Load())
		})
	}
}

func TestAWebSocketOnAnotherChainIsNotFollowed(t *testing.T) {
	w := newWorld(t, 20)
	stranger := fakechain.New(t, fakechain.ChainID(5))
	stranger.MineEmpty(100)
	socket := stranger.Endpoint()
	ix := w.start(only(w.Endpoint(), "wsURL: "+strconv.Quote(socket.WSURL())))
	ix.AwaitOutput("serves chain 5, not chain 31337")
	w.exact(ix)
	assert.Zero(t, socket.Count("eth_subscribe"))
}

func TestTimesOfBlocksInOneSecondAreNotEachRead(t *testing.T) {
	w := newWorld(t, 0, fakechain.ChainID(4663))
	mine := func(seconds int) {
		for i := range 10 * seconds {
			w.SetBlockSeconds(uint64(max(0, 1-i%10)))
			w.MineLogs(transfer(1))
		}
	}
	mine(20)
	var mu sync.Mutex
	asked := map[string]bool{}
	node := w.Endpoint(hook("eth_getBlockByHash", func(call *fakechain.Call) *fakechain.Answer {
		mu.Lock()
		defer mu.Unlock()
		asked[string(call.Params[0])] = true
		return nil
	}), func(f *faults) { f.Timestamps = fakechain.NoTimestamps })
	ix := w.start(only(node))
	w.exact(ix)
	mine(5)
	w.exact(ix)
	ix.Stop()
	assert.Less(t, len(asked), 250/2)
}

func TestFailsOverFromAnEndpointThatServesAllButLogs(t *testing.T) {
	w := newWorld(t, 20)
	var broken atomic.Bool
	preferred := w.Endpoint(hook(getLogs, func(*fakechain.Call) *fakechain.Answer {
		if broken.Load() {
			return &fakechain.Answer{Error: &fakechain.Error{Code: -32603, Message: "internal error"}}
		}
		return nil
	}))
	ix := w.start(endpoints(endpoint("preferred", preferred), endpoint("spare", w.Endpoint(), "priority: 1")))
	awaitEndpoint(ix, "preferred", "FailClosed")
	awaitEndpoint(ix, "spare", "FailClosed")
	w.exact(ix)
	broken.Store(true)
	w.MineEmpty(400)
	w.exact(ix)
	assert.Equal(t, []string{"spare"}, ix.Rows(`SELECT DISTINCT endpoint FROM coverage WHERE from_block <= 300 AND to_block >= 100`))
}
