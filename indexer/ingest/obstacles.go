package ingest

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// obstacle is a group of a sample's strata that no endpoint serves. The contracts that want its first block are left
// out of the audit until it is served, and the others get the sample that they would have had in a spec of their own.
type obstacle struct {
	strata []chain.Range
	cause  error
}

func (o *obstacle) Error() string { return o.cause.Error() }

func (o *obstacle) hinders(l *store.Ledger, c *plan.Contract) bool {
	return l.Account(c).Wanted.Has(o.strata[0].From)
}

// unhindered returns the contracts that are behind no obstacle.
func (a *auditor) unhindered(l *store.Ledger) []*plan.Contract {
	return slices.DeleteFunc(slices.Clone(a.plan.Contracts), func(c *plan.Contract) bool {
		return slices.ContainsFunc(a.obstacles, func(o *obstacle) bool { return o.hinders(l, c) })
	})
}

// canAvoid reports whether the audit has other contracts to go on with.
func (a *auditor) canAvoid(o *obstacle) bool {
	l := a.store.Ledger()
	contracts := a.unhindered(l)
	others := slices.DeleteFunc(slices.Clone(contracts), func(c *plan.Contract) bool { return o.hinders(l, c) })
	return 0 < len(others) && len(others) < len(contracts)
}

// setObstacles also sets the time at which they are tried again.
func (a *auditor) setObstacles(obstacles []*obstacle) {
	if a.obstacles, a.due = obstacles, nil; len(obstacles) > 0 {
		a.due = time.After(a.retry.NextBackOff())
	}
	a.noteObstacles()
}

func (a *auditor) noteObstacles() {
	var cause error
	if len(a.obstacles) > 0 {
		cause = a.obstacles[0].cause
	}
	a.note(Auditor+a.endpoint, cause)
}

// retryObstacles drops those whose blocks are served now, until one is not. That vouches for nothing: a new sample follows.
func (a *auditor) retryObstacles(ctx context.Context) error {
	for len(a.obstacles) > 0 {
		i := rand.N(len(a.obstacles))
		found, err := a.testGroup(rpc.WithBudget(ctx, a.Budget), a.obstacles[i].strata, nil)
		if found.wrong != nil {
			a.setObstacles(nil)
			return a.blame(ctx, map[string]uint64{a.endpoint: *found.wrong})
		}
		if err != nil && !found.absent {
			break
		}
		a.obstacles = slices.Delete(a.obstacles, i, i+1)
	}
	a.setObstacles(a.obstacles)
	return nil
}
