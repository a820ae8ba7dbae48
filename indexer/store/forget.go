package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// forget deletes a contract's rows and raw logs in a range, and the extras that no other contract may need.
// Retracted rows stay as long as their entry of the change log, since a reader with an old cursor may still hold them.
func (t *tx) forget(ctx context.Context, a *Account, r chain.Range) error {
	s := t.store
	batch := &pgx.Batch{}
	queue := func(format string, args ...any) { batch.Queue(s.sql(format, args...), r.From, r.To) }
	for _, bound := range a.tables {
		queue(`DELETE FROM @.%s WHERE block_number BETWEEN $1 AND $2 AND contract = %d`, eventTable(bound.number, false), a.id)
	}
	const others = `ARRAY(SELECT log FROM unnest(logs) AS log WHERE substr(log, 1, 4) <> int4send(%[1]d))`
	queue(`DELETE FROM @._logs WHERE block_number BETWEEN $1 AND $2 AND contracts = ARRAY[%d]`, a.id)
	queue(`UPDATE @._logs SET contracts = array_remove(contracts, %[1]d), logs = `+others+` WHERE block_number BETWEEN $1 AND $2 AND %[1]d = ANY (contracts)`, a.id)
	queue(`UPDATE @._removed_logs SET logs = `+others+` WHERE block_number BETWEEN $1 AND $2 AND logs <> `+others, a.id)
	queue(`DELETE FROM @._removed_logs WHERE block_number BETWEEN $1 AND $2 AND logs = '{}'`)
	users, unread := s.Ledger().usersOfExtras(a)
	for _, table := range []string{"_transactions", "_receipts", "_calls"} {
		batch.Queue(s.sql(`
			DELETE FROM @.%s x WHERE block_number BETWEEN $1 AND $2 AND NOT block_number <@ $4::text::int8multirange
			AND NOT EXISTS (SELECT FROM @._logs l WHERE l.block_number = x.block_number AND l.contracts && $3::integer[])`, table),
			r.From, r.To, users, toMultirange(unread))
	}
	if len(users) == 0 && !a.active {
		batch.Queue(s.sql(`DELETE FROM @._calls`)) // even those that were made once
	}
	return t.SendBatch(ctx, batch).Close()
}

// usersOfExtras returns the other contracts that have ever had extras, and the blocks that they may be reading now.
func (l *Ledger) usersOfExtras(besides *Account) (ids []int32, unread chain.Ranges) {
	for _, a := range l.accounts {
		if a.id == besides.id || !a.hasStream(func(stream *plan.Stream) bool { return len(stream.Extras) > 0 }) {
			continue
		}
		if ids = append(ids, a.id); a.active {
			unread = unread.Plus(chain.RangesOf(a.Wanted).Minus(a.Blocks(Sound)...)...)
		}
	}
	return ids, unread
}

func (a *Account) hasStream(test func(*plan.Stream) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a.streams)), test)
}

// remove takes a contract out of the ledger, along with the discoveries that only it needed, and returns them all.
func (l *Ledger) remove(name string) []*Account {
	a := l.accounts[name]
	delete(l.accounts, name)
	removed := []*Account{a}
	for _, stream := range a.streams {
		for _, factory := range stream.Factories {
			needed := slices.ContainsFunc(l.accountsByID(), func(other *Account) bool {
				return other.hasStream(func(stream *plan.Stream) bool { return slices.Contains(stream.Factories, factory) })
			})
			if discovery := l.accounts[factory]; discovery != nil && !discovery.active && !needed {
				removed = append(removed, l.remove(factory)...)
			}
		}
	}
	return removed
}

// Drop deletes all that is stored for a contract that has left the spec, while nothing else is writing.
func (s *Store) Drop(ctx context.Context, name string) error {
	a := s.Ledger().accounts[name]
	switch {
	case a == nil || plan.IsDiscovery(name):
		return &SpecError{fmt.Sprintf("nothing is stored for a contract %s", name)}
	case a.active:
		return &SpecError{fmt.Sprintf("contract %s is still in the spec: take it out first", name)}
	}
	return s.patiently(ctx, func(t *tx) error {
		rows, _ := t.Query(ctx, s.sql(`
			WITH rollups AS (DELETE FROM @._rollups WHERE $1 = ANY (contracts) RETURNING view, number),
			views AS (DELETE FROM @._views WHERE contract = $1 OR name IN (SELECT view FROM rollups) RETURNING name)
			SELECT format('DROP VIEW IF EXISTS %%s.%%I', $2::text, name) FROM views
			UNION ALL SELECT format('DROP TABLE %%s._rollup_%%s', $2::text, number) FROM rollups`), a.id, s.schema)
		drops, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return err
		}
		if err := t.run(ctx, drops); err != nil {
			return explainDependents(err, "contract "+name+" is to be dropped")
		}
		return t.commit(ctx, func(l *Ledger) error {
			t.logEnded(name, slices.Collect(maps.Keys(a.tables)))
			for _, gone := range l.remove(name) {
				rawOnly := &Account{id: gone.id} // its decoded rows go in the next sweep, with their tables where those are its alone
				if err := t.forget(ctx, rawOnly, chain.Onward(0)); err != nil {
					return err
				}
				t.queue(`UPDATE @._tables SET view = NULL WHERE contract = $1`, gone.id)
				t.queue(`DELETE FROM @._coverage WHERE stream IN (SELECT id FROM @._streams WHERE contract = $1)`, gone.id)
				t.queue(`DELETE FROM @._streams WHERE contract = $1`, gone.id)
				t.queue(`DELETE FROM @._children WHERE contract = $1`, gone.id)
				t.queue(`DELETE FROM @._contracts WHERE id = $1`, gone.id)
			}
			return t.syncViews(ctx, l)
		})
	})
}
