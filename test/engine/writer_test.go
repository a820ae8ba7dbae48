package engine_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/internal/localpg"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestASchemaBelongsToOneResourceAndChain(t *testing.T) {
	w := newWorld(t, 20)
	node := only(w.Endpoint())
	ix := w.indexer(node, "database: {schema: test}")
	ix.Once()

	stranger := ix.Twin()
	stranger.SetMetadata("{name: stranger}")
	stranger.Start()
	require.Error(t, stranger.Wait())
	assert.Contains(t, stranger.Output(), "belongs to default/test on chain 31337, not to default/stranger")

	ix.Apply("%s", spec(1, only(w.Endpoint(with(faults{ChainID: 1})))))
	ix.Start()
	require.Error(t, ix.Wait())
	assert.Contains(t, ix.Output(), "not to default/test on chain 1")
	w.exact(ix)
}

func TestAPausedLeaderIsFencedOut(t *testing.T) {
	w := newWorld(t, 30)
	leader := w.start(only(w.Endpoint()))
	w.exact(leader)
	standby := leader.Twin()
	standby.Start()
	standby.AwaitCondition("Synced", "Standby")
	standby.Await(func() error {
		s := standby.Status()
		return harness.Expect(s.IndexedBlock == 30 && s.FinalizedBlock == 22 && s.Contracts[0].LastScannedBlock == 30, "the leader's heights")
	})
	assert.Equal(t, []float64{1, 0}, []float64{leader.Metric("leader"), standby.Metric("leader")})

	// The leader is paused in the middle of a write, with its rows sent and its locks held.
	lock, err := leader.DB.Begin(t.Context())
	require.NoError(t, err)
	_, err = lock.Exec(t.Context(), `LOCK _logs IN SHARE MODE`)
	require.NoError(t, err)
	w.MineLogs(transfer(1))
	leader.AwaitRows(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`, "1")
	require.NoError(t, leader.Process().Signal(syscall.SIGSTOP))
	require.NoError(t, lock.Rollback(t.Context()))

	w.fork(1, 3)
	w.exact(standby)
	require.NoError(t, leader.Process().Signal(syscall.SIGCONT))
	leader.AwaitCondition("Synced", "Standby")
	w.grow(3)
	w.exact(standby)

	standby.Stop()
	w.fork(2, 3)
	w.exact(leader)
}

func TestAWriterKeepsItsLeaseThroughASlowStart(t *testing.T) {
	w := newWorld(t, 30)
	ix := w.indexer(only(w.Endpoint()))
	ix.Once()

	// The lock stands for a ledger that takes long to read, as with millions of a factory's children.
	lock, err := ix.DB.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = lock.Rollback(t.Context()) }()
	_, err = lock.Exec(t.Context(), `LOCK _children`)
	require.NoError(t, err)
	ix.Start()
	ix.AwaitRows(`
		SELECT count(*) FROM _lease, pg_stat_activity
		WHERE datname = current_database() AND wait_event_type = 'Lock' AND expires > query_start + interval '3.5 seconds'`, "1")
	require.NoError(t, lock.Rollback(t.Context()))
	w.grow(1)
	w.exact(ix)
}

func TestOutlivesADatabaseRestart(t *testing.T) {
	w := newWorld(t, 30)
	dir, err := os.MkdirTemp("", "data")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	server, err := localpg.Start(t.Context(), dir, "fsync=off", "search_path=test")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	ix := w.indexer(only(w.Endpoint()))
	ix.URL = server.URL()
	ix.DB, err = pgxpool.New(t.Context(), ix.URL)
	require.NoError(t, err)
	defer ix.DB.Close()
	ix.Start()
	w.exact(ix)

	require.NoError(t, server.Stop())
	w.Reorg(2, fakechain.BlockOf(transfer(1)), fakechain.Block{}, fakechain.Block{})
	ix.AwaitCondition("Ready", "DatabaseError")
	code, _ := ix.Get("/healthz")
	assert.Equal(t, http.StatusOK, code)
	require.NoError(t, server.Restart(t.Context()))
	w.exact(ix)
	ix.AwaitCondition("Ready", "Indexing")
}

func TestEachAnnotationIsCarriedOutOnce(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(30)
	ix := w.start(only(w.Endpoint()))
	w.exact(ix)
	ix.SetMetadata(`{name: test, annotations: {
		chainindexer.dev/rewind: "25", chainindexer.dev/verify: 1-10@a, chainindexer.dev/reprobe: "", chainindexer.dev/drop: token}}`)
	awaitOutcomes := func() {
		ix.Await(func() error {
			outcomes := fmt.Sprint(ix.Status().Requests)
			return harness.Expect(regexp.MustCompile(`reprobe true false endpoint node.*rewind true false rewound to block 25.*drop true true.*verify true false.* 10 proven`).
				MatchString(outcomes), "other outcomes than %s", outcomes)
		})
	}
	awaitOutcomes()
	ix.Stop()
	ix.Start()
	awaitOutcomes()
	w.grow(1)
	w.exact(ix)
	assert.Equal(t, []string{"reorg|26|30|5"}, ix.Rows(reorgs))
}

func TestAStandbyWhoseSpecWouldBeRefusedIsNotReady(t *testing.T) {
	w := newWorld(t, 20)
	node := w.Endpoint()
	writer := w.start(only(node))
	w.exact(writer)

	next := writer.Twin()
	next.Apply("%s", spec(w.ID(), only(node), "database: {urlFrom: {secretKeyRef: {name: pg, key: url}}, readers: [late_reader]}"))
	next.Start("--supervised")
	assert.Contains(t, next.AwaitCondition(v1alpha1.ConditionStalled, "InvalidSpec").Message, "late_reader")
	code, _ := next.Get("/readyz")
	assert.Equal(t, http.StatusServiceUnavailable, code)
	w.grow(5)
	w.exact(writer)

	writer.Rows(`CREATE ROLE late_reader`)
	next.Await(func() error {
		code, _ := next.Get("/readyz")
		return harness.Expect(code == http.StatusOK, "readiness")
	})
	assert.Equal(t, []string{"f"}, writer.Rows(`SELECT has_table_privilege('late_reader', 'token_transfer', 'SELECT')`), "the check changes nothing")
}
