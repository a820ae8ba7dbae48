package query

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/decode"
)

// Catalog is the schema's views as the database has them, which during a rebuild is not yet as the spec says.
type Catalog struct {
	// Layout changes whenever a view does.
	Layout    string
	Relations map[string]*Relation
	// Events are the views of events, by name, those of contracts that have left the spec too.
	Events []*Relation
}

// Relation is a view.
type Relation struct {
	Name string
	// ID is new whenever the spec changes the view's columns or rows. It is 0 for the views that every schema has.
	ID      int32
	Columns []Column
	// These are set for the view of an event. The names are in snake case.
	Contract, Event string
	ContractID      int32
}

// Column is a column of a view.
type Column struct {
	Name string
	// Type is as PostgreSQL spells it, without a precision: numeric, bytea[].
	Type string
}

func (s *Snapshot) readCatalog(ctx context.Context, layout string) (*Catalog, error) {
	rows, _ := s.Query(ctx, s.SQL(`
		SELECT relname, coalesce(ours.id, 0), coalesce(c.id, 0), coalesce(c.name, ''), attname, format_type(atttypid, NULL)
		FROM pg_class v
		JOIN pg_attribute ON attrelid = v.oid AND attnum > 0
		LEFT JOIN @._views ours ON ours.name = relname
		LEFT JOIN @._tables t ON t.view = relname
		LEFT JOIN @._contracts c ON c.id = t.contract
		WHERE relnamespace = to_regnamespace($1) AND relkind = 'v'
		ORDER BY relname, attnum`), s.schema)
	catalog := &Catalog{Layout: layout, Relations: map[string]*Relation{}}
	var seen Relation
	var column Column
	_, err := pgx.ForEachRow(rows, []any{&seen.Name, &seen.ID, &seen.ContractID, &seen.Contract, &column.Name, &column.Type}, func() error {
		r := catalog.Relations[seen.Name]
		if r == nil {
			r = new(seen)
			if catalog.Relations[r.Name] = r; r.ContractID != 0 {
				r.Contract = decode.Identifier(r.Contract)
				r.Event = strings.TrimPrefix(r.Name, r.Contract+"_")
				catalog.Events = append(catalog.Events, r)
			}
		}
		r.Columns = append(r.Columns, column)
		return nil
	})
	return catalog, err
}
