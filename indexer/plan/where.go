package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
)

// A condition holds when one of its alternatives does; with none, as for an empty watchlist, it never holds.
type condition struct {
	spec         *v1alpha1.Condition
	columns      []int
	alternatives []*decode.Condition
}

func (c *condition) holds(l *chain.Log) bool {
	return slices.ContainsFunc(c.alternatives, func(a *decode.Condition) bool { return a.Holds(l) })
}

func (c *Contract) addConditions(specs []v1alpha1.Condition) error {
	for i := range specs {
		spec := &specs[i]
		if len(spec.In)+len(spec.InFrom) == 0 && spec.Min == "" && spec.Max == "" {
			return errors.New("a condition needs in, inFrom, min or max")
		}
		unused := slices.Clone(spec.Arguments)
		for _, t := range c.Tables {
			cond := condition{spec: spec}
			for _, argument := range spec.Arguments {
				column, ok := t.Event.Column(argument)
				if !ok {
					continue
				}
				unused = slices.DeleteFunc(unused, func(name string) bool { return name == argument })
				if cond.columns = append(cond.columns, column); len(spec.InFrom) > 0 && len(spec.In) == 0 {
					continue
				}
				alternative, err := t.Event.Condition(column, spec.In, spec.Min, spec.Max)
				if err != nil {
					return err
				}
				cond.alternatives = append(cond.alternatives, alternative)
			}
			if len(cond.columns) > 0 {
				t.conditions = append(t.conditions, cond)
			}
		}
		if len(unused) > 0 {
			return fmt.Errorf("none of its events has an argument %s", unused[0])
		}
	}
	return nil
}

// addPatterns adds a table's logs to the stream, with its conditions pushed into topics where they can be, and sets its key.
func (c *Contract) addPatterns(t *Table) {
	patterns := []Pattern{patternOf(t.Event)}
	// A condition that the stream enforces stays out of the key, so that a longer watchlist needs no rebuild.
	alone := !slices.ContainsFunc(c.Tables, func(other *Table) bool {
		return other != t && (t.Event.Anonymous || other.Event.Anonymous || other.Event.Topic0 == t.Event.Topic0)
	})
	var unenforced []any
	for _, cond := range t.conditions {
		narrowed, pushed := t.push(cond, patterns)
		if pushed {
			patterns = narrowed
		}
		if !pushed || !alone || cond.spec.Min != "" || cond.spec.Max != "" {
			unenforced = append(unenforced, cond.columns, cond.spec.In, cond.spec.Min, cond.spec.Max)
		}
	}
	c.Stream.Patterns = append(c.Stream.Patterns, patterns...)
	t.Key = Digest(t.Event.Signature, t.Event.Layout, t.blocks, t.named, unenforced)
}

func (t *Table) push(cond condition, patterns []Pattern) (narrowed []Pattern, ok bool) {
	for i, alternative := range cond.alternatives {
		position := t.Event.Columns[cond.columns[i]].Topic
		for _, pattern := range patterns {
			if len(alternative.Topics) == 0 || len(pattern[position]) > 0 {
				return nil, false
			}
			pattern[position] = alternative.Topics
			narrowed = append(narrowed, pattern)
		}
	}
	return narrowed, true
}
