package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/store"
)

const (
	// upkeepPause is the least time between two looks at whether anything is due.
	upkeepPause = 20 * time.Millisecond
	// Rollups are folded and old rows expired this often, and less often while history is loading.
	tidyEvery, tidyEveryLoading = 2 * time.Second, 30 * time.Second
)

var errFinished = errors.New("all is indexed")

// keeper does the work that needs no endpoint: rebuilds, lookup indexes, rollups and retention.
type keeper struct {
	*Ingester
	swept, indexed bool
	// tidied is when rollups and retention were last brought up to date, and loading whether history was missing then.
	tidied  time.Time
	loading bool
}

func (in *Ingester) upkeep(ctx context.Context) error {
	k := &keeper{Ingester: in, tidied: time.Now(), loading: true}
	retry := newBackOff(30 * time.Second)
	for last := false; ; {
		l := k.store.Ledger()
		err := k.pass(ctx, l, last)
		if err != nil && (ctx.Err() != nil || k.Once || !store.Refused(err) && !passing(err)) {
			return err
		}
		if last {
			return errFinished
		}
		outdated, pause := l.Outdated(), upkeepPause
		var again <-chan time.Time
		if k.note(Upkeep, err); err != nil {
			outdated, again = nil, time.After(retry.NextBackOff())
		} else if retry.Reset(); k.hasTidying() {
			again = time.After(tidyEvery)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-k.loaded:
			last = true
		case <-again:
		case <-outdated:
			if err := await(ctx, time.After(pause)); err != nil {
				return err
			}
		}
	}
}

func (k *keeper) hasTidying() bool {
	return len(k.plan.Rollups) > 0 || slices.ContainsFunc(k.plan.Contracts, func(c *plan.Contract) bool { return c.Retention > 0 })
}

func (k *keeper) pass(ctx context.Context, l *store.Ledger, last bool) error {
	err := k.sweep(ctx)
	if err != nil && !store.Refused(err) {
		return err
	}
	rebuilt, failure := k.rebuild(ctx, l)
	if err = errors.Join(err, failure); err == nil {
		err = k.sweep(ctx)
	}
	if l = k.store.Ledger(); !l.Started {
		return err
	}
	var group errgroup.Group
	if !k.indexed {
		group.Go(func() error {
			complete, err := k.store.SyncIndexes(ctx)
			k.indexed = complete && rebuilt && err == nil
			return err
		})
	}
	loading, every := !k.Backfilled(l), tidyEvery
	if loading {
		every = tidyEveryLoading
	}
	if last || k.loading && !loading || time.Since(k.tidied) >= every {
		group.Go(func() error { return k.tidy(ctx, loading) })
	}
	return errors.Join(err, group.Wait())
}

func (k *keeper) sweep(ctx context.Context) (err error) {
	if !k.swept {
		err = k.store.Sweep(ctx)
		k.swept = err == nil
	}
	return err
}

// rebuild reports whether no contract is left to rebuild. One that fails does not hold up the others.
func (k *keeper) rebuild(ctx context.Context, l *store.Ledger) (done bool, err error) {
	done = true
	for _, c := range k.plan.Contracts {
		a := l.Account(c)
		if !a.Rebuilding {
			continue
		}
		// Its stored logs can be told apart only once all the children among them are known.
		if stored := a.Extent().Within(a.Wanted); len(stored) > 0 && l.Discovered(c) < int64(stored[len(stored)-1].To) {
			done = false
			continue
		}
		start := time.Now()
		k.swept = false // it leaves its old tables behind, or its new ones if it fails
		if failure := k.store.Rebuild(ctx, c); failure != nil {
			done, err = false, errors.Join(err, failure)
			if !store.Refused(failure) {
				break
			}
			continue
		}
		k.Log.Info("decoded a contract's stored logs anew", "contract", c.Name, "took", time.Since(start).Round(time.Millisecond))
	}
	return done, err
}

func (k *keeper) tidy(ctx context.Context, loading bool) error {
	defer func() { k.tidied, k.loading = time.Now(), loading }()
	for _, r := range k.plan.Rollups {
		if err := k.store.Fold(ctx, r); err != nil && !errors.Is(err, store.ErrStale) {
			return err
		}
	}
	for _, c := range k.plan.Contracts {
		if err := k.store.Expire(ctx, c); err != nil && !errors.Is(err, store.ErrStale) {
			return err
		}
	}
	return nil
}
