package store

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/chainindexer/chainindexer/indexer/pg"
)

// tx is a writing transaction. Bulk work goes first, side by side with other transactions; commit then changes the ledger.
type tx struct {
	*pgxpool.Conn
	store *Store
	// last holds the statements that go out with the commit, in one round trip and under the lock on _state.
	last pgx.Batch
	// committed runs after the commit, before the new ledger is published.
	committed func()
}

// transact runs work, which ends with a commit or is rolled back.
func (s *Store) transact(ctx context.Context, work func(*tx) error) error {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer pg.Release(ctx, conn)
	begin := s.sql(`BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock_shared(`+writeLock+`) FROM @._state WHERE epoch = %d`,
		literal(s.schema), s.epoch)
	if s.dry {
		begin = `BEGIN; ` + giveWay + `; SELECT`
	}
	tag, err := conn.Exec(ctx, begin)
	if err != nil {
		return err
	}
	if tag.RowsAffected() == 0 {
		return ErrFenced
	}
	return work(&tx{Conn: conn, store: s})
}

// noTimeouts lifts those that the server has: transaction_timeout came with PostgreSQL 17. A rebuild's transaction
// idles while another reads the raw logs for it.
const noTimeouts = `
	SELECT set_config(name, '0', true)
	FROM unnest('{statement_timeout, idle_in_transaction_session_timeout, transaction_timeout}'::text[]) AS name
	WHERE current_setting(name, true) IS NOT NULL`

// patiently is transact for work that grows with the table, and so must not be cut short by the role's timeouts.
func (s *Store) patiently(ctx context.Context, work func(*tx) error) error {
	return s.transact(ctx, func(t *tx) error {
		if _, err := t.Exec(ctx, noTimeouts); err != nil {
			return err
		}
		return work(t)
	})
}

// update commits a change to the ledger alone.
func (s *Store) update(ctx context.Context, change func(*Ledger)) error {
	return s.transact(ctx, func(t *tx) error {
		return t.commit(ctx, func(l *Ledger) error { change(l); return nil })
	})
}

// Transact runs work in a transaction that commits only while this store is the writer.
func (s *Store) Transact(ctx context.Context, work func(*pgx.Conn) error) error {
	return s.transact(ctx, func(t *tx) error {
		if err := work(t.Conn.Conn()); err != nil {
			return err
		}
		t.fence(`SELECT xmin FROM @._state WHERE epoch = $1 FOR SHARE`, nil)
		return t.finish(ctx)
	})
}

// fence queues a statement that locks _state and returns its xmin, for version, if the epoch is $1. If it returns none,
// the batch fails in the server before its COMMIT, which spares a round trip under the lock.
func (t *tx) fence(lock string, version any, args ...any) {
	const divisionByZero = "22012"
	guard := t.store.sql(`WITH ours AS (` + lock + `) SELECT 1 / count(*), max(xmin::text::bigint) FROM ours`)
	t.last.Queue(guard, append([]any{t.store.epoch}, args...)...).QueryRow(func(row pgx.Row) error {
		err := row.Scan(nil, version)
		if pg.HasCode(err, divisionByZero) {
			return ErrFenced
		}
		return err
	})
}

// finish sends the queued statements and commits.
func (t *tx) finish(ctx context.Context) error {
	t.queue("COMMIT")
	return t.SendBatch(ctx, &t.last).Close()
}

func (t *tx) queue(format string, args ...any) { t.last.Queue(t.store.sql(format), args...) }

// run sends statements that take no arguments in one round trip.
func (t *tx) run(ctx context.Context, statements []string) error {
	if len(statements) == 0 {
		return nil
	}
	_, err := t.Exec(ctx, strings.Join(statements, ";\n"))
	return err
}

// commit applies change, if any, to a copy of the ledger, and stores the difference along with the transaction's work.
// After an error in the commit itself its fate is unknown, so the writer must load the ledger again.
func (t *tx) commit(ctx context.Context, change func(*Ledger) error) error {
	s := t.store
	s.commits.Lock()
	defer s.commits.Unlock()
	previous := s.Ledger()
	next := previous.clone()
	if change != nil {
		if err := change(next); err != nil {
			return err
		}
	}
	if s.dry {
		return nil
	}
	next.refresh(previous, s.plan, s.awaited)

	rest := t.last.QueuedQueries
	t.last.QueuedQueries = nil
	var top, final *uint64
	if next.Started {
		top, final = &next.Top.Number, &next.Final.Number
	}
	// Behind a pooler, a replica that lacks the last commits can take over and break no connection. The row's xmin shows that.
	t.fence(`UPDATE @._state SET head = $2, top = $3, final = $4, violation = $5 WHERE epoch = $1 AND xmin::text::bigint = $6 RETURNING xmin`,
		&next.version, next.Head, top, final, next.Violation, previous.version)
	t.saveAudits(previous, next)
	t.saveCovers(previous, next)
	t.saveCheckpoints(previous, next)
	t.last.QueuedQueries = append(t.last.QueuedQueries, rest...)
	if err := t.finish(ctx); err != nil {
		return err
	}
	if t.committed != nil {
		t.committed()
	}
	s.ledger.Store(next)
	close(previous.outdated)
	return nil
}
