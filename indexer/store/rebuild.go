package store

import (
	"context"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// rebuildChunk is how many bytes of rows are gathered for one COPY.
const rebuildChunk = 4 << 20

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
	stale := a.staleTables(c)
	var created map[*plan.Table]int32
	err := s.transact(ctx, func(t *tx) (err error) {
		created, err = t.createTables(ctx, start, []*plan.Contract{c}, func(_ *plan.Contract, table *plan.Table) bool {
			_, bound := a.bindingOf(table)
			return !bound || slices.Contains(stale, table)
		})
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
	if err := s.indexRebuilt(ctx, created); err != nil {
		return err
	}

	s.reorgs.Lock()
	defer s.reorgs.Unlock()
	return s.patiently(ctx, func(t *tx) error {
		if err := t.decodeRaw(ctx, c, created, a.selection.blocks.Within(chain.Onward(start.Final.Number+1)), false); err != nil {
			return err
		}
		// Swapping waits for users' queries on the views, and holds up the follower meanwhile: better to try again.
		if _, err := t.Exec(ctx, `SET LOCAL lock_timeout = '2s'`); err != nil {
			return err
		}
		return t.commit(ctx, func(l *Ledger) error { return t.publish(ctx, l, []*plan.Contract{c}, created) })
	})
}

// indexRebuilt gives new tables their indexes before the swap, if they are to take no more than they have.
func (s *Store) indexRebuilt(ctx context.Context, created map[*plan.Table]int32) error {
	l := s.Ledger()
	whole := func(c *plan.Contract, table *plan.Table) int32 {
		if a := l.Account(c); len(a.Blocks(Any)) == 0 {
			return 0
		}
		return created[table]
	}
	for name, index := range s.wantedIndexes(whole) {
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

// Sweep deletes the decoded rows that no view shows any more. No rebuild may be under way or waiting.
func (s *Store) Sweep(ctx context.Context) error {
	var statements []string
	err := s.transact(ctx, func(t *tx) error {
		var number, contract int32
		var shared bool
		forEach(&t.last, s.sql(`
			SELECT number, contract, EXISTS (SELECT FROM @._tables o WHERE o.number = t.number AND o.view IS NOT NULL)
			FROM @._tables t WHERE view IS NULL`), []any{&number, &contract, &shared},
			func() error {
				if shared {
					statements = append(statements, s.sql(`DELETE FROM @.%s WHERE contract = %d`, eventTable(number, false), contract))
				} else {
					statements = append(statements, s.sql(`DROP TABLE IF EXISTS @.%s, @.%s`, eventTable(number, true), eventTable(number, false)))
				}
				return nil
			})
		return t.SendBatch(ctx, &t.last).Close()
	})
	if err != nil || len(statements) == 0 {
		return err
	}
	return s.runPatiently(ctx, append(statements, s.sql(`DELETE FROM @._tables WHERE view IS NULL`))...)
}
