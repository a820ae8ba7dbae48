package ingest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// DefaultConcurrency is the most reads of history under way at once. They start at one, and grow as they succeed.
const DefaultConcurrency = 64

// scheduler hands out the final blocks as jobs. One goroutine runs it, and jobs report to it.
type scheduler struct {
	*Ingester
	events  chan func() error
	queue   chan *job
	running sync.WaitGroup

	// claimed has, by contract, the blocks that are being read.
	claimed []chain.Ranges
	strides strides
	// Of the open jobs, fetching are being read here, which window bounds, and remote by workers.
	open, fetching, window, remote int
	// warm says that a job has shown how many blocks to read at once.
	warm bool
	crew *crew
	// crewFailed is when a worker last failed at a job.
	crewFailed   time.Time
	failures     *failures
	verification *verification
}

func (in *Ingester) backfill(ctx context.Context) error {
	s := &scheduler{
		Ingester: in, events: make(chan func() error), queue: make(chan *job, DefaultConcurrency),
		claimed: make([]chain.Ranges, len(in.plan.Contracts)), window: 1, failures: newFailures(),
	}
	ctx, cancel := context.WithCancel(ctx)
	defer s.running.Wait()
	defer cancel()
	s.running.Go(func() { s.drain(ctx) })
	s.crew = newCrew(in)
	if s.Setup != "" {
		s.running.Go(func() {
			err := s.crew.run(ctx, func() { s.tell(ctx, func() error { return nil }) })
			s.tell(ctx, func() error { return err })
		})
	}
	finish := sync.OnceFunc(func() { close(in.loaded) })
	caughtUp := in.caughtUp
	for {
		l := s.store.Ledger()
		_, verdicts := s.pool.Verdicts()
		for j := s.next(l); j != nil; j = s.next(l) {
			s.start(ctx, j)
		}
		s.failures.schedule()
		idle := s.open == 0 && len(s.failures.blocks) == 0 && s.Backfilled(l)
		s.crew.idle.Store(idle)
		s.settleVerification()
		if s.Once && idle && caughtUp == nil {
			finish()
		}
		verifications := in.verifications
		if s.verification != nil {
			verifications = nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.Outdated():
		case <-verdicts:
			s.failures.retry.Reset()
			s.failures.due = nil
		case <-s.failures.due:
			s.failures.due, s.failures.allowed = nil, true
		case <-caughtUp:
			caughtUp = nil
		case s.verification = <-verifications:
			s.verification.begin(s.plan, s.store.Ledger())
		case event := <-s.events:
			if err := event(); err != nil {
				return err
			}
		}
	}
}

// Backfilled reports whether every contract is whole and checked up to the newest stored block, or to its end.
func (in *Ingester) Backfilled(l *store.Ledger) bool {
	return l.Started && !slices.ContainsFunc(in.plan.Contracts, func(c *plan.Contract) bool {
		a := l.Account(c)
		return a.Rebuilding || a.Scanned < int64(min(a.Wanted.To, l.Top.Number))
	})
}

// tell has the scheduler's goroutine run an event.
func (s *scheduler) tell(ctx context.Context, event func() error) {
	select {
	case s.events <- event:
	case <-ctx.Done():
	}
}

func (s *scheduler) start(ctx context.Context, j *job) {
	*s.placeOf(j)++
	s.open++
	for _, c := range j.Contracts {
		s.claimed[c.Index] = s.claimed[c.Index].Plus(j.planned)
	}
	if j.remote {
		j.expected = 0 // its answer waits in the database until there is room
	}
	j.lease = s.memory.reserve(j.expected)
	s.running.Go(func() {
		ctx, end := startSpan(ctx, "backfill")
		err := s.fetch(ctx, j)
		j.bytes = weigh(&j.Span)
		read := j.lease.keep(j.bytes)
		fetched, logs := err == nil, len(j.Logs)
		if fetched {
			s.tell(ctx, func() error { s.fetched(j, read, logs); return nil })
			err = s.save(ctx, j)
		}
		j.lease.close()
		end(&j.Span, err)
		s.tell(ctx, func() error { return s.ended(ctx, j, fetched, err) })
	})
}

func (s *scheduler) placeOf(j *job) *int {
	if j.remote {
		return &s.remote
	}
	return &s.fetching
}

// fetched frees a job's place, and the blocks that its answer did not reach.
func (s *scheduler) fetched(j *job, read, logs int) {
	*s.placeOf(j)--
	s.window, s.warm = min(s.window+3, s.Concurrency), true
	bytes := j.bytes
	if j.byBlock {
		bytes = read
	}
	j.stride.learn(j.planned, j.Range, bytes, logs, j.crowded)
	s.release(j, chain.Range{From: j.To + 1, To: j.planned.To})
	j.planned = j.Range
}

func (s *scheduler) release(j *job, r chain.Range) {
	for _, c := range j.Contracts {
		s.claimed[c.Index] = s.claimed[c.Index].Minus(r)
	}
}

func (s *scheduler) ended(ctx context.Context, j *job, fetched bool, err error) error {
	if !fetched {
		*s.placeOf(j)--
	}
	if err != nil && (ctx.Err() != nil || !passing(err)) {
		return err
	}
	s.open--
	s.release(j, j.planned)
	if j.retries {
		s.failures.trying = false
	}
	switch {
	case err == nil:
		s.failures.succeeded(j)
		if s.verification != nil {
			s.verification.count(j)
		}
	case errors.Is(err, store.ErrStale):
	case j.remote: // it may be the worker's fault, so the blocks are tried here before they count as failed
		s.crewFailed = time.Now()
	default:
		s.note(Backfill, err)
		s.failures.failed(j)
		s.window = max(s.window/2, 1)
		if kind := rpc.KindOf(err); !j.byBlock && kind != rpc.Pruned && kind != rpc.BudgetSpent {
			j.stride.failed(j.planned)
		}
	}
	return nil
}
