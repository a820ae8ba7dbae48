package page_test

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/scene"
)

const (
	oddSymbol  = `<img src=x onerror=alert(1)>`
	chainState = "#chains .badge"
)

var hour = scene.Hour

// market has three large pools, on which nothing is final until a test says so.
type market struct {
	*scene.Scene
	t                *testing.T
	usdc, dai        dex.Token
	hot, odd, pegged *dex.Pool
	// leaving is most of what odd holds.
	leaving *dex.Position
}

func newMarket(t *testing.T) *market {
	m := &market{Scene: scene.Start(t, devnet.Options{}), t: t}
	m.usdc, m.dai = m.Token("USDC", 6), m.Token("DAI", 18)
	m.hot = m.UniswapV3.Pool(m.Token("WETH", 18), m.usdc, 500, 2000)
	m.odd = m.UniswapV3.Pool(m.Token(oddSymbol, 18), m.usdc, 3000, 50)
	m.pegged = m.UniswapV3.Pool(m.dai, m.usdc, 100, 1)
	m.hot.Open(1, m.hot.Around(0.05), 1e6)
	m.odd.Open(1, m.odd.Around(0.2), 2e5)
	m.leaving = m.odd.Open(2, m.odd.Around(0.2), 8e5)
	m.pegged.Open(1, m.pegged.Around(0.05), 2e6)
	require.NoError(t, m.Mine())
	return m
}

// trade moves the price of hot a little in the middle of each hour up to one, which it begins.
func (m *market) trade(until int) {
	for n := int(m.Now().Sub(scene.Genesis).Hours()); n < until; n++ {
		m.hot.SwapTo(2001 + 6*math.Sin(float64(n)/4) + 2*math.Sin(float64(n)*2))
		require.NoError(m.t, m.MineAt(hour(n).Add(30*time.Minute)))
	}
	require.NoError(m.t, m.MineAt(hour(until)))
}

func (m *market) archive(ix *harness.Indexer, until int) {
	m.trade(until)
	m.FinalizeAll()
	ix.AwaitRows(`SELECT extract(epoch FROM least(as_of, archived_until))::bigint FROM opp_cursor`, fmt.Sprint(hour(until).Unix()))
}

// agrees checks the numbers that a pattern finds in an element against those of a query, as far as the page spells them.
func (b *browser) agrees(selector, pattern string, ix *harness.Indexer, sql string) {
	b.t.Helper()
	b.mentions(selector, pattern)
	shown := regexp.MustCompile(pattern).FindStringSubmatch(strings.Join(b.texts(selector), "\n"))[1:]
	stored := strings.Split(ix.Rows(sql)[0], "|")
	require.Len(b.t, shown, len(stored))
	for i := range shown {
		text := strings.NewReplacer(",", "", "−", "-").Replace(shown[i])
		got, err := strconv.ParseFloat(text, 64)
		require.NoError(b.t, err)
		want, err := strconv.ParseFloat(stored[i], 64)
		require.NoError(b.t, err)
		_, decimals, _ := strings.Cut(text, ".")
		assert.InDelta(b.t, want, got, min(0.51*math.Pow10(-len(decimals)), math.Abs(want)/100+1e-7), "number %d of %s", i+1, pattern)
	}
}

func kind(name, part string) string { return fmt.Sprintf(`.signal[data-kind=%q] %s`, name, part) }

func TestSignalsAndPools(t *testing.T) {
	t.Parallel()
	const n = `(−?[\d,]+(?:\.\d+)?)`
	const inverseRange = `1 / (figures->>'price_upper')::float8, 1 / (figures->>'price_lower')::float8`
	m := newMarket(t)
	require.Equal(t, m.usdc, m.hot.Tokens[0], "the stored price must be the small one")
	m.trade(27)
	lost := m.LastBefore(hour(2))
	m.Proxy.RefuseState(func(block uint64) bool { return block == lost }) // which leaves hours 1 and 2 to be estimated
	ix := harness.New(t, `chainId: %d
		endpoints: [{name: node, url: %q}]
		headDepth: 0
		pollInterval: 20ms
		pools: {stablecoins: ["%s", "%s"], dexes: [{name: uniswap, protocol: uniswap-v3, pools: [%q, %q, %q]}]}
		signals:
		  cooldown: 720h
		  burst: {hourlyOnly: true}
		  netApr: {minPercent: 100}
		  smartLp: {wallets: ["%s"], positionManagers: [{dex: uniswap, address: "%s"}]}
		  rules: [{name: busy, category: opportunity, expression: "hour.swap_count > 20 && hour.fees_usd > 0.0"}]`,
		devnet.ChainID, m.Proxy.URL, m.usdc.Address, m.dai.Address, m.hot.ID, m.odd.ID, m.pegged.ID, devnet.Traders()[3], m.UniswapV3.PositionManager)
	m.FinalizeAll()
	ix.Start("--clock-file", m.Clock)
	m.archive(ix, 28)
	hot := fmt.Sprintf(`pool = '\x%s'`, m.hot.ID[2:])

	b := newBrowser(t, originOf(ix), disconnected)
	b.open("")
	b.shows("#tabs a", "Overview", "Signals", "Pools", "GraphQL")
	// Without the slow poll, only the stream can bring a signal.
	eval[bool](b, `{ const real = setTimeout; globalThis.setTimeout = (f, delay) => delay > 20000 ? 0 : real(f, delay); true }`)
	b.press(`#tabs [href="#/signals"]`)

	b.run("a chain is Delayed past 45 minutes", func(t *testing.T, b *browser) {
		b.shows(chainState, "Synced")
		b.hover(chainState)
		b.mentions("#tip", `^The archive reaches 2026-03-03 04:00 UTC, and the next hour has not ended\. .* 45 minutes is normal`)
		require.NoError(t, devnet.SetClock(m.Clock, hour(29).Add(45*time.Minute)))
		b.mentions("#tip", `ended 45 minutes ago\. .* is normal`)
		b.hover("h1")
		require.NoError(t, devnet.SetClock(m.Clock, hour(29).Add(46*time.Minute)))
		b.shows(chainState, "Delayed")
		b.focus(chainState)
		b.mentions("#tip", `ended 46 minutes ago\. That is over 45 minutes`)
		require.NoError(t, devnet.SetClock(m.Clock, m.Now()))
		b.shows(chainState, "Synced")
	})

	b.run("opportunities arrive live with their figures", func(_ *testing.T, b *browser) {
		b.shows("#signals footer .badge", "Live")
		b.mentions("#signals .empty", "No signals yet")
		for range 20 {
			m.hot.Swap(m.usdc, 100)
		}
		m.hot.Donate(0, 800)
		m.archive(ix, 29)
		b.agrees(kind("net_apr", ".why"), `^A ±1% position netted `+n+`% a year over the last 24 hours\. The threshold is 100%\. Fees, 24 h `+n+`% Loss, 24 h `+n+`% In range 100% Value locked \$`+n,
			ix, `SELECT 100 * net_apr, 100 * fee_yield, 100 * loss, value_locked_usd FROM signals,
				jsonb_to_record(figures::jsonb) AS f(net_apr float8, fee_yield float8, loss float8, value_locked_usd float8) WHERE kind = 'net_apr'`)
		b.agrees(kind("burst", ".why"), `earned `+n+` times the median hour\. The threshold is 3 times\..* Swaps 21 .* Suggested range, ±1% `+n+` – `+n+` USDC per WETH`,
			ix, `SELECT figures->>'multiple', `+inverseRange+` FROM signals WHERE kind = 'burst'`)
		b.shows(kind("burst", ".score"), "It is scored once the archive reaches 2026-03-04 05:00 UTC.")
		b.mentions(kind("custom", ".why"), `^The rule busy holds: hour.swap_count > 20 && .* hour.swap_count 21`)
		b.mentions("#rates .summary", "to 2026-03-03 05:00 UTC")
		b.agrees("#rates tbody tr:first-child", `WETH.* uniswap · 0.05% · \S+ `+n+`% ±1% `,
			ix, `SELECT 100 * max(net_apr) FROM pool_metric WHERE hour = (SELECT hour FROM opp_cursor)`)
	})

	b.run("a pool has its price, range and fees as charts", func(t *testing.T, b *browser) {
		b.press(kind("net_apr", "a"))
		b.agrees("#price .summary", `^`+n+` USDC per WETH · suggested range `+n+` – `+n+` \(±1%\)`,
			ix, `SELECT 1 / (figures->>'price')::float8, `+inverseRange+` FROM signals WHERE kind = 'net_apr'`)
		b.press(`#price [value="Inverted"]`)
		b.agrees("#price .summary", `WETH per USDC · suggested range `+n+` – `+n,
			ix, `SELECT figures->>'price_lower', figures->>'price_upper' FROM signals WHERE kind = 'net_apr'`)
		b.shows("#price .marks .suggested rect, #price .marks path", "", "")
		assert.True(t, eval[bool](b, `{ const band = document.querySelector("#price .suggested rect").getBBox(), line = document.querySelector("#price path");
			Math.abs(line.getPointAtLength(line.getTotalLength()).y - band.y - band.height / 2) < band.height / 10 }`), "the line must end in the middle of the range")

		estimated := ix.Rows(`SELECT hour FROM pool_hour WHERE NOT fee_exact AND ` + hot)
		require.NotEmpty(t, estimated)
		b.agrees("#fees .summary", `^\$`+n+` in `+n+` hours, .* · `+n+` estimated`, ix, `SELECT sum(fees_usd), count(*), count(*) FILTER (WHERE NOT fee_exact) FROM pool_hour WHERE `+hot)
		assert.Len(t, b.texts("#fees .marks .shade rect"), len(estimated))
		b.press(`#fees [value="Yield"]`)
		b.focus("#fees .chart")
		b.agrees("#fees .readout", `^`+n+`% · 21 swaps 2026-03-03 04:00 to 05:00`, ix, `SELECT 100 * (figures->>'fee_yield')::float8 FROM signals WHERE kind = 'burst'`)
		b.press(`#pool [value="24h"]`)
		b.mentions("#fees .summary", `in 24 hours, earned by a position over the full range$`)
		b.shows("#ranges td:first-child", "±1%", "±5%", "±20%")
		b.press(`#tabs [href="#/signals"]`)
	})

	b.run("risks and wallets arrive too, and a symbol stays text", func(t *testing.T, b *browser) {
		m.leaving.Close()
		m.pegged.SwapTo(0.98)
		m.hot.Open(3, m.hot.Around(0.02), 50_000)
		require.NoError(t, m.MineAt(hour(29).Add(time.Minute)))
		b.mentions(kind("smart_lp", ".why"), `^A listed wallet opened a position of \$(49|50),\d{3}\..* Wallet `+strings.ToLower(devnet.Traders()[3].Hex()))
		m.archive(ix, 30)
		m.archive(ix, 31)
		b.mentions(kind("liquidity_pull", ".why"), `^The pool's balances fell by 80% since .* 50%\..* → [\d,.]+ `+regexp.QuoteMeta(oddSymbol))
		b.mentions(kind("depeg", ".why"), `^The price is 2.04% off its peg.* The threshold is 1%\.`)
		b.press(`#signals [value="Risks"]`)
		b.shows("#signals .about .badge", "Depeg", "Liquidity pull")
		assert.Empty(t, b.texts("main img"))

		b.press(`#tabs [href="#/pools"]`)
		b.mentions("#pools footer", "^3 pools")
		b.fill("#pools input", "<img")
		b.mentions("#pools footer", "^1 pool ")
		b.press("#pools .name")
		b.mentions("#pool h2", regexp.QuoteMeta(oddSymbol))
		b.shows("#signals .about .badge", "Liquidity pull")
		assert.Empty(t, b.texts("main img"))
		b.everyLook("markup")
	})

	b.run("a signal gets its score", func(_ *testing.T, b *browser) {
		m.archive(ix, 53)
		ix.AwaitRows(`SELECT kind FROM signals WHERE score IS NOT NULL`, "burst")
		b.open("#/signals")
		b.agrees(kind("burst", ".score"), `^Score: the suggested position made `+n+`% against holding in 24 hours\. Net annual rate `+n+`% Fees `+n+`% Loss `+n+`%`,
			ix, `SELECT 100 * net_yield, 100 * net_apr, 100 * fee_yield, 100 * loss FROM signals,
				jsonb_to_record(score::jsonb) AS s(net_yield float8, net_apr float8, fee_yield float8, loss float8) WHERE kind = 'burst'`)
	})

	b.run("all of it fits a phone", func(_ *testing.T, b *browser) {
		for _, tab := range [][3]string{{"signals", "#/signals", ".signal"}, {"pools", "#/pools", "#pools td"}, {"pool", "#/pools?pool=" + m.hot.ID, ".signal"}} {
			b.open(tab[1])
			b.mentions(tab[2], "")
			b.shows(".loading")
			b.everyLook(tab[0])
		}
		b.illustrate("page-pool.png")
		b.open("#/pools?pool=" + m.usdc.Address.Hex())
		b.mentions("#pool", "^No such pool")
	})

	b.run("a chain is not called Synced while nobody answers", func(_ *testing.T, b *browser) {
		b.open("#/signals")
		b.shows(chainState, "Synced")
		ix.Stop()
		b.shows(chainState, "Unknown")
	})
}
