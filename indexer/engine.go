// Package indexer wires the engine together: it runs one ChainIndexer against its endpoints and its database.
package indexer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/ingest"
	"github.com/chainindexer/chainindexer/indexer/metrics"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/probe"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/server"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// sampledCallsPerDay is the default budget for audit and repair in the mode Sampled.
const sampledCallsPerDay = 20_000

// errRestart ends a session so that the next begins at once.
var errRestart = errors.New("the session is to begin again")

// Options say how an engine runs.
type Options struct {
	// Once ends the run when all is indexed and checked.
	Once bool
	// Supervised keeps it running, and reporting, over faults at the start that would otherwise end it.
	Supervised bool
	// SlowAfter is how long a subscriber may take to accept a write. It may be 0 for the default.
	SlowAfter time.Duration
	// Now is the clock against which the chain's freshness is judged. It, Log and Registry may be nil.
	Now      func() time.Time
	Log      *slog.Logger
	Registry prometheus.Registerer
}

// Engine indexes one chain.
type Engine struct {
	Options
	metrics *metrics.Metrics
	holder  store.Holder
	updates chan *setup

	mu         sync.Mutex
	setup      *setup
	source     *server.Source
	session    *session // nil while the database is not open
	dbProblem  string
	rejected   string // why the newest spec is not in force
	blocked    string // why the database does not take the one that is
	conditions []metav1.Condition
}

// setup is a checked spec, and the endpoints that go with it.
type setup struct {
	ci     *v1alpha1.ChainIndexer
	plan   *plan.Plan
	pool   *fetch.Pool
	config ingest.Config
	// requests are those of the annotations.
	requests []v1alpha1.Request
}

// New checks a resource whose references have been resolved. It makes no connection.
func New(ci *v1alpha1.ChainIndexer, options Options) (*Engine, error) {
	options.Log = cmp.Or(options.Log, slog.Default())
	if options.Now == nil {
		options.Now = time.Now
	}
	e := &Engine{Options: options, metrics: metrics.New(options.Registry), holder: store.NewHolder(), updates: make(chan *setup, 1)}
	var err error
	if e.setup, err = e.prepare(ci, nil); err != nil {
		return nil, err
	}
	if err := e.adopt(e.setup); err != nil {
		return nil, err
	}
	if options.Registry != nil {
		options.Registry.MustRegister(statusCollector{e})
	}
	return e, nil
}

func (e *Engine) prepare(ci *v1alpha1.ChainIndexer, current *setup) (*setup, error) {
	spec := &ci.Spec
	if spec.Database == nil || spec.Database.URL == "" {
		return nil, errors.New("there is no database to write to")
	}
	p, err := plan.New(spec)
	if err != nil {
		return nil, err
	}
	if err := checkSinks(spec, p); err != nil {
		return nil, err
	}
	if err := checkSignals(spec, p); err != nil {
		return nil, err
	}
	requests, err := ci.Requests()
	if err != nil {
		return nil, err
	}
	if _, err := store.Config(spec.Database.URL, store.WithCA(spec.Database.CA)); err != nil {
		return nil, err
	}
	preset := chain.PresetFor(uint64(spec.ChainID))
	s := &setup{ci: ci, plan: p, requests: requests, config: ingest.Config{
		Preset: preset, HeadDepth: preset.HeadDepth, Full: spec.Verification.Mode == v1alpha1.VerifyFull,
		Concurrency: int(spec.Backfill.Concurrency), Once: e.Once, Metrics: e.metrics, Log: e.Log,
	}}
	if spec.Backfill.Workers > 0 {
		s.config.Setup = setupDigest(spec)
	}
	if spec.HeadDepth != nil {
		s.config.HeadDepth = uint64(*spec.HeadDepth)
	}
	if spec.LogChunk != nil {
		s.config.LogChunk = uint64(*spec.LogChunk)
	}
	if spec.PollInterval != nil {
		s.config.PollInterval = spec.PollInterval.Duration
	}
	calls := spec.Verification.CallsPerDay
	if calls == 0 && !s.config.Full {
		calls = sampledCallsPerDay
	}
	s.config.Budget = rpc.NewBudget(calls)
	for _, endpoint := range spec.Endpoints {
		s.config.Endpoints = append(s.config.Endpoints, endpoint.Name)
	}
	if current != nil && current.ci.Spec.ChainID == spec.ChainID && reflect.DeepEqual(current.ci.Spec.Endpoints, spec.Endpoints) {
		s.pool = current.pool // with its verdicts and all that it has learnt
	} else if s.pool, err = fetch.New(preset, spec.Endpoints, e.metrics, e.Log); err != nil {
		return nil, err
	}
	s.config.ReserveForHead(s.pool, preset.BlockTime)
	return s, nil
}

// Update puts an edited resource in force, at the cost of only its difference. If it cannot be, the present one stays.
func (e *Engine) Update(ci *v1alpha1.ChainIndexer) error {
	next, err := e.prepare(ci, e.current())
	if e.Reject(err); err != nil {
		return err
	}
	select {
	case <-e.updates:
	default:
	}
	e.updates <- next
	return nil
}

// Reject reports in the status why an edit is not in force. nil clears that.
func (e *Engine) Reject(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.rejected = ""; err != nil {
		e.rejected = err.Error()
	}
}

func (e *Engine) current() *setup {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.setup
}

// Run indexes until the context ends, which is no error, or with Once until all is done.
func (e *Engine) Run(ctx context.Context) error {
	var probing prober
	defer probing.stop()
	defer func() { e.Source().Close() }()
	retry := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, MaxInterval: 4 * time.Second}
	var working *setup // the last that was applied to the database
	for next := e.current(); ; {
		if err := e.adopt(next); err != nil {
			return err
		}
		probing.watch(ctx, next.pool)
		s := &session{Engine: e, setup: next}
		start := time.Now()
		err := s.run(ctx)
		if s.applied {
			working = next
		}
		if time.Since(start) > time.Minute {
			retry.Reset()
		}
		_, bySpec := errors.AsType[*store.SpecError](err)
		switch {
		case err == nil || ctx.Err() != nil:
			return nil
		case s.update != nil:
			next = s.update
			continue
		case errors.Is(err, errRestart):
			continue
		case bySpec && working != nil && working != next:
			e.Log.Error("the edit cannot be applied; the spec before it stays in force", "error", err)
			e.Reject(err)
			next = working
			continue
		case !e.Supervised && (working == nil || isFatal(err) || bySpec):
			return errors.New(store.Describe(err))
		}
		e.mu.Lock()
		if e.dbProblem = store.Describe(err); bySpec {
			e.blocked = err.Error()
		}
		e.mu.Unlock()
		e.Log.Warn("will open the database again", "error", store.Describe(err))
		select {
		case <-ctx.Done():
			return nil
		case next = <-e.updates:
		case <-time.After(retry.NextBackOff()):
		}
	}
}

// fatalError ends an engine that nothing supervises.
type fatalError struct{ error }

func isFatal(err error) bool {
	_, fatal := errors.AsType[fatalError](err)
	return fatal
}

// awaitHopeless returns an error if all endpoints fail their probes in a way that calls for ending the run:
// on the wrong chain or, with Once, for any reason that waiting does not mend.
func (e *Engine) awaitHopeless(ctx context.Context, pool *fetch.Pool) error {
	for !e.Supervised {
		verdicts, changed := pool.Verdicts()
		var reasons []string
		for _, v := range verdicts {
			if v.Ready {
				return nil
			}
			if v.Reason == probe.WrongChain || e.Once && (fetch.Conclusive(v.Reason) || v.Reason == probe.Unreachable) {
				reasons = append(reasons, fmt.Sprintf("%s: %s: %s", v.Name, v.Reason, v.Message))
			}
		}
		if len(reasons) == len(verdicts) {
			return fatalError{fmt.Errorf("no endpoint can be used. %s", strings.Join(reasons, ". "))}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		}
	}
	return nil
}

// prober keeps one pool's probes running across sessions.
type prober struct {
	pool    *fetch.Pool
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (p *prober) watch(ctx context.Context, pool *fetch.Pool) {
	if pool != p.pool {
		p.stop()
		ctx, p.cancel = context.WithCancel(ctx)
		p.pool = pool
		p.running.Go(func() { pool.Run(ctx) })
	}
}

func (p *prober) stop() {
	if p.cancel != nil {
		p.cancel()
	}
	p.running.Wait()
}
