package store

import (
	"maps"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// Account is what is stored for one contract.
type Account struct {
	Checkpoint
	// Wanted are the blocks that the contract should have. It starts at chain.Forever until `latest` is resolved.
	Wanted chain.Range
	// Rebuilding says that its tables do not fit the spec yet. Nothing is fetched for it meanwhile.
	Rebuilding bool

	id        int32
	active    bool
	latest    *uint64
	lookback  time.Duration // that latest was found for
	selection selection     // what the spec asks for
	applied   selection     // what the tables hold
	keptFrom  uint64        // under a retention, the block after the last that is deleted or was skipped
	streams   map[int32]*plan.Stream
	tables    map[string]binding // by view
	covers    map[Cover]chain.Ranges
}

// Checkpoint gives the blocks up to which a contract is whole and checked, proven, and final. Each is -1 at first.
type Checkpoint struct{ Scanned, Proven, Finalized int64 }

type selection struct {
	stream int32
	blocks chain.Range
}

// binding says where the rows of a view are.
type binding struct {
	number int32
	key    string
	erc20  bool
}

// Cover is how some blocks were stored. A stream has at most one for a block.
type Cover struct {
	stream   int32
	Endpoint string
	Method   chain.Method
	// Provisional blocks were above the final one when they were read, and have not been shown to be its ancestors.
	Provisional bool
	// Doubted blocks may lack logs. They do not count as scanned, and are read again.
	Doubted bool
}

// Any chooses every cover.
func Any(Cover) bool { return true }

// Sound chooses the covers that are not in doubt.
func Sound(v Cover) bool { return !v.Doubted }

// Blocks returns the blocks of the contract's present stream under the chosen covers.
func (a *Account) Blocks(choose func(Cover) bool) chain.Ranges {
	return a.stored(func(v Cover) bool { return v.stream == a.selection.stream && choose(v) })
}

// CoverOf returns how a block of the present stream was stored.
func (a *Account) CoverOf(block uint64) (Cover, bool) {
	for cover, blocks := range a.covers {
		if cover.stream == a.selection.stream && blocks.Has(block) {
			return cover, true
		}
	}
	return Cover{}, false
}

// Extent returns the blocks in which any of the contract's streams has been stored.
func (a *Account) Extent() chain.Ranges { return a.stored(Any) }

// lackingExtras returns the blocks whose rows were stored without a field or a call that the spec has gained since.
func (a *Account) lackingExtras() chain.Ranges {
	wanted := a.streams[a.selection.stream].Extras
	return a.Extent().Minus(a.stored(func(v Cover) bool {
		return !slices.ContainsFunc(wanted, func(extra plan.Extra) bool { return !slices.Contains(a.streams[v.stream].Extras, extra) })
	})...)
}

func (a *Account) stored(choose func(Cover) bool) chain.Ranges {
	var all []chain.Range
	for cover, blocks := range a.covers {
		if choose(cover) {
			all = append(all, blocks...)
		}
	}
	return chain.RangesOf(all...)
}

func (a *Account) cover(cover Cover, blocks ...chain.Range) {
	cover.stream = a.selection.stream
	a.uncover(func(v Cover) bool { return v.stream == cover.stream }, blocks...)
	if all := a.covers[cover].Plus(blocks...); len(all) > 0 {
		a.covers[cover] = all
	}
}

func (a *Account) uncover(choose func(Cover) bool, blocks ...chain.Range) {
	for cover, have := range a.covers {
		if !choose(cover) {
			continue
		}
		if a.covers[cover] = have.Minus(blocks...); len(a.covers[cover]) == 0 {
			delete(a.covers, cover)
		}
	}
}

// relabel changes the covers of some blocks.
func (a *Account) relabel(blocks chain.Ranges, change func(*Cover)) {
	for cover, have := range maps.Clone(a.covers) {
		next := cover
		change(&next)
		if moved := have.Within(blocks...); next != cover && len(moved) > 0 {
			a.uncover(func(v Cover) bool { return v == cover }, moved...)
			a.covers[next] = a.covers[next].Plus(moved...)
		}
	}
}

// Unresolved reports whether the contract starts at `latest`, and that has no number yet.
func (a *Account) Unresolved() bool { return a.Wanted.From == chain.Forever }

// NeedsStart reports whether the contract is Unresolved, or its Lookback has changed since.
func (a *Account) NeedsStart(c *plan.Contract) bool {
	return a.Unresolved() || c.FromLatest && a.lookback != c.Lookback
}
