package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/decode"
)

// Rollup aggregates events by key.
type Rollup struct {
	View string
	// Bucket is a unit of date_trunc, or empty.
	Bucket string
	// Columns are the keys, then the values.
	Columns []RollupColumn
	Sources []RollupSource
}

// RollupColumn is a key or, with an Aggregate, a value.
type RollupColumn struct{ Name, Aggregate string }

// RollupSource has a term for each of the rollup's columns.
type RollupSource struct {
	Contract *Contract
	Table    *Table
	Terms    []Term
}

// Term is a column of an event, perhaps negated. A count has none.
type Term struct {
	Column
	Negated bool
}

// Numeric reports whether the column holds an integer.
func (c Column) Numeric() bool {
	return c.SQLType == "integer" || c.SQLType == "bigint" || c.SQLType == "smallint" ||
		strings.HasPrefix(c.SQLType, "numeric") && !strings.HasSuffix(c.SQLType, "]")
}

func (p *Plan) newRollup(spec *v1alpha1.Rollup) (*Rollup, error) {
	r := &Rollup{View: decode.Identifier(spec.Name), Bucket: strings.ToLower(spec.Bucket)}
	if !slices.Contains([]string{"", "minute", "hour", "day", "week", "month"}, r.Bucket) {
		return nil, fmt.Errorf("there is no bucket %s", spec.Bucket)
	}
	for _, key := range spec.Keys {
		r.Columns = append(r.Columns, RollupColumn{Name: key})
	}
	for _, value := range spec.Values {
		if !slices.Contains([]string{"Sum", "Count", "Min", "Max", "Last"}, value.Aggregate) {
			return nil, fmt.Errorf("there is no aggregate %s", value.Aggregate)
		}
		r.Columns = append(r.Columns, RollupColumn(value))
	}
	for i, column := range r.Columns {
		if column.Name == "bucket" && r.Bucket != "" || slices.ContainsFunc(r.Columns[:i], func(c RollupColumn) bool { return c.Name == column.Name }) {
			return nil, fmt.Errorf("it would have two columns called %s", column.Name)
		}
	}
	for i := range spec.From {
		source, err := p.rollupSource(r, &spec.From[i])
		if err != nil {
			return nil, err
		}
		r.Sources = append(r.Sources, source)
	}
	return r, nil
}

func (p *Plan) rollupSource(r *Rollup, spec *v1alpha1.RollupSource) (s RollupSource, err error) {
	if s.Contract = p.Contract(spec.Contract); s.Contract == nil {
		return s, fmt.Errorf("the spec has no contract %s", spec.Contract)
	}
	if s.Contract.Retention > 0 {
		return s, fmt.Errorf("contract %s has a retention, and a rollup needs all of its rows", spec.Contract)
	}
	for _, t := range s.Contract.Tables {
		if t.Event.Name == spec.Event || t.Event.Signature == spec.Event || t.View == spec.Event {
			if s.Table != nil {
				return s, fmt.Errorf("%s is overloaded: write the name of its view, such as %s", spec.Event, t.View)
			}
			s.Table = t
		}
	}
	if s.Table == nil {
		return s, fmt.Errorf("contract %s does not index an event %s", spec.Contract, spec.Event)
	}
	for name := range spec.Columns {
		if !slices.ContainsFunc(r.Columns, func(c RollupColumn) bool { return c.Name == name }) {
			return s, fmt.Errorf("columns names %s, which is neither a key nor a value", name)
		}
	}
	for i, column := range r.Columns {
		term, err := newTerm(s.Table, column, cmp.Or(spec.Columns[column.Name], column.Name))
		if err != nil {
			return s, err
		}
		if len(r.Sources) > 0 {
			if first := r.Sources[0].Terms[i]; first.SQLType != term.SQLType && (!first.Numeric() || !term.Numeric()) {
				return s, fmt.Errorf("%s is of type %s in one source and %s in another", column.Name, first.SQLType, term.SQLType)
			}
		}
		s.Terms = append(s.Terms, term)
	}
	return s, nil
}

func newTerm(t *Table, column RollupColumn, text string) (term Term, err error) {
	if column.Aggregate == "Count" {
		if text != column.Name {
			return term, fmt.Errorf("%s is a Count, which takes no column", column.Name)
		}
		return term, nil
	}
	var ok bool
	text, term.Negated = strings.CutPrefix(text, "-")
	if term.Column, ok = t.Column(text); !ok {
		return term, fmt.Errorf("%s has no column %s: say in columns where %s comes from", t.View, text, column.Name)
	}
	ordered := column.Aggregate == "Min" || column.Aggregate == "Max"
	if !term.Numeric() && (term.Negated || column.Aggregate == "Sum" || ordered && term.SQLType != "timestamptz") {
		return term, fmt.Errorf("%s of %s is not a number", text, t.View)
	}
	return term, nil
}
