package indexer

import (
	"context"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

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

// startBlocks returns, by name, the first blocks of contracts that start at `latest`.
func (s *session) startBlocks(ctx context.Context, contracts []*plan.Contract) (map[string]uint64, error) {
	tip, err := s.setup.pool.Tip(ctx)
	if err != nil {
		return nil, err
	}
	_, archived, err := pools.Open(s.store, s.setup.ci.SchemaName()).FirstBuilt(ctx)
	if err != nil {
		return nil, err
	}
	starts, found := map[string]uint64{}, map[time.Duration]uint64{0: tip.Number}
	for _, c := range contracts {
		if _, known := found[c.Lookback]; !known {
			if found[c.Lookback], err = s.lookBack(ctx, tip, c.Lookback); err != nil {
				return nil, err
			}
		}
		// A shorter history gives up only blocks that no hour has been built from.
		starts[c.Name] = min(found[c.Lookback], max(s.store.Ledger().Account(c).Wanted.From, archived))
	}
	return starts, nil
}

// lookBack returns the first block of the hour that the chain was in so long before a tip. Where the endpoints have
// dropped those blocks it settles for less, since no contract is indexed until it returns.
func (s *session) lookBack(ctx context.Context, tip chain.Header, span time.Duration) (uint64, error) {
	for ; ; span /= 2 {
		before, err := s.setup.poolReader().Boundary(ctx, time.Unix(int64(tip.Time), 0).Add(-span).Truncate(time.Hour), tip)
		if kind := rpc.KindOf(err); kind != rpc.Pruned && kind != rpc.NotFound && kind != rpc.Auth || span < time.Hour {
			return before.Number + 1, err
		}
		s.Log.Warn("the endpoints lack the blocks for pools.history; trying half", "history", span, "error", err)
	}
}
