package chain

import (
	"fmt"
	"math"
	"slices"
)

// Forever is the end of a range that has none. One past it still fits a bigint.
const Forever = math.MaxInt64 - 1

// Range is the blocks From to To, both included. It is empty when To is below From.
type Range struct{ From, To uint64 }

// Block is the range of one block.
func Block(number uint64) Range { return Range{number, number} }

// Onward is the range from a block on.
func Onward(from uint64) Range { return Range{from, Forever} }

// Empty reports whether the range has no block.
func (r Range) Empty() bool { return r.To < r.From }

// Len counts the blocks.
func (r Range) Len() uint64 {
	if r.Empty() {
		return 0
	}
	return r.To - r.From + 1
}

// Has reports whether the block is in the range.
func (r Range) Has(number uint64) bool { return r.From <= number && number <= r.To }

// Within returns the part that lies in other.
func (r Range) Within(other Range) Range { return Range{max(r.From, other.From), min(r.To, other.To)} }

// First returns the first n blocks, and at least one.
func (r Range) First(n uint64) Range { return Range{r.From, r.From + min(max(n, 1), r.Len()) - 1} }

func (r Range) String() string {
	if r.From == r.To {
		return fmt.Sprintf("block %d", r.From)
	}
	return fmt.Sprintf("blocks %d to %d", r.From, r.To)
}

// Ranges is a set of blocks: ascending ranges that do not touch. Its methods never change it.
type Ranges []Range

// RangesOf returns the set of the blocks in any of the ranges.
func RangesOf(ranges ...Range) Ranges { return Ranges(nil).Plus(ranges...) }

// Plus returns the union.
func (s Ranges) Plus(more ...Range) Ranges {
	all := slices.DeleteFunc(slices.Concat(s, more), Range.Empty)
	slices.SortFunc(all, func(a, b Range) int { return int(int64(a.From) - int64(b.From)) })
	var out Ranges
	for _, r := range all {
		if last := len(out) - 1; last >= 0 && r.From <= out[last].To+1 {
			out[last].To = max(out[last].To, r.To)
		} else {
			out = append(out, r)
		}
	}
	return out
}

// Minus returns the blocks that are in none of the cuts.
func (s Ranges) Minus(cuts ...Range) Ranges {
	var out Ranges
	rest := RangesOf(cuts...)
	for _, r := range s {
		for len(rest) > 0 && rest[0].To < r.From {
			rest = rest[1:]
		}
		for _, cut := range rest {
			if cut.From > r.To {
				break
			}
			if cut.From > r.From {
				out = append(out, Range{r.From, cut.From - 1})
			}
			r.From = cut.To + 1
		}
		if !r.Empty() {
			out = append(out, r)
		}
	}
	return out
}

// Within returns the blocks that are also in one of the bounds.
func (s Ranges) Within(bounds ...Range) Ranges { return s.Minus(s.Minus(bounds...)...) }

// Overlaps reports whether any block of r is in the set.
func (s Ranges) Overlaps(r Range) bool {
	return slices.ContainsFunc(s, func(have Range) bool { return !have.Within(r).Empty() })
}

// Has reports whether the block is in the set.
func (s Ranges) Has(number uint64) bool { return s.Overlaps(Block(number)) }

// FirstMissing returns the first block from `from` on that is not in the set.
func (s Ranges) FirstMissing(from uint64) uint64 {
	for _, r := range s {
		if r.Has(from) {
			return r.To + 1
		}
	}
	return from
}

// Len counts the blocks.
func (s Ranges) Len() (blocks uint64) {
	for _, r := range s {
		blocks += r.Len()
	}
	return blocks
}

// At returns the i-th block of the set, counted from 0.
func (s Ranges) At(i uint64) uint64 {
	for _, r := range s {
		if i < r.Len() {
			return r.From + i
		}
		i -= r.Len()
	}
	panic("chain: index past the end of the set")
}
