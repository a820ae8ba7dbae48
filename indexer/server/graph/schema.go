package graph

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/query"
)

const prelude = `
"An integer of up to 64 bits, as a number." scalar Long
"An exact number of any size, as a string of decimal digits." scalar Decimal
"0x and hex digits." scalar Bytes
"RFC 3339. As input, also a date or Unix seconds." scalar Time
"Any JSON." scalar JSON

enum Order { asc desc }
"What a page does at blocks that are not stored yet." enum Gaps { wait skip }
enum Level { latest confirmed finalized }
enum FeedOrder { chain commit }
enum MessageType { add retract reset }

type PageInfo { hasNextPage: Boolean! hasPreviousPage: Boolean! startCursor: String endCursor: String }
type Blocks { fromBlock: Long! toBlock: Long! }
type Message { ` + messageFields + ` data: JSON }
`

const (
	messageFields = `type: MessageType! contract: String! event: String! cursor: String! id: String live: Boolean`
	feedArguments = `level: Level = latest, order: FeedOrder = chain, "latest, start or a block's number." from: String = "latest", cursor: String`
	pageFields    = `pageInfo: PageInfo!
		"The block through which no row is missing." wholeThrough: Long!
		"The newest block that is stored." indexedBlock: Long!
		"The next blocks of the request that are not stored yet." gap: Blocks
		"The page ends at the gap: ask again later." waiting: Boolean!`
)

// schema is a catalog in GraphQL.
type schema struct {
	types *ast.Schema
	// lists has the resource of each field of Query and Subscription.
	lists map[string]*list
	// renamed gives, for Type.field, the column whose name GraphQL does not allow.
	renamed map[string]string
}

type list struct {
	*query.Resource
	// columns has the column of each field of its filter.
	columns map[string]*query.Column
}

// names hands out names that are legal and distinct.
type names map[string]bool

var (
	legalName    = regexp.MustCompile(`^(?:[A-Za-z]\w*|_(?:[A-Za-z0-9]\w*)?)$`)
	illegalParts = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

func (n names) take(wanted string) string {
	if !legalName.MatchString(wanted) {
		wanted = "x_" + strings.Trim(illegalParts.ReplaceAllString(wanted, "_"), "_")
	}
	name := wanted
	for i := 2; n[name]; i++ {
		name = fmt.Sprint(wanted, "_", i)
	}
	n[name] = true
	return name
}

func pascal(name string) string {
	words := illegalParts.Split(name, -1)
	for i, word := range words {
		if word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

// builder writes a schema's definition.
type builder struct {
	*schema
	text      strings.Builder
	typeNames names
	// tests has the input type for the filters on each type.
	tests map[string]string
}

func (b *builder) define(kind, wanted string, fields ...string) string {
	name := b.typeNames.take(wanted)
	fmt.Fprintf(&b.text, "%s %s {\n%s\n}\n", kind, name, strings.Join(fields, "\n"))
	return name
}

func newSchema(catalog *query.Catalog) (*schema, error) {
	b := &builder{schema: &schema{lists: map[string]*list{}, renamed: map[string]string{}}, typeNames: names{}, tests: map[string]string{}}
	fixed, err := gqlparser.LoadSchema(&ast.Source{Input: prelude})
	if err != nil {
		return nil, err
	}
	for _, name := range slices.AppendSeq([]string{"Query", "Subscription", "Mutation"}, maps.Keys(fixed.Types)) {
		b.typeNames[name] = true
	}
	roots, queries := names{}, []string{}
	subscriptions := []string{`"Contracts (usdc) or events (usdc/transfer); by default all." events(events: [String!], ` + feedArguments + `): Message!`}
	for _, r := range catalog.Resources {
		name, l := roots.take(r.Name), &list{r, map[string]*query.Column{}}
		b.lists[name] = l
		row, filters := b.defineRow(l)
		edge := b.define("type", row+"Edge", "cursor: String!", "node: "+row+"!")
		connection := b.define("type", row+"Connection", "nodes: ["+row+"!]!", "edges: ["+edge+"!]!", pageFields)
		queries = append(queries, fmt.Sprintf("%q %s(first: Int = %d, after: String, order: Order = asc, gaps: Gaps = wait, %s): %s!",
			r.About, name, query.DefaultLimit, filters, connection))
		if r.ContractID != 0 {
			message := b.define("type", row+"Message", messageFields, "data: "+row)
			subscriptions = append(subscriptions, fmt.Sprintf("%q %s(%s, %s): %s!", r.About, name, feedArguments, filters, message))
		} else if r.Name == signalsField {
			message := b.define("type", row+"Message", "cursor: String!", "data: "+row+"!")
			subscriptions = append(subscriptions, fmt.Sprintf(`%q %s("latest, start or a signal's id." from: String = "latest", cursor: String, %s): %s!`,
				r.About, name, filters, message))
		}
	}
	fmt.Fprintf(&b.text, "type Query {\n%s\n}\ntype Subscription {\n%s\n}\n", strings.Join(queries, "\n"), strings.Join(subscriptions, "\n"))
	if b.types, err = gqlparser.LoadSchema(&ast.Source{Input: prelude + b.text.String()}); err != nil {
		return nil, err
	}
	delete(b.types.Directives, "defer")
	return b.schema, nil
}

// defineRow returns the type of a list's rows, and the arguments that filter them.
func (b *builder) defineRow(l *list) (row, filters string) {
	row = b.typeNames.take(pascal(l.Name))
	fieldNames := names{}
	var fields, tests []string
	for i, column := range l.Filterable() {
		name := fieldNames.take(column.Name)
		if l.columns[name] = &column; name != column.Name {
			b.renamed[row+"."+name] = column.Name
		}
		kind, isList := column.Kind()
		typ := string(kind)
		if isList {
			typ = "[" + typ + "!]"
		}
		if tests = append(tests, name+": "+b.defineTests(&column, typ)); i >= len(l.Columns) {
			continue
		}
		if kind == query.JSON && column.Shape != nil {
			typ = b.defineShape(row+pascal(name), column.Shape)
		}
		if l.Required(i) {
			typ += "!"
		}
		fields = append(fields, name+": "+typ)
	}
	fmt.Fprintf(&b.text, "type %s {\n%s\n}\n", row, strings.Join(fields, "\n"))
	filters = "where: " + b.define("input", row+"Filter", tests...)
	if l.Block != "" {
		filters += ", fromBlock: Long, toBlock: Long"
	}
	if l.Time != "" {
		filters += ", fromTime: Time, toTime: Time"
	}
	return row, filters
}

func (b *builder) defineTests(column *query.Column, typ string) string {
	if b.tests[typ] == "" {
		kind, isList := column.Kind()
		name, fields := string(kind)+"Filter", []string{"in: [" + typ + "!]", "notIn: [" + typ + "!]"}
		if isList {
			name = string(kind) + "ListFilter"
		}
		for _, operator := range column.Operators() {
			if operator == "has" {
				fields = append(fields, `"Has any of these." has: `+typ)
			} else {
				fields = append(fields, operator+": "+typ)
			}
		}
		b.tests[typ] = b.define("input", name, fields...)
	}
	return b.tests[typ]
}

// defineShape returns the type of a value in JSON. A tuple whose names cannot be those of fields stays JSON, and so
// looks as it does everywhere else.
func (b *builder) defineShape(name string, shape *decode.Shape) string {
	switch {
	case shape.Element != nil:
		return "[" + b.defineShape(name, shape.Element) + "!]"
	case shape.Components == nil:
		return string(query.KindInTuple(shape))
	case !shape.Keyed || slices.ContainsFunc(shape.Components, func(c decode.Component) bool { return !legalName.MatchString(c.Name) }):
		return string(query.JSON)
	}
	var fields []string
	for _, c := range shape.Components {
		fields = append(fields, c.Name+": "+b.defineShape(name+pascal(c.Name), c.Shape)+"!")
	}
	return b.define("type", name, fields...)
}
