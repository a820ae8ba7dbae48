package plan

import (
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Filters merges streams into a few filters that select at least their logs. With nil children, a factory's
// children stand for any address, which also selects those that are announced in the very blocks being read.
func Filters(streams []*Stream, children *Children) []chain.Filter {
	var merged []*merger
	for _, s := range streams {
		anyAddress := s.Any || children == nil && len(s.Factories) > 0
		lists := [][]chain.Address{s.Addresses}
		if !anyAddress {
			for _, name := range s.Factories {
				lists = append(lists, s.childrenOf(name, children))
			}
		}
		if lists = slices.DeleteFunc(lists, func(l []chain.Address) bool { return len(l) == 0 }); len(lists) == 0 && !anyAddress {
			continue
		}
		for _, pattern := range s.Patterns {
			i := slices.IndexFunc(merged, func(m *merger) bool { return m.accepts(anyAddress, pattern) })
			if i < 0 {
				i, merged = len(merged), append(merged, &merger{anyAddress: anyAddress, pattern: pattern})
			}
			merged[i].add(s, lists, pattern[0])
		}
	}
	filters := make([]chain.Filter, len(merged))
	for i, m := range merged {
		filters[i] = m.filter()
	}
	return filters
}

// merger gathers the patterns that differ only in their first topic.
type merger struct {
	anyAddress bool
	pattern    Pattern
	events     []chain.Hash
	lists      [][]chain.Address
	last       *Stream
}

func (m *merger) accepts(anyAddress bool, p Pattern) bool {
	return m.anyAddress == anyAddress && (len(m.pattern[0]) == 0) == (len(p[0]) == 0) &&
		slices.EqualFunc(m.pattern[1:], p[1:], slices.Equal)
}

func (m *merger) add(s *Stream, lists [][]chain.Address, events []chain.Hash) {
	m.events = append(m.events, events...)
	if m.last != s {
		m.last, m.lists = s, append(m.lists, lists...)
	}
}

func (m *merger) filter() chain.Filter {
	f := chain.Filter{Topics: m.pattern}
	f.Topics[0] = chain.Sorted(m.events)
	switch {
	case m.anyAddress:
	case len(m.lists) == 1:
		f.Addresses = m.lists[0]
	default:
		f.Addresses = chain.Sorted(slices.Concat(m.lists...))
	}
	return f
}
