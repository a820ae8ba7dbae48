package indexer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/ingest"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// pulse is how often a standby tries for the lease, and a writer looks for requests. It renews the lease every few.
const pulse = 250 * time.Millisecond

// editPause is the time between tries at an edit that a query obstructs. Each holds up other queries for a moment.
const editPause = 2 * time.Second

var errDone = errors.New("all is indexed")

// session is one setup on one open database. An edit, a request that needs quiet, or a fault of the database ends it.
type session struct {
	*Engine
	setup *setup
	store *store.Store
	// update is the edit that ended it, if one did.
	update *setup

	// These are under the engine's lock.
	// checked says that the database would take the spec, and applied that it has.
	standby, checked, applied bool
	ingester                  *ingest.Ingester
	poolStatus                pools.Status
	keeper                    *pools.Keeper
	pace                      pace
	overview                  store.Overview
	sinks                     map[string]v1alpha1.SinkStatus
}

func (s *session) run(parent context.Context) (err error) {
	ci := s.setup.ci
	if s.store, err = Connect(parent, ci); err != nil {
		return err
	}
	defer s.store.Close()
	if err := s.store.Migrate(parent, cmp.Or(ci.Namespace, "default")+"/"+ci.Name, uint64(ci.Spec.ChainID)); err != nil {
		return err
	}
	s.publish(func() { s.session, s.dbProblem = s, "" })
	defer s.publish(func() { s.session = nil })
	var observer sync.WaitGroup
	defer observer.Wait()
	observing, stop := context.WithCancel(parent)
	defer stop()
	observer.Go(func() { s.observe(observing) })
	if err := s.lead(parent); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(parent)
	group.Go(func() error { return s.holdLease(ctx) })
	group.Go(func() error { return s.work(ctx) })
	group.Go(func() error { return s.awaitEdit(ctx) })
	err = group.Wait()
	// Between two sessions the lease is kept.
	term := time.Duration(0)
	if errors.Is(err, errRestart) {
		term = store.LeaseTerm
	}
	farewell, cancel := context.WithTimeout(context.WithoutCancel(parent), time.Second)
	defer cancel()
	_ = s.store.Renew(farewell, s.holder, term, s.notes()) // if this fails, the lease runs out by itself
	if errors.Is(err, errDone) {
		return nil
	}
	return err
}

// awaitEdit ends the session for an edit, once that can be applied at once: nothing is indexed while it waits for a lock.
func (s *session) awaitEdit(ctx context.Context) error {
	for again := (<-chan time.Time)(nil); ; again = time.After(editPause) {
		select {
		case <-ctx.Done():
			return nil
		case s.update = <-s.updates:
		case <-again:
		}
		if !s.store.Obstructed(ctx, s.update.plan, s.settings(nil)) {
			return errRestart
		}
		if again == nil {
			s.Log.Warn("the edit waits for a query on a view that it changes; the spec before it stays in force meanwhile")
		}
	}
}

func (s *session) publish(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// observe keeps at hand what the status takes from the database, so that asking for the status never waits on that.
func (s *session) observe(ctx context.Context) {
	for ctx.Err() == nil {
		if overview, err := s.store.Overview(ctx, s.setup.requests); err == nil { // a fault shows in the lease as well
			s.publish(func() { s.overview = overview })
		}
		s.observePools(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(4 * pulse):
		}
	}
}

func (s *session) work(ctx context.Context) error {
	if err := s.store.Load(ctx); err != nil {
		return err
	}
	if err := s.store.Apply(ctx, s.setup.plan, s.settings(nil)); err != nil {
		return err
	}
	if err := s.joinGroup(ctx); err != nil {
		return err
	}
	s.publish(func() { s.applied, s.blocked = true, "" })
	if err := s.store.SubmitOnce(ctx, s.setup.requests); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.awaitHopeless(ctx, s.setup.pool) })
	group.Go(func() error { return s.announce(ctx) })
	indexed, archived, delivered := make(chan struct{}), make(chan struct{}), make(chan struct{})
	group.Go(func() error {
		defer close(delivered)
		return s.deliver(ctx, archived)
	})
	group.Go(func() error {
		if err := s.resolveLatest(ctx); err != nil {
			return err
		}
		if err := s.serveQuietRequests(ctx); err != nil {
			return err
		}
		in := ingest.New(s.setup.config, s.store, s.setup.pool)
		s.publish(func() { s.ingester = in })
		group.Go(func() error { return s.watchRequests(ctx, in) })
		if violation := s.store.Ledger().Violation; violation != "" && s.Once {
			return fatalError{errors.New(violation)}
		} else if violation != "" {
			return nil
		}
		group.Go(func() error {
			err := s.keepPools(ctx, indexed)
			if err == nil {
				close(archived)
			}
			return err
		})
		err := in.Run(ctx)
		if errors.Is(err, ingest.ErrViolated) {
			return errRestart
		}
		if err != nil {
			return err
		}
		close(indexed)
		select {
		case <-ctx.Done():
		case <-archived:
		}
		<-delivered
		return cmp.Or(ctx.Err(), errDone)
	})
	return group.Wait()
}

func (s *session) settings(latest map[string]uint64) store.Settings {
	spec := &s.setup.ci.Spec
	settings := store.Settings{
		Preset: s.setup.config.Preset, Confirmations: spec.Confirmations, Readers: spec.Database.Readers,
		URLDigests: map[string]string{}, Latest: latest, Sinks: s.backlog(),
	}
	for _, endpoint := range spec.Endpoints {
		settings.URLDigests[endpoint.Name] = plan.Digest(endpoint.URL)
	}
	return settings
}
