package sinks_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/brokers"
)

// A successor may have retracted what its predecessor still holds in memory. The chain is quiet and the lease is left as
// it is, so only the check before a send can tell the writer that its epoch has ended.
func TestAFencedWriterSendsNoMore(t *testing.T) {
	t.Parallel()
	w, hook := newWorld(t, 5), brokers.NewWebhook(t)
	w.apply()
	w.Once()
	var mu sync.Mutex
	var ids []string
	hook.AnswerWith(func(rw http.ResponseWriter, r *http.Request, _ int, take func()) {
		mu.Lock()
		defer mu.Unlock()
		switch ids = append(ids, r.Header.Get("webhook-id")); len(ids) {
		case 1: // the writer saves the new reason, which would tell it too
		case 2:
			_, err := w.Query(`UPDATE _state SET epoch = epoch + 1`)
			assert.NoError(t, err)
			rw.Header().Set("Retry-After", "2")
		default:
			take()
			return
		}
		rw.WriteHeader(http.StatusServiceUnavailable)
	})
	w.set("hook", hook, "from: start")
	w.start()
	w.AwaitRows(`SELECT (status->>'delivered')::int > 0 FROM _sinks`, "t")
	w.delivered("hook")
	w.exact(hook, 0)
	mu.Lock()
	defer mu.Unlock()
	require.Equal(t, ids[0], ids[1], "a retry keeps its id")
	assert.NotContains(t, ids[2:], ids[0], "the batch was sent again after its writer's epoch")
}
