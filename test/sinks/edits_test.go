package sinks_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/brokers"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

func TestASinkOfAllEventsFollowsAContractThatHasLeftTheSpec(t *testing.T) {
	t.Parallel()
	w, hook := newWorld(t, 20), brokers.NewWebhook(t)
	w.contracts = append(w.contracts, strings.Replace(w.contracts[0], "name: token", "name: left", 1))
	w.set("hook", hook, "from: start")
	w.start()
	w.delivered("hook")
	last := w.chain.Head().Number

	w.contracts = w.contracts[:1]
	w.apply()
	w.AwaitRows(`SELECT id FROM indexer_checkpoints`, "token")
	w.fork(2, 3)
	w.delivered("hook")
	require.Equal(t, []string{fmt.Sprint(last - 2)}, w.Rows(`SELECT max(block_number) FROM left_transfer`))
	assert.Equal(t, w.ids("left_transfer", 0), held(received(t, hook), "left_transfer"))

	out, err := w.Request("drop", "left")
	require.NoError(t, err, out)
	w.delivered("hook")
	assert.Empty(t, held(received(t, hook), "left_transfer"))
	w.exact(hook, 0)
}

// The sink is stuck at a reset, and its contract has no blocks yet, so only its cursor stands in the way.
func TestTheChangeLogIsNotTrimmedPastASink(t *testing.T) {
	t.Parallel()
	w, hook := newWorld(t, 20), brokers.NewWebhook(t)
	w.contracts = []string{
		strings.Replace(w.contracts[0], "name: token", "name: token, startBlock: 1000", 1),
		strings.Replace(w.contracts[0], "name: token", "name: short, retention: {blocks: 12}", 1),
	}
	w.set("hook", hook, "events: [token]")
	w.apply()
	w.Once()
	hook.Stop()
	w.contracts[0] = strings.Replace(w.contracts[0], "[Transfer]", "[Approval]", 1)
	w.start()
	awaitSink(w.Indexer, "hook", reason("Unreachable"))
	for range 3 {
		w.Rows(`UPDATE _changes SET created_at = now() - '8 days'::interval`)
		w.Stop()
		w.fork(0, 14)
		w.Start()
		w.AwaitRows(`SELECT min(block_number) FROM short_transfer`, fmt.Sprint(w.chain.Head().Number-12))
	}
	assert.Equal(t, []string{"t"}, w.Rows(`SELECT min(id) > 0 FROM _changes`))
	hook.Start()
	awaitSink(w.Indexer, "hook", func(s v1alpha1.SinkStatus) bool { return s.Delivered == 2 })
	assert.Equal(t, []message{{Type: "reset", Contract: "token", Event: "approval"}, {Type: "reset", Contract: "token", Event: "transfer"}}, received(t, hook))
}

// The receiver takes an event of a block that is not final, but its acknowledgement is lost. The sink's cursor is then
// before the event, and at the level finalized it is never sent again.
func TestAChangeToTheLevelFinalizedLosesNoRetraction(t *testing.T) {
	t.Parallel()
	w, hook := newWorld(t, 5), brokers.NewWebhook(t)
	once := func(level string) {
		w.set("hook", hook, "from: start, level: "+level)
		w.apply()
		w.Once()
	}
	once("finalized")
	hook.AnswerWith(func(rw http.ResponseWriter, _ *http.Request, _ int, take func()) {
		take()
		rw.WriteHeader(http.StatusServiceUnavailable)
	})
	w.set("hook", hook, "from: start")
	w.start()
	awaitSink(w.Indexer, "hook", reason("Refused"))
	w.Kill()
	w.exact(hook, 0)

	hook.AnswerWith(nil)
	once("finalized") // a restart before the reorg must not forget
	w.fork(2, 3)
	once("finalized")
	w.chain.MineEmpty(fakechain.DefaultFinalityDepth)
	once("finalized")
	w.exact(hook, 0)

	t.Log("once those blocks are final, no reorg concerns the sink")
	sent := len(received(t, hook))
	w.fork(0, 2)
	once("finalized")
	w.fork(2, 3)
	once("finalized")
	assert.Empty(t, received(t, hook)[sent:])
}
