package query

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// Resource is a view that can be paged through. REST, exports, OpenAPI and GraphQL all follow from these.
type Resource struct {
	*Relation
	About string
	// Paths are its routes. A segment such as {pool} is a filter on that column.
	Paths []string
	// Key are the columns that order the rows, and tell them apart. None is ever null.
	Key []string
	// Rollup says that each row may sum up any blocks.
	Rollup bool

	// stored says that the rows come from the stored blocks of the contracts in sources, or of all if that is nil.
	stored bool
	// driver, if set, is a relation with an index on block_number, from which the view is read a block at a time:
	// PostgreSQL would sort the whole of a view with DISTINCT for each page.
	driver     string
	lastExtent *atomic.Pointer[extent]
}

// Required reports whether the column at a place is known never to be null.
func (r *Resource) Required(column int) bool {
	c := &r.Columns[column]
	return slices.Contains(r.Key, c.Name) || r.Rollup || r.ContractID != 0 && (column < commonColumns || c.Shape != nil)
}

var positionKey = []string{"block_number", "tx_index", "log_index"}

// fixedResources are served wherever the catalog has their views.
var fixedResources = []struct {
	view, block, time string
	Resource
}{
	{"raw_logs", "block_number", "block_time", Resource{
		About: "Every stored log, decodable or not.", Paths: []string{"/v1/logs"}, Key: positionKey, stored: true, driver: "@._logs",
	}},
	{"blocks", "block_number", "timestamp", Resource{
		About: "Blocks with logs, and those above the final one.", Paths: []string{"/v1/blocks"}, Key: []string{"block_number"}, stored: true,
		driver: "(SELECT block_number FROM @._logs UNION ALL SELECT block_number FROM @._headers)",
	}},
	{"coverage", "", "", Resource{
		About: "The ranges of blocks that are stored, and how far they are checked.", Paths: []string{"/v1/coverage"},
		Key: []string{"contract", "stream", "from_block"},
	}},
	{"reorgs", "", "created_at", Resource{About: "Reorgs, rewinds and repairs.", Paths: []string{"/v1/reorgs"}, Key: []string{"id"}}},
	{"pools", "", "", Resource{About: "The pools that are tracked.", Paths: []string{"/v1/pools"}, Key: []string{"pool"}}},
	{"pool_hour", "", "hour", Resource{
		About: "Pools by the hour, from final blocks.", Paths: []string{"/v1/pools/hours", "/v1/pools/{pool}/hours"}, Key: []string{"hour", "pool"},
	}},
	{"head_hour", "", "hour", Resource{About: "The hours that were taken at the head.", Paths: []string{"/v1/head-hours"}, Key: []string{"hour"}}},
	{"head_pool_hour", "", "hour", Resource{
		About: "Pools by the hour, as taken at the head.", Paths: []string{"/v1/pools/head-hours", "/v1/pools/{pool}/head-hours"}, Key: []string{"hour", "pool"},
	}},
	{"pool_metric", "", "hour", Resource{
		About: "What a position in a pool would have earned.", Paths: []string{"/v1/pools/metrics", "/v1/pools/{pool}/metrics"},
		Key: []string{"hour", "pool", "range_bps"},
	}},
	{signalsView, "", "as_of", Resource{
		About: "The signals of the whole group.", Paths: []string{"/v1/signals", "/v1/pools/{pool}/signals"}, Key: []string{"id"},
	}},
}

func (c *Catalog) addResources() {
	add := func(r Resource) {
		if !slices.ContainsFunc(r.Key, func(name string) bool { return r.Column(name) == nil }) {
			r.lastExtent = new(atomic.Pointer[extent])
			c.Resources = append(c.Resources, &r)
		}
	}
	for _, fixed := range fixedResources {
		if view := c.Relations[fixed.view]; view != nil && view.ContractID == 0 && view.sources == nil {
			fixed.Relation, view.Block, view.Time = view, fixed.block, fixed.time
			add(fixed.Resource)
		}
	}
	if logs := c.Relations["raw_logs"]; logs != nil {
		logs.Column("address").Shape = addressShape
		for i := range 4 {
			logs.derived = append(logs.derived, Column{Name: fmt.Sprint("topic", i), Type: "bytea", sent: "bytea", Shape: hashShape, sql: fmt.Sprintf("e.topics[%d]", i+1)})
		}
	}
	for _, view := range c.Events {
		view.Block, view.Time, view.sources = "block_number", "block_time", []int32{view.ContractID}
		about := "Events of " + view.Contract + "."
		if view.Table != nil {
			about = view.Table.Event.Signature + " of " + view.Contract + "."
		}
		add(Resource{Relation: view, About: about, Paths: []string{"/v1/events/" + view.Contract + "/" + view.Event}, Key: positionKey, stored: true})
	}
	for _, rollup := range c.plan.Rollups {
		r := Resource{Relation: c.Relations[rollup.View], About: "A rollup.", Paths: []string{"/v1/rollups/" + rollup.View}, Rollup: true, stored: true}
		if r.Relation == nil || r.sources == nil {
			continue
		}
		for i, column := range rollup.Columns {
			if column.Aggregate == "" {
				r.Key = append(r.Key, column.Name)
			}
			if shown := r.Column(column.Name); shown != nil && shown.Type == "bytea" {
				shown.Shape = sharedShape(rollup, i)
			}
		}
		if rollup.Bucket != "" {
			r.Key, r.Time = append(r.Key, "bucket"), "bucket"
		}
		add(r)
	}
}

// sharedShape returns the shape that a rollup's column has in all of its sources, or nil.
func sharedShape(rollup *plan.Rollup, column int) (shared *decode.Shape) {
	for i, source := range rollup.Sources {
		term := source.Terms[column]
		shape := knownShapes[term.Name]
		if term.Name != "" && term.Argument >= 0 {
			shape = source.Table.Event.Shape(term.Argument)
		}
		if shape == nil || i > 0 && shape.Type != shared.Type {
			return nil
		}
		shared = shape
	}
	return shared
}

// NotFound is a request for something that the schema does not have.
type NotFound struct{ Name string }

func (e NotFound) Error() string {
	return fmt.Sprintf("there is no %.200q: /v1/catalog lists what there is", e.Name)
}

// Find returns the resource of a view's name or of a path, and the filter that the path stands for.
func (c *Catalog) Find(name string) (*Resource, Filter, error) {
	for _, r := range c.Resources {
		if r.Name == name {
			return r, nil, nil
		}
		for _, path := range r.Paths {
			before, rest, varies := strings.Cut(path, "{")
			if !varies && path == name {
				return r, nil, nil
			}
			column, after, _ := strings.Cut(rest, "}")
			value, starts := strings.CutPrefix(name, before)
			if value, ends := strings.CutSuffix(value, after); varies && starts && ends && !strings.Contains(value, "/") {
				return r, Filter{column: {value}}, nil
			}
		}
	}
	return nil, nil, NotFound{name}
}
