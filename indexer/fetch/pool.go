// Package fetch reads a chain through a pool of endpoints, and hands out only ranges and blocks that it has checked.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/ethereum/go-ethereum/common/lru"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/metrics"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// rounds is how often a read goes round the endpoints before it fails.
const rounds = 5

var errNoEndpoint = errors.New("no endpoint is ready for it")

// Pool chooses among the endpoints that have passed their probe: the lowest priority that works, and there the least busy.
type Pool struct {
	preset    chain.Preset
	endpoints []*endpoint
	metrics   *metrics.Metrics
	log       *slog.Logger
	turn      atomic.Uint64
	times     *lru.Cache[blockID, uint64]

	mu       sync.Mutex
	changed  chan struct{} // closed when a verdict changes
	traits   Traits
	highest  uint64 // tip
	advanced time.Time
	final    chain.Header
}

// Failure is a read that no endpoint could serve. A later one may succeed.
type Failure struct {
	What string
	Err  error
}

func (f *Failure) Error() string { return fmt.Sprintf("cannot read %s: %v", f.What, f.Err) }
func (f *Failure) Unwrap() error { return f.Err }

// Summary is Error without a provider's words.
func (f *Failure) Summary() string {
	if refusal, ok := errors.AsType[*rpc.Error](f.Err); ok {
		return fmt.Sprintf("cannot read %s: %s", f.What, refusal.Summary())
	}
	return f.Error()
}

// New makes no connection. The endpoints' references must have been resolved.
func New(preset chain.Preset, specs []v1alpha1.Endpoint, m *metrics.Metrics, log *slog.Logger) (*Pool, error) {
	p := &Pool{preset: preset, metrics: m, log: log, times: lru.NewCache[blockID, uint64](keptTimes), changed: make(chan struct{})}
	for _, spec := range specs {
		e, err := newEndpoint(preset.ChainID, spec, m)
		if err != nil {
			return nil, err
		}
		p.endpoints = append(p.endpoints, e)
	}
	return p, nil
}

// Budgets returns each endpoint's count of calls for the day, by name.
func (p *Pool) Budgets() map[string]*rpc.Budget {
	budgets := map[string]*rpc.Budget{}
	for _, e := range p.endpoints {
		budgets[e.Name()] = e.budget
	}
	return budgets
}

// SetMissingLogs stops an endpoint being asked for ranges, or allows that again.
func (p *Pool) SetMissingLogs(name string, missing bool) {
	for _, e := range p.where(named(name)) {
		e.missingLogs.Store(missing)
	}
}

// ServesRanges reports whether any endpoint may be asked for a range.
func (p *Pool) ServesRanges() bool { return len(p.where(servesRanges)) > 0 }

// TakesRanges reports whether the spec lets any endpoint be asked for a range.
func (p *Pool) TakesRanges() bool {
	return len(p.where(func(e *endpoint) bool { return !e.byBlock })) > 0
}

// HasStandIn reports whether any endpoint but this one may be asked for a range.
func (p *Pool) HasStandIn(name string) bool {
	return len(p.where(func(e *endpoint) bool { return servesRanges(e) && e.Name() != name })) > 0
}

// LacksLogs reports whether any endpoint has been caught missing logs.
func (p *Pool) LacksLogs() bool {
	return len(p.where(func(e *endpoint) bool { return e.missingLogs.Load() })) > 0
}

func isReady(e *endpoint) bool { return e.verdict().Ready }

func servesRanges(e *endpoint) bool { return isReady(e) && !e.byBlock && !e.missingLogs.Load() }

func named(name string) func(*endpoint) bool {
	return func(e *endpoint) bool { return e.Name() == name }
}

func (p *Pool) where(eligible func(*endpoint) bool) []*endpoint {
	return slices.DeleteFunc(slices.Clone(p.endpoints), func(e *endpoint) bool { return !eligible(e) })
}

// ranked returns the eligible endpoints, best first.
func (p *Pool) ranked(eligible func(*endpoint) bool) []*endpoint {
	all := p.where(eligible)
	if len(all) < 2 {
		return all
	}
	first := int(p.turn.Add(1) % uint64(len(all))) // equals take turns
	all = slices.Concat(all[first:], all[:first])
	type standing struct{ resting, busy int }
	standings := map[*endpoint]standing{}
	for _, e := range all {
		s := standing{busy: int(e.busy.Load())}
		if e.resting() {
			s.resting = 1
		}
		standings[e] = s
	}
	slices.SortStableFunc(all, func(a, b *endpoint) int {
		x, y := standings[a], standings[b]
		return cmp.Or(x.resting-y.resting, cmp.Compare(a.priority, b.priority), x.busy-y.busy)
	})
	return all
}

// try calls read on one endpoint after another until it succeeds.
func (p *Pool) try(ctx context.Context, what any, eligible func(*endpoint) bool, read func(*endpoint) error) error {
	var hopeless []*endpoint
	last := errNoEndpoint
	_, err := backoff.Retry(ctx, func() (done bool, err error) {
		candidates := p.ranked(func(e *endpoint) bool { return eligible(e) && !slices.Contains(hopeless, e) })
		if len(candidates) == 0 {
			return false, backoff.Permanent(last)
		}
		for _, e := range candidates {
			if last = e.attempt(ctx, read); last == nil {
				return true, nil
			}
			if ctx.Err() != nil || errors.Is(last, ErrFork) {
				return false, backoff.Permanent(last)
			}
			if kind := rpc.KindOf(last); kind == rpc.Pruned || kind == rpc.Auth || kind == rpc.Unsupported || kind == rpc.BudgetSpent {
				hopeless = append(hopeless, e)
			}
		}
		return false, last
	}, backoff.WithMaxTries(rounds), backoff.WithMaxElapsedTime(0), backoff.WithBackOff(&backoff.ExponentialBackOff{
		InitialInterval: 10 * time.Millisecond, Multiplier: 3, RandomizationFactor: 0.3, MaxInterval: time.Second,
	}))
	if err == nil {
		return nil
	}
	return &Failure{fmt.Sprint(what), cmp.Or(ctx.Err(), last)}
}

// unanswered reports whether a read failed without any node having looked at it.
func unanswered(ctx context.Context, err error) bool {
	kind := rpc.KindOf(err)
	return ctx.Err() != nil || kind == rpc.Unreachable || kind == rpc.RateLimited || kind == rpc.BudgetSpent
}

// refused reports whether a node looked at a call and said no.
func refused(err error) bool {
	refusal, ok := errors.AsType[*rpc.Error](err)
	return ok && refusal.Refused()
}

// Do has all the calls answered, each by any endpoint. A revert is an answer.
func (p *Pool) Do(ctx context.Context, what any, calls ...*rpc.Call) error {
	return p.do(ctx, what, isReady, calls)
}

func (p *Pool) do(ctx context.Context, what any, eligible func(*endpoint) bool, calls []*rpc.Call) error {
	if len(calls) == 0 {
		return nil
	}
	pending := slices.Clone(calls)
	return p.try(ctx, what, eligible, func(e *endpoint) error {
		if err := e.Do(ctx, pending...); err == nil || ctx.Err() != nil {
			return err
		}
		pending = slices.DeleteFunc(pending, func(c *rpc.Call) bool { return c.Err == nil || c.Err.Kind == rpc.Reverted })
		if len(pending) == 0 {
			return nil
		}
		return pending[0].Err
	})
}
