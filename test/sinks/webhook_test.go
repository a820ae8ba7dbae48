package sinks_test

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/brokers"
)

func TestWebhookFaults(t *testing.T) {
	t.Parallel()
	w, hook := newWorld(t, 30), brokers.NewWebhook(t)
	w.set("hook", hook, "from: start, timeout: 2s", "webhook: {", "webhook: {batchSize: 8, ")
	var largest atomic.Int64
	hook.AnswerWith(func(_ http.ResponseWriter, _ *http.Request, count int, take func()) {
		largest.Store(max(largest.Load(), int64(count)))
		take()
	})
	w.start()
	w.delivered("hook")
	assert.EqualValues(t, 8, largest.Load())

	answer := func(code int, headers ...string) brokers.Answer {
		return func(rw http.ResponseWriter, _ *http.Request, _ int, _ func()) {
			for header := range slices.Chunk(headers, 2) {
				rw.Header().Set(header[0], header[1])
			}
			http.Error(rw, brokers.Password, code)
		}
	}
	for _, c := range []struct {
		answer          brokers.Answer
		reason, message string
	}{
		{answer(http.StatusInternalServerError), "Refused", "500 Internal Server Error"},
		{answer(http.StatusForbidden), "Unauthorized", "403"},
		{answer(http.StatusFound, "Location", "/elsewhere"), "Refused", "redirects are not followed"},
		{answer(http.StatusRequestEntityTooLarge), "TooLarge", "one message of token.transfer"},
		{func(_ http.ResponseWriter, r *http.Request, _ int, take func()) { take(); <-r.Context().Done() }, "Unreachable", "timeout of 2s"},
	} {
		hook.AnswerWith(c.answer)
		w.fork(0, 2)
		assert.Contains(t, awaitSink(w.Indexer, "hook", reason(c.reason)).Message, c.message)
		hook.AnswerWith(nil)
		w.delivered("hook")
	}
	w.exact(hook, 0)
	assert.Len(t, hook.Messages(), len(w.chain.Logs()), "a retry has the id of the request that timed out")

	t.Log("Retry-After is kept to")
	var refuse, measure sync.Once
	var refusedAt time.Time
	waited := make(chan time.Duration, 1)
	hook.AnswerWith(func(rw http.ResponseWriter, r *http.Request, count int, take func()) {
		act := func() {
			measure.Do(func() { waited <- time.Since(refusedAt) })
			take()
		}
		refuse.Do(func() {
			refusedAt, act = time.Now(), func() { answer(http.StatusTooManyRequests, "Retry-After", "2")(rw, r, count, take) }
		})
		act()
	})
	w.delivered("hook")
	assert.GreaterOrEqual(t, <-waited, 2*time.Second)

	t.Log("batches shrink for a receiver that finds them too large")
	hook.AnswerWith(func(rw http.ResponseWriter, _ *http.Request, count int, take func()) {
		if count > 1 {
			rw.WriteHeader(http.StatusRequestEntityTooLarge)
		} else {
			take()
		}
	})
	w.fork(2, 8)
	w.delivered("hook")
	w.exact(hook, 0)

	t.Log("what was taken but not acknowledged before a kill is retracted after a reorg")
	taken := make(chan struct{}, 1)
	hook.AnswerWith(func(_ http.ResponseWriter, r *http.Request, _ int, take func()) {
		take()
		select {
		case taken <- struct{}{}:
		default:
		}
		<-r.Context().Done()
	})
	w.fork(0, 1)
	<-taken
	w.Kill()
	hook.AnswerWith(nil)
	w.fork(1, 2)
	delete(w.sinks, "hook") // so that the reorg is stored before the sink reads again
	w.start("--once")
	require.NoError(t, w.Wait())
	w.set("hook", hook, "from: start")
	w.start()
	w.delivered("hook")
	w.exact(hook, 0)

	t.Log("empty blocks cause no writes")
	w.AwaitRows(`SELECT (status->'block')::bigint = (SELECT max(block_number) FROM token_transfer) FROM _sinks`, "t")
	const blocks = 10
	versions := map[string]bool{}
	for range blocks {
		head := w.chain.MineEmpty(1)
		awaitSink(w.Indexer, "hook", func(s v1alpha1.SinkStatus) bool { return s.Block == int64(head.Number) })
		versions[w.Rows(`SELECT xmin FROM _sinks`)[0]] = true
	}
	assert.LessOrEqual(t, len(versions), 2)
}
