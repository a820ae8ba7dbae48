package dex

import (
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

func TestBacktestByHand(t *testing.T) {
	p := &Pool{TickSpacing: 10}
	r := p.RangeAround(0, 100)
	assert.Equal(t, Range{-110, 100}, r) // 0.99 is tick -100.5, and 1.01 tick 99.5
	assert.Equal(t, Range{885_040, 887_270}, p.RangeAround(MaxTick, 2000))

	// An hour in range, one that spends half its ticks there, and one above it.
	fee := new(big.Int).Lsh(big.NewInt(1), 128-20)
	hour := func(low, high int32) *Bucket {
		return &Bucket{LowTick: low, HighTick: high, OpenRatio: RatioAt(low), CloseRatio: RatioAt(high), FeeGrowth: [2]*big.Int{new(big.Int), fee}, FeeExact: true}
	}
	hours := []*Bucket{hour(0, 50), hour(50, 149), hour(149, 200)}
	got := Backtest(r, hours)
	lower, upper := math.Pow(1.0001, -55), math.Pow(1.0001, 50)
	held, yield := (1-1/upper)*math.Pow(1.0001, 200)+1-lower, 1.5/(1<<20)
	assert.InEpsilon(t, 0.5, got.TimeInRange, 1e-9)
	assert.InEpsilon(t, yield/held, got.FeeYield, 1e-9)
	assert.InEpsilon(t, 1-(upper-lower)/held, got.Loss, 1e-9)
	assert.InEpsilon(t, ((upper-lower+yield)/held-1)*8760/3, got.NetAPR, 1e-9)
	assert.True(t, got.FeeExact)

	hours[2].FeeExact = false
	assert.False(t, Backtest(r, hours).FeeExact)
}

func TestDollarsOutOfRangeBackNoPrice(t *testing.T) {
	dollar, junk := Token{Address: chain.Address{1}}, Token{Address: chain.Address{2}}
	p := &Pool{Tokens: [2]Token{dollar, junk}}
	value := func(liquidity int64) float64 {
		s := State{Liquidity: big.NewInt(liquidity), Balances: [2]*big.Int{big.NewInt(50_000), big.NewInt(1e15)}}.At(1)
		return NewPrices([]chain.Address{dollar.Address}, []*Pool{p}, States{p.ID: s}).ValueLocked(p, s.Balances)
	}
	assert.InDelta(t, 50_000, value(999), 1e-6)
	assert.InDelta(t, 52_000, value(2000), 1e-6)
	assert.InDelta(t, 100_000, value(1e18), 1e-6)
}

func TestReconcile(t *testing.T) {
	at := func(price int64) *State { return &State{SqrtPrice: big.NewInt(price), Tick: 7} }
	traded := []Event{{Kind: Swap, SqrtPrice: big.NewInt(2), Tick: 7}, {Kind: Modify}}
	for name, c := range map[string]struct {
		Span
		fits bool
	}{
		"a traded pool ends at its last swap":     {Span{Open: at(1), Close: at(2), Events: traded}, true},
		"a lost swap within one tick shows":       {Span{Open: at(1), Close: at(3), Events: traded}, false},
		"a traded pool needs its closing state":   {Span{Open: at(1), Events: traded}, false},
		"an idle pool has not moved":              {Span{Open: at(1), Close: at(2)}, false},
		"an idle pool may lack its closing state": {Span{Open: at(1)}, true},
		"an idle pool may lack its opening state": {Span{Close: at(1)}, true},
	} {
		assert.Equal(t, c.fits, c.Reconcile() == nil, name)
	}
}
