package engine_test

import (
	"fmt"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

const finalized = `SELECT last_finalized_block FROM indexer_checkpoints`

func TestFinality(t *testing.T) {
	for name, c := range map[string]struct {
		option fakechain.Option
		faults faults
		depth  uint64
	}{
		"by the tag":          {fakechain.ChainID(1), faults{FinalityDepth: 20}, 20},
		"by the preset":       {fakechain.ChainID(1), faults{NoFinalizedTag: true}, 128},
		"by a depth of 256":   {fakechain.BlockSeconds(12), faults{NoFinalizedTag: true}, 256},
		"by an age of 30 min": {fakechain.BlockSeconds(6), faults{NoFinalizedTag: true}, 300},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 10, c.option)
			w.MineEmpty(390)
			ix := w.start(only(w.Endpoint(with(c.faults))))
			ix.AwaitRows(finalized, fmt.Sprint(400-c.depth))
			w.grow(5)
			ix.AwaitRows(finalized, fmt.Sprint(405-c.depth))
			w.exact(ix)
		})
	}
}

func TestOneFaultOfTheTagMakesNothingFinal(t *testing.T) {
	w := newWorld(t, 10, fakechain.ChainID(1))
	w.MineEmpty(390)
	var failed atomic.Bool
	ix := w.indexer(only(w.Endpoint(with(faults{FinalityDepth: 300, Hook: func(call *fakechain.Call) *fakechain.Answer {
		if call.Method == getHeader && string(call.Params[0]) == `"finalized"` && !failed.Swap(true) {
			return &fakechain.Answer{Error: &fakechain.Error{Code: -32603, Message: "internal error"}}
		}
		return nil
	}}))))
	ix.Once()
	require.True(t, failed.Load())
	assert.Equal(t, []string{"100"}, ix.Rows(finalized), "the preset's depth would give 272")
}

func TestFailsOverToAnEndpointWithoutTheTag(t *testing.T) {
	w := newWorld(t, 20, fakechain.ChainID(1))
	tagged := w.Endpoint()
	ix := w.start(endpoints(endpoint("tagged", tagged), endpoint("plain", w.Endpoint(with(faults{NoFinalizedTag: true})), "priority: 1")))
	w.exact(ix)
	ix.AwaitRows(finalized, "12")
	tagged.Set(with(faults{Down: true}))
	ix.AwaitOutput("no endpoint serves the finalized tag")
	w.MineEmpty(300)
	w.exact(ix)
	ix.AwaitRows(finalized, "192")
}

func TestAProvisionalRangeIsReadAgainOnceFinal(t *testing.T) {
	w := newWorld(t, 50, fast)
	node := w.Endpoint()
	ix := w.start(only(node))
	w.exact(ix)
	node.Set(with(faults{Hide: func(l *chain.Log) bool { return l.BlockNumber == 51 }}))
	ix.AwaitScanned(w.MineBlocks(fakechain.BlockOf(transfer(1)), fakechain.BlockOf(transfer(2))))
	require.Equal(t, []string{"2|f"}, ix.Rows(`SELECT value, finalized FROM token_transfer WHERE block_number > 50`))

	node.Heal()
	w.MineEmpty(10)
	ix.AwaitRows(finalized, "54")
	w.exact(ix)
	assert.Equal(t, []string{"repair|1"}, ix.Rows(`SELECT kind, logs_added FROM reorgs`))
}

func TestAForkBelowFinalityStopsTheChainUntilARewind(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(20)
	w.MineEmpty(5)
	w.mineTransfers(15)
	ix := w.start(only(w.Endpoint()))
	w.exact(ix)
	before := w.truth(0, 40)

	w.Reorg(18, append([]fakechain.Block{fakechain.BlockOf(transfer(1))}, fakechain.RandomBlocks(w.rng, 19, token)...)...)
	advice := regexp.MustCompile("rewind --to (\\d+)`").FindStringSubmatch(ix.AwaitCondition("Stalled", "FinalityViolated").Message)
	require.NotNil(t, advice)
	assert.Equal(t, "20", advice[1])
	ix.AwaitCondition("Ready", "FinalityViolated")
	ix.AwaitCondition("Synced", "FinalityViolated")

	ix.Stop()
	ix.Start("--once")
	require.Error(t, ix.Wait())
	ix.Start()
	ix.AwaitCondition("Stalled", "FinalityViolated")
	for cause, request := range map[string][]string{
		"not on the endpoints' chain": {"rewind", "--to", "30"}, "nothing is stored above": {"rewind", "--to", "40"}, "was final": {"verify"},
	} {
		out, err := ix.Request(request...)
		require.Error(t, err)
		assert.Contains(t, out, cause)
	}
	require.Equal(t, before, ix.Rows(transfers))

	out, err := ix.Request("rewind", "--to", "24") // above the new branch's first log, in blocks that had none
	require.NoError(t, err, out)
	w.exact(ix)
	ix.AwaitCondition("Ready", "Indexing")
	assert.Equal(t, []string{"rewind|21|40|15"}, ix.Rows(reorgs))
}

func TestRewindsADevnetThatWasStartedAfresh(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(5)
	node := w.Endpoint()
	ix := w.start(only(node))
	w.exact(ix)

	genesis := w.Header(0).Hash.Hex()
	node.Set(func(f *faults) {
		f.Hook = func(call *fakechain.Call) *fakechain.Answer {
			answer := call.Usual()
			answer.Result = regexp.MustCompile(genesis).ReplaceAllString(answer.Result, fakechain.Topic("genesis").Hex())
			return answer
		}
	})
	w.fork(5, 6)
	assert.Contains(t, ix.AwaitCondition("Stalled", "FinalityViolated").Message, "--to 0`")
	out, err := ix.Request("rewind", "--to", "0")
	require.NoError(t, err, out)
	w.exact(ix)
}
