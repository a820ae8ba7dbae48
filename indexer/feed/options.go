package feed

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/query"
)

// The levels, orders and starting points.
const (
	Latest    = "latest"
	Confirmed = "confirmed"
	Finalized = "finalized"

	ByChain  = "chain"
	ByCommit = "commit"

	Start = "start"
)

// Selection says which events a reader gets, and when.
type Selection struct {
	// Events are contracts (usdc) or events of theirs (usdc/transfer). None means all.
	Events []string
	// Filter must fit each of those events.
	Filter query.Filter
	// Level is Latest, the default, Confirmed or Finalized.
	Level string
	// Order is ByChain, the default, or ByCommit.
	Order string
}

// Options are a selection, and where to begin.
type Options struct {
	Selection
	// From is Latest, the default, Start or a block's number. A Cursor overrides it.
	From, Cursor string
	// HeadDepth is how far the follower stays behind the tip.
	HeadDepth uint64
	// Sink says that the reader is let in however many there are.
	Sink bool
}

// check fills in the defaults, and returns the first block, or -1 for Latest.
func (o *Options) check() (from int64, err error) {
	o.Level, o.Order, o.From = cmp.Or(o.Level, Latest), cmp.Or(o.Order, ByChain), cmp.Or(o.From, Latest)
	for name := range o.Filter {
		// A row is tested once, when it is released, and would be skipped for good.
		if column, _, _ := strings.Cut(strings.TrimPrefix(name, "args."), "."); slices.Contains([]string{Confirmed, Finalized, "confirmations"}, column) {
			return 0, query.Invalidf("%s changes as the chain grows, so a stream cannot filter by it: write level=confirmed or level=finalized", column)
		}
	}
	switch {
	case !slices.Contains([]string{Latest, Confirmed, Finalized}, o.Level):
		return 0, query.Invalidf("level is %q: write latest, confirmed or finalized", o.Level)
	case o.Order != ByChain && o.Order != ByCommit:
		return 0, query.Invalidf("order is %q: write chain or commit", o.Order)
	case o.From == Latest:
		return -1, nil
	case o.From == Start:
		return 0, nil
	}
	block, err := strconv.ParseUint(o.From, 10, 62)
	if err != nil {
		return 0, query.Invalidf("from is %q: write latest, start or a block's number", o.From)
	}
	return int64(block), nil
}

// standsFor reports whether an element of Selection.Events stands for an event. Both names are in snake case.
func standsFor(name, contract, event string) bool {
	first, second, whole := strings.Cut(name, "/")
	return decode.Identifier(first) == contract && (!whole || second == event || decode.Identifier(second) == event)
}

// Unknown returns the first of some names that stands for none of the events, which are written as contract/event.
func Unknown(names, events []string) (string, bool) {
	for _, name := range names {
		if !slices.ContainsFunc(events, func(known string) bool {
			contract, event, _ := strings.Cut(known, "/")
			return standsFor(name, contract, event)
		}) {
			return name, true
		}
	}
	return "", false
}

func (s *Selection) selects(contract, event string) bool {
	return len(s.Events) == 0 || slices.ContainsFunc(s.Events, func(name string) bool { return standsFor(name, contract, event) })
}

// scans returns a scan without bounds for each selected view.
func (s *Selection) scans(catalog *query.Catalog) (scans []query.Scan, err error) {
	for _, view := range catalog.Events {
		if !s.selects(view.Contract, view.Event) {
			continue
		}
		where, err := s.Filter.Conditions(view)
		if err != nil {
			return nil, err
		}
		scans = append(scans, query.Scan{View: view, Where: slices.Clip(where)})
	}
	return scans, nil
}
