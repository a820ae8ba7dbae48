package signals

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// suggestion is the position that an opportunity proposes: the best width of the last day, around the newest price.
type suggestion struct {
	Width       int     `json:"range_bps"`
	TickLower   int32   `json:"tick_lower"`
	TickUpper   int32   `json:"tick_upper"`
	Price       float64 `json:"price"`
	PriceLower  float64 `json:"price_lower"`
	PriceUpper  float64 `json:"price_upper"`
	ValueLocked float64 `json:"value_locked_usd"`
}

func (s suggestion) position() suggestion { return s }

func suggest(p *dex.Pool, width int, newest *dex.Bucket) suggestion {
	r := p.RangeAround(newest.CloseTick, width)
	return suggestion{width, r.Lower, r.Upper, p.Price(newest.CloseRatio), p.Price(dex.RatioAt(r.Lower)), p.Price(dex.RatioAt(r.Upper)), newest.ValueLocked}
}

// hasExactDay reports whether a window has all its hours, and none of their fees is an estimate.
func hasExactDay(w *pools.Window) bool { return len(w.Metrics) > 0 && w.Metrics[0].FeeExact }

// bestRange takes the narrowest of equals.
func bestRange(w *pools.Window) pools.Metric {
	return slices.MaxFunc(w.Metrics, func(a, b pools.Metric) int { return cmp.Compare(a.NetAPR, b.NetAPR) })
}

type netAPRFigures struct {
	suggestion
	NetAPR      float64 `json:"net_apr"`
	FeeYield    float64 `json:"fee_yield"`
	Loss        float64 `json:"loss"`
	TimeInRange float64 `json:"time_in_range"`
	Threshold   float64 `json:"threshold"`
}

func netAPRRule(spec v1alpha1.NetAPR) Rule {
	threshold := float64(spec.MinPercent) / 100
	return Rule{Kind: NetAPR, Category: v1alpha1.Opportunity, Judge: func(w *pools.Window) (any, error) {
		if hasExactDay(w) && w.Last().ValueLocked >= spec.Floor() {
			if best := bestRange(w); best.NetAPR >= threshold {
				return netAPRFigures{suggest(w.Pool, best.Width, w.Last()), best.NetAPR, best.FeeYield, best.Loss, best.TimeInRange, threshold}, nil
			}
		}
		return nil, nil
	}}
}

type burstFigures struct {
	suggestion
	FeeYield float64 `json:"fee_yield"`
	Median   float64 `json:"median_fee_yield"`
	// Multiple is nil where the median hour earned nothing.
	Multiple  *float64 `json:"multiple"`
	SwapCount int      `json:"swap_count"`
	Threshold float64  `json:"threshold"`
}

func burstRule(spec v1alpha1.Burst) Rule {
	return Rule{Kind: Burst, Category: v1alpha1.Opportunity, Judge: func(w *pools.Window) (any, error) {
		if !hasExactDay(w) {
			return nil, nil
		}
		return baselineOf(w).burst(spec, w.Last()), nil
	}}
}

// baseline is what a burst takes from a pool's last day.
type baseline struct {
	pool   *dex.Pool
	median float64
	width  int
}

func baselineOf(w *pools.Window) baseline {
	yields := make([]float64, len(w.Hours))
	for i, hour := range w.Hours {
		yields[i] = hour.FeeYield()
	}
	slices.Sort(yields)
	return baseline{w.Pool, (yields[(len(yields)-1)/2] + yields[len(yields)/2]) / 2, bestRange(w).Width}
}

// burst judges 60 minutes, which are an hour or a rolling window. It returns the figures, or nil.
func (b baseline) burst(spec v1alpha1.Burst, last *dex.Bucket) any {
	yield, threshold := last.FeeYield(), float64(spec.MinPercentOfMedian)/100
	if fires := last.FeeExact && last.SwapCount >= int(spec.MinSwaps) && last.ValueLocked >= spec.Floor() && yield > 0 && yield >= threshold*b.median; !fires {
		return nil
	}
	figures := burstFigures{suggestion: suggest(b.pool, b.width, last), FeeYield: yield, Median: b.median, SwapCount: last.SwapCount, Threshold: threshold}
	if b.median > 0 {
		figures.Multiple = new(yield / b.median)
	}
	return figures
}

// merge returns the bucket that spans several in a row. Its dollar volume and fees are at each part's own prices.
func merge(parts []*dex.Bucket) *dex.Bucket {
	all := *parts[len(parts)-1]
	all.Start, all.OpenTick, all.OpenRatio = parts[0].Start, parts[0].OpenTick, parts[0].OpenRatio
	for _, part := range parts[:len(parts)-1] {
		all.SwapCount, all.FeeExact = all.SwapCount+part.SwapCount, all.FeeExact && part.FeeExact
		all.LowTick, all.HighTick = min(all.LowTick, part.LowTick), max(all.HighTick, part.HighTick)
		all.VolumeUSD, all.FeesUSD = all.VolumeUSD+part.VolumeUSD, all.FeesUSD+part.FeesUSD
		for side := range 2 {
			all.Volumes[side] = new(big.Int).Add(all.Volumes[side], part.Volumes[side])
			all.FeeGrowth[side] = new(big.Int).Add(all.FeeGrowth[side], part.FeeGrowth[side])
		}
	}
	return &all
}
