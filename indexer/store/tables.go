package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chainindexer/chainindexer/indexer/plan"
)

func (a *Account) bindingOf(table *plan.Table) (binding, bool) {
	for _, bound := range a.tables {
		if bound.key == table.Key {
			return bound, true
		}
	}
	return binding{}, false
}

// staleTables returns the tables whose rows may differ from what the present selection makes of the raw logs.
func (a *Account) staleTables(c *plan.Contract) (stale []*plan.Table) {
	for _, table := range c.Tables {
		_, bound := a.bindingOf(table)
		if bound && a.applied == a.selection {
			continue
		}
		for id, stream := range a.streams {
			blocks, feeding := a.stored(func(v Cover) bool { return v.stream == id }), stream.Feeding(table)
			if len(blocks) == 0 || len(feeding.Patterns) == 0 {
				continue
			}
			allIn := func(sel selection) bool {
				return len(blocks.Minus(sel.blocks)) == 0 && len(feeding.Minus(a.streams[sel.stream])) == 0
			}
			if !bound || !allIn(a.applied) || !allIn(a.selection) {
				stale = append(stale, table)
				break
			}
		}
	}
	return stale
}

// createTables makes empty tables for the events that have none or a stale one; those that look alike share one, and so one COPY.
func (t *tx) createTables(ctx context.Context, l *Ledger, contracts []*plan.Contract) (map[*plan.Table]int32, error) {
	s := t.store
	created, byLayout := map[*plan.Table]int32{}, map[string]int32{}
	var statements []string
	for _, c := range contracts {
		a := l.Account(c)
		stale := a.staleTables(c)
		for _, table := range c.Tables {
			if _, bound := a.bindingOf(table); bound && !slices.Contains(stale, table) {
				continue
			}
			layout := table.Event.Layout
			number, shared := byLayout[layout]
			if !shared {
				if err := t.QueryRow(ctx, `SELECT nextval($1::text)`, s.sql("@._table_numbers")).Scan(&number); err != nil {
					return nil, err
				}
				byLayout[layout], statements = number, append(statements, s.tableSQL(number, table))
			}
			created[table] = number
			statements = append(statements, s.sql(`INSERT INTO @._tables (number, contract, key) VALUES (%d, %d, %s)`, number, a.id, literal(table.Key)))
		}
	}
	for name, index := range s.wantedIndexes(func(_ *plan.Contract, table *plan.Table) int32 { return created[table] }) {
		statements = append(statements, s.indexSQL("", name, index, false))
	}
	return created, t.run(ctx, statements)
}

// eventTable names an event's table, which takes the blocks that the follower stores and so always has its lookup
// indexes, or its child for the history, which gets them once it is loaded.
func eventTable(number int32, history bool) string {
	if history {
		return fmt.Sprintf("_events_%d_history", number)
	}
	return fmt.Sprintf("_events_%d", number)
}

// publishable lets rows be deleted from a table that has no primary key, once it is in a publication FOR ALL TABLES.
const publishable = "REPLICA IDENTITY FULL"

func (s *Store) tableSQL(number int32, table *plan.Table) string {
	var arguments strings.Builder
	for i, column := range table.Event.Columns {
		fmt.Fprintf(&arguments, ", a%d %s", i, column.SQLType)
	}
	return s.sql(`
		CREATE TABLE @.%[1]s (
			block_number bigint, log_index bigint, tx_index integer, contract integer,
			block_time timestamptz, block_hash bytea, tx_hash bytea, contract_address bytea%[3]s);
		CREATE TABLE @.%[2]s () INHERITS (@.%[1]s);
		ALTER TABLE @.%[1]s `+publishable+`; ALTER TABLE @.%[2]s `+publishable+`;
		CREATE INDEX %[4]s ON @.%[2]s (block_number)`, eventTable(number, false), eventTable(number, true), &arguments, loadingIndex(number))
}

// storedName is a column's name in an event table, where arguments go by their place so that renaming them is free.
func storedName(c plan.Column) string {
	if c.Argument < 0 {
		return c.Name
	}
	return fmt.Sprintf("a%d", c.Argument)
}

// publish points the views of the contracts at their tables, new or kept, and brings all other views up to date.
func (t *tx) publish(ctx context.Context, l *Ledger, contracts []*plan.Contract, created map[*plan.Table]int32) error {
	for _, c := range contracts {
		a, tables := l.edit(c.Name), map[string]binding{}
		for _, table := range c.Tables {
			number, isNew := created[table]
			if !isNew {
				kept, _ := a.bindingOf(table)
				number = kept.number
			}
			tables[table.View] = binding{number, table.Key, table == c.ERC20}
		}
		if !maps.Equal(tables, a.tables) {
			t.queue(`UPDATE @._tables SET view = NULL WHERE contract = $1 AND view IS NOT NULL`, a.id)
			for _, view := range slices.Sorted(maps.Keys(tables)) {
				t.queue(`UPDATE @._tables SET view = $3, erc20 = $4 WHERE number = $1 AND contract = $2`, tables[view].number, a.id, view, tables[view].erc20)
			}
		}
		if a.applied != a.selection {
			t.queue(`UPDATE @._contracts SET applied_stream = $2, applied_from = $3, applied_to = $4 WHERE id = $1`,
				a.id, a.selection.stream, a.selection.blocks.From, a.selection.blocks.To)
		}
		a.tables, a.applied, a.Rebuilding = tables, a.selection, false
	}
	return t.syncViews(ctx, l)
}
