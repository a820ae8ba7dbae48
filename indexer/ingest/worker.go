package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/rlp"
	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// worker reads history for the writer of a schema. It keeps no state, and so may die at any time.
type worker struct {
	Config
	name   store.Holder
	store  *store.Store
	pool   *fetch.Pool
	memory *memory
}

// Work carries out the writer's tasks until that has no more history to read. Its errors come from the database.
func Work(ctx context.Context, config Config, s *store.Store, pool *fetch.Pool) error {
	w := &worker{Config: config, name: store.NewHolder(), store: s, pool: pool, memory: newMemory(config.Metrics.QueueBytes)}
	w.Concurrency = cmp.Or(w.Concurrency, DefaultConcurrency)
	if err := pool.AwaitReady(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for first := true; ; first = false {
			if dismissed, err := s.Attend(ctx, w.name, w.Setup, w.Concurrency); err != nil || dismissed {
				return cmp.Or(err, errFinished)
			}
			if first {
				group.Go(func() error { return w.claim(ctx, group) })
			}
			if err := await(ctx, time.After(crewPoll)); err != nil {
				return err
			}
		}
	})
	if err := group.Wait(); !errors.Is(err, errFinished) {
		return err
	}
	return nil
}

func (w *worker) claim(ctx context.Context, group *errgroup.Group) error {
	slots := make(chan struct{}, w.Concurrency)
	for range w.Concurrency {
		slots <- struct{}{}
	}
	for {
		if err := await(ctx, slots); err != nil {
			return err
		}
		var id int64
		var encoded []byte
		for pause := time.Duration(0); id == 0; pause = taskPoll {
			err := await(ctx, time.After(pause))
			if err == nil && w.memory.hasRoom(strideBytes) {
				id, encoded, err = w.store.Claim(ctx, w.name, w.Setup)
			}
			if err != nil {
				return err
			}
		}
		group.Go(func() error {
			defer func() { slots <- struct{}{} }()
			return w.carryOut(ctx, id, encoded)
		})
	}
}

func (w *worker) carryOut(ctx context.Context, id int64, encoded []byte) error {
	var t task
	if err := rlp.DecodeBytes(encoded, &t); err != nil {
		return err
	}
	w.pool.Share(int(t.Processes))
	w.pool.SetFinal(t.Final.Number, t.Final.Hash)
	w.pool.Learn(t.Traits)
	for _, name := range w.Endpoints {
		w.pool.SetMissingLogs(name, slices.Contains(t.MissingLogs, name))
	}
	budgets := w.Budgets(w.pool)
	for _, spent := range t.Spent {
		budgets[spent.Budget].Restore(time.Unix(int64(t.Day), 0), int64(spent.Calls))
	}

	lease, metered := w.memory.open(ctx, 0)
	defer lease.close()
	var r result
	answer, err := t.Order.read(metered, w.pool, w.Budget, nil)
	if failure, failed := errors.AsType[*fetch.Failure](err); failed && ctx.Err() == nil {
		w.Log.Warn("a task failed", "error", err)
		r.Failure = failure.Summary()
	} else if r.Answer = answer; err != nil {
		return err
	}
	r.Traits = w.pool.Learn(fetch.Traits{})
	for name, budget := range budgets {
		r.Spent = append(r.Spent, tally{name, uint64(budget.Report())})
	}
	if encoded, err = rlp.EncodeToBytes(&r); err != nil {
		return err
	}
	return w.store.Deliver(ctx, w.name, id, encoded)
}
