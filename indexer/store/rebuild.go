package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/pg"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

const (
	// rebuildChunk is how many bytes of rows are gathered for one COPY.
	rebuildChunk = 4 << 20
	// A swap waits for users' queries on the views, and holds up further queries and the follower meanwhile. So it gives
	// way, before the server would end either side as a deadlock, and tries again after swapPause.
	giveWay   = `SET LOCAL lock_timeout = '750ms'`
	swapPause = 2 * time.Second
)

// Invalidate has all of a contract's tables decoded anew, while nothing else is writing.
func (s *Store) Invalidate(ctx context.Context, c *plan.Contract) error {
	return s.transact(ctx, func(t *tx) error {
		return t.commit(ctx, func(l *Ledger) error {
			a, tables := l.edit(c.Name), map[string]binding{}
			for view, bound := range a.tables {
				bound.key = ""
				tables[view] = bound
			}
			a.tables, a.Rebuilding = tables, true
			t.queue(`UPDATE @._tables SET key = '' WHERE contract = $1`, a.id)
			return nil
		})
	})
}

// Rebuild decodes a Rebuilding contract's raw logs into new tables, and swaps them in behind its views in one commit.
func (s *Store) Rebuild(ctx context.Context, c *plan.Contract) error {
	start := s.Ledger()
	a := start.Account(c)
	var created map[*plan.Table]int32
	err := s.transact(ctx, func(t *tx) (err error) {
		created, err = t.createTables(ctx, start, []*plan.Contract{c})
		if err != nil {
			return err
		}
		return t.commit(ctx, nil)
	})
	if err != nil {
		return err
	}
	err = s.patiently(ctx, func(t *tx) error {
		if err := t.decodeRaw(ctx, c, created, a.selection.blocks.Within(chain.Range{To: start.Final.Number}), true); err != nil {
			return err
		}
		return t.commit(ctx, nil)
	})
	if err != nil {
		return err
	}
	if err := s.indexRebuilt(ctx, c, created); err != nil {
		return err
	}
	for {
		err := s.swap(ctx, c, created, a.selection.blocks.Within(chain.Onward(start.Final.Number+1)))
		if !pg.HasCode(err, lockNotAvailable) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(swapPause):
		}
	}
}

// swap decodes the blocks that a reorg can still change, and points the views at the new tables.
func (s *Store) swap(ctx context.Context, c *plan.Contract, created map[*plan.Table]int32, recent chain.Range) error {
	s.reorgs.Lock()
	defer s.reorgs.Unlock()
	return s.patiently(ctx, func(t *tx) error {
		if err := t.decodeRaw(ctx, c, created, recent, false); err != nil {
			return err
		}
		if _, err := t.Exec(ctx, giveWay); err != nil {
			return err
		}
		return t.commit(ctx, func(l *Ledger) error { return t.publish(ctx, l, []*plan.Contract{c}, created) })
	})
}

// indexRebuilt gives tables their indexes before the swap, so that queries stay fast across it. Those that have most of
// their history still to load get them after that.
func (s *Store) indexRebuilt(ctx context.Context, c *plan.Contract, created map[*plan.Table]int32) error {
	l := s.Ledger()
	a := l.Account(c)
	history := a.Wanted.Within(chain.Range{To: l.Final.Number})
	if a.Extent().Within(history).Len() < history.Len()/2 {
		return nil
	}
	filled := map[*plan.Table]int32{}
	for _, table := range a.staleTables(c) {
		filled[table] = created[table]
	}
	for name, index := range s.wantedIndexes(func(_ *plan.Contract, table *plan.Table) int32 { return filled[table] }) {
		s.sealed.Store(index.table, true)
		if err := s.buildHistoryIndex(ctx, name, index); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) decodeRaw(ctx context.Context, c *plan.Contract, tables map[*plan.Table]int32, r chain.Range, history bool) error {
	s := t.store
	ld := newLoad()
	defer ld.release()
	d := decoder{contract: s.Ledger().Account(c).id}
	for table, number := range tables {
		d.tables, d.buffers = append(d.tables, table), append(d.buffers, ld.buffer(eventTable(number, history)))
	}
	return s.patiently(ctx, func(reader *tx) error {
		err := s.scanLogs(ctx, reader, []int32{d.contract}, r, nil, func(_ int32, l chain.Log) error {
			if c.Stream.Matches(&l, &s.children) {
				d.decode(&l, l.Index)
			}
			if slices.ContainsFunc(d.buffers, func(buf *[]byte) bool { return len(*buf) > rebuildChunk }) {
				return ld.flush(ctx, t)
			}
			return nil
		})
		if err != nil {
			return err
		}
		return ld.flush(ctx, t)
	})
}

// Sweep deletes the decoded rows that no view shows any more. No rebuild may be under way.
func (s *Store) Sweep(ctx context.Context) error {
	// A rollup's view goes on showing the old rows of one source until all of them are rebuilt.
	rows, _ := s.pool.Query(ctx, s.sql(`
		WITH marked AS (
			SELECT number, contract, view IS NULL AND NOT EXISTS (
				SELECT FROM @._rollups r
				JOIN pg_rewrite ON ev_class = to_regclass($1 || '.' || quote_ident(r.view))
				JOIN pg_depend ON (classid, objid) = ('pg_rewrite'::regclass, pg_rewrite.oid)
				WHERE t.contract = ANY (r.contracts) AND refobjid = to_regclass($1 || '._events_' || t.number)) AS unused
			FROM @._tables t)
		SELECT number, string_agg(contract::text, ', ') FILTER (WHERE unused), bool_and(unused) FROM marked GROUP BY number HAVING bool_or(unused)`), s.schema)
	var statements []string
	var number int32
	var contracts string
	var all bool
	_, err := pgx.ForEachRow(rows, []any{&number, &contracts, &all}, func() error {
		removal := s.sql(`DELETE FROM @.%s WHERE contract IN (%s)`, eventTable(number, false), contracts)
		if all {
			removal = s.sql(`DROP TABLE @.%s, @.%s`, eventTable(number, true), eventTable(number, false))
		}
		statements = append(statements, removal+s.sql(`; DELETE FROM @._tables WHERE number = %d AND contract IN (%s)`, number, contracts))
		return nil
	})
	for i := 0; i < len(statements) && err == nil; i++ { // one at a time, since a server has only so many locks
		err = s.runPatiently(ctx, statements[i])
	}
	return err
}
