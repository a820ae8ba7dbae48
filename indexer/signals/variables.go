package signals

import (
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// These are the types of a custom rule's variables. Their fields are named as the views' columns are.
type (
	poolFacts struct {
		ID       string `cel:"id"`
		Dex      string `cel:"dex"`
		Protocol string `cel:"protocol"`
		Token0   string `cel:"token0"`
		Token1   string `cel:"token1"`
		Symbol0  string `cel:"symbol0"`
		Symbol1  string `cel:"symbol1"`
		Hooks    string `cel:"hooks"`
		Fee      int64  `cel:"fee"`
	}
	hourFacts struct {
		SwapCount   int64   `cel:"swap_count"`
		Volume0     float64 `cel:"volume0"`
		Volume1     float64 `cel:"volume1"`
		OpenPrice   float64 `cel:"open_price"`
		ClosePrice  float64 `cel:"close_price"`
		LowPrice    float64 `cel:"low_price"`
		HighPrice   float64 `cel:"high_price"`
		Liquidity   float64 `cel:"liquidity"`
		FeeYield    float64 `cel:"fee_yield"`
		Price0      float64 `cel:"price0_usd"`
		Price1      float64 `cel:"price1_usd"`
		Volume      float64 `cel:"volume_usd"`
		Fees        float64 `cel:"fees_usd"`
		ValueLocked float64 `cel:"value_locked_usd"`
	}
	rangeFacts struct {
		Width       int64   `cel:"range_bps"`
		FeeYield    float64 `cel:"fee_yield"`
		Loss        float64 `cel:"loss"`
		TimeInRange float64 `cel:"time_in_range"`
		NetAPR      float64 `cel:"net_apr"`
	}
)

// variable is something that a custom rule can name.
type variable struct {
	// zero is a value of its type or, in a list, of its elements' type.
	zero any
	list bool
	// daily says that it takes a whole day of exact hours.
	daily bool
	of    func(*pools.Window) any
}

var variables = map[string]variable{
	"pool": {zero: poolFacts{}, of: func(w *pools.Window) any {
		t0, t1 := w.Tokens[0], w.Tokens[1]
		return poolFacts{
			w.ID.String(), w.Dex, string(w.Protocol), hexutil.Encode(t0.Address[:]), hexutil.Encode(t1.Address[:]), t0.Symbol, t1.Symbol,
			hexutil.Encode(w.Hooks[:]), int64(w.Fee),
		}
	}},
	"hour": {zero: hourFacts{}, of: func(w *pools.Window) any { return hourFactsOf(w.Pool, w.Last()) }},
	"day":  {zero: hourFacts{}, daily: true, of: func(w *pools.Window) any { return hourFactsOf(w.Pool, merge(w.Hours)) }},
	"best": {zero: rangeFacts{}, daily: true, of: func(w *pools.Window) any { return rangeFactsOf(bestRange(w)) }},
	"hours": {zero: hourFacts{}, list: true, daily: true, of: func(w *pools.Window) any {
		hours := make([]hourFacts, len(w.Hours))
		for i, hour := range w.Hours {
			hours[i] = hourFactsOf(w.Pool, hour)
		}
		return hours
	}},
	"ranges": {zero: rangeFacts{}, list: true, daily: true, of: func(w *pools.Window) any {
		ranges := make([]rangeFacts, len(w.Metrics))
		for i, m := range w.Metrics {
			ranges[i] = rangeFactsOf(m)
		}
		return ranges
	}},
}

func hourFactsOf(p *dex.Pool, b *dex.Bucket) hourFacts {
	return hourFacts{
		int64(b.SwapCount), p.Tokens[0].Whole(dex.Float(b.Volumes[0])), p.Tokens[1].Whole(dex.Float(b.Volumes[1])),
		p.Price(b.OpenRatio), p.Price(b.CloseRatio), p.Price(dex.RatioAt(b.LowTick)), p.Price(dex.RatioAt(b.HighTick)),
		dex.Float(b.Liquidity), b.FeeYield(), b.PricesUSD[0], b.PricesUSD[1], b.VolumeUSD, b.FeesUSD, b.ValueLocked,
	}
}

func rangeFactsOf(m pools.Metric) rangeFacts {
	return rangeFacts{int64(m.Width), m.FeeYield, m.Loss, m.TimeInRange, m.NetAPR}
}
