// Package fees_test compares the backtests in pool_metric with what positions in the real contracts collect.
package fees_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	step = 5 * time.Minute
	// inRangeError is the most by which the fees of a position that stays in its range may be off. For one that
	// leaves it, an hour's fees are shared out by an assumption, and outOfRangeError only guards against a worse one.
	inRangeError, outOfRangeError = 0.001, 0.1
	poolWorth, positionWorth      = 5e6, 5e3 // dollars
)

var (
	opening = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	closing = opening.Add(24 * time.Hour)
	widths  = []int{100, 500, 2000} // basis points
)

// subject is a pool in which something happens all day, and a small position in each of the backtests' ranges.
type subject struct {
	*dex.Pool
	name      string
	act       func(elapsed time.Duration)
	positions map[int]*dex.Position
	// The fee counters at the opening, and whether they are to wrap; whether the price is to leave the narrowest range.
	counters      dex.Amounts
	wraps, leaves bool
}

func subjects(m *dex.Market, usdc dex.Token) (all []*subject) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, exchange := range m.Exchanges() {
		add := func(name string, act func(p *dex.Pool, elapsed time.Duration)) *subject {
			pool := exchange.Pool(m.Token("WETH", 18), usdc, 500, 2000)
			all = append(all, &subject{Pool: pool, name: exchange.Name + "/" + name, positions: map[int]*dex.Position{},
				act: func(elapsed time.Duration) { act(pool, elapsed) }})
			return all[len(all)-1]
		}
		// trade has swaps fall on the first second of an hour too.
		trade := func(p *dex.Pool, elapsed time.Duration) {
			if elapsed%(30*time.Minute) == 0 {
				p.Wander()
			}
		}
		cuts := map[*dex.Exchange][2]int{m.UniswapV3: {4, 10}, m.PancakeV3: {4000, 1000}, m.UniswapV4: {1000, 100}}[exchange]

		add("swaps", trade)
		add("protocol fees", func(p *dex.Pool, elapsed time.Duration) {
			switch trade(p, elapsed); elapsed {
			case 150 * time.Minute:
				p.SetProtocolFee(cuts[0], cuts[1])
			case 750 * time.Minute:
				p.SetProtocolFee(cuts[1], 0)
			}
		})
		add("donations", func(p *dex.Pool, elapsed time.Duration) {
			if elapsed < 12*time.Hour {
				trade(p, elapsed)
			}
			if elapsed%(7*time.Hour) == step { // the last two in hours without a swap
				p.Donate(0.1, 300)
			}
		})
		if exchange != m.UniswapV4 { // whose loans are free
			add("flash loans", func(p *dex.Pool, elapsed time.Duration) {
				if elapsed < 12*time.Hour {
					trade(p, elapsed)
				}
				if elapsed%(7*time.Hour) == step {
					p.Flash(500, 1e6)
				}
			})
		}
		wrapping := add("a wrapping counter", trade)
		wrapping.WindFeeCounters(0.04)
		wrapping.wraps = true

		add("a random walk", func(p *dex.Pool, _ time.Duration) {
			const volatility = 0.6 // a year
			p.SwapTo(p.Price() * math.Exp(volatility*math.Sqrt(step.Hours()/(365*24))*random.NormFloat64()))
		}).leaves = true
	}
	return all
}

// backtestRange is the narrowest range that reaches from bps below the price of the pool's tick to bps above.
func backtestRange(p *dex.Pool, bps int) dex.Range {
	edge := func(change int) float64 {
		return (float64(p.State().Tick) + math.Log(1+float64(change)/1e4)/math.Log(1.0001)) / float64(p.Spacing)
	}
	return dex.Range{Lower: int(math.Floor(edge(-bps))) * p.Spacing, Upper: int(math.Ceil(edge(bps))) * p.Spacing}
}

// playDay opens the positions in the last second before the day, and closes them in the first one after it.
func playDay(t *testing.T, m *dex.Market, all []*subject) {
	for _, s := range all {
		s.Open(1, s.Around(0.3), poolWorth)
	}
	require.NoError(t, m.Mine())
	for _, s := range all {
		s.Wander() // fees from before the day must not count
	}
	require.NoError(t, m.MineAt(opening.Add(-time.Minute)))
	for _, s := range all {
		s.counters = s.State().FeeGrowth
		for _, bps := range widths {
			s.positions[bps] = s.Open(2, backtestRange(s.Pool, bps), positionWorth)
		}
	}
	require.NoError(t, m.MineAt(opening.Add(-time.Second)))

	for at := opening; at.Before(closing); at = at.Add(step) {
		for _, s := range all {
			s.act(at.Sub(opening))
		}
		require.NoError(t, m.MineAt(at))
	}

	for _, s := range all {
		for _, position := range s.positions {
			position.Collect()
			position.Close()
		}
		s.Donate(1, 1000) // nor may fees from after it
	}
	require.NoError(t, m.MineAt(closing))
}

func TestBacktestsMatchRealPositions(t *testing.T) {
	clock := filepath.Join(t.TempDir(), "clock")
	m, err := dex.Start(devnet.Options{Genesis: opening.Add(-90 * time.Minute), ClockFile: clock})
	require.NoError(t, err)
	defer m.Close()
	m.SetFinalityDepth(0)
	usdc := m.Token("USDC", 6)
	all := subjects(m, usdc)
	playDay(t, m, all)

	ix := harness.New(t, "chainId: %d\nheadDepth: 0\nendpoints: [{name: node, url: %q}]\npools: %s",
		devnet.ChainID, m.HTTPURL(), m.PoolsSpec(26*time.Hour, usdc))
	ix.Start("--clock-file", clock)
	ix.AwaitRows(fmt.Sprintf("SELECT as_of = to_timestamp(%d) FROM opp_cursor", closing.Unix()), "t")
	ix.Stop()

	for _, s := range all {
		t.Run(s.name, func(t *testing.T) {
			for side, counter := range s.State().FeeGrowth {
				require.Equal(t, s.wraps, counter.Cmp(s.counters[side]) < 0, "counter %d has wrapped", side)
			}
			for _, bps := range widths {
				compare(t, ix, s, bps)
			}
		})
	}
}

func compare(t *testing.T, ix *harness.Indexer, s *subject, bps int) {
	var (
		r                             dex.Range
		fees                          [2]float64 // of a unit of liquidity
		yield, loss, inRange, netRate float64
		exact                         bool
	)
	require.NoError(t, ix.DB.QueryRow(t.Context(), `
		SELECT tick_lower, tick_upper, fees0, fees1, fee_yield, loss, time_in_range, net_apr, fee_exact
		FROM pool_metric WHERE pool = $1 AND as_of = $2 AND range_bps = $3`, common.FromHex(s.ID), closing, bps,
	).Scan(&r.Lower, &r.Upper, &fees[0], &fees[1], &yield, &loss, &inRange, &netRate, &exact))
	position := s.positions[bps]
	require.Equal(t, position.Range, r)
	assert.True(t, exact)
	if !s.leaves || bps == widths[0] {
		require.Equal(t, s.leaves, inRange < 1, "±%d bps is in range for %g of the time", bps, inRange)
	}

	allowed := inRangeError
	if inRange < 1 {
		allowed = outOfRangeError
	}
	var errors [2]float64
	for side, collected := range position.Fees {
		errors[side] = fees[side]*float(position.Opened)/float(collected) - 1
		assert.InDelta(t, 0, errors[side], allowed, "±%d bps, fees in token %d", bps, side)
	}
	held := s.Worth(position.Deposited)
	realYield, realLoss := s.Worth(position.Fees)/held, 1-s.Worth(position.Withdrawn)/held
	assert.InEpsilon(t, realYield, yield, allowed, "±%d bps", bps)
	assert.InDelta(t, realLoss, loss, 1e-8, "±%d bps", bps)
	assert.InDelta(t, (realYield-realLoss)*365, netRate, allowed*realYield*365, "±%d bps", bps)
	t.Logf("±%4d bps, %3.0f%% in range: the fees are off by %+.5f%% and %+.5f%%, their worth by %+.5f%%",
		bps, 100*inRange, 100*errors[0], 100*errors[1], 100*(yield/realYield-1))
}

func float(x *big.Int) float64 {
	nearest, _ := x.Float64()
	return nearest
}
