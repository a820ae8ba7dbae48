package indexer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/ingest"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// pulse is how often a standby tries for the lease, and a writer looks for requests. It renews the lease every few.
const pulse = 250 * time.Millisecond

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

// notes is what a writer leaves in the database for the next.
type notes struct {
	Traits fetch.Traits     `json:"traits"`
	Spent  map[string]spent `json:"spent"`
}

type spent struct {
	Day   time.Time `json:"day"`
	Calls int64     `json:"calls"`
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
	group.Go(func() error {
		select {
		case <-ctx.Done():
			return nil
		case s.update = <-s.updates:
			return errRestart
		}
	})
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

// lead waits for the lease, and takes over what the last writer had learnt and spent.
func (s *session) lead(ctx context.Context) error {
	var left notes
	for waiting := false; ; waiting = true {
		if leading, err := s.store.TryLead(ctx, s.holder, &left); err != nil {
			return err
		} else if leading {
			break
		}
		if !waiting {
			// A rollout must not replace a writer that works with one whose spec the database will refuse.
			if err := s.store.Check(ctx, s.setup.plan, s.settings(nil)); err != nil {
				return err
			}
			s.publish(func() { s.standby, s.checked, s.blocked = true, true, "" })
			s.Log.Info("another indexer is writing this schema; standing by")
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case s.update = <-s.updates:
			return errRestart
		case <-time.After(pulse):
		}
	}
	s.publish(func() { s.standby = false })
	s.setup.pool.Learn(left.Traits)
	for name, budget := range s.setup.config.Budgets(s.setup.pool) {
		budget.Restore(left.Spent[name].Day, left.Spent[name].Calls)
	}
	return nil
}

func (s *session) notes() notes {
	n := notes{Traits: s.setup.pool.Learn(fetch.Traits{}), Spent: map[string]spent{}}
	for name, budget := range s.setup.config.Budgets(s.setup.pool) {
		day, calls := budget.Spent()
		n.Spent[name] = spent{day, calls}
	}
	return n
}

func (s *session) holdLease(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(store.LeaseTerm / 4):
		}
		// A server that has vanished without a word must not leave us waiting on it for ever.
		renewal, cancel := context.WithTimeout(ctx, 10*store.LeaseTerm)
		err := s.store.Renew(renewal, s.holder, store.LeaseTerm, s.notes())
		if cancel(); err != nil {
			return err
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

// resolveLatest gives the contracts that start at `latest` their first block, if they are new or pools.history has changed.
func (s *session) resolveLatest(ctx context.Context) error {
	l := s.store.Ledger()
	unresolved := slices.DeleteFunc(slices.Clone(s.setup.plan.Contracts), func(c *plan.Contract) bool { return !l.Account(c).NeedsStart(c) })
	if len(unresolved) == 0 {
		return nil
	}
	for logged := (time.Time{}); ; {
		if err := s.setup.pool.AwaitReady(ctx); err != nil {
			return err
		}
		starts, err := s.startBlocks(ctx, unresolved)
		if err == nil {
			return s.store.Apply(ctx, s.setup.plan, s.settings(starts))
		}
		if ctx.Err() == nil && time.Since(logged) > 10*time.Second {
			logged = time.Now()
			s.Log.Warn("cannot find the first block to index; will try again", "error", store.Describe(err))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pulse):
		}
	}
}
