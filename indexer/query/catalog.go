package query

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/pg"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// Catalog is the schema's views as the database has them, which during a rebuild is not yet as the spec says.
type Catalog struct {
	// Layout changes whenever a view does.
	Layout    string
	Relations map[string]*Relation
	// Events are the views of events, by name, those of contracts that have left the spec too.
	Events []*Relation
	// Resources are the views that can be paged through.
	Resources []*Resource

	plan *plan.Plan
}

// Relation is a view.
type Relation struct {
	Name string
	// ID is new whenever the spec changes the view's columns or rows. It is 0 for the views that every schema has.
	ID      int32
	Columns []Column
	// Block and Time name the columns, if any, that ranges of blocks and of time apply to.
	Block, Time string
	// These are set for the view of an event. The names are in snake case.
	Contract, Event string
	ContractID      int32
	// Table is the event's, while the spec has it.
	Table *plan.Table

	qualified string
	// selectList names the columns and their types, so that a view with other columns gets another statement.
	selectList string
	// derived are the columns that filters have besides.
	derived []Column
	// sources are the contracts that the rows come from, and folded the number of a rollup's table.
	sources []int32
	folded  int32
}

// Describe gives the catalog what a plan says and the database cannot: ABIs, indexes and rollups.
func (db *DB) Describe(p *plan.Plan) { db.plan.Store(p) }

// Catalog returns the views as they are now.
func (db *DB) Catalog(ctx context.Context) (catalog *Catalog, err error) {
	if catalog = db.catalog.Load(); catalog != nil {
		var layout string
		err = db.inTurn(ctx, func(ctx context.Context, c *connection) error {
			c.queue(true, db.SQL(`SELECT layout FROM @._state`)).QueryRow(scanInto(&layout))
			return c.send(ctx)
		})
		if err != nil || db.current(catalog, layout) {
			return catalog, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	err = db.Read(ctx, func(s *Snapshot) error { catalog = s.Catalog; return nil })
	return catalog, err
}

func (db *DB) current(c *Catalog, layout string) bool {
	return c != nil && c.Layout == layout && c.plan == db.plan.Load()
}

func (s *Snapshot) readCatalog(ctx context.Context, layout string) (*Catalog, error) {
	catalog := &Catalog{Layout: layout, Relations: map[string]*Relation{}, plan: s.plan.Load()}
	rows, _ := s.Query(ctx, s.SQL(`
		SELECT relname, format('%%s.%%I', relnamespace::regnamespace, relname), coalesce(ours.id, 0), coalesce(c.id, 0), coalesce(c.name, ''),
			r.contracts, coalesce(r.number, 0), attname, format_type(atttypid, NULL)
		FROM pg_class v
		JOIN pg_attribute ON attrelid = v.oid AND attnum > 0 AND NOT attisdropped
		LEFT JOIN @._views ours ON ours.name = relname
		LEFT JOIN @._tables t ON t.view = relname
		LEFT JOIN @._contracts c ON c.id = t.contract
		LEFT JOIN @._rollups r ON r.view = relname
		WHERE relnamespace = to_regnamespace($1) AND relkind = 'v'
		ORDER BY relname, attnum`), s.schema)
	var seen Relation
	var column Column
	fields := []any{&seen.Name, &seen.qualified, &seen.ID, &seen.ContractID, &seen.Contract, &seen.sources, &seen.folded, &column.Name, &column.Type}
	_, err := pgx.ForEachRow(rows, fields, func() error {
		r := catalog.Relations[seen.Name]
		if r == nil {
			r = new(seen)
			if catalog.Relations[r.Name] = r; r.ContractID != 0 {
				r.Contract = decode.Identifier(r.Contract)
				r.Event = strings.TrimPrefix(r.Name, r.Contract+"_")
				catalog.Events = append(catalog.Events, r)
			}
		}
		r.addColumn(column)
		return nil
	})
	if err != nil {
		return nil, err
	}
	catalog.addABIs()
	catalog.addResources()
	return catalog, nil
}

// commonColumns is how many columns a view of logs has before its own.
const commonColumns = 10

func (r *Relation) addColumn(c Column) {
	if c.sql = "e." + pg.Quote(c.Name); strings.Contains(c.Name, "?") { // which a Condition would take for an argument
		c.sql = "e.U&" + strings.NewReplacer(`\`, `\\`, "?", `\003F`).Replace(pg.Quote(c.Name))
	}
	element, isArray := strings.CutSuffix(c.Type, "[]")
	switch c.sent = element; {
	case element == "bigint" && r.ContractID != 0 && len(r.Columns) >= commonColumns:
		c.sent = "numeric" // an argument may need all 64 bits, which most readers of JSON would round
	case kinds[element] == "":
		c.sent = "text"
	}
	if isArray {
		c.sent += "[]"
	}
	if len(r.Columns) > 0 {
		r.selectList += ", "
	}
	if c.Type == "bytea" {
		c.Shape = knownShapes[c.Name]
	}
	r.Columns, r.selectList = append(r.Columns, c), r.selectList+c.sql+"::"+c.sent
}

var (
	addressShape = &decode.Shape{Type: "address", Size: 20}
	hashShape    = &decode.Shape{Type: "bytes32", Size: 32}
	knownShapes  = map[string]*decode.Shape{"block_hash": hashShape, "tx_hash": hashShape, "contract_address": addressShape}
)

func (c *Catalog) addABIs() {
	for _, contract := range c.plan.Contracts {
		for _, table := range contract.Tables {
			r := c.Relations[table.View]
			if r == nil || r.ContractID == 0 {
				continue
			}
			r.Table = table
			for i, argument := range table.Event.Columns {
				if column := r.Column(argument.Name); column != nil && column.Type == argument.SQLType {
					column.Shape = table.Event.Shape(i)
				}
			}
		}
	}
}

// Column returns the column of a name, which may be one that only filters have, or nil.
func (r *Relation) Column(name string) *Column {
	for _, columns := range [][]Column{r.Columns, r.derived} {
		if i := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name }); i >= 0 {
			return &columns[i]
		}
	}
	return nil
}

// Place returns where a column is in a row, or -1.
func (r *Relation) Place(name string) int {
	return slices.IndexFunc(r.Columns, func(c Column) bool { return c.Name == name })
}

// Filterable returns the columns that filters have.
func (r *Relation) Filterable() []Column { return slices.Concat(r.Columns, r.derived) }
