package pools

import (
	"context"
	"maps"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// describedPools is how many pools that are not tracked are remembered, which spares describing them each hour.
const describedPools = 50_000

// admit returns those of an hour's strangers that hold their DEX's floor. known has the states of the tracked pools.
func (a *archiver) admit(ctx context.Context, at chain.Header, strangers map[dex.ID]*plan.Dex, tracked []*dex.Pool, known dex.States) ([]*dex.Pool, error) {
	var pools, unseen []*dex.Pool
	for _, id := range slices.SortedFunc(maps.Keys(strangers), dex.ID.Cmp) {
		if p, seen := a.described.Get(id); seen {
			pools = append(pools, p)
		} else {
			unseen = append(unseen, newPool(strangers[id], id))
		}
	}
	found, err := a.describe(ctx, unseen)
	if err != nil {
		return nil, err
	}
	for _, p := range found {
		a.described.Add(p.ID, p)
	}
	pools = append(pools, found...)
	// Most are dust, which shows without a walk through their ticks.
	for _, read := range []readStates{a.roughStates, a.Reader.States} {
		states, err := read(ctx, at, pools)
		if a.givesUp(err) {
			states, err = a.atTip(ctx, pools, read)
		}
		if err != nil {
			return nil, err
		}
		maps.Copy(states, known)
		pools = a.aboveFloor(pools, states, a.Reader.Prices(slices.Concat(tracked, pools), states))
	}
	return pools, nil
}

// roughStates has the reserves of a pool on Uniswap v4 stand for its balances.
func (a *archiver) roughStates(ctx context.Context, at chain.Header, pools []*dex.Pool) (dex.States, error) {
	states, err := a.Reader.bareStates(ctx, at, pools)
	for _, p := range pools {
		if s := states[p.ID]; p.IsV4() && s.Initialized() {
			s.Balances = s.Reserves()
		}
	}
	return states, err
}

func (a *archiver) aboveFloor(pools []*dex.Pool, states dex.States, prices dex.Prices) []*dex.Pool {
	return keep(pools, func(p *dex.Pool) bool {
		return states[p.ID] != nil && prices.ValueLocked(p, states[p.ID].Balances) >= a.plan.Dex(p.Dex).Floor
	})
}

func (a *archiver) atTip(ctx context.Context, pools []*dex.Pool, read readStates) (dex.States, error) {
	tip, err := a.Reader.Endpoints.Tip(ctx)
	if err != nil {
		return nil, err
	}
	return read(ctx, tip, pools)
}

// pricing returns the states that an hour's prices follow from. Where the closing one is lost, the hour's own price
// stands with the present liquidity and balances, which decide only how well a token is backed.
func (a *archiver) pricing(ctx context.Context, s span, pools []*dex.Pool) (dex.States, error) {
	lost := keep(pools, func(p *dex.Pool) bool { return s.close[p.ID] == nil })
	if unread := keep(lost, func(p *dex.Pool) bool { _, read := a.present[p.ID]; return !read }); len(unread) > 0 {
		present, err := a.atTip(ctx, unread, a.Reader.States)
		if err != nil {
			return nil, err
		}
		for _, p := range unread {
			a.present[p.ID] = present[p.ID]
		}
	}
	states := dex.States{}
	maps.Copy(states, s.close)
	for _, p := range lost {
		if b := dex.NewBucket(p, s.of(p)); b != nil && a.present[p.ID] != nil {
			states[p.ID] = a.present[p.ID].At(b.CloseRatio)
		}
	}
	return states, nil
}
