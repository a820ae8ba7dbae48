package pools

import (
	"cmp"
	"context"
	"maps"
	"math/big"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// slotsPerCall takes about 10 million gas.
const slotsPerCall = 4000

// tickReading is the ticks of pools on Uniswap v4 after a block. It never changes.
type tickReading struct {
	block chain.Header
	ticks map[dex.ID]dex.Ticks
	// walked is the time of the last block at which all were read from the state.
	walked uint64
}

// statesWith is States, given the ticks of some pools. It walks those that are missing or do not fit, and adds them.
// If only the walk fails, the states come with the error, and lack those pools' balances.
func (r *Reader) statesWith(ctx context.Context, at chain.Header, pools []*dex.Pool, ticks map[dex.ID]dex.Ticks) (dex.States, error) {
	var walking errgroup.Group
	walking.Go(func() error {
		return r.walk(ctx, at, keep(pools, func(p *dex.Pool) bool { return p.IsV4() && ticks[p.ID] == nil }), ticks)
	})
	states, err := r.bareStates(ctx, at, pools)
	if walkErr := walking.Wait(); err != nil || walkErr != nil {
		return states, cmp.Or(err, walkErr)
	}
	unsettled := func(p *dex.Pool) bool {
		state := states[p.ID]
		if !p.IsV4() || !state.Initialized() {
			return false
		}
		balances, fit := ticks[p.ID].Balances(state)
		if fit {
			state.Balances = balances
		}
		return !fit
	}
	rest := keep(pools, unsettled)
	if err := r.walk(ctx, at, rest, ticks); err != nil {
		return states, err
	}
	for _, p := range keep(rest, unsettled) {
		delete(ticks, p.ID)
	}
	return states, nil
}

// walk reads the pools' bitmaps, and then each tick that those mark.
func (r *Reader) walk(ctx context.Context, at chain.Header, pools []*dex.Pool, ticks map[dex.ID]dex.Ticks) error {
	load := func(slots []*dex.Slot) error {
		ask := func(part []*dex.Slot, out *[]byte) *rpc.Call {
			return rpc.EthCall(part[0].Pool.Address, dex.SlotsCalldata(part), rpc.AtCanonical(at.Hash), out)
		}
		return callEach(ctx, r, at, slices.Collect(slices.Chunk(slots, slotsPerCall)), ask, dex.TakeSlots)
	}
	for len(pools) > 0 {
		var bitmap, marked []*dex.Slot
		for ; len(pools) > 0 && len(bitmap) < slotsPerCall*requestsAtOnce; pools = pools[1:] { // which bounds the memory
			bitmap, ticks[pools[0].ID] = append(bitmap, pools[0].Bitmap()...), dex.Ticks{}
		}
		if err := load(bitmap); err != nil {
			return err
		}
		for _, word := range bitmap {
			marked = append(marked, word.Marked()...)
		}
		if err := load(marked); err != nil {
			return err
		}
		for _, tick := range marked {
			ticks[tick.Pool.ID].Take(tick)
		}
	}
	return nil
}

// Follow is States for frequent use: it brings the ticks of its last reading up to date from the logs since, in three calls.
func (r *Reader) Follow(ctx context.Context, at chain.Header, pools []*dex.Pool) (dex.States, error) {
	r.following.Lock()
	last := r.followed
	r.following.Unlock()
	next := tickReading{block: at, ticks: r.carry(ctx, last, at, pools), walked: last.walked}
	if next.ticks == nil {
		next.ticks, next.walked = map[dex.ID]dex.Ticks{}, at.Time
	}
	states, err := r.statesWith(ctx, at, pools, next.ticks)
	if err == nil {
		r.remember(next)
	}
	return states, err
}

// remember prefers the reading with the later walk, so that a log which an endpoint lost misleads for an hour at most.
func (r *Reader) remember(next tickReading) {
	r.following.Lock()
	defer r.following.Unlock()
	if last := r.followed; next.walked > last.walked || next.walked == last.walked && next.block.Number >= last.block.Number {
		r.followed = next
	}
}

// carry returns a reading's ticks as they are at a block before or after it, or nil if they must be walked.
func (r *Reader) carry(ctx context.Context, last tickReading, to chain.Header, pools []*dex.Pool) map[dex.ID]dex.Ticks {
	i := slices.IndexFunc(pools, (*dex.Pool).IsV4)
	far, rival := TimeOf(to).Sub(TimeOf(last.block)).Abs() > time.Hour, to.Number == last.block.Number && to.Hash != last.block.Hash
	if i < 0 || len(last.ticks) == 0 || far || rival || !r.Endpoints.ServesRanges() {
		return nil
	}
	between := chain.Range{From: min(last.block.Number, to.Number) + 1, To: max(last.block.Number, to.Number)}
	events, err := r.events(ctx, between, []chain.Filter{dex.ModifyFilter(pools[i].Address)}, last.block)
	if err != nil {
		return nil
	}
	carried := maps.Clone(last.ticks)
	for id, list := range events {
		if carried[id] == nil {
			continue
		}
		carried[id] = maps.Clone(carried[id])
		for _, e := range list {
			if to.Number < last.block.Number {
				e.Liquidity = new(big.Int).Neg(e.Liquidity)
			}
			carried[id].Modify(e.Range, e.Liquidity)
		}
	}
	return carried
}
