// Package indexer wires the engine together: it runs one ChainIndexer against its endpoints and its database.
package indexer

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/metrics"
	"github.com/chainindexer/chainindexer/indexer/server"
	"github.com/chainindexer/chainindexer/indexer/store"
)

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
