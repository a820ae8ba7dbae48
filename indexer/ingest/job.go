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
	// remote says that a worker reads it, and retries that its blocks have failed before.
	byBlock, charged, remote, retries bool

	lease   *lease
	room    *room
	crowded bool
	// bytes is the size of its answer, and expected what that was guessed to be.
	bytes, expected int
	stored          chan error
}

// order is a read of final blocks, which this process or a worker carries out.
type order struct {
	Range   chain.Range
	Filters []chain.Filter
	// Charged says that the verification budget pays.
	ByBlock, Charged bool
}

func (o *order) read(ctx context.Context, pool *fetch.Pool, budget *rpc.Budget, room []chain.Log) (answer fetch.Answer, err error) {
	if o.Charged {
		ctx = rpc.WithBudget(ctx, budget)
	}
	if !o.ByBlock {
		return pool.Range(ctx, fetch.Query{Range: o.Range, Filters: o.Filters, Room: room})
	}
	headers, err := pool.Branch(ctx, o.Range, nil)
	if err == nil {
		answer.Span, err = pool.Blocks(ctx, o.Filters, headers)
	}
	return answer, err
}

// fetch reads a job's blocks, and holds the memory for them under its lease.
func (s *scheduler) fetch(ctx context.Context, j *job) (err error) {
	ctx, end := startSpan(ctx, "fetch")
	defer func() { end(&j.Span, err) }()
	o := order{j.planned, plan.Filters(slices.Concat(j.Scopes...), s.store.Children()), j.byBlock, j.charged}
	var answer fetch.Answer
	switch {
	case len(o.Filters) == 0: // a factory with no children yet, or a filter that earlier ones have covered
		answer.Span = chain.Span{Range: j.planned, Method: chain.Proven}
	case j.remote:
		answer, err = s.crew.read(ctx, &o, j.lease)
	case j.expected > strideBytes/4 && !j.byBlock:
		j.room = rooms.Get().(*room)
		answer, err = o.read(j.lease.meter(ctx), s.pool, s.Budget, j.room[:0])
	default:
		answer, err = o.read(j.lease.meter(ctx), s.pool, s.Budget, nil)
	}
	if j.Span, j.crowded = answer.Span, answer.Crowded; err != nil {
		return err
	}
	for i, c := range j.Contracts {
		if inherits := len(j.Scopes[i]) != 1 || j.Scopes[i][0] != c.Stream; inherits && j.Method != chain.Ranged {
			j.Method, j.Unproven = chain.Inherited, nil
		}
	}
	return s.enrich(ctx, &j.Batch)
}

// save queues a job for the writers, and waits for its commit.
func (s *scheduler) save(ctx context.Context, j *job) (err error) {
	ctx, end := startSpan(ctx, "commit")
	defer func() { end(&j.Span, err) }()
	j.TraceID = traceID(ctx)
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

// arbitrate reads by block where a range answer lacks stored logs. The rest of the range is left to later jobs.
func (s *scheduler) arbitrate(ctx context.Context, j *job) error {
	disputed := j.Outcome.Disputed
	r := chain.Range{From: disputed[0], To: disputed[len(disputed)-1]}.First(headBlocks)
	o := order{Range: r, Filters: plan.Filters(plan.Streams(j.Contracts), s.store.Children()), ByBlock: true}
	answer, err := o.read(ctx, s.pool, s.Budget, nil)
	if err != nil {
		return err
	}
	batch := &store.Batch{Span: answer.Span, Contracts: j.Contracts, Basis: j.Basis}
	if err := s.enrich(ctx, batch); err != nil {
		return err
	}
	if err := s.write(ctx, batch); err != nil || batch.Outcome.Removed > 0 {
		return err
	}
	return s.blame(ctx, map[string]uint64{j.Endpoint: r.From})
}
