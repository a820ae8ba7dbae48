package dex

import "math"

const hoursPerYear = 365 * 24

// Widths are the ranges that are tested, in basis points to either side of the opening price.
var Widths = []int{100, 500, 2000}

// RangeAround returns the narrowest range that the pool allows which reaches from bps below a tick's price to bps above.
func (p *Pool) RangeAround(tick int32, bps int) Range {
	spacing, width := float64(p.TickSpacing), float64(bps)/1e4
	limit := math.Floor(MaxTick / spacing)
	lower := math.Floor((float64(tick) + math.Log1p(-width)/logTick) / spacing)
	upper := math.Ceil((float64(tick) + math.Log1p(width)/logTick) / spacing)
	return Range{int32(min(max(lower, -limit), limit-1) * spacing), int32(max(min(upper, limit), 1-limit) * spacing)}
}

// Result is how a position fared. Shares are of what its opening tokens would be worth at the end, had they been held.
type Result struct {
	Range
	// Fees are what a unit of liquidity collected, in smallest units.
	Fees [2]float64
	// FeeYield is the share that the fees are, and Loss the share by which the position without them falls short.
	FeeYield, Loss float64
	TimeInRange    float64
	// NetAPR is FeeYield less Loss, as a rate for a year, without compounding: 0.3 is 30%.
	NetAPR float64
	// FeeExact says that no hour's fees are an estimate.
	FeeExact bool
}

// Backtest holds a position, too small to dilute the others, through one or more hours in a row.
func Backtest(r Range, hours []*Bucket) Result {
	result := Result{Range: r, FeeExact: true}
	for _, h := range hours {
		// The price is taken to have spent its time, and its fees, evenly on the ticks that it reached.
		share := float64(max(0, min(h.HighTick+1, r.Upper)-max(h.LowTick, r.Lower))) / float64(h.HighTick+1-h.LowTick)
		for side, fees := range h.Fees() {
			result.Fees[side] += share * fees
		}
		result.TimeInRange += share
		result.FeeExact = result.FeeExact && h.FeeExact
	}
	count, closing := float64(len(hours)), hours[len(hours)-1].CloseRatio
	held := worth(r.Amounts(hours[0].OpenRatio), closing)
	result.FeeYield, result.Loss = worth(result.Fees, closing)/held, 1-worth(r.Amounts(closing), closing)/held
	result.TimeInRange /= count
	result.NetAPR = (result.FeeYield - result.Loss) * hoursPerYear / count
	return result
}
