package graph

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/99designs/gqlgen/graphql/introspection"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// query answers the fields of Query. An error in one fails all.
func (s *schema) query(ctx context.Context, roots []field) ([]byte, error) {
	requests, cost := make([]query.Request, len(roots)), 0
	for i, f := range roots {
		if l := s.lists[f.Name]; l != nil {
			var err error
			if requests[i], err = l.request(f.arguments); err != nil {
				return nil, err
			}
			cost += pageCost + requests[i].Limit*countFields(f.fields)
		}
	}
	if cost > maxCost {
		return nil, query.Invalidf("the query's cost is %d, and the limit is %d: ask for fewer lists, rows or fields", cost, maxCost)
	}
	ctx, cancel := context.WithTimeout(ctx, query.Timeout)
	defer cancel()
	o := &output{buf: clientOf(ctx).spare}
	o.object(roots, func(i int) {
		switch f := &roots[i]; f.Name {
		case "__schema":
			o.value(introspection.WrapSchema(s.types), f)
		case "__type":
			o.value(introspection.WrapTypeFromDef(s.types, s.types.Types[text(f.arguments["name"])]), f)
		default:
			var page *query.Page
			if page, o.err = clientOf(ctx).DB.Page(ctx, requests[i]); o.err == nil {
				defer page.Release()
				o.value(connection(page, requests[i].Cursor), f)
			}
		}
	})
	return o.buf, o.err
}

// text returns an argument as a filter takes it. Null is empty.
func text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case json.Number:
		return v.String()
	}
	encoded, _ := json.Marshal(withEmptyLists(value)) // it has come as JSON, or as a literal
	return string(encoded)
}

// withEmptyLists mends the literal [], which the parser gives as a nil slice, and JSON would have as null.
func withEmptyLists(value any) any {
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = withEmptyLists(v[i])
		}
		return list
	case map[string]any:
		for key := range v {
			v[key] = withEmptyLists(v[key])
		}
	}
	return value
}

func (l *list) request(arguments map[string]any) (r query.Request, err error) {
	r = query.Request{
		Resource: l.Name, Limit: query.DefaultLimit, Cursor: text(arguments["after"]),
		Descending: arguments["order"] == "desc", SkipGaps: arguments["gaps"] == "skip",
	}
	if first := arguments["first"]; first != nil {
		if r.Limit, err = strconv.Atoi(text(first)); err != nil || r.Limit < 1 || r.Limit > query.MaxLimit {
			return r, query.Invalidf("first: %s is not a number from 1 to %d", text(first), query.MaxLimit)
		}
	}
	r.Filter, err = l.filter(arguments)
	return r, err
}

// operators has the filter's operator for those tests that GraphQL names otherwise.
var operators = map[string]string{"eq": "", "in": ".eq", "notIn": ".ne"}

func (l *list) filter(arguments map[string]any) (query.Filter, error) {
	filter := query.Filter{}
	for name := range l.Ranges() {
		if arguments[name] != nil {
			filter[name] = []string{text(arguments[name])}
		}
	}
	where, _ := arguments["where"].(map[string]any)
	for name, given := range where {
		tests, _ := given.(map[string]any)
		if given == nil {
			return nil, errNull(name)
		}
		column := l.columns[name]
		kind, isList := column.Kind()
		for test, operand := range tests {
			values := []any{operand}
			if test == "in" || test == "notIn" || test == "has" {
				values = asList(operand)
			}
			operator, renamed := operators[test]
			if !renamed {
				operator = "." + test
			}
			key := "args." + column.Name + operator
			filter[key] = slices.Grow(filter[key], len(values)) // there even if empty, and then refused
			for _, value := range values {
				_, inexact := value.(float64)
				switch {
				case value == nil:
					return nil, errNull(name + "." + test)
				case inexact && kind != query.Float:
					return nil, query.Invalidf("where.%s.%s: write a fraction or a large number as a string", name, test)
				case isList && test != "has":
					value = asList(value)
				}
				filter[key] = append(filter[key], text(value))
			}
			slices.Sort(filter[key]) // a cursor wants the same filter each time
		}
	}
	return filter, nil
}

func errNull(name string) error {
	return query.Invalidf("where.%s is null, which is no test: give a value, or leave it out", name)
}

// asList coerces an input as GraphQL does.
func asList(value any) []any {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Slice {
		return []any{value}
	}
	list := make([]any, v.Len())
	for i := range list {
		list[i] = v.Index(i).Interface()
	}
	return list
}

func connection(page *query.Page, after string) resolver {
	return func(f *field) any {
		switch f.Name {
		case "nodes":
			nodes := make([]row, page.Len())
			for i := range nodes {
				nodes[i] = row{page, i}
			}
			return nodes
		case "edges":
			edges := make([]resolver, page.Len())
			for i := range edges {
				edges[i] = func(f *field) any {
					if f.Name == "cursor" {
						return page.CursorAt(i)
					}
					return &row{page, i}
				}
			}
			return edges
		case "pageInfo":
			return pageInfo(page, after)
		case "wholeThrough":
			return page.Whole
		case "indexedBlock":
			return page.Top
		case "waiting":
			return page.Waiting
		}
		if page.Gap == nil {
			return nil
		}
		return fmt.Appendf(nil, `{"fromBlock":%d,"toBlock":%d}`, page.Gap.From, page.Gap.To)
	}
}

func pageInfo(page *query.Page, after string) resolver {
	return func(f *field) any {
		switch {
		case f.Name == "hasNextPage":
			return page.Next != ""
		case f.Name == "hasPreviousPage":
			return after != ""
		case f.Name == "endCursor" && page.Next != "":
			return page.Next
		case page.Len() == 0:
			return nil
		case f.Name == "endCursor":
			return page.CursorAt(page.Len() - 1)
		}
		return page.CursorAt(0)
	}
}
