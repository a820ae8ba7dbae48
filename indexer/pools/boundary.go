package pools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
)

const (
	// searchRounds is more than any search takes, since each round after the first few cuts the blocks to a quarter.
	searchRounds = 48
	// slowestBlocks is assumed of an unknown chain until it is measured, so that the first guess does not overshoot.
	slowestBlocks = 30 * time.Second
)

// TimeOf returns a block's time in UTC.
func TimeOf(h chain.Header) time.Time { return time.Unix(int64(h.Time), 0).UTC() }

// Boundary returns the last block stamped before a time, which top must not be. Genesis counts as before any time.
func (r *Reader) Boundary(ctx context.Context, t time.Time, top chain.Header) (chain.Header, error) {
	s := search{target: t, high: top, blockTime: cmp.Or(r.blockTime, slowestBlocks)}
	if found := s.narrow(r.hint(ctx, t, top)); found != nil {
		return *found, nil
	}
	for round := 0; round < searchRounds && !TimeOf(s.high).Before(t); round++ {
		headers, err := r.Endpoints.FinalHeaders(ctx, s.guesses(round)...)
		if err != nil {
			return chain.Header{}, err
		}
		if found := s.narrow(headers); found != nil {
			return *found, nil
		}
		if s.low != nil && s.low.Number >= s.high.Number {
			break
		}
		if s.high.Number < top.Number && s.high.Time < top.Time {
			s.blockTime = TimeOf(top).Sub(TimeOf(s.high)) / time.Duration(top.Number-s.high.Number)
		}
	}
	return chain.Header{}, &fetch.Failure{What: fmt.Sprint("the last block before ", t.UTC().Format(time.RFC3339)), Err: fetch.ErrFork}
}

// hint returns the last stored block before a time and its child, which most often are the answer, or else nothing.
func (r *Reader) hint(ctx context.Context, t time.Time, top chain.Header) []chain.Header {
	if r.keeper == nil {
		return nil
	}
	if known, err := r.keeper.Store.LastBefore(ctx, t); err == nil && 0 < known && known < top.Number {
		if headers, err := r.Endpoints.FinalHeaders(ctx, known, known+1); err == nil {
			return headers
		}
	}
	return nil
}

// search closes in on a time from a block at or after it and, once one is known, a block before it.
type search struct {
	target    time.Time
	low       *chain.Header
	high      chain.Header
	blockTime time.Duration
}

// narrow takes headers that were read together, and returns the answer if its child is among them.
func (s *search) narrow(headers []chain.Header) *chain.Header {
	for i := range headers {
		h := &headers[i]
		if TimeOf(*h).Before(s.target) {
			s.low = h
			continue
		}
		if h.Number == 0 {
			return h
		}
		if s.high = *h; i > 0 && headers[i-1].Hash == h.Parent {
			return &headers[i-1]
		}
		break
	}
	return nil
}

// guesses are dense around the block that an even pace would give, which is the answer on most chains, and sparse elsewhere.
func (s *search) guesses(round int) (numbers []uint64) {
	high, ahead := int64(s.high.Number), TimeOf(s.high).Sub(s.target).Seconds()
	back := int64(ahead/s.blockTime.Seconds()) + 1
	// A node may have dropped old headers, so the reach beyond the guess starts short.
	low := max(0, high-back-(min(back, high)/8+64)<<min(3*max(round-1, 0), 24))
	if s.low != nil {
		low = int64(s.low.Number)
		back = int64(float64(high-low)*ahead/TimeOf(s.high).Sub(TimeOf(*s.low)).Seconds()) + 1
	}
	add := func(number int64) { numbers = append(numbers, uint64(min(max(number, low), high))) }
	for _, offset := range []int64{-64, -12, -3, -2, -1, 0, 1, 2, 3, 4, 12, 64} {
		add(high - back + offset)
	}
	for quarter := range int64(4) {
		add(low + (high-low)*quarter/4)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}
