package store

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/internal/localpg"
	"github.com/chainindexer/chainindexer/test/pgtest"
)

// open returns a store that has one connection for its work.
func open(t *testing.T, url string) *Store {
	t.Helper()
	s, err := Connect(t.Context(), url, "test", WithConnections(1))
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func lead(t *testing.T, url string) (*Store, Holder) {
	t.Helper()
	s, me := open(t, url), NewHolder()
	require.NoError(t, s.Migrate(t.Context(), "default/test", 1))
	leading, err := s.TryLead(t.Context(), me, new(any))
	require.NoError(t, err)
	require.True(t, leading)
	return s, me
}

func renew(t *testing.T, s *Store, me Holder) error {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	return s.Renew(ctx, me, LeaseTerm, struct{}{})
}

func TestARenewalWaitsForNoBusyConnection(t *testing.T) {
	t.Parallel()
	s, me := lead(t, pgtest.URL(t))
	require.NoError(t, s.Transact(t.Context(), func(*pgx.Conn) error { return renew(t, s, me) }))
}

func TestARenewalWaitsForNoReplica(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "data")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	server, err := localpg.Start(t.Context(), dir, "fsync=off", "synchronous_standby_names=absent", "synchronous_commit=local")
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Stop() })
	s, me := lead(t, server.URL())
	_, err = s.lease.Exec(t.Context(), `SET synchronous_commit = on`)
	require.NoError(t, err)
	require.NoError(t, renew(t, s, me))
}

func TestAFailedMigrationLeavesNoLockForAPoolerToKeep(t *testing.T) {
	t.Parallel()
	s := open(t, pgtest.URL(t))
	_, err := s.pool.Exec(t.Context(), `CREATE SCHEMA test; CREATE TABLE test._lease ()`)
	require.NoError(t, err)
	require.ErrorContains(t, s.Migrate(t.Context(), "default/test", 1), "already exists")
	var locks int
	require.NoError(t, s.pool.QueryRow(t.Context(), `SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()`).Scan(&locks))
	require.Zero(t, locks)
}

func TestLongWorkIsFreeOfTheRolesTimeouts(t *testing.T) {
	t.Parallel()
	s, _ := lead(t, pgtest.URL(t))
	const timeouts = ` FROM pg_settings WHERE name ~ '^(statement|idle_in_transaction_session|transaction)_timeout$'`
	_, err := s.pool.Exec(t.Context(), `SELECT set_config(name, '1h', false)`+timeouts)
	require.NoError(t, err)
	var during, after bool
	require.NoError(t, s.patiently(t.Context(), func(work *tx) error {
		return work.QueryRow(t.Context(), `SELECT bool_or(setting <> '0')`+timeouts).Scan(&during)
	}))
	require.NoError(t, s.pool.QueryRow(t.Context(), `SELECT bool_and(setting <> '0')`+timeouts).Scan(&after))
	require.False(t, during, "a timeout is in force")
	require.True(t, after, "the connection has lost a timeout")
}
