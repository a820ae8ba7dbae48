package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/pg"
)

const (
	notNullViolation = "23502"
	divisionByZero   = "22012"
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
		t.queue(`SELECT 1 / count(*) FROM (SELECT FROM @._state WHERE epoch = $1 FOR SHARE) AS fence`, s.epoch)
		t.queue("COMMIT")
		err := t.SendBatch(ctx, &t.last).Close()
		if pg.HasCode(err, divisionByZero) {
			return ErrFenced
		}
		return err
	})
}

func (t *tx) queue(format string, args ...any) { t.last.Queue(t.store.sql(format), args...) }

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
	// The fence: under another epoch this sets a null, which fails the whole batch before its COMMIT.
	t.queue(`UPDATE @._state SET epoch = CASE epoch WHEN $1 THEN epoch END, head = $2, top = $3, final = $4, violation = $5`,
		s.epoch, next.Head, top, final, next.Violation)
	t.saveAudits(previous, next)
	t.saveCovers(previous, next)
	t.saveCheckpoints(previous, next)
	t.last.QueuedQueries = append(t.last.QueuedQueries, rest...)
	t.queue("COMMIT")
	if err := t.SendBatch(ctx, &t.last).Close(); pg.HasCode(err, notNullViolation) {
		return ErrFenced
	} else if err != nil {
		return err
	}
	if t.committed != nil {
		t.committed()
	}
	s.ledger.Store(next)
	close(previous.outdated)
	return nil
}

func (t *tx) saveAudits(previous, next *Ledger) {
	for endpoint, a := range next.audits {
		if !a.equal(previous.audits[endpoint]) {
			t.queue(`
				INSERT INTO @._audits VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (endpoint) DO UPDATE SET url_digest = $2, audited = $3, samples = $4, missing_logs = $5`,
				endpoint, a.URLDigest, toMultirange(a.Audited), a.Samples, a.MissingLogs)
		}
	}
}

func (t *tx) saveCovers(previous, next *Ledger) {
	var streams []int32
	var endpoints, methods, blocks []string
	var provisional, doubted []bool
	for name, a := range next.accounts {
		old := previous.accounts[name]
		if old == a || old == nil {
			continue
		}
		covers := maps.Clone(old.covers)
		maps.Copy(covers, a.covers)
		for v := range covers {
			if !slices.Equal(old.covers[v], a.covers[v]) {
				streams, endpoints, methods = append(streams, v.stream), append(endpoints, v.Endpoint), append(methods, string(v.Method))
				provisional, doubted = append(provisional, v.Provisional), append(doubted, v.Doubted)
				blocks = append(blocks, toMultirange(a.covers[v]))
			}
		}
	}
	if len(streams) > 0 {
		t.queue(`
			INSERT INTO @._coverage
			SELECT * FROM unnest($1::integer[], $2::text[], $3::text[], $4::boolean[], $5::boolean[], $6::text[]::int8multirange[])
			ON CONFLICT ON CONSTRAINT _coverage_pkey DO UPDATE SET blocks = excluded.blocks, updated_at = now()`,
			streams, endpoints, methods, provisional, doubted, blocks)
	}
}

func (t *tx) saveCheckpoints(previous, next *Ledger) {
	var ids []int32
	var scanned, proven, finalized []int64
	var kept []uint64
	for name, a := range next.accounts {
		if old := previous.accounts[name]; old == nil || old.Checkpoint != a.Checkpoint || old.keptFrom != a.keptFrom {
			ids, scanned, proven, finalized = append(ids, a.id), append(scanned, a.Scanned), append(proven, a.Proven), append(finalized, a.Finalized)
			kept = append(kept, a.keptFrom)
		}
	}
	if len(ids) > 0 {
		t.queue(`
			UPDATE @._contracts c SET scanned_block = scanned, proven_block = proven, finalized_block = finalized, updated_at = now(),
				kept_from = kept, expired_after = CASE WHEN kept > kept_from THEN (SELECT max(id) FROM @._changes) ELSE expired_after END
			FROM unnest($1::integer[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[]) AS p (id, scanned, proven, finalized, kept)
			WHERE c.id = p.id`, ids, scanned, proven, finalized, kept)
	}
}

type multirange = pgtype.Multirange[pgtype.Range[int64]]

// toMultirange returns text, since pgx cannot encode an array of multiranges.
func toMultirange(blocks chain.Ranges) string {
	parts := make([]string, len(blocks))
	for i, r := range blocks {
		parts[i] = fmt.Sprintf("[%d,%d]", r.From, r.To)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func toRanges(blocks multirange) (out chain.Ranges) {
	for _, r := range blocks {
		out = append(out, chain.Range{From: uint64(r.Lower), To: uint64(r.Upper - 1)})
	}
	return out
}
