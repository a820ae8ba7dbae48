package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// MaxValues is how many values one filter may hold in all.
const MaxValues = 1000

// Filter is a set of tests on a view's rows, as the parameters of a URL state them. A name is that of a column, which
// may follow "args." and be followed by an operator (value.gte), or one of fromBlock, toBlock, fromTime and toTime.
type Filter map[string][]string

// Invalid is a fault in a request. Its text names the parameter.
type Invalid struct{ error }

// Invalidf returns an Invalid.
func Invalidf(format string, args ...any) error { return Invalid{fmt.Errorf(format, args...)} }

// test is one entry of a filter, with its values as PostgreSQL reads them.
type test struct {
	column   *Column
	operator string
	values   []string
}

var comparisons = map[string]string{"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}

// Repeatable reports whether an operator takes several values.
func Repeatable(operator string) bool { return comparisons[operator] == "" }

// Conditions returns the filter's tests on a view.
func (f Filter) Conditions(r *Relation) ([]Condition, error) {
	tests, err := f.tests(r)
	return conditionsOf(tests), err
}

func (f Filter) tests(r *Relation) ([]test, error) {
	var tests []test
	room := MaxValues
	for _, name := range slices.Sorted(maps.Keys(f)) {
		t, err := r.testFor(name)
		switch room -= len(f[name]); {
		case err != nil:
			return nil, err
		case room < 0:
			return nil, Invalidf("%s has too many values: a filter may have %d in all", name, MaxValues)
		case len(f[name]) == 0:
			return nil, Invalidf("%s has no value", name)
		case len(f[name]) > 1 && !Repeatable(t.operator):
			return nil, Repeated(name)
		}
		typed := t.column
		if t.operator == "has" {
			typed = typed.element()
		}
		for _, text := range f[name] {
			value, err := typed.literal(text)
			if err == nil && t.column.Name == r.Block && strings.HasPrefix(text, "-") {
				err = expect(false, "a block's number")
			}
			if err != nil {
				return nil, Invalidf("%s: %.80q is %w", name, text, err)
			}
			t.values = append(t.values, value)
		}
		tests = append(tests, t)
	}
	return tests, nil
}

// Repeated refuses a parameter that may be given once.
func Repeated(name string) error { return Invalidf("%.80s is given more than once", name) }

// Ranges returns the view's filters on ranges of blocks and of time, each with the filter that it stands for.
func (r *Relation) Ranges() map[string]string {
	ranges := map[string]string{}
	if r.Block != "" {
		ranges["fromBlock"], ranges["toBlock"] = r.Block+".gte", r.Block+".lte"
	}
	if r.Time != "" {
		ranges["fromTime"], ranges["toTime"] = r.Time+".gte", r.Time+".lte"
	}
	return ranges
}

func (r *Relation) testFor(name string) (test, error) {
	text := cmp.Or(r.Ranges()[name], name)
	for _, text := range []string{strings.TrimPrefix(text, "args."), text} { // an argument may be called args
		t := test{column: r.Column(text), operator: "eq"}
		if dot := strings.LastIndexByte(text, '.'); t.column == nil && dot >= 0 {
			t.column, t.operator = r.Column(text[:dot]), text[dot+1:]
		}
		if t.column == nil {
			continue
		}
		if operators := t.column.Operators(); !slices.Contains(operators, t.operator) {
			return t, Invalidf("%.80q has no known operator: %s takes %s", name, t.column.Name, strings.Join(operators, ", "))
		}
		return t, nil
	}
	known := slices.Sorted(maps.Keys(r.Ranges()))
	for _, c := range r.Filterable() {
		known = append(known, c.Name)
	}
	return test{}, Invalidf("%s has no parameter %.80q: its filters are %s", r.Name, name, strings.Join(known, ", "))
}

func conditionsOf(tests []test) (conditions []Condition) {
	for _, t := range tests {
		conditions = append(conditions, t.condition())
	}
	return conditions
}

func (t *test) condition() Condition {
	list := func(typ string) string { return strings.Repeat(", ?::"+typ, len(t.values))[2:] }
	c, column := Condition{}, t.column.sql
	for _, value := range t.values {
		c.Args = append(c.Args, value)
	}
	switch {
	case t.column.Type == "boolean" && t.operator == "eq" && len(t.values) == 1:
		return Condition{SQL: column + " = " + t.values[0]} // as a constant, `finalized` becomes a bound on the index
	case t.operator == "eq":
		c.SQL = fmt.Sprintf("%s IN (%s)", column, list(t.column.Type))
	case t.operator == "ne":
		c.SQL = fmt.Sprintf("(%s IN (%s)) IS NOT TRUE", column, list(t.column.Type))
	case t.operator == "has":
		c.SQL = fmt.Sprintf("%s && ARRAY[%s]", column, list(t.column.element().Type))
	default:
		c.SQL = fmt.Sprintf("%s %s %s", column, comparisons[t.operator], list(t.column.Type))
	}
	return c
}

// bounds reports whether all rows that pass are at or above the test's value, and whether they are at or below it.
func (t *test) bounds() (below, above bool) {
	exact := t.operator == "eq" && len(t.values) == 1
	return exact || strings.HasPrefix(t.operator, "gt"), exact || strings.HasPrefix(t.operator, "lt")
}
