package ingest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// DefaultConcurrency is the most reads of history under way at once. They start at one, and grow as they succeed.
const DefaultConcurrency = 64

// purpose is why final blocks are read, the most urgent first.
type purpose int

const (
	confirm   purpose = iota // they were read before they were final
	load                     // they are not stored
	repair                   // they are in doubt
	requested                // a user asked for their proof
	prove                    // the mode is Full
)

// scheduler hands out the final blocks as jobs. One goroutine runs it, and jobs report to it.
type scheduler struct {
	*Ingester
	events  chan func() error
	queue   chan *job
	running sync.WaitGroup

	// claimed has, by contract, the blocks that are being read or that rest after a failure.
	claimed []chain.Ranges
	strides strides
	// Of the open jobs, fetching are being read here, which window bounds, and remote by workers.
	open, fetching, window, remote int
	// warm says that a job has shown how many blocks to read at once.
	warm         bool
	crew         *crew
	failed       chain.Ranges
	retry        *backoff.ExponentialBackOff
	verification *verification
}

func (in *Ingester) backfill(ctx context.Context) error {
	s := &scheduler{
		Ingester: in, events: make(chan func() error), queue: make(chan *job, DefaultConcurrency),
		claimed: make([]chain.Ranges, len(in.plan.Contracts)), window: 1, retry: newBackOff(30 * time.Second),
	}
	ctx, cancel := context.WithCancel(ctx)
	defer s.running.Wait()
	defer cancel()
	for range writers {
		s.running.Go(func() { s.drain(ctx) })
	}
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
		s.crew.idle.Store(s.open == 0 && s.Backfilled(l))
		s.settleVerification()
		if s.Once && s.open == 0 && s.Backfilled(l) && caughtUp == nil {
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

func (s *scheduler) wants(l *store.Ledger, c *plan.Contract, why purpose) chain.Ranges {
	a := l.Account(c)
	var blocks chain.Ranges
	switch why {
	case confirm:
		blocks = a.Blocks(func(v store.Cover) bool { return v.Provisional && !v.Doubted })
	case load:
		blocks = chain.RangesOf(a.Wanted).Minus(a.Blocks(store.Any)...)
	case repair:
		blocks = a.Blocks(func(v store.Cover) bool { return v.Doubted })
	case requested:
		if s.verification != nil {
			blocks = s.verification.left[c.Index]
		}
	case prove:
		if s.Full {
			blocks = a.Blocks(func(v store.Cover) bool { return !v.Method.ByBlock() })
		}
	}
	if len(blocks) == 0 || blocks[0].From > l.Final.Number {
		return nil
	}
	return blocks.Within(chain.Range{To: l.Final.Number}).Within(l.Readable(c)...).Minus(s.claimed[c.Index]...)
}

// next plans the most urgent job, if there is one and a place for it.
func (s *scheduler) next(l *store.Ledger) *job {
	here, there := s.fetching < s.window, s.warm && len(s.failed) == 0 && s.remote < s.crew.places()
	if !here && !there {
		return nil
	}
	for why := confirm; why <= prove; why++ {
		contracts, r := lowestGap(s.plan.Contracts, func(c *plan.Contract) chain.Ranges { return s.wants(l, c, why) })
		if len(contracts) == 0 {
			continue
		}
		ranged := s.pool.ServesRanges()
		j := &job{why: why, byBlock: !ranged || why >= requested || why == confirm && s.Full}
		j.charged = j.byBlock && (why == repair || why == prove || why == load && s.pool.LacksLogs())
		j.stride = s.strides.of(contracts[0], j.byBlock, &s.Config)
		if j.remote = !here || !s.memory.hasRoom(j.stride.expect(r)); j.remote && !there {
			return nil
		}
		if r = r.First(j.stride.at(r.From)); !j.byBlock {
			r = r.First(s.pool.Width())
		}
		j.Batch = store.Batch{Contracts: contracts, Basis: l}
		for _, c := range contracts {
			var scope []*plan.Stream
			scope, r = l.Needs(c, r)
			j.Scopes = append(j.Scopes, scope)
		}
		j.planned, j.expected = r, j.stride.expect(r)
		return j
	}
	return nil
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
	if err == nil {
		s.open--
		s.release(j, j.planned)
		if s.verification != nil {
			s.verification.count(j)
		}
		if s.failed = s.failed.Minus(j.planned); len(s.failed) == 0 {
			s.retry.Reset()
			s.note(Backfill, nil)
		}
		return nil
	}
	// The blocks rest, and so does the job's place, so that an endpoint which fails everything is not hammered.
	s.note(Backfill, err)
	s.failed = s.failed.Plus(j.planned.First(1))
	*s.placeOf(j)++
	s.window = max(s.window/2, min(s.fetching+1, (s.Concurrency+3)/4))
	rest := s.retry.NextBackOff()
	s.running.Go(func() {
		if await(ctx, time.After(rest)) == nil {
			s.tell(ctx, func() error {
				*s.placeOf(j)--
				s.open--
				s.release(j, j.planned)
				return nil
			})
		}
	})
	return nil
}
