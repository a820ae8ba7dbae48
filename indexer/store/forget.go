package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// Expire deletes the blocks that have left a contract's retention.
func (s *Store) Expire(ctx context.Context, c *plan.Contract) error {
	a := s.Ledger().Account(c)
	expired := a.Extent().Minus(chain.Onward(a.Wanted.From)).Within(a.selection.blocks)
	if c.Retention == 0 || a.Rebuilding || len(expired) == 0 {
		return nil
	}
	r := chain.Range{From: expired[0].From, To: expired[len(expired)-1].To}
	return s.patiently(ctx, func(t *tx) error {
		if err := t.forget(ctx, a, r); err != nil {
			return err
		}
		return t.commit(ctx, func(l *Ledger) error {
			l.edit(c.Name).uncover(Any, r)
			return nil
		})
	})
}

// forget deletes a contract's rows and raw logs in a range, and what was read for blocks that have no logs left.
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
	for _, table := range []string{"_transactions", "_receipts", "_calls"} {
		queue(`
			DELETE FROM @.%s x WHERE block_number BETWEEN $1 AND $2
			AND NOT EXISTS (SELECT FROM @._logs l WHERE l.block_number = x.block_number)
			AND block_number < (SELECT coalesce(min(scanned_block), $2) + 1 FROM @._contracts WHERE active)`, table)
	}
	return t.SendBatch(ctx, batch).Close()
}

// Drop deletes all that is stored for a contract that has left the spec, while nothing else is writing.
func (s *Store) Drop(ctx context.Context, name string) error {
	a := s.Ledger().accounts[name]
	switch {
	case a == nil:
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
		rawOnly := &Account{id: a.id} // its decoded rows go in the next sweep, with their tables where those are its alone
		if err := t.forget(ctx, rawOnly, chain.Onward(0)); err != nil {
			return err
		}
		t.queue(`UPDATE @._tables SET view = NULL WHERE contract = $1`, a.id)
		t.queue(`DELETE FROM @._coverage WHERE stream IN (SELECT id FROM @._streams WHERE contract = $1)`, a.id)
		t.queue(`DELETE FROM @._streams WHERE contract = $1`, a.id)
		t.queue(`DELETE FROM @._children WHERE contract = $1`, a.id)
		t.queue(`DELETE FROM @._contracts WHERE id = $1`, a.id)
		return t.commit(ctx, func(l *Ledger) error {
			delete(l.accounts, name)
			return t.syncViews(ctx, l)
		})
	})
}
