package fetch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/metrics"
	"github.com/chainindexer/chainindexer/indexer/probe"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

const (
	// An endpoint that fails rests for a time that doubles from the first of these to the second.
	shortestRest, longestRest = 250 * time.Millisecond, 15 * time.Second
	// defaultMaxList is go-ethereum's limit on the addresses, or the topics at one position, in a filter.
	defaultMaxList = 1000
)

// endpoint is a client, and what has been learnt about it.
type endpoint struct {
	*rpc.Client
	budget   *rpc.Budget
	priority int32
	byBlock  bool
	reprobe  chan struct{}

	busy                                  atomic.Int32
	maxList                               atomic.Int32
	missingLogs, noReceipts, needsAddress atomic.Bool
	tagRefusals                           atomic.Int64
	widths                                widths
	counts                                counts

	mu        sync.Mutex
	result    probe.Result
	rest      time.Duration
	restUntil time.Time
}

func newEndpoint(chainID uint64, spec v1alpha1.Endpoint, m *metrics.Metrics) (*endpoint, error) {
	e := &endpoint{
		budget: rpc.NewBudget(spec.CallsPerDay), priority: spec.Priority,
		byBlock: spec.ReadBy == v1alpha1.ReadByBlock, reprobe: make(chan struct{}, 1),
	}
	e.maxList.Store(defaultMaxList)
	if spec.WSURL != "" { // so that the first change shows as one
		m.SocketConnected.WithLabelValues(spec.Name).Set(0)
		m.SocketDisconnects.WithLabelValues(spec.Name).Add(0)
	}
	var err error
	e.Client, err = rpc.New(rpc.Config{
		Name: spec.Name, URL: spec.URL, WSURL: spec.WSURL, Headers: spec.Headers, ChainID: chainID,
		MaxRequestsPerSecond: int(spec.MaxRequestsPerSecond), Budget: e.budget,
		Observe: func(method string, err *rpc.Error) {
			m.Calls.WithLabelValues(spec.Name, method).Inc()
			if err != nil {
				m.CallErrors.WithLabelValues(spec.Name, err.Kind.String()).Inc()
			}
		},
	})
	return e, err
}

func (e *endpoint) verdict() probe.Result {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.result
}

// resting reports whether the endpoint should be passed over while there is another.
func (e *endpoint) resting() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	return now.Before(e.restUntil) || now.Before(e.PausedUntil())
}

func (e *endpoint) attempt(ctx context.Context, read func(*endpoint) error) error {
	e.busy.Add(1)
	defer e.busy.Add(-1)
	start := time.Now()
	err := read(e)
	kind := rpc.KindOf(err)

	e.mu.Lock()
	defer e.mu.Unlock()
	switch now := time.Now(); {
	case err == nil:
		e.rest, e.restUntil = 0, time.Time{}
	case ctx.Err() != nil, errors.Is(err, ErrFork), kind == rpc.Pruned, kind == rpc.Unsupported, kind == rpc.BudgetSpent:
		// These say nothing about its other answers.
	case now.After(e.restUntil):
		// One that hangs rests in proportion to the time that it wastes.
		e.rest = min(max(2*e.rest, shortestRest), longestRest)
		e.restUntil = now.Add(e.rest + 4*now.Sub(start))
	}
	return err
}
