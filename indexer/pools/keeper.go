// Package pools keeps hourly figures of liquidity pools: the archive from final blocks, snapshots of the hours since,
// and the evaluator that judges each hour once.
package pools

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/metrics"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// tick is how often a loop looks for work when nothing wakes it. A look that finds none costs no query.
const tick = 500 * time.Millisecond

// longestPause is between two attempts of a loop or at a snapshot.
const longestPause = 10 * time.Second

// Judge is called once for each hour, in order, inside the transaction that stores the hour's metrics and moves
// opp_cursor. After an error nothing is stored, and the hour is judged again.
type Judge func(ctx context.Context, tx DB, v *View) error

// Config is what a Keeper works with.
type Config struct {
	ChainID uint64
	Schema  string
	Store   *store.Store
	// Reader reads the chain.
	Reader *Reader
	// Now is the clock against which the chain's freshness is judged.
	Now     func() time.Time
	Metrics *metrics.Metrics
	Log     *slog.Logger
}

// Keeper keeps the pools of one applied plan. It is used once.
type Keeper struct {
	Config
	// DB is for reads.
	DB DB
	// Amend, if set before Run, has the last word on the status.
	Amend func(Status) Status

	plan *plan.Pools
	// writing is held by a transaction that adds, judges or replaces an hour, and until the state reflects it.
	writing sync.Mutex

	mu       sync.Mutex
	state    state
	outdated chan struct{}
	problems map[string]problem
}

// New prepares to keep the pools of the store's plan.
func New(config Config) *Keeper {
	k := &Keeper{
		Config: config, DB: Open(config.Store, config.Schema), plan: config.Store.Plan().Pools,
		outdated: make(chan struct{}), problems: map[string]problem{},
	}
	k.Reader.keeper, k.state.Outdated = k, k.outdated
	return k
}

// Run works until the context ends or, once indexed is closed, until it has caught up. Faults are retried and reported.
func (k *Keeper) Run(ctx context.Context, judge Judge, indexed <-chan struct{}) error {
	group, ctx := errgroup.WithContext(ctx)
	last := indexed
	start := func(part string, wake func() <-chan struct{}, step func(context.Context) error) {
		after, done := last, make(chan struct{})
		group.Go(func() error {
			err := k.loop(ctx, part, wake, step, after)
			if err == nil {
				close(done)
			}
			return err
		})
		last = done
	}
	start("chain", func() <-chan struct{} { return k.Store.Ledger().Outdated() }, k.watchLedger)
	start("archive", k.progressed, newArchiver(k).step)
	start("snapshots", k.progressed, newSnapshotter(k).step)
	start("evaluator", k.progressed, func(ctx context.Context) error { return k.evaluate(ctx, judge) })
	start("status", k.progressed, k.statusWriter())
	return group.Wait()
}

// Repeat runs a step whenever there is progress, with the retries and the report of the keeper's own parts.
func (k *Keeper) Repeat(ctx context.Context, part string, step func(context.Context) error, finish <-chan struct{}) error {
	return k.loop(ctx, part, k.progressed, step, finish)
}

func (k *Keeper) progressed() <-chan struct{} { return k.Progress().Outdated }

// loop repeats a step, until one that began after finish was closed has succeeded.
func (k *Keeper) loop(ctx context.Context, part string, wake func() <-chan struct{}, step func(context.Context) error, finish <-chan struct{}) error {
	retry := NewBackOff(longestPause)
	var err error
	for {
		woken, wait, last := wake(), tick, false
		select {
		case <-finish:
			last = true
		default:
		}
		if err != nil { // a commit's fate may be unknown
			k.writing.Lock()
			err = k.refresh(ctx)
			k.writing.Unlock()
		}
		if err == nil {
			err = step(ctx)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if errors.Is(err, store.ErrFenced) {
			return err
		}
		finishing := finish
		if k.note(part, err); err != nil {
			woken, finishing, wait = nil, nil, retry.NextBackOff()
		} else if retry.Reset(); last {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-woken:
		case <-finishing:
		case <-time.After(wait):
		}
	}
}

// NewBackOff paces the attempts at something that has failed.
func NewBackOff(longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: longest}
}

// write is Transact for work that the state must reflect. committed, if there is one, runs before anyone is woken.
func (k *Keeper) write(ctx context.Context, work func(tx DB) error, committed func()) error {
	k.writing.Lock()
	defer k.writing.Unlock()
	if err := k.Transact(ctx, work); err != nil {
		return err
	}
	if committed != nil {
		committed()
	}
	return k.refresh(ctx)
}
