package signals

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

const (
	spanLength = 5 * time.Minute
	// rollingFreshFor is how long ago, by the clock, a rolling window may have ended.
	rollingFreshFor = 15 * time.Minute
)

// span is 5 minutes, taken whole.
type span struct {
	// Open and Close are the hashes of the last block before it, and of its own last.
	Open, Close chain.Hash
	Buckets     map[dex.ID]*dex.Bucket
}

// roller judges burst on the 60 minutes before each 5-minute mark, and each mark once.
type roller struct {
	*Watcher
	// spans are those in the database, by their ends. It is nil until they are loaded.
	spans map[time.Time]*span
	// baselines are of the 24 hours up to basedOn.
	baselines []baseline
	basedOn   time.Time
	// After a discarded capture of the span up to failed, the next one waits for retryAt.
	failed, retryAt time.Time
	retry           *backoff.ExponentialBackOff
}

func (r *roller) step(ctx context.Context) error {
	p := r.Progress()
	end := pools.TimeOf(p.Top).Truncate(spanLength)
	hour := end.Truncate(time.Hour)
	switch {
	case r.spans[end] != nil || end.Equal(r.failed) && time.Now().Before(r.retryAt):
		return nil
	case !r.Fresh(end) || r.Now().Sub(end) > rollingFreshFor:
		return nil
	case p.Judged.Before(p.Archived) || end.Equal(hour) && p.Judged.Before(hour): // the evaluator goes first
		return nil
	}
	if err := r.load(ctx, slices.MinFunc([]time.Time{p.Judged, hour}, time.Time.Compare)); err != nil || len(r.baselines) == 0 || r.spans[end] != nil {
		return err
	}
	newest, err := r.capture(rpc.WithPriority(ctx), end, p)
	if err != nil {
		if !end.Equal(r.failed) {
			r.retry = pools.NewBackOff(time.Minute)
			r.Log.Warn("discarded 5 minutes; will try again", "end", end.Format(time.RFC3339), "error", store.Describe(err))
		}
		r.failed, r.retryAt = end, time.Now().Add(r.retry.NextBackOff())
		return nil
	}
	taken := map[time.Time]*span{end: newest}
	var signals []Signal
	if !end.Equal(hour) { // that window is the evaluator's
		signals = r.judge(r.window(ctx, end, p, taken), end)
	}
	return r.commit(ctx, end, taken, signals)
}

// load reads the spans, once, and the baselines of the day up to a time.
func (r *roller) load(ctx context.Context, until time.Time) error {
	if r.spans == nil {
		spans := map[time.Time]*span{}
		var end time.Time
		var kept *span
		rows, _ := r.DB.Query(ctx, r.DB.SQL(`SELECT until, span FROM @._burst_spans`))
		if _, err := pgx.ForEachRow(rows, []any{&end, &kept}, func() error { spans[end.UTC()], kept = kept, nil; return nil }); err != nil {
			return err
		}
		r.spans = spans
	}
	if until.Equal(r.basedOn) {
		return nil
	}
	v, err := r.DB.LatestView(ctx, until.Add(-time.Hour))
	if err != nil {
		return err
	}
	r.baselines, r.basedOn = nil, until
	for _, w := range v.Windows {
		if hasExactDay(w) {
			r.baselines = append(r.baselines, baselineOf(w))
		}
	}
	return nil
}

func (r *roller) capture(ctx context.Context, end time.Time, p pools.Progress) (*span, error) {
	c, err := r.Reader.Capture(ctx, end.Add(-spanLength), end, p.Top, p.Pools)
	if discarded, ok := errors.AsType[*pools.Discarded](err); ok {
		r.Metrics.SpanCaptures.WithLabelValues(discarded.Reason).Inc()
	}
	if err != nil {
		return nil, err
	}
	r.Metrics.SpanCaptures.WithLabelValues("stored").Inc()
	s := &span{c.Open.Hash, c.Close.Hash, map[dex.ID]*dex.Bucket{}}
	for _, b := range c.Buckets {
		s.Buckets[b.Pool] = b
	}
	return s, nil
}

// window returns the spans of the 60 minutes up to a time, oldest first, or none. It adds to taken those that it had to
// capture: each must end on the block that opens the next, so one of another branch is taken again.
func (r *roller) window(ctx context.Context, end time.Time, p pools.Progress, taken map[time.Time]*span) []*span {
	window := []*span{taken[end]}
	for at := end.Add(-spanLength); end.Sub(at) < time.Hour; at = at.Add(-spanLength) {
		s := r.spans[at]
		if s == nil || s.Close != window[0].Open {
			var err error
			if s, err = r.capture(ctx, at, p); err != nil || s.Close != window[0].Open {
				return nil
			}
			taken[at] = s
		}
		window = slices.Insert(window, 0, s)
	}
	return window
}

func (r *roller) judge(window []*span, end time.Time) (signals []Signal) {
	for _, b := range r.baselines {
		var parts []*dex.Bucket
		for _, s := range window {
			parts = append(parts, s.Buckets[b.pool.ID])
		}
		if len(parts) == 0 || slices.Contains(parts, nil) {
			continue
		}
		if figures := b.burst(r.Spec.Burst, merge(parts)); figures != nil {
			signals = append(signals, Signal{Kind: Burst, Category: v1alpha1.Opportunity, Pool: b.pool, AsOf: end, Source: FromLive, Figures: figures})
		}
	}
	return signals
}

// commit stores spans with the signals of the newest, whose presence then says that it has been judged.
func (r *roller) commit(ctx context.Context, end time.Time, taken map[time.Time]*span, signals []Signal) error {
	oldest := end.Add(-time.Hour)
	err := r.Transact(ctx, func(tx pools.DB) error {
		batch := &pgx.Batch{}
		batch.Queue(tx.SQL(`DELETE FROM @._burst_spans WHERE until <= $1`), oldest)
		for at, s := range taken {
			batch.Queue(tx.SQL(`INSERT INTO @._burst_spans VALUES ($1, $2) ON CONFLICT (until) DO UPDATE SET span = $2`), at, s)
		}
		if err := tx.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
		return r.Send(ctx, tx, signals...)
	})
	if err != nil {
		r.spans = nil // the commit's fate is unknown
		return err
	}
	maps.Copy(r.spans, taken)
	maps.DeleteFunc(r.spans, func(at time.Time, _ *span) bool { return !at.After(oldest) })
	return nil
}
