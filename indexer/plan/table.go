package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
)

// Table is one event of one contract, as a view.
type Table struct {
	View  string
	Event *decode.Event
	// Key is equal for two tables that make the same rows of the same logs, whatever their names.
	Key     string
	Indexes [][]Column
	Calls   []Call

	blocks     chain.Ranges // where the contract's ABI has the event
	conditions []condition
	named      []chain.Hash // for an anonymous event: the first topics that belong to other events
	moved      string       // an argument that an upgrade has in another place, under the same layout
}

// Column is a column that every event has, or one of the event's arguments.
type Column struct {
	Name    string
	SQLType string
	// Argument is its place among the event's arguments, or -1.
	Argument int
	// Unbounded says that a value may be too long for a B-tree.
	Unbounded bool
}

// CommonColumns are stored for every event.
var CommonColumns = []Column{
	{Name: "block_number", SQLType: "bigint", Argument: -1},
	{Name: "block_time", SQLType: "timestamptz", Argument: -1},
	{Name: "block_hash", SQLType: "bytea", Argument: -1},
	{Name: "log_index", SQLType: "bigint", Argument: -1},
	{Name: "tx_index", SQLType: "integer", Argument: -1},
	{Name: "tx_hash", SQLType: "bytea", Argument: -1},
	{Name: "contract_address", SQLType: "bytea", Argument: -1},
}

// Column finds a column by its name, or by that of its argument.
func (t *Table) Column(name string) (Column, bool) {
	if i := slices.IndexFunc(CommonColumns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return CommonColumns[i], true
	}
	i, ok := t.Event.Column(name)
	if !ok {
		return Column{}, false
	}
	c := t.Event.Columns[i]
	unbounded := c.Topic < 0 && (c.Type == "bytes" || c.SQLType == "text" || c.SQLType == "jsonb" || strings.HasSuffix(c.SQLType, "]"))
	return Column{Name: c.Name, SQLType: c.SQLType, Argument: i, Unbounded: unbounded}, true
}

// Claims reports whether the log is meant to be this event. It may still not fit.
func (t *Table) Claims(l *chain.Log) bool {
	if t.Event.Anonymous {
		return t.blocks.Has(l.BlockNumber) && (l.TopicCount == 0 || !slices.Contains(t.named, l.Topic[0]))
	}
	return l.Topic[0] == t.Event.Topic0 && t.blocks.Has(l.BlockNumber)
}

// Wants reports whether the log meets the contract's conditions.
func (t *Table) Wants(l *chain.Log) bool {
	for _, c := range t.conditions {
		if !c.holds(l) {
			return false
		}
	}
	return true
}

func (b *builder) addTables(c *Contract, spec *v1alpha1.Contract) error {
	all, tables, err := b.events(spec)
	if err != nil {
		return err
	}
	selected, err := all.Select(spec.Events)
	if err != nil {
		return err
	}
	if len(selected) == 0 {
		return errors.New("its ABI has no events")
	}
	// The claim of anonymous events follows from the whole ABI, as do the names, so that they do not change with `events`.
	var named []chain.Hash
	for _, t := range tables {
		if !t.Event.Anonymous {
			named = append(named, t.Event.Topic0)
		}
		if slices.Contains(selected, t.Event) {
			c.Tables = append(c.Tables, t)
		}
	}
	slices.SortFunc(c.Tables, func(x, y *Table) int { return cmp.Compare(x.View, y.View) })
	for _, t := range c.Tables {
		if t.moved != "" {
			return fmt.Errorf("upgrades: an ABI moves the argument %s of %s, whose values would land in another column: "+
				"index the later blocks as a contract of their own", t.moved, t.Event.Name)
		}
		if t.Event.Anonymous {
			t.named = chain.Sorted(named)
		}
		if spec.ABI.Standard == "erc20" && t.Event.Name == "Transfer" && t.blocks.Has(0) {
			c.ERC20 = t
		}
	}
	if err := c.addConditions(spec.Where); err != nil {
		return fmt.Errorf("where: %w", err)
	}
	for _, t := range c.Tables {
		c.addPatterns(t)
	}
	slices.SortFunc(c.Stream.Patterns, func(x, y Pattern) int {
		return slices.CompareFunc(x[:], y[:], func(a, b []chain.Hash) int { return slices.CompareFunc(a, b, chain.Hash.Cmp) })
	})
	c.Stream.Patterns = slices.CompactFunc(c.Stream.Patterns, func(x, y Pattern) bool { return slices.EqualFunc(x[:], y[:], slices.Equal) })
	return c.addIndexes(spec.Indexes)
}

// events returns the events of all of a contract's ABIs as one ABI, and a table for each.
// An upgrade never renames the views of the ABIs before it.
func (b *builder) events(spec *v1alpha1.Contract) (*decode.ABI, []*Table, error) {
	versions := append([]v1alpha1.Upgrade{{ABI: spec.ABI}}, spec.Upgrades...)
	var all decode.ABI
	var tables []*Table
	for i, version := range versions {
		blocks := chain.Onward(uint64(version.FromBlock))
		if i+1 < len(versions) {
			if versions[i+1].FromBlock <= version.FromBlock {
				return nil, nil, errors.New("upgrades: each fromBlock must be above the one before")
			}
			blocks.To = uint64(versions[i+1].FromBlock) - 1
		}
		abi, err := b.load(&version.ABI)
		if err != nil {
			return nil, nil, fmt.Errorf("abi: %w", err)
		}
		if i == 0 {
			all = *abi
			all.Events = nil
		}
		for _, e := range abi.Events {
			at := slices.IndexFunc(tables, func(t *Table) bool { return t.Event.Signature == e.Signature && t.Event.Layout == e.Layout })
			if at < 0 {
				at, tables, all.Events = len(tables), append(tables, &Table{Event: e}), append(all.Events, e)
			}
			tables[at].blocks = tables[at].blocks.Plus(blocks)
			tables[at].moved = cmp.Or(tables[at].moved, movedArgument(tables[at].Event, e))
		}
		for at, view := range decode.ViewNames(spec.Name, all.Events) {
			tables[at].View = cmp.Or(tables[at].View, view)
		}
	}
	return &all, tables, nil
}

// movedArgument returns a name that two events of one layout have in different places.
func movedArgument(before, after *decode.Event) string {
	for i, c := range after.Columns {
		if at, has := before.Column(c.Name); has && at != i && c.Name != before.Columns[i].Name {
			return c.Name
		}
	}
	return ""
}

func (b *builder) load(spec *v1alpha1.ABI) (*decode.ABI, error) {
	source := decode.Source{Standard: spec.Standard, Signatures: spec.Signatures, JSON: spec.JSON}
	key := Digest(source)
	if abi := b.abis[key]; abi != nil {
		return abi, nil
	}
	abi, err := decode.Load(source)
	if err != nil {
		return nil, err
	}
	if b.abis == nil {
		b.abis = map[string]*decode.ABI{}
	}
	b.abis[key] = abi
	return abi, nil
}

// addIndexes gives each table those of the indexes whose columns it has, and one on time unless there are none at all.
func (c *Contract) addIndexes(spec *[][]string) error {
	if spec == nil {
		for _, t := range c.Tables {
			t.addIndex("block_time")
			t.addIndex("tx_hash")
			for _, column := range t.Event.Columns {
				if column.Topic >= 0 {
					t.addIndex(column.Name)
				}
			}
		}
		return nil
	}
	for i, names := range *spec {
		used := false
		for _, t := range c.Tables {
			if i == 0 {
				t.addIndex("block_time")
			}
			index := t.addIndex(names...)
			if len(index) > 1 && slices.ContainsFunc(index, func(c Column) bool { return c.Unbounded }) {
				return fmt.Errorf("indexes: %v has a column of unbounded length, which can only be indexed alone", names)
			}
			used = used || index != nil
		}
		if !used {
			return fmt.Errorf("indexes: none of its events has the columns %v", names)
		}
	}
	return nil
}

func (t *Table) addIndex(names ...string) []Column {
	var index []Column
	for _, name := range names {
		column, ok := t.Column(name)
		if !ok {
			return nil
		}
		index = append(index, column)
	}
	if index != nil {
		t.Indexes = append(t.Indexes, index)
	}
	return index
}
