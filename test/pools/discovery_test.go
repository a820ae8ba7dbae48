package pools

import (
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestFactoriesPricesAndEdits(t *testing.T) {
	t.Parallel()
	broken := dex.Token{Address: common.HexToAddress("0xbad0"), Decimals: 18} // it burns all the gas that it gets
	m := newMarket(t, devnet.Options{Alloc: types.GenesisAlloc{broken.Address: {Code: []byte{byte(vm.INVALID)}}}})
	open := func(e *dex.Exchange, base, quote dex.Token, price, worth float64) *dex.Pool {
		p := e.Pool(base, quote, 500, price)
		p.Open(2, p.Around(0.1), worth)
		return p
	}
	wbtc, junk, trash := m.Token("WBTC", 8), m.Token("JUNK", 18), m.Token("TRASH", 18)
	hop, native := open(m.PancakeV3, wbtc, m.weth, 30, 500), open(m.UniswapV4, dex.Native, m.usdc, 2000, 1e6)
	small := open(m.UniswapV3, m.weth, m.usdc, 1000, 20_000) // at a wrong price, too
	// JUNK trades at a dollar against 5,000 of them, which would make both its pools worth a fortune.
	bait := open(m.UniswapV3, junk, m.usdc, 1, 10_000)
	bait.Open(2, bait.Between(2, 3), 1e9)
	open(m.UniswapV4, junk, trash, 1, 1e9)
	sick := m.UniswapV3.Pool(broken, m.usdc, 500, 1)
	for _, p := range m.pools {
		p.Open(3, p.Between(2500, 3000), 1e5)
		p.Open(3, p.FullRange(), 1e5)
	}
	require.NoError(t, m.Mine())
	m.pass(1)
	m.trade(15*time.Minute, 2)
	m.pass(2)
	m.FinalizeAll()
	factories := m.PoolsSpec(48*time.Hour, m.usdc)
	ix := m.start(factories)
	awaitArchive(ix, 2)
	ix.Rows(`CREATE PUBLICATION everything FOR ALL TABLES`)
	figure := func(column string, p *dex.Pool, n int) float64 {
		return ix.Number(`SELECT (`+column+`)::float8 FROM pool_hour WHERE pool = bytes($1) AND hour = $2`, p.ID, hour(n))
	}

	t.Run("only real dollars pass the floor", func(t *testing.T) {
		assert.ElementsMatch(t, []string{m.pools[0].ID, m.pools[1].ID, m.pools[2].ID, hop.ID, native.ID}, ix.Rows(`SELECT hex(pool) FROM pools`))
	})
	t.Run("prices follow from the stablecoin", func(t *testing.T) {
		assert.InEpsilon(t, 60_000, figure("greatest(price0_usd, price1_usd)", hop, 0), 1e-9)
		assert.InEpsilon(t, 1e6, figure("value_locked_usd", hop, 0), 1e-6)
		assert.Equal(t, []string{"native|18|USDC|6|500|10|2000"},
			ix.Rows(`SELECT symbol0, decimals0, symbol1, decimals1, fee, tick_spacing, round(price) FROM pools WHERE pool = bytes($1)`, native.ID))
	})
	t.Run("a v4 pool's ticks give the balances of its twin on v3", func(t *testing.T) {
		for _, column := range []string{"balance0", "balance1", "value_locked_usd"} {
			assert.InEpsilon(t, figure(column, m.pools[0], 0), figure(column, m.pools[2], 0), 1e-9, column)
		}
	})
	t.Run("volumes and fees are in dollars", func(t *testing.T) {
		for i, kept := range []float64{1, 0.68, 1} { // PancakeSwap's protocol fee is on from the start
			assert.InEpsilon(t, 0.003*kept, figure("fees_usd / volume_usd", m.pools[i], 1), 0.02, m.pools[i])
		}
	})
	t.Run("a pool is tracked from the hour in which it passes the floor", func(t *testing.T) {
		small.Open(2, small.Around(0.1), 200_000)
		m.trade(30*time.Minute, 3)
		m.pass(3)
		ix.AwaitRows(`SELECT pool_count FROM head_hour`, "5")
		m.FinalizeAll()
		awaitArchive(ix, 3)
		assert.Equal(t, []string{"2|t"}, ix.Rows(`SELECT extract(hour FROM hour), fee_exact FROM pool_hour WHERE pool = bytes($1)`, small.ID))
		assert.Less(t, math.Abs(figure("greatest(price0_usd, price1_usd)", small, 2)-2000), 20.0, "the best backed pool sets the price")
		assert.Zero(t, ix.Metric("head_archive_differ_rows"))
	})
	t.Run("a pool that an edit lists gets its history, and its faults stop nothing", func(t *testing.T) {
		nowhere := "0x00000000000000000000000000000000000a11ce"
		ix.Apply(spec, m.Proxy.URL, strings.Replace(factories, "protocol: uniswap-v3", `protocol: uniswap-v3, pools: ["`+sick.ID+`", "`+bait.ID+`", "`+nowhere+`"]`, 1))
		ix.AwaitRows(`SELECT count(*), count(balance0), count(balance1) FROM pool_hour WHERE fee_exact AND pool = bytes('`+sick.ID+`')`, "3|0|3")
		awaitArchive(ix, 3)
		assert.InEpsilon(t, 10_000, figure("value_locked_usd", bait, 2), 0.1)
		want := "the archive has 3 of the 24 hours that a backtest takes. " +
			"Listed pools that are not on the chain, or were created before their DEX's startBlock: 1, such as " + nowhere +
			". Pools with a token whose balance cannot be read: 1"
		ix.AwaitRows(`SELECT message FROM _pool_status`, want)
		assert.Equal(t, want, ix.AwaitCondition(v1alpha1.ConditionSignalsReady, "TooFewHours").Message)

		standby := ix.Twin()
		standby.Start()
		standby.AwaitCondition(v1alpha1.ConditionSynced, v1alpha1.ReasonStandby)
		assert.Equal(t, want, standby.AwaitCondition(v1alpha1.ConditionSignalsReady, "TooFewHours").Message)
		standby.Stop()
	})
	t.Run("pools that leave the spec keep their rows", func(t *testing.T) {
		ix.Apply(spec, m.Proxy.URL, factories)
		ix.AwaitRows(`SELECT count(*) FROM pools WHERE listed`, "0")
		assert.Positive(t, figure("close_price", bait, 0))
	})
	t.Run("the clock shows an archive that has stalled", func(t *testing.T) {
		assert.Zero(t, ix.Metric("archive_lag_seconds"))
		require.NoError(t, devnet.SetClock(m.Clock, hour(6)))
		ix.AwaitCondition(v1alpha1.ConditionSignalsReady, "ArchiveBehind")
		ix.AwaitMetric("archive_lag_seconds", 7200)
	})
}

func TestABadSpecNamesItsFault(t *testing.T) {
	t.Parallel()
	const address = `"0x1f98431c8ad98523631ae4a59f267346ea31f984"`
	const v3, v4 = `{name: a, protocol: uniswap-v3, pools: [` + address + `]}`, `protocol: uniswap-v4, minValueLocked: 0, poolManager: ` + address
	ix := harness.New(t, "")
	nobody := httptest.NewServer(http.NotFoundHandler())
	defer nobody.Close()
	for rest, want := range map[string]string{
		`headDepth: 1`: "set contracts, pools or both",
		`pools: {history: 5m, dexes: [` + v3 + `]}`:                                                        "from 1h to 8760h",
		`pools: {dexes: [{name: a, protocol: uniswap-v4}]}`:                                                "takes a poolManager",
		`pools: {dexes: [{name: a, protocol: uniswap-v3, factory: ` + address + `}]}`:                      "takes pools.stablecoins",
		`pools: {dexes: [{name: a, ` + v4 + `, pools: [` + address + `]}]}`:                                "is not a pool id",
		`pools: {dexes: [{name: a, ` + v4 + `}, {name: b, ` + v4 + `}]}`:                                   "there can be only one",
		`pools: {dexes: [` + v3 + "]}\ncontracts: [{name: a, allAddresses: true, abi: {standard: erc20}}]": "which a contract has",
	} {
		ix.Apply("chainId: 1337\nendpoints: [{name: node, url: %q}]\n%s", nobody.URL, rest)
		out, err := ix.Request("hour")
		require.Error(t, err)
		assert.Contains(t, out, want)
	}
}
