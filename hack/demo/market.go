package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
)

const (
	marketHistory = 52 * time.Hour
	// The past has a block every pastStep. The present has one every liveStep of the chain's time, and livePause of ours.
	pastStep, liveStep, livePause = 5 * time.Minute, time.Minute, 500 * time.Millisecond
	finalityDepth                 = 15 // blocks, so about as many minutes as on Ethereum
	tidePeriod                    = 31 * time.Hour
)

// The wallets, by their place in devnet.Traders.
const saver, whale, expert = 1, 2, 3

// market is the play in which pools of the three exchanges are traded.
type market struct {
	*dex.Market
	clockFile  string
	usdc, usdt dex.Token
	pools      []*tradedPool
	// These have parts in the story.
	lucrative, busy, drained, pegged *tradedPool
}

// tradedPool has a price that is noise around a slow tide.
type tradedPool struct {
	*dex.Pool
	tide   float64       // its height, as a share of the price
	whales *dex.Position // four fifths of the pool
}

func startMarket(dir string) (play, error) {
	fmt.Printf("Starting go-ethereum, with Uniswap v3, PancakeSwap v3, Uniswap v4 and %.0f hours of trading\n", marketHistory.Hours())
	now, clockFile := time.Now(), filepath.Join(dir, "clock")
	chain, err := dex.Start(devnet.Options{Seed: rand.Uint64(), Genesis: now.Add(-marketHistory), ClockFile: clockFile})
	if err != nil {
		return nil, err
	}
	m := &market{Market: chain, clockFile: clockFile}
	m.openPools()
	if err := m.Mine(); err != nil {
		return nil, err
	}
	return m, m.playPast(now)
}

func (m *market) openPools() {
	m.usdc, m.usdt = m.Token("USDC", 6), m.Token("USDT", 6)
	weth, wbtc, cake := m.Token("WETH", 18), m.Token("WBTC", 8), m.Token("CAKE", 18)
	open := func(pool *dex.Pool, worth, tide, swing float64) *tradedPool {
		pool.Swing = swing
		pool.Open(saver, pool.FullRange(), 0.2*worth)
		traded := &tradedPool{pool, tide, pool.Open(whale, pool.Around(0.25), 0.8*worth)}
		m.pools = append(m.pools, traded)
		return traded
	}
	m.busy = open(m.UniswapV3.Pool(weth, m.usdc, 500, 3000), 20e6, 0.015, 0.0003)
	open(m.UniswapV3.Pool(wbtc, m.usdc, 500, 90_000), 8e6, 0.01, 0.0002)
	m.lucrative = open(m.PancakeV3.Pool(cake, m.usdt, 2500, 2.5), 1e6, 0.001, 0.0002)
	m.pegged = open(m.PancakeV3.Pool(m.usdt, m.usdc, 100, 1), 5e6, 0, 0.0002)
	m.drained = open(m.UniswapV4.Pool(weth, m.usdt, 500, 3000), 6e6, 0.015, 0.0003)
	open(m.UniswapV4.Pool(dex.Native, m.usdc, 500, 3000), 3e6, 0.015, 0.0003)
}

// playPast trades up to now, and gives the expert a record of positions that paid, each held for five hours.
func (m *market) playPast(now time.Time) error {
	const held, rested = 5 * time.Hour, time.Hour
	trade := func(until time.Time) error {
		return m.MineEvery(pastStep, until, func(at time.Time) { m.trade(at, pastStep) })
	}
	for now.Sub(m.Now()) > 2*held {
		position := m.lucrative.Open(expert, m.lucrative.Around(0.01), 5000)
		if err := trade(m.Now().Add(held)); err != nil {
			return err
		}
		position.Close()
		if err := trade(m.Now().Add(rested)); err != nil {
			return err
		}
	}
	if err := trade(now.Add(-finalityDepth * liveStep)); err != nil {
		return err
	}
	m.SetFinalityDepth(finalityDepth)
	return m.MineEvery(liveStep, now, func(at time.Time) { m.trade(at, liveStep) })
}

// trade queues the swaps of a block that comes so long after the last.
func (m *market) trade(at time.Time, after time.Duration) {
	for _, pool := range m.pools {
		pool.Mid *= pool.level(at) / pool.level(at.Add(-after))
		if rand.N(pastStep) < after { // so that an hour has as many swaps now as it had in the past
			pool.Wander()
		}
	}
}

func (p *tradedPool) level(at time.Time) float64 {
	return 1 + p.tide*math.Sin(2*math.Pi*float64(at.Unix())/tidePeriod.Seconds())
}

func (m *market) node() *devnet.Node { return m.Node }

func (m *market) spec() string {
	return fmt.Sprintf("  headDepth: 0\n  pools: %s\n  signals: {smartLp: {positionManagers: %s}}\n",
		m.PoolsSpec(marketHistory, m.usdc, m.usdt), m.PositionManagersSpec())
}

func (m *market) flags() []string { return []string{"--clock-file", m.clockFile} }

func (*market) hints() string {
	return fmt.Sprintf(`  psql "$DATABASE_URL" -c 'SELECT dex, symbol0, symbol1, range_bps, time_in_range, net_apr
    FROM demo.pool_metric m JOIN demo.pools USING (pool) JOIN demo.opp_cursor c ON c.hour = m.hour ORDER BY net_apr DESC'
  curl "$API_URL/v1/signals"

A story follows, in which each kind of signal fires. An hour of the chain takes %s.`, time.Hour/(liveStep/livePause))
}
