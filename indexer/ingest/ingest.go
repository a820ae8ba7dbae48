// Package ingest moves logs from the endpoints into the store: the follower at the head, the backfill behind it,
// the auditor, and the upkeep of tables. All of them write through one path.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/metrics"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// ErrViolated ends a run when the chain has forked below its finalized block. The ledger has the details.
var ErrViolated = errors.New("finality was violated")

// Config is the spec with the preset's defaults filled in.
type Config struct {
	Preset    chain.Preset
	HeadDepth uint64
	// LogChunk is the most blocks in one eth_getLogs, or 0 for as many as work.
	LogChunk uint64
	// PollInterval is 0 to derive it from the block time.
	PollInterval time.Duration
	// Full has every block proven.
	Full bool
	// Budget pays for the audit and the repair of history.
	Budget    *rpc.Budget
	Endpoints []string
	// Concurrency is the most reads of history under way at once in one process.
	Concurrency int
	// Setup is set where there may be workers. It is a digest of what they must agree on with the writer.
	Setup string
	// Once ends the run when all is indexed and checked.
	Once bool

	Metrics *metrics.Metrics
	Log     *slog.Logger
}

// Ingester runs one applied plan. It is used once.
type Ingester struct {
	Config
	store *store.Store
	pool  *fetch.Pool
	plan  *plan.Plan
	// blockMemory is for the whole blocks that extras are picked from, which a holder of memory may be waiting for.
	memory, blockMemory *memory

	// verified is closed once the stored blocks have been checked for a fork. No watermark moves before.
	verified      chan struct{}
	verifications chan *verification
	// caughtUp is closed when the follower first reaches the tip.
	caughtUp chan struct{}
	// loaded is closed, with Once, when there is nothing left to fetch.
	loaded chan struct{}

	mu       sync.Mutex
	report   Report
	problems map[string]Problem
}

// New prepares to ingest the plan that was applied to the store.
func New(config Config, s *store.Store, pool *fetch.Pool) *Ingester {
	for _, name := range config.Endpoints {
		pool.SetMissingLogs(name, s.Ledger().Audit(name).MissingLogs != "")
	}
	config.Concurrency = cmp.Or(config.Concurrency, DefaultConcurrency)
	return &Ingester{
		Config: config, store: s, pool: pool, plan: s.Plan(),
		memory: newMemory(config.Metrics.QueueBytes), blockMemory: newMemory(config.Metrics.QueueBytes),
		verified: make(chan struct{}), verifications: make(chan *verification), loaded: make(chan struct{}),
		caughtUp: make(chan struct{}), problems: map[string]Problem{},
	}
}

// Run ingests until the context ends or, with Once, until all is done. What endpoints do wrong is retried and reported.
// After an error, which comes from the database, the store's ledger must be loaded again.
func (in *Ingester) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return in.follow(ctx) })
	group.Go(func() error { return in.upkeep(ctx) })
	whenVerified := func(run func(context.Context) error) {
		group.Go(func() error {
			if err := await(ctx, in.verified); err != nil {
				return err
			}
			return run(ctx)
		})
	}
	whenVerified(in.backfill)
	for _, name := range in.Endpoints {
		whenVerified((&auditor{Ingester: in, endpoint: name}).run)
	}
	if err := group.Wait(); !errors.Is(err, errFinished) {
		return err
	}
	return nil
}

func await[T any](ctx context.Context, signal <-chan T) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-signal:
		return nil
	}
}

// write stores batches, and acts on what they show about the endpoints.
func (in *Ingester) write(ctx context.Context, batches ...*store.Batch) error {
	start := time.Now()
	counts, err := in.store.Write(ctx, batches...)
	switch {
	case errors.Is(err, store.ErrStale):
		in.Metrics.WriteConflicts.Inc()
	case err != nil && ctx.Err() == nil:
		in.Metrics.WriteFailures.Inc()
	}
	if err != nil {
		return err
	}
	in.Metrics.WriteSeconds.Observe(time.Since(start).Seconds())
	for contract, rows := range counts.Rows {
		in.Metrics.Events.WithLabelValues(contract).Add(float64(rows))
		in.Metrics.DecodeFailures.WithLabelValues(contract).Add(float64(counts.Misfits[contract]))
	}
	logs := 0
	for _, batch := range batches {
		if len(batch.Outcome.Disputed) > 0 {
			continue
		}
		logs += batch.Outcome.Added
		if repaired := batch.Outcome.Repaired; repaired > 0 {
			in.Metrics.RepairedLogs.Add(float64(repaired))
			in.Log.Info("repaired stored blocks", "from", batch.From, "to", batch.To, "logs", repaired)
		}
		if err := in.blame(ctx, batch.Outcome.Lost); err != nil {
			return err
		}
	}
	in.Metrics.Logs.Add(float64(logs))
	in.Metrics.WriteLogs.Observe(float64(logs))
	return nil
}

// lowestGap returns the contracts whose wanted blocks start lowest, and a range that all of them want.
// It ends where another contract's begins, so that the two are read together from there.
func lowestGap(contracts []*plan.Contract, wants func(*plan.Contract) chain.Ranges) (group []*plan.Contract, r chain.Range) {
	r = chain.Onward(chain.Forever)
	for _, c := range contracts {
		wanted := wants(c)
		switch {
		case len(wanted) == 0:
		case wanted[0].From < r.From:
			group, r = append(group[:0], c), chain.Range{From: wanted[0].From, To: min(wanted[0].To, r.From-1)}
		case wanted[0].From == r.From:
			group, r.To = append(group, c), min(r.To, wanted[0].To)
		default:
			r.To = min(r.To, wanted[0].From-1)
		}
	}
	return group, r
}
