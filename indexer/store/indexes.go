package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/plan"
)

// indexBuilders is how many indexes are built at once.
const indexBuilders = 4

// maxIndexColumns is PostgreSQL's limit.
const maxIndexColumns = 32

// keyDefinition is the index that every event table has.
const keyDefinition = "(contract, block_number, tx_index, log_index)"

// lookup is the key of an event table, or an index that the spec asks for.
type lookup struct {
	table      int32
	definition string
}

// loadingIndex names the index on block numbers that stands in for the key while a history is loading, at about half
// the cost for each row.
func loadingIndex(number int32) string { return fmt.Sprintf("_loading_%d", number) }

// wantedIndexes returns the plan's indexes by name, on the tables to which numberOf gives a number.
func (s *Store) wantedIndexes(numberOf func(*plan.Contract, *plan.Table) int32) map[string]lookup {
	wanted := map[string]lookup{}
	for _, c := range s.plan.Contracts {
		for _, table := range c.Tables {
			number := numberOf(c, table)
			if number == 0 {
				continue
			}
			wanted[fmt.Sprintf("_lookup_%d_key", number)] = lookup{number, keyDefinition}
			for _, columns := range table.Indexes {
				definition := indexDefinition(columns)
				wanted[fmt.Sprintf("_lookup_%d_%s", number, plan.Digest(definition)[:8])] = lookup{number, definition}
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
	default: // so that a busy value's rows come from the index in their order
		names = append(names, "block_number", "tx_index", "log_index")
		return "(" + strings.Join(names[:min(len(names), maxIndexColumns)], ", ") + ")"
	}
}

func (s *Store) indexSQL(how, name string, index lookup, history bool) string {
	if history {
		name += "_history"
	}
	unique := ""
	if index.definition == keyDefinition {
		unique = "UNIQUE"
	}
	return s.sql(`CREATE %s INDEX %s %s ON @.%s %s`, unique, how, name, eventTable(index.table, history), index.definition)
}

// SyncIndexes builds the indexes that are missing, on a table's history only once that is loaded, and drops those
// that the spec no longer asks for. It reports whether all are there.
func (s *Store) SyncIndexes(ctx context.Context) (complete bool, err error) {
	l := s.Ledger()
	loading := map[int32]bool{}
	wanted := s.wantedIndexes(func(c *plan.Contract, table *plan.Table) int32 {
		a := l.Account(c)
		if a.Rebuilding {
			return 0
		}
		number := a.tables[table.View].number
		_, sealed := s.sealed.Load(number)
		loading[number] = loading[number] || !sealed && a.Scanned < int64(min(a.Wanted.To, l.Final.Number))
		return number
	})
	complete = !slices.Contains(slices.Collect(maps.Values(loading)), true)
	if maps.Equal(loading, s.indexedAt) {
		return complete, nil
	}
	have, err := s.pruneIndexes(ctx, l, wanted)
	if err != nil {
		return false, err
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if !have[name] { // the follower is writing to this table, and must not wait
			if err := s.runConcurrently(ctx, s.indexSQL("CONCURRENTLY", name, wanted[name], false)); err != nil {
				return false, err
			}
		}
	}

	group, building := errgroup.WithContext(ctx)
	group.SetLimit(indexBuilders)
	for number, busy := range loading {
		if !busy {
			s.sealed.Store(number, true)
		}
	}
	for name, index := range wanted {
		if !have[name+"_history"] && !loading[index.table] {
			group.Go(func() error { return s.buildHistoryIndex(building, name, index) })
		}
	}
	if err := group.Wait(); err != nil {
		return false, err
	}
	for number, busy := range loading {
		if _, there := have[loadingIndex(number)]; there && !busy {
			if err := s.finishHistory(ctx, number); err != nil {
				return false, err
			}
		}
	}
	s.indexedAt = loading
	return complete, nil
}

// pruneIndexes drops the indexes that are unwanted or half built, and returns the others.
func (s *Store) pruneIndexes(ctx context.Context, l *Ledger, wanted map[string]lookup) (map[string]bool, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT relname, indisvalid FROM pg_class JOIN pg_index ON indexrelid = oid
		WHERE relnamespace = to_regnamespace($1) AND relname ~ '^_(lookup|loading)_'`, s.schema)
	var name string
	var valid bool
	have := map[string]bool{}
	if _, err := pgx.ForEachRow(rows, []any{&name, &valid}, func() error { have[name] = valid; return nil }); err != nil {
		return nil, err
	}
	for name, valid := range have {
		_, keep := wanted[strings.TrimSuffix(name, "_history")]
		if valid && (keep || strings.HasPrefix(name, "_loading_") || l.keepsIndexesOf(name)) {
			continue
		}
		if err := s.runConcurrently(ctx, s.sql(`DROP INDEX CONCURRENTLY @.%s`, name)); err != nil {
			return nil, err
		}
		delete(have, name)
	}
	return have, nil
}

// finishHistory gives the planner statistics on a history that has its indexes. The stand-in goes last, and so marks
// that this is still to do.
func (s *Store) finishHistory(ctx context.Context, number int32) error {
	if err := s.runPatiently(ctx, s.sql(`ANALYZE @.%s`, eventTable(number, true))); err != nil {
		return err
	}
	return s.runConcurrently(ctx, s.sql(`DROP INDEX CONCURRENTLY @.%s`, loadingIndex(number)))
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
