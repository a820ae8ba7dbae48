package dex

import (
	"maps"
	"math"
	"math/big"
	"slices"
)

// MaxTick is the highest tick, and its negative the lowest.
const MaxTick = 887272

var (
	logTick = math.Log1p(0.0001)
	two256  = new(big.Int).Lsh(big.NewInt(1), 256)
)

// Float returns the nearest float, and 0 for nil.
func Float(x *big.Int) float64 {
	if x == nil {
		return 0
	}
	f, _ := x.Float64()
	return f
}

func integer(f float64) *big.Int {
	x, _ := big.NewFloat(f).Int(nil)
	return x
}

func ratioOf(sqrtPrice *big.Int) float64 {
	root := math.Ldexp(Float(sqrtPrice), -96)
	return root * root
}

func rootAt(tick int32) float64 { return math.Exp(float64(tick) * logTick / 2) }

// RatioAt returns the price at a tick, in smallest units.
func RatioAt(tick int32) float64 { return math.Exp(float64(tick) * logTick) }

// Growth returns the fees that a unit of liquidity earned between two readings of a counter that may wrap, in Q128.128.
func Growth(before, after *big.Int) *big.Int {
	growth := new(big.Int).Sub(after, before)
	return growth.Mod(growth, two256)
}

// Range is the ticks from Lower up to, but without, Upper.
type Range struct{ Lower, Upper int32 }

// Has reports whether a position in the range earns at a tick.
func (r Range) Has(tick int32) bool { return r.Lower <= tick && tick < r.Upper }

// Amounts returns the tokens, in smallest units, that one unit of liquidity in the range holds at a price.
func (r Range) Amounts(ratio float64) [2]float64 {
	lower, upper := rootAt(r.Lower), rootAt(r.Upper)
	root := min(max(math.Sqrt(ratio), lower), upper)
	return [2]float64{1/root - 1/upper, root - lower}
}

// Ticks has the liquidity that each initialized tick adds when the price crosses it upwards.
type Ticks map[int32]*big.Int

// Modify adds a position's liquidity, which may be negative.
func (t Ticks) Modify(r Range, liquidity *big.Int) {
	for tick, change := range map[int32]*big.Int{r.Lower: liquidity, r.Upper: new(big.Int).Neg(liquidity)} {
		if net, known := t[tick]; known {
			change = new(big.Int).Add(net, change)
		}
		if t[tick] = change; change.Sign() == 0 {
			delete(t, tick)
		}
	}
}

// Balances returns what all positions hold. It reports false if the ticks cannot be those of a pool in this state.
func (t Ticks) Balances(s *State) (balances [2]*big.Int, ok bool) {
	var sums [2]float64
	liquidity, active := new(big.Int), new(big.Int)
	ticks, ratio := slices.Sorted(maps.Keys(t)), s.Ratio()
	for i, tick := range ticks {
		if liquidity.Add(liquidity, t[tick]).Sign() < 0 {
			return balances, false
		}
		if tick <= s.Tick {
			active.Set(liquidity)
		}
		if i+1 < len(ticks) {
			for side, amount := range (Range{tick, ticks[i+1]}).Amounts(ratio) {
				sums[side] += amount * Float(liquidity)
			}
		}
	}
	return [2]*big.Int{integer(sums[0]), integer(sums[1])}, liquidity.Sign() == 0 && active.Cmp(s.Liquidity) == 0
}
