package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// indexBuilders is how many indexes are built at once.
const indexBuilders = 4

// lookup is an index that the spec asks for.
type lookup struct {
	table      int32
	definition string
}

// wantedIndexes returns the plan's indexes by name, on the tables to which numberOf gives a number.
func (s *Store) wantedIndexes(numberOf func(*plan.Contract, *plan.Table) int32) map[string]lookup {
	wanted := map[string]lookup{}
	for _, c := range s.plan.Contracts {
		for _, table := range c.Tables {
			number := numberOf(c, table)
			for _, columns := range table.Indexes {
				if definition := indexDefinition(columns); number > 0 {
					wanted[fmt.Sprintf("_lookup_%d_%s", number, plan.Digest(definition)[:8])] = lookup{number, definition}
				}
			}
		}
	}
	return wanted
}

func indexDefinition(columns []plan.Column) string {
	var names []string
	for _, c := range columns {
		names = append(names, storedName(c))
	}
	switch list := strings.Join(names, ", "); {
	case columns[0].Unbounded:
		return "USING hash (" + list + ")"
	case list == "tx_hash", list == "block_time":
		return "(" + list + ")"
	default: // so that the newest rows of a busy value come straight from the index
		return "(" + list + ", block_number)"
	}
}

func (s *Store) indexSQL(how, name string, index lookup, history bool) string {
	if history {
		name += "_history"
	}
	return s.sql(`CREATE INDEX %s %s ON @.%s %s`, how, name, eventTable(index.table, history), index.definition)
}

// SyncIndexes builds the lookup indexes that are missing, on a table's history only once that is loaded, and drops those
// that the spec no longer asks for. It reports whether all are there.
func (s *Store) SyncIndexes(ctx context.Context) (complete bool, err error) {
	l := s.Ledger()
	loading := map[int32]bool{}
	wanted := s.wantedIndexes(func(c *plan.Contract, table *plan.Table) int32 {
		a := l.Account(c)
		number := a.tables[table.View].number
		if a.Rebuilding {
			return 0
		}
		if len(chain.RangesOf(a.Wanted.Within(chain.Range{To: l.Final.Number})).Minus(a.Blocks(Any)...)) > 0 {
			loading[number] = true
		}
		return number
	})
	rows, _ := s.pool.Query(ctx, `
		SELECT relname, indisvalid FROM pg_class JOIN pg_index ON indexrelid = oid
		WHERE relnamespace = to_regnamespace($1) AND relname LIKE '\_lookup\_%'`, s.schema)
	var name string
	var valid bool
	have := map[string]bool{}
	if _, err := pgx.ForEachRow(rows, []any{&name, &valid}, func() error { have[name] = valid; return nil }); err != nil {
		return false, err
	}
	for name, valid := range have {
		if _, keep := wanted[strings.TrimSuffix(name, "_history")]; !valid || !keep && !l.keepsIndexesOf(name) {
			if _, err := s.pool.Exec(ctx, s.sql(`DROP INDEX CONCURRENTLY @.%s`, name)); err != nil {
				return false, err
			}
		}
	}

	complete = true
	var built []int32
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(indexBuilders)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		index := wanted[name]
		if !have[name] { // the follower is writing to this table, and must not wait
			if _, err := s.pool.Exec(ctx, s.indexSQL("CONCURRENTLY", name, index, false)); err != nil {
				return false, err
			}
		}
		if have[name+"_history"] {
			continue
		}
		if loading[index.table] {
			complete = false
			continue
		}
		s.sealed.Store(index.table, true)
		if !slices.Contains(built, index.table) {
			built = append(built, index.table)
			group.Go(func() error { return s.runPatiently(ctx, s.sql(`ANALYZE @.%s`, eventTable(index.table, true))) })
		}
		group.Go(func() error { return s.buildHistoryIndex(ctx, name, index) })
	}
	return complete, group.Wait()
}

func (s *Store) buildHistoryIndex(ctx context.Context, name string, index lookup) error {
	return s.runPatiently(ctx, s.indexSQL("", name, index, true))
}

func (s *Store) runPatiently(ctx context.Context, statements ...string) error {
	return s.patiently(ctx, func(t *tx) error {
		if err := t.run(ctx, statements); err != nil {
			return err
		}
		return t.commit(ctx, nil)
	})
}

// keepsIndexesOf reports whether an index is on a table of a contract whose wishes the plan does not state.
func (l *Ledger) keepsIndexesOf(index string) bool {
	for _, a := range l.accounts {
		for _, bound := range a.tables {
			if (!a.active || a.Rebuilding) && strings.HasPrefix(index, fmt.Sprintf("_lookup_%d_", bound.number)) {
				return true
			}
		}
	}
	return false
}
