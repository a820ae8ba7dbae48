package engine_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// refusing has an endpoint answer the token's ranges with an error where they start in some blocks.
func refusing(from, to uint64, message string) func(*faults) {
	return hook(getLogs, func(call *fakechain.Call) *fakechain.Answer {
		var filter struct{ FromBlock string }
		_ = json.Unmarshal(call.Params[0], &filter)
		if n, err := strconv.ParseUint(filter.FromBlock, 0, 64); err == nil && from <= n && n <= to && asksForToken(call) {
			return &fakechain.Answer{Error: &fakechain.Error{Code: 4444, Message: message}}
		}
		return nil
	})
}

func TestALongUnreadableStretchHoldsUpNoOtherHistory(t *testing.T) {
	w := newWorld(t, 10)
	w.MineEmpty(3000)
	w.grow(60)
	node := w.Endpoint(refusing(0, 1500, "pruned history unavailable"))
	ix := w.start(only(node), "logChunk: 20")

	ix.AwaitRows(transfers, w.truth(1501, w.Head().Number)...)
	assert.Contains(t, ix.AwaitCondition(v1alpha1.ConditionBackfilled, "ReadFailed").Message, "cannot read blocks")
	assert.Equal(t, []string{"-1"}, ix.Rows(`SELECT last_scanned_block FROM indexer_checkpoints`))

	node.Heal()
	w.exact(ix)
	ix.AwaitCondition(v1alpha1.ConditionBackfilled, "Complete")
}

func TestProgressComesWithAnEstimatedFinish(t *testing.T) {
	w := newWorld(t, 300)
	turn := make(chan struct{})
	node := w.Endpoint(hook(getLogs, func(call *fakechain.Call) *fakechain.Answer {
		if asksForToken(call) && strings.Contains(string(call.Params[0]), "topics") {
			select {
			case <-turn:
			case <-call.Context.Done():
			}
		}
		return nil
	}))
	start := time.Now().Truncate(time.Second)
	ix := w.start(only(node), "logChunk: 10", "backfill: {concurrency: 1}")
	var progress v1alpha1.ContractStatus
	ix.Await(func() error { return harness.Expect(ix.Status().IndexedBlock == 300, "the head") })
	for range 3 {
		turn <- struct{}{}
	}
	ix.Await(func() error {
		progress = ix.Status().Contracts[0]
		return harness.Expect(progress.EstimatedFinish != nil, "an estimate")
	})
	assert.False(t, progress.EstimatedFinish.Time.Before(start))
	assert.Less(t, progress.StoredBlocks, progress.TotalBlocks)

	close(turn)
	w.exact(ix)
	assert.Nil(t, ix.Status().Contracts[0].EstimatedFinish)
}

func TestAFailingSearchForTheFirstBlockIsLogged(t *testing.T) {
	w := newWorld(t, 0)
	w.MineEmpty(1000)
	node := w.Endpoint(hook(getHeader, func(call *fakechain.Call) *fakechain.Answer {
		if n, _ := strconv.ParseUint(strings.Trim(string(call.Params[0]), `"`), 0, 64); 0 < n && n < 900 {
			return &fakechain.Answer{Error: fakechain.Vague}
		}
		return nil
	}))
	ix := w.start(only(node), fmt.Sprintf("pools: {history: 1h, dexes: [{name: uni, protocol: uniswap-v3, pools: [%q]}]}", other))
	ix.AwaitOutput("cannot find the first block to index")
	node.Heal()
	ix.AwaitScanned(w.Head())
}
