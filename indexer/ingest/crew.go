package ingest

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/rlp"

	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// The database is asked about tasks this often while there are workers, and about workers this often while there are none.
const taskPoll, crewPoll = 20 * time.Millisecond, 250 * time.Millisecond

// taskPatience is how long a result is waited for. A task can be lost with its table, which is not logged.
const taskPatience = 5 * time.Minute

// VerificationBudget is the name of the budget that is no endpoint's.
const VerificationBudget = "(verification)"

// task is an order, with what a worker must know to carry it out as the writer would.
type task struct {
	Order       order
	Final       store.Block
	Processes   uint
	MissingLogs []string
	Traits      fetch.Traits
	// Spent is the count of all processes for the day that starts at Day.
	Day   uint64
	Spent []tally
}

// result is a worker's answer to a task.
type result struct {
	Answer fetch.Answer
	// Failure is empty on success.
	Failure string
	Traits  fetch.Traits
	// Spent is the calls that the worker has made since its last result.
	Spent []tally
}

type tally struct {
	Budget string
	Calls  uint64
}

// Budgets returns the counts of calls, by name.
func (c *Config) Budgets(pool *fetch.Pool) map[string]*rpc.Budget {
	budgets := pool.Budgets()
	budgets[VerificationBudget] = c.Budget
	return budgets
}

// crew is the writer's side of the workers.
type crew struct {
	*Ingester
	// idle says that there is nothing for them to do.
	idle atomic.Bool

	mu      sync.Mutex
	state   store.Crew
	changed chan struct{}
}

func newCrew(in *Ingester) *crew { return &crew{Ingester: in, changed: make(chan struct{})} }

func (c *crew) look() (store.Crew, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state, c.changed
}

// places is how many tasks to have on offer: enough that a worker which finishes one finds the next.
func (c *crew) places() int {
	state, _ := c.look()
	return 2 * state.Slots
}

// run watches the workers, and calls resized when their number changes.
func (c *crew) run(ctx context.Context, resized func()) error {
	if err := c.store.ResetTasks(ctx); err != nil {
		return err
	}
	defer c.pool.Share(1)
	for first, dismissed := true, false; ; first = false {
		if idle := c.idle.Load(); first || idle != dismissed {
			if err := c.store.Dismiss(ctx, c.Setup, idle); err != nil {
				return err
			}
			dismissed = idle
		}
		state, err := c.store.Crew(ctx, c.Setup)
		if err != nil {
			return err
		}
		c.mu.Lock()
		before := c.state
		close(c.changed)
		c.state, c.changed = state, make(chan struct{})
		c.mu.Unlock()
		if state.Workers != before.Workers {
			c.Log.Info("backfill workers", "count", state.Workers)
			c.pool.Share(1 + state.Workers)
			resized()
		}
		pause := crewPoll
		if state.Workers > 0 {
			pause = taskPoll
		}
		if err := await(ctx, time.After(pause)); err != nil {
			return err
		}
	}
}

// read has a worker carry out an order. If all of them die, the job ends to be planned again.
func (c *crew) read(ctx context.Context, o *order, memory *lease) (fetch.Answer, error) {
	state, changed := c.look()
	t := task{Order: *o, Final: c.store.Ledger().Final, Processes: uint(1 + state.Workers), Traits: c.pool.Learn(fetch.Traits{})}
	for _, name := range c.Endpoints {
		if c.store.Ledger().Audit(name).MissingLogs != "" {
			t.MissingLogs = append(t.MissingLogs, name)
		}
	}
	budgets := c.Budgets(c.pool)
	for name, budget := range budgets {
		day, calls := budget.Spent()
		t.Day, t.Spent = uint64(day.Unix()), append(t.Spent, tally{name, uint64(calls)})
	}
	encoded, err := rlp.EncodeToBytes(&t)
	if err != nil {
		return fetch.Answer{}, err
	}
	id, err := c.store.Offer(ctx, c.Setup, encoded)
	for offered := time.Now(); err == nil && state.Workers > 0 && state.Results[id] == 0 && time.Since(offered) < taskPatience; {
		err = await(ctx, changed)
		state, changed = c.look()
	}
	if err == nil {
		err = memory.acquire(ctx, 2*state.Results[id])
	}
	if err == nil {
		encoded, err = c.store.Collect(ctx, id)
	}
	if err == nil && encoded == nil {
		err = store.ErrStale
	}
	var r result
	if err == nil {
		err = rlp.DecodeBytes(encoded, &r)
	}
	if err != nil {
		return fetch.Answer{}, err
	}
	c.pool.Learn(r.Traits)
	for _, spent := range r.Spent {
		budgets[spent.Budget].Add(int64(spent.Calls))
	}
	if r.Failure != "" {
		return fetch.Answer{}, &fetch.Failure{What: o.Range.String() + " through a worker", Err: errors.New(r.Failure)}
	}
	c.Metrics.WorkerBlocks.Add(float64(r.Answer.Len()))
	return r.Answer, nil
}
