package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/pg"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// A rollup's view adds up a table of aggregates, which holds the blocks up to a mark, and the rows above that mark.
// So it is exact whatever happens above the mark, and a change below it only has to take the mark back (logChange).

// rollupSQL has the pieces from which a rollup's statements are made. The column k is the bucket, or 0 without one.
type rollupSQL struct {
	keys, merged, shown []string
	// rows selects the rows of the blocks above {after} and up to {through}, in the shape of the aggregates.
	rows      string
	index     string
	contracts []int32
}

func (s *Store) rollupSQL(l *Ledger, r *plan.Rollup) rollupSQL {
	var q rollupSQL
	add := func(name, merged string) { q.merged = append(q.merged, merged+" AS "+name) }
	add("k", "k")
	q.keys = []string{"k"}
	if r.Bucket != "" {
		q.shown = []string{"k AS bucket"}
	}
	hasLast := false
	var indexed []string
	for i, column := range r.Columns {
		name := fmt.Sprintf("c%d", i)
		switch column.Aggregate {
		case "":
			if !slices.ContainsFunc(r.Sources, func(source plan.RollupSource) bool { return source.Terms[i].Unbounded }) {
				indexed = append(indexed, name)
			}
			q.keys = append(q.keys, name)
			add(name, name)
		case "Count":
			add(name, "sum("+name+")::bigint")
		case "Last":
			hasLast = true
			// The greatest pair of place and value, which needs neither a sort nor memory for the group's other rows.
			add(name, fmt.Sprintf(`(convert_from((max(ARRAY[place, convert_to(%s::text, 'UTF8')]))[2], 'UTF8') COLLATE "default")::%s`,
				name, termType(r.Sources[0].Terms[i])))
		default:
			add(name, column.Aggregate+"("+name+")")
		}
		q.shown = append(q.shown, name+" AS "+pg.Quote(column.Name))
	}
	if hasLast {
		add("place", "(max(ARRAY[place]))[1]")
	}
	// A hash index takes a key of any length, but fills ever more slowly with rows that share one.
	q.index = "(" + strings.Join(append(indexed, "k"), ", ") + ")"
	if len(q.keys) == 2 && len(indexed) == 0 && r.Bucket == "" {
		q.index = "USING hash (" + q.keys[1] + ")"
	}

	var parts []string
	for n, source := range r.Sources {
		terms := []string{"0 AS k"}
		if r.Bucket != "" {
			terms[0] = fmt.Sprintf("date_trunc('%s', block_time, 'UTC') AS k", r.Bucket)
		}
		for i, term := range source.Terms {
			terms = append(terms, fmt.Sprintf("%s AS c%d", termSQL(term), i))
		}
		if hasLast {
			terms = append(terms, fmt.Sprintf("int8send(block_number) || int4send(tx_index) || int8send(log_index) || int4send(%d) AS place", n))
		}
		a := l.Account(source.Contract)
		q.contracts = append(q.contracts, a.id)
		parts = append(parts, s.sql(`SELECT %s FROM @.%s WHERE contract = %d AND block_number > {after} AND block_number <= {through}`,
			strings.Join(terms, ", "), eventTable(a.tables[source.Table.View].number, false), a.id))
	}
	q.rows = strings.Join(parts, " UNION ALL ")
	return q
}

func termType(t plan.Term) string {
	if t.Numeric() {
		return "numeric"
	}
	return t.SQLType
}

func termSQL(t plan.Term) string {
	switch {
	case t.Name == "":
		return "1::bigint"
	case t.Negated:
		return "-" + storedName(t.Column) + "::numeric"
	}
	return storedName(t.Column) + "::" + termType(t)
}

func (q *rollupSQL) between(after, through any) string {
	return strings.NewReplacer("{after}", fmt.Sprint(after), "{through}", fmt.Sprint(through)).Replace(q.rows)
}

func (q *rollupSQL) merge(parts string) string {
	return fmt.Sprintf(`SELECT %s FROM (%s) parts GROUP BY %s`, strings.Join(q.merged, ", "), parts, strings.Join(q.keys, ", "))
}

func (l *Ledger) rebuildsFor(r *plan.Rollup) bool {
	return slices.ContainsFunc(r.Sources, func(source plan.RollupSource) bool { return l.Account(source.Contract).Rebuilding })
}

type knownRollup struct {
	Number    int32
	View      string
	Digest    string
	Contracts []int32
}

// syncRollups makes the tables of the plan's rollups. It returns their views, the views of rollups that have left the
// spec, and the statements that drop the tables which neither needs any more.
func (t *tx) syncRollups(ctx context.Context, l *Ledger) (views []view, gone, obsolete []string, err error) {
	s := t.store
	rows, _ := t.Query(ctx, s.sql(`SELECT number, view, digest, contracts FROM @._rollups`))
	unused, err := pgx.CollectRows(rows, pgx.RowToStructByPos[knownRollup])
	if err != nil {
		return nil, nil, nil, err
	}
	for _, r := range s.plan.Rollups {
		var known knownRollup
		if i := slices.IndexFunc(unused, func(k knownRollup) bool { return k.View == r.View }); i >= 0 {
			known = unused[i]
			unused = slices.Delete(unused, i, i+1)
		}
		if l.rebuildsFor(r) {
			continue
		}
		q := s.rollupSQL(l, r)
		if digest := plan.Digest(q.merge(q.rows)); known.Digest != digest {
			if known.Number > 0 {
				obsolete = append(obsolete, s.sql(`DROP TABLE @._rollup_%d`, known.Number))
			}
			err := t.QueryRow(ctx, s.sql(`
				INSERT INTO @._rollups VALUES (nextval($1::text), $2, $3, $4) ON CONFLICT (view) DO UPDATE
				SET number = excluded.number, digest = $3, contracts = $4, folded = -1, folding = -1 RETURNING number`),
				s.sql("@._table_numbers"), r.View, digest, q.contracts).Scan(&known.Number)
			if err == nil {
				_, err = t.Exec(ctx, s.sql(`CREATE TABLE @._rollup_%[1]d AS %s WITH NO DATA; CREATE INDEX ON @._rollup_%[1]d %[3]s; ALTER TABLE @._rollup_%[1]d `+publishable,
					known.Number, q.merge(q.between(0, 0)), q.index))
			}
			if err != nil {
				return nil, nil, nil, err
			}
		}
		mark := s.sql(`(SELECT folded FROM @._rollups WHERE number = %d)`, known.Number)
		parts := s.sql(`SELECT * FROM @._rollup_%d WHERE %s >= 0 UNION ALL %s`, known.Number, mark, q.between(mark, "(SELECT top FROM "+s.sql("@._state)")))
		views = append(views, view{name: r.View, query: fmt.Sprintf(`SELECT %s FROM (%s) merged`, strings.Join(q.shown, ", "), q.merge(parts))})
	}
	for _, known := range unused {
		// One that left along with all of its contracts stays as it is, like their views.
		if slices.ContainsFunc(l.accountsByID(), func(a *Account) bool { return a.active && slices.Contains(known.Contracts, a.id) }) {
			gone = append(gone, known.View)
			obsolete = append(obsolete, s.sql(`DROP TABLE @._rollup_%[1]d; DELETE FROM @._rollups WHERE number = %[1]d`, known.Number))
		}
	}
	return views, gone, obsolete, nil
}

// Fold moves a rollup's mark up to the block through which all of its sources are whole and final.
func (s *Store) Fold(ctx context.Context, r *plan.Rollup) error {
	l := s.Ledger()
	if l.rebuildsFor(r) {
		return nil
	}
	through := int64(l.Final.Number)
	for _, source := range r.Sources {
		a := l.Account(source.Contract)
		if through = min(through, a.Finalized); a.Scanned < int64(a.Wanted.To) {
			through = min(through, a.Scanned)
		}
	}
	var number int32
	var folded int64
	if err := s.pool.QueryRow(ctx, s.sql(`SELECT number, folded FROM @._rollups WHERE view = $1`), r.View).Scan(&number, &folded); err != nil || folded >= through {
		return err
	}
	// From this commit on, a change in the blocks being folded resets `folding`, and so voids the fold.
	err := s.transact(ctx, func(t *tx) error {
		t.last.Queue(s.sql(`UPDATE @._rollups SET folding = $2 WHERE number = $1 RETURNING folded`), number, through).
			QueryRow(func(row pgx.Row) error { return row.Scan(&folded) })
		return t.commit(ctx, nil)
	})
	if err != nil {
		return err
	}
	q, table := s.rollupSQL(l, r), s.sql("@._rollup_%d", number)
	fresh, keys := q.merge(q.between(folded, through)), strings.Join(q.keys, ", ")
	fold := fmt.Sprintf(`DELETE FROM %[1]s; INSERT INTO %[1]s %s`, table, fresh)
	if folded >= 0 {
		fold = fmt.Sprintf(`
			WITH fresh AS (%s), old AS (DELETE FROM %s WHERE (%[3]s) IN (SELECT %[3]s FROM fresh) RETURNING *) INSERT INTO %[2]s %[4]s`,
			fresh, table, keys, q.merge("SELECT * FROM fresh UNION ALL SELECT * FROM old"))
	}
	return s.patiently(ctx, func(t *tx) error {
		if _, err := t.Exec(ctx, `SET LOCAL work_mem = '64MB'; SET LOCAL jit = off; `+fold); err != nil {
			return err
		}
		return t.commit(ctx, func(*Ledger) error {
			tag, err := t.Exec(ctx, s.sql(`UPDATE @._rollups SET folded = folding WHERE number = $1 AND folding = $2`), number, through)
			if err == nil && tag.RowsAffected() == 0 {
				return ErrStale
			}
			return err
		})
	})
}
