package ingest

import (
	"context"
	"slices"
	"sync"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

const (
	// writers is how many transactions of history are open at once, and writeBytes how many answers go into one.
	writers    = 4
	writeBytes = 4 << 20
)

// room takes the logs of a full range answer.
type room [strideLogs * 5 / 4]chain.Log

// rooms are reused, and so leave no garbage.
var rooms = sync.Pool{New: func() any { return new(room) }}

// job reads and stores the first blocks of a planned range.
type job struct {
	store.Batch
	planned chain.Range
	why     purpose
	stride  *stride
	// charged says that the verification budget pays.
	byBlock, charged bool

	room    *room
	crowded bool
	// bytes is the size of its answer, and expected what that was guessed to be.
	bytes, expected int
	stored          chan error
}

func (s *scheduler) fetch(ctx context.Context, j *job) (err error) {
	if j.charged {
		ctx = rpc.WithBudget(ctx, s.Budget)
	}
	filters := plan.Filters(slices.Concat(j.Scopes...), s.store.Children())
	inherits := false
	for i, c := range j.Contracts {
		inherits = inherits || len(j.Scopes[i]) != 1 || j.Scopes[i][0] != c.Stream
	}
	switch {
	case len(filters) == 0: // a factory with no children yet, or a filter that earlier ones have covered
		j.Span = chain.Span{Range: j.planned, Method: chain.Proven}
	case j.byBlock:
		j.Span, err = s.readBlocks(ctx, filters, j.planned)
	default:
		var answer fetch.Answer
		query := fetch.Query{Range: j.planned, Filters: filters}
		if j.expected > strideBytes/4 {
			j.room = rooms.Get().(*room)
			query.Room = j.room[:0]
		}
		answer, err = s.pool.Range(ctx, query)
		j.Span, j.crowded = answer.Span, answer.Crowded
	}
	if err != nil {
		return err
	}
	if inherits && j.Method != chain.Ranged {
		j.Method, j.Unproven = chain.Inherited, nil
	}
	return s.enrich(ctx, &j.Batch)
}

func (s *scheduler) readBlocks(ctx context.Context, filters []chain.Filter, r chain.Range) (chain.Span, error) {
	headers, err := s.pool.Branch(ctx, r, nil)
	if err != nil {
		return chain.Span{}, err
	}
	return s.pool.Blocks(ctx, filters, headers)
}

// save queues a job for the writers, and waits for its commit.
func (s *scheduler) save(ctx context.Context, j *job) error {
	s.Metrics.QueueLogs.Add(float64(len(j.Logs)))
	defer s.Metrics.QueueLogs.Sub(float64(len(j.Logs)))
	j.stored = make(chan error, 1)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case s.queue <- j:
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-j.stored:
		if err != nil {
			return err
		}
	}
	if j.room != nil {
		clear(j.room[:])
		rooms.Put(j.room)
	}
	if len(j.Outcome.Disputed) > 0 {
		return s.arbitrate(ctx, j)
	}
	return nil
}

// drain stores the queued jobs, as many in one transaction as are waiting.
func (s *scheduler) drain(ctx context.Context) {
	for {
		var jobs []*job
		select {
		case <-ctx.Done():
			return
		case j := <-s.queue:
			jobs = append(jobs, j)
		}
		for bytes, more := jobs[0].bytes, true; more && bytes < writeBytes; {
			select {
			case j := <-s.queue:
				jobs, bytes = append(jobs, j), bytes+j.bytes
			default:
				more = false
			}
		}
		batches := make([]*store.Batch, len(jobs))
		for i, j := range jobs {
			batches[i] = &j.Batch
		}
		err := s.write(ctx, batches...)
		for _, j := range jobs {
			j.stored <- err
		}
	}
}

// arbitrate reads by block where a range answer lacks stored logs. The rest of the range is left to later jobs.
func (s *scheduler) arbitrate(ctx context.Context, j *job) error {
	disputed := j.Outcome.Disputed
	r := chain.Range{From: disputed[0], To: disputed[len(disputed)-1]}.First(headBlocks)
	span, err := s.readBlocks(ctx, plan.Filters(plan.Streams(j.Contracts), s.store.Children()), r)
	if err != nil {
		return err
	}
	batch := &store.Batch{Span: span, Contracts: j.Contracts, Basis: j.Basis}
	if err := s.enrich(ctx, batch); err != nil {
		return err
	}
	if err := s.write(ctx, batch); err != nil || batch.Outcome.Removed > 0 {
		return err
	}
	return s.blame(ctx, map[string]uint64{j.Endpoint: r.From})
}
