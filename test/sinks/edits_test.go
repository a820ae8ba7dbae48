package sinks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/brokers"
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
