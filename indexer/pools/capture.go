package pools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// The reasons for which a capture is discarded.
const (
	Incomplete = "incomplete"
	Reorg      = "reorg"
)

// Capture is a span of time, taken whole.
type Capture struct {
	// Open is the last block before it, and Close its own last. They are the same if it has no block.
	Open, Close chain.Header
	Buckets     []*dex.Bucket
	Swaps       int
}

// Blocks returns the span's own.
func (c *Capture) Blocks() chain.Range {
	return chain.Range{From: c.Open.Number + 1, To: c.Close.Number}
}

// Discarded is the error of a capture. Its reason is Incomplete or Reorg.
type Discarded struct {
	Reason string
	Err    error
}

func (d *Discarded) Error() string { return d.Reason + ": " + d.Err.Error() }
func (d *Discarded) Unwrap() error { return d.Err }

// Capture takes any span that ended at or before top's time. It remembers the closing states, which open the next span.
func (r *Reader) Capture(ctx context.Context, from, to time.Time, top chain.Header, pools []*dex.Pool) (*Capture, error) {
	return r.capture(ctx, from, to, top, pools, nil)
}

// capture is Capture, given the buckets that end at from.
func (r *Reader) capture(ctx context.Context, from, to time.Time, top chain.Header, pools []*dex.Pool, before map[dex.ID]*dex.Bucket) (*Capture, error) {
	c := &Capture{}
	err := together(ctx,
		func(ctx context.Context) (err error) { c.Open, err = r.Boundary(ctx, from, top); return err },
		func(ctx context.Context) (err error) { c.Close, err = r.Boundary(ctx, to, top); return err })
	if err == nil {
		err = r.fill(ctx, c, span{start: from, before: before}, to, pools)
		// A reorg explains any other failure, so this look is taken after one too.
		if changed := r.lookAgain(ctx, c, from, to); err == nil || errors.Is(changed, fetch.ErrFork) {
			err = changed
		}
	}
	if err != nil {
		return nil, discard(err)
	}
	return c, nil
}

func discard(err error) *Discarded {
	if errors.Is(err, fetch.ErrFork) {
		return &Discarded{Reorg, err}
	}
	return &Discarded{Incomplete, err}
}

func together(ctx context.Context, tasks ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, task := range tasks {
		group.Go(func() error { return task(ctx) })
	}
	return group.Wait()
}

func (r *Reader) fill(ctx context.Context, c *Capture, s span, to time.Time, pools []*dex.Pool) error {
	// The states are read to the end even if the logs fail, since they are kept.
	var group errgroup.Group
	var openErr, closeErr error
	group.Go(func() (err error) {
		s.events, err = r.events(ctx, c.Blocks(), dex.PriceFilters(pools), c.Close)
		return err
	})
	group.Go(func() error { s.open, openErr = r.reading(ctx, s.start, c.Open, pools, r.bareStates); return nil })
	group.Go(func() error { s.close, closeErr = r.reading(ctx, to, c.Close, pools, r.Follow); return nil })
	if err := group.Wait(); err != nil {
		return err
	}
	// Where an opening reading was kept, the pools that it lacks are new, and must not hold up the others.
	if len(s.open) > 0 && isFetchFailure(openErr) && rpc.KindOf(openErr) == rpc.Unknown {
		openErr = nil
	}
	for _, err := range []error{closeErr, openErr} {
		if err != nil && !lacksState(err) {
			return err
		}
	}
	for _, p := range pools {
		if err := s.of(p).Reconcile(); err != nil {
			return errors.Join(fmt.Errorf("pool %s: %w", p.ID, err), closeErr)
		}
	}
	c.Buckets = s.buckets(pools, r.Prices(pools, s.close))
	for _, b := range c.Buckets {
		c.Swaps += b.SwapCount
	}
	return nil
}

// lookAgain returns fetch.ErrFork unless both blocks are still canonical, and still the last before their times.
func (r *Reader) lookAgain(ctx context.Context, c *Capture, from, to time.Time) error {
	seen, err := r.Endpoints.Headers(ctx, c.Open.Number, c.Open.Number+1, c.Close.Number, c.Close.Number+1)
	if err == nil && (seen[0].Hash != c.Open.Hash || TimeOf(seen[1]).Before(from) || seen[2].Hash != c.Close.Hash || TimeOf(seen[3]).Before(to)) {
		return fmt.Errorf("the ends of %s have changed: %w", c.Blocks(), fetch.ErrFork)
	}
	return err
}

type readStates func(context.Context, chain.Header, []*dex.Pool) (dex.States, error)

// reading returns the pools' states at the boundary of a time, and reads only those that it has not before.
// After an error it still returns the others.
func (r *Reader) reading(ctx context.Context, t time.Time, at chain.Header, pools []*dex.Pool, read readStates) (dex.States, error) {
	if r.keeper != nil && t.Truncate(time.Hour).Equal(t) {
		return r.keeper.reading(ctx, at, pools)
	}
	known, _ := r.recent.Get(at.Hash)
	// One without balances may open a span, but not close one.
	states, err := read(ctx, at, incomplete(pools, known))
	if err != nil {
		return known, err
	}
	all := dex.States{}
	maps.Copy(all, known)
	maps.Copy(all, states)
	r.recent.Add(at.Hash, all)
	return all, nil
}

// span is dex.Span for many pools.
type span struct {
	start       time.Time
	open, close dex.States
	before      map[dex.ID]*dex.Bucket
	events      map[dex.ID][]dex.Event
}

func (s span) of(p *dex.Pool) dex.Span {
	return dex.Span{Start: s.start, Open: s.open[p.ID], Close: s.close[p.ID], Before: s.before[p.ID], Events: s.events[p.ID]}
}

// buckets makes the rows of the archive, of snapshots and of shorter spans alike.
func (s span) buckets(pools []*dex.Pool, prices dex.Prices) (buckets []*dex.Bucket) {
	for _, p := range pools {
		if b := dex.NewBucket(p, s.of(p)); b != nil {
			prices.Value(p, b)
			buckets = append(buckets, b)
		}
	}
	return buckets
}
