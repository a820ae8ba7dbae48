package sinks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/brokers"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

// canonical returns the ids of the token's transfers from a block on, by the chain.
func (w *world) canonical(from uint64) (ids []string) {
	for _, l := range w.chain.Logs() {
		if l.BlockNumber >= from {
			ids = append(ids, fmt.Sprintf("token_transfer:%#x:%d:%d", l.BlockHash[:], l.TxIndex, l.Index))
		}
	}
	return ids
}

func TestRetentionWaitsForSinks(t *testing.T) {
	t.Parallel()
	w, byChain, byCommit := newWorld(t, 50), brokers.NewWebhook(t), brokers.NewWebhook(t)
	const witness = `SELECT min(block_number) FROM witness_transfer`
	short := strings.Replace(w.contracts[0], "abi:", "retention: {blocks: 20}, abi:", 1)
	// The witness has no sink, and comes last: once it has expired, the token has had its turn.
	w.contracts = []string{short, strings.Replace(short, "name: token", "name: witness", 1)}
	w.set("chain", byChain, "from: start, events: [token]")
	w.set("commit", byCommit, "from: start, order: commit, events: [token/Transfer]")
	w.start()
	w.indexed()
	w.delivered("chain", "commit")

	t.Log("one receiver is down, and then the indexer too, each for longer than the retention")
	byCommit.Stop()
	for range 6 {
		w.fork(0, 5)
		w.indexed()
	}
	w.AwaitRows(witness, "61")
	assert.Equal(t, []string{"t"}, w.Rows(`SELECT min(block_number) <= 52 FROM token_transfer`))
	w.Kill()
	w.fork(0, 60)
	w.Start()
	w.indexed()
	w.AwaitRows(witness, "121")
	byCommit.Start()
	w.delivered("chain", "commit")
	const first = 50 - fakechain.DefaultFinalityDepth - 20 // the indexer began at the final block
	require.Equal(t, w.canonical(first), held(received(t, byChain), "token_transfer"))
	require.ElementsMatch(t, w.canonical(first), held(received(t, byCommit), "token_transfer"))
	w.AwaitRows(`SELECT min(block_number) FROM token_transfer`, "122")

	t.Log("one that was out of the spec meanwhile says what it has missed")
	delete(w.sinks, "commit")
	w.apply()
	awaitSink(w.Indexer, "chain", func(v1alpha1.SinkStatus) bool { return len(w.Status().Sinks) == 1 })
	w.fork(0, 30)
	w.AwaitRows(`SELECT min(block_number) FROM token_transfer`, "152")
	w.set("commit", byCommit, "from: start")
	w.apply()
	assert.Contains(t, awaitSink(w.Indexer, "commit", reason("CursorRefused")).Message, "token_transfer that were still to be read, in blocks 143 to 151")
}
