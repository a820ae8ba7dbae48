package sinks_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/brokers"
)

func TestCursorsOutliveEdits(t *testing.T) {
	t.Parallel()
	w, hook, final := newWorld(t, 30), brokers.NewWebhook(t), brokers.NewWebhook(t)
	w.set("final", final, "from: 12, level: finalized, events: [token/Transfer]")
	w.start()
	w.indexed()

	t.Log("a new sink keeps its place while its receiver is down")
	hook.Stop()
	w.set("hook", hook, "events: [token]")
	w.apply()
	w.AwaitRows(`SELECT count(*) FROM _sinks`, "2")
	w.Kill()
	w.fork(0, 5)
	w.Start()
	w.indexed()
	hook.Start()
	w.delivered("hook")
	w.exact(hook, 31)

	t.Log("one that is removed and added again misses nothing, and repeats nothing")
	delete(w.sinks, "hook")
	w.apply()
	awaitSink(w.Indexer, "final", func(v1alpha1.SinkStatus) bool { return len(w.Status().Sinks) == 1 })
	w.fork(0, 5)
	w.indexed()
	w.set("hook", hook, "from: start")
	w.apply()
	w.delivered("hook")
	assert.Len(t, hook.Messages(), len(w.ids("token_transfer", 31)))
	assert.Contains(t, awaitSink(w.Indexer, "hook", reason("Delivering")).Message, "an edit of from does not move its cursor")
	w.fork(3, 4)
	w.delivered("hook")
	w.exact(hook, 31)

	t.Log("the level finalized gets no retraction, and nothing early")
	awaitSink(w.Indexer, "final", func(s v1alpha1.SinkStatus) bool { return s.Block == int64(w.chain.Finalized()) })
	want, early := w.ids("token_transfer", 12), w.ids("token_transfer", w.chain.Finalized()+1)
	assert.Equal(t, want[:len(want)-len(early)], held(received(t, final), "token_transfer"))
	assert.False(t, slices.ContainsFunc(received(t, final), func(m message) bool { return m.Type != "add" }))

	t.Log("an edit that names an unknown event is refused")
	w.set("hook", hook, "events: [token/Approval]")
	w.apply()
	assert.Equal(t, `sink hook: there is no contract or event "token/Approval"; the events are token/transfer`,
		w.AwaitCondition(v1alpha1.ConditionStalled, "InvalidSpec").Message)
	w.delivered("hook")
}

func TestOnceDrainsAndSurvivesARestore(t *testing.T) {
	t.Parallel()
	w, hook := newWorld(t, 200), brokers.NewWebhook(t)
	w.set("hook", hook, "from: start")
	w.apply()
	w.Once()
	w.exact(hook, 0)
	w.Once()
	assert.Len(t, hook.Messages(), len(w.chain.Logs()))

	backup := w.copyDatabase()
	w.fork(0, 5)
	w.Once()
	w.fork(0, 5)
	original := w.URL
	w.URL = backup
	w.Once()
	w.URL = original
	w.Once() // for the rows to compare with
	ids := held(received(t, hook), "token_transfer")
	assert.Equal(t, w.ids("token_transfer", 0), ids)
	assert.Len(t, hook.Messages(), len(ids)+len(w.ids("token_transfer", 201)), "each copy sends what follows the backup")

	w.Rows(`UPDATE _changes SET stamp = stamp / 2 + 1`)
	w.Start()
	assert.Contains(t, awaitSink(w.Indexer, "hook", reason("CursorRefused")).Message, "new name")
}

// copyDatabase returns the URL of a copy.
func (w *world) copyDatabase() string {
	u, err := url.Parse(w.URL)
	require.NoError(w.t, err)
	name := strings.TrimPrefix(u.Path, "/")
	u.Path = "/postgres"
	admin, err := pgx.Connect(w.t.Context(), u.String())
	require.NoError(w.t, err)
	w.DB.Reset()
	_, err = admin.Exec(w.t.Context(), fmt.Sprintf(`CREATE DATABASE %[1]s_copy TEMPLATE %[1]s`, name))
	require.NoError(w.t, err)
	w.t.Cleanup(func() {
		w.Kill()
		_, err := admin.Exec(context.Background(), fmt.Sprintf(`DROP DATABASE %s_copy WITH (FORCE)`, name))
		assert.NoError(w.t, errors.Join(err, admin.Close(context.Background())))
	})
	u.Path = "/" + name + "_copy"
	return u.String()
}

func TestOnceFailsWhileASinkStaysDead(t *testing.T) {
	t.Parallel()
	w, dead, alive := newWorld(t, 20), brokers.NewWebhook(t), brokers.NewWebhook(t)
	dead.Stop()
	w.set("dead", dead, "from: start")
	w.set("alive", alive, "from: start, order: commit")
	w.start("--once")
	require.Error(t, w.Wait())
	assert.Contains(t, w.Output(), "all is indexed, but sink dead has not taken it: Unreachable: connection refused")
	assert.ElementsMatch(t, w.ids("token_transfer", 0), held(received(t, alive), "token_transfer"))
}
