package indexer

import (
	"context"
	"time"

	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// notes is what a writer leaves in the database for the next.
type notes struct {
	Traits fetch.Traits     `json:"traits"`
	Spent  map[string]spent `json:"spent"`
}

type spent struct {
	Day   time.Time `json:"day"`
	Calls int64     `json:"calls"`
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
