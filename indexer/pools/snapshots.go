package pools

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// snapshotHours is how many of the last hours are taken at the head.
const snapshotHours = 3

// snapshotter takes the hours that have ended and that the archive lacks.
type snapshotter struct {
	*Keeper
	attempts map[time.Time]*attempts
}

// attempts are those at one hour, each of which is paced alone so that it holds up no other.
type attempts struct {
	retry *backoff.ExponentialBackOff
	next  time.Time
	// read says that the closing state has been kept, and failed that a capture has been discarded.
	read, failed bool
}

func newSnapshotter(k *Keeper) *snapshotter {
	return &snapshotter{Keeper: k, attempts: map[time.Time]*attempts{}}
}

func (n *snapshotter) step(ctx context.Context) error {
	s := n.current()
	if s.ledger == nil || len(s.Pools) == 0 {
		return nil
	}
	// A snapshot is never changed, so it waits until the pools are known. The states cannot wait.
	ready := s.registered && (s.surveyed || !slices.ContainsFunc(n.plan.Dexes, func(d *plan.Dex) bool { return d.Open }))
	end := TimeOf(s.Top).Truncate(time.Hour)
	maps.DeleteFunc(n.attempts, func(hour time.Time, _ *attempts) bool { return end.Sub(hour) > snapshotHours*time.Hour })
	for back := range snapshotHours { // the newest first, whose state is still there
		hour := end.Add(-time.Duration(back+1) * time.Hour)
		if hour.Before(s.built) || slices.ContainsFunc(s.snapshots, hour.Equal) {
			continue
		}
		if n.attempts[hour] == nil {
			n.attempts[hour] = &attempts{retry: NewBackOff(longestPause)}
		}
		a := n.attempts[hour]
		if time.Now().Before(a.next) || a.read && !ready {
			continue
		}
		err := n.attempt(ctx, s, hour, a, ready)
		if ctx.Err() != nil || errors.Is(err, store.ErrFenced) {
			return err
		}
		if err != nil {
			a.next = time.Now().Add(a.retry.NextBackOff())
		}
		if discarded, ok := errors.AsType[*Discarded](err); ok {
			n.Metrics.Captures.WithLabelValues(discarded.Reason).Inc()
			if !a.failed {
				n.Log.Warn("discarded a head snapshot; will try again", "hour", hour.Format(time.RFC3339), "reason", discarded.Reason, "error", store.Describe(discarded.Err))
			}
			a.failed = true
		} else if err != nil && !isFetchFailure(err) {
			return err
		}
	}
	return nil
}

func isFetchFailure(err error) bool {
	_, failed := errors.AsType[*fetch.Failure](err)
	return failed
}

func (n *snapshotter) attempt(ctx context.Context, s state, hour time.Time, a *attempts, ready bool) error {
	if a.next.IsZero() { // attempts that fail must not use up what is kept for the follower
		ctx = rpc.WithPriority(ctx)
	}
	// Without the closing state, what failed once will again, at the cost of all the hour's logs.
	if !ready || a.failed && !a.read {
		closing, err := n.Reader.Boundary(ctx, hour.Add(time.Hour), s.Top)
		if err == nil {
			_, err = n.reading(ctx, closing, s.Pools)
		}
		if a.read = err == nil; err != nil || !ready {
			return err
		}
	}
	start := time.Now()
	before, err := n.DB.hourBefore(ctx, hour, nil, s.Pools)
	if err != nil {
		return err
	}
	c, err := n.Reader.capture(ctx, hour, hour.Add(time.Hour), s.Top, s.Pools, before)
	if err != nil {
		return err
	}
	stored := false
	return n.write(ctx, func(tx DB) error {
		tag, err := tx.Exec(ctx, tx.SQL(`
			INSERT INTO @._head_hours SELECT $1, $2, $3, $4, $5, $6, $7 WHERE NOT EXISTS (SELECT FROM @._archive_hours WHERE hour = $1)
			ON CONFLICT DO NOTHING`), hour, c.Blocks().From, c.Close.Number, c.Open.Hash[:], c.Close.Hash[:], c.Swaps, rawIDs(idsOf(s.Pools)))
		if stored = tag.RowsAffected() > 0; err != nil || !stored {
			return err
		}
		return tx.copyBuckets(ctx, "_head_rows", c.Buckets)
	}, func() {
		if stored {
			n.Metrics.Captures.WithLabelValues("stored").Inc()
			n.Metrics.CaptureSeconds.Observe(time.Since(start).Seconds())
			n.Log.Info("took a head snapshot", "hour", hour.Format(time.RFC3339), "blocks", c.Blocks().Len(), "swaps", c.Swaps, "took", time.Since(start).Round(time.Millisecond))
		}
	})
}
