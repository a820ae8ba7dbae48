package dex

import (
	"fmt"
	"math"
	"math/big"
	"time"
)

// Bucket is one pool over a span of time: an hour of the archive or of a snapshot, or a shorter one.
type Bucket struct {
	Pool      ID
	Start     time.Time
	SwapCount int
	// Volumes count both ways, in smallest units.
	Volumes [2]*big.Int
	// The lowest and the highest tick include the opening one.
	OpenTick, CloseTick, LowTick, HighTick int32
	// OpenRatio and CloseRatio are prices of token0 in token1, in smallest units.
	OpenRatio, CloseRatio float64
	// Liquidity and Balances are those at the end. A balance is nil where it is not known.
	Liquidity *big.Int
	Balances  [2]*big.Int
	// FeeGrowth is what a unit of liquidity in range earned, in Q128.128. Unless FeeExact, it is an estimate.
	FeeGrowth [2]*big.Int
	FeeExact  bool

	// The dollar figures are at closing prices, and 0 where they are not known. PricesUSD are of whole tokens.
	PricesUSD                       [2]float64
	VolumeUSD, FeesUSD, ValueLocked float64

	fees [2]float64 // that swaps paid to providers
}

// Span is what is known of a pool between two blocks.
type Span struct {
	Start time.Time
	// Open and Close are the states after the last block before the span and after its own last, or nil.
	Open, Close *State
	// Before is the bucket that ends where the span starts, or nil. It stands in for Open.
	Before *Bucket
	// Events are the pool's own, in order.
	Events []Event
}

// NewBucket sums a span up. It returns nil if the pool has no price by its end, or none that is known.
func NewBucket(p *Pool, s Span) *Bucket {
	b := &Bucket{Pool: p.ID, Start: s.Start, Volumes: [2]*big.Int{new(big.Int), new(big.Int)}, Liquidity: new(big.Int)}
	priced := false
	moveTo := func(tick int32, ratio float64) {
		if !priced {
			priced, b.OpenTick, b.LowTick, b.HighTick, b.OpenRatio = true, tick, tick, tick, ratio
		}
		b.CloseTick, b.LowTick, b.HighTick, b.CloseRatio = tick, min(b.LowTick, tick), max(b.HighTick, tick), ratio
	}
	if s.Open.Initialized() {
		b.Liquidity = s.Open.Liquidity
		moveTo(s.Open.Tick, s.Open.Ratio())
	} else if s.Open == nil && s.Before != nil {
		b.Liquidity = s.Before.Liquidity
		moveTo(s.Before.CloseTick, s.Before.CloseRatio)
	}
	var estimate [2]float64
	for i := range s.Events {
		switch e := &s.Events[i]; {
		case e.Kind == Initialize:
			moveTo(e.Tick, ratioOf(e.SqrtPrice))
		case e.Kind == Swap:
			moveTo(e.Tick, ratioOf(e.SqrtPrice))
			b.addSwap(p, e, &estimate)
		case e.Kind == Modify && priced && e.Range.Has(b.CloseTick):
			b.Liquidity = new(big.Int).Add(b.Liquidity, e.Liquidity)
		}
	}
	if s.Close.Initialized() {
		b.Liquidity, b.Balances = s.Close.Liquidity, s.Close.Balances
		moveTo(s.Close.Tick, s.Close.Ratio())
	}
	if !priced {
		return nil
	}
	b.FeeExact = s.Open != nil && s.Close != nil
	for side := range b.FeeGrowth {
		if b.FeeExact {
			b.FeeGrowth[side] = Growth(s.Open.FeeGrowth[side], s.Close.FeeGrowth[side])
		} else {
			b.FeeGrowth[side] = integer(math.Ldexp(estimate[side], 128))
		}
	}
	return b
}

// addSwap reckons as if all of the swap had met the liquidity at its end.
func (b *Bucket) addSwap(p *Pool, e *Event, growth *[2]float64) {
	b.SwapCount, b.Liquidity = b.SwapCount+1, e.Liquidity
	for side, amount := range e.Amounts {
		if amount.Sign() <= 0 {
			b.Volumes[side].Sub(b.Volumes[side], amount)
			continue
		}
		b.Volumes[side].Add(b.Volumes[side], amount)
		rate, providers := p.feeOf(e, side)
		fee := Float(amount) * rate / 1e6 * providers
		if b.fees[side] += fee; e.Liquidity.Sign() > 0 {
			growth[side] += fee / Float(e.Liquidity)
		}
	}
}

// Reconcile returns how the events contradict the states. Only Swap and Initialize move a price, and both state it, so
// a pool ends where the last of them says, or else where it began.
func (s Span) Reconcile() error {
	want, traded := s.Open, false
	for i := len(s.Events) - 1; i >= 0 && !traded; i-- {
		if e := &s.Events[i]; e.SqrtPrice != nil {
			want, traded = &State{SqrtPrice: e.SqrtPrice, Tick: e.Tick}, true
		}
	}
	switch {
	case traded && s.Close == nil:
		return fmt.Errorf("it traded up to tick %d, but its closing state cannot be read", want.Tick)
	case want == nil || s.Close == nil || want.Tick == s.Close.Tick && want.SqrtPrice.Cmp(s.Close.SqrtPrice) == 0:
		return nil
	}
	return fmt.Errorf("its logs end at tick %d and price %s, but its state at tick %d and price %s", want.Tick, want.SqrtPrice, s.Close.Tick, s.Close.SqrtPrice)
}

// Fees returns what a unit of liquidity in range earned, in smallest units.
func (b *Bucket) Fees() [2]float64 {
	return [2]float64{math.Ldexp(Float(b.FeeGrowth[0]), -128), math.Ldexp(Float(b.FeeGrowth[1]), -128)}
}

// FeeYield returns the fees of a position over the full range, as a share of its closing value.
func (b *Bucket) FeeYield() float64 {
	return worth(b.Fees(), b.CloseRatio) / (2 * math.Sqrt(b.CloseRatio))
}

// worth values two amounts in token1.
func worth(amounts [2]float64, ratio float64) float64 { return amounts[0]*ratio + amounts[1] }
