package fetch

import (
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// maxPieces is the most calls that a filter with long lists is cut into before a list is left out instead.
const maxPieces = 4

// fit turns filters into ones whose lists the endpoint takes. They select at least the same logs.
func (e *endpoint) fit(filters []chain.Filter) (fitted []chain.Filter, droppedAddresses bool) {
	limit := int(e.maxList.Load())
	pieces := func(n int) int { return max(1, (n+limit-1)/limit) }
	for _, f := range filters {
		for i := len(f.Topics) - 1; i > 0; i-- {
			if pieces(len(f.Topics[i])) > maxPieces {
				f.Topics[i] = nil
			}
		}
		if pieces(len(f.Addresses)) > maxPieces && len(f.Topics[0]) > 0 && !e.needsAddress.Load() {
			f.Addresses, droppedAddresses = nil, true
		}
		parts := cut([]chain.Filter{f}, limit, func(f *chain.Filter) *[]chain.Address { return &f.Addresses })
		for i := range f.Topics {
			parts = cut(parts, limit, func(f *chain.Filter) *[]chain.Hash { return &f.Topics[i] })
		}
		for _, part := range parts {
			if !slices.ContainsFunc(fitted, func(have chain.Filter) bool { return equal(&have, &part) }) {
				fitted = append(fitted, part)
			}
		}
	}
	return fitted, droppedAddresses
}

func cut[T any](filters []chain.Filter, limit int, list func(*chain.Filter) *[]T) (parts []chain.Filter) {
	for _, f := range filters {
		if len(*list(&f)) <= limit {
			parts = append(parts, f)
			continue
		}
		for chunk := range slices.Chunk(*list(&f), limit) {
			*list(&f) = chunk
			parts = append(parts, f)
		}
	}
	return parts
}

func equal(a, b *chain.Filter) bool {
	return slices.Equal(a.Addresses, b.Addresses) && slices.EqualFunc(a.Topics[:], b.Topics[:], slices.Equal)
}

// shorten lowers the limit on lists after a refusal of these filters, and reports whether that can help.
func (e *endpoint) shorten(filters []chain.Filter) bool {
	longest := 0
	for _, f := range filters {
		longest = max(longest, len(f.Addresses))
		for _, topics := range f.Topics {
			longest = max(longest, len(topics))
		}
	}
	if half := int32(longest / 2); half > 0 && half < e.maxList.Load() {
		e.maxList.Store(half)
	}
	return longest > 1
}
