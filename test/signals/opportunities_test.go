package signals

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestThresholds(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.ChainID)
	rich, poor, lossy := m.pair(m.UniswapV4, m.Token("RICH", 18), m.usdc, 1e6), m.pool("POOR", 1e6), m.pool("LOSSY", 1e6)
	large, small := m.pool("LARGE", 101_000), m.pool("SMALL", 99_000)
	hot, warm, few := m.pool("HOT", 1e6), m.pool("WARM", 1e6), m.pool("FEW", 1e6)
	// $4,000 of real money prices AIR at $50, by which its pool with HYPE would hold $5 billion.
	air := m.pool("AIR", 4000).Base
	hype := m.pair(m.UniswapV3, m.Token("HYPE", 18), air, 1e8)
	m.usualHours(24)
	m.FinalizeAll()
	ix := m.start(`burst: {hourlyOnly: true}, rules: [{name: busy, category: opportunity, expression: "hour.swap_count > 25"}]`)
	awaitArchived(ix, 24)

	busy(rich, 0, daily(0.305, 1e6)-23)
	busy(poor, 0, daily(0.295, 1e6)-23)
	busy(lossy, 0, daily(0.5, 1e6))
	lossy.SwapTo(50.45)
	busy(large, 0, daily(1, 1e5))
	busy(small, 30, daily(1, 1e5))
	busy(hot, 20, 3.01)
	busy(warm, 20, 2.99)
	busy(few, 19, 30)
	busy(hype, 30, 1e6)
	m.mine(24, 30)
	m.mine(25, 0)
	awaitJudged(ix, 25)
	first := []string{"HOT|burst|25:00|head", "LARGE|net_apr|25:00|head", "RICH|net_apr|25:00|head"}
	require.Equal(t, first, ix.Rows(sent))

	apr := get[signal](t, ix, "/v1/pools/"+rich.ID+"/signals").Items[0].Figures
	assert.InDelta(t, 0.305, apr["net_apr"], 0.003)
	assert.EqualValues(t, 100, apr["range_bps"])
	assert.InEpsilon(t, 1e6, apr["value_locked_usd"], 0.01)
	assert.InEpsilon(t, 1.01, apr["price_upper"].(float64)/apr["price"].(float64), 0.0003)
	burst := get[signal](t, ix, "/v1/signals?kind=burst").Items[0].Figures
	assert.InDelta(t, 3.01, burst["multiple"], 0.001)
	assert.EqualValues(t, 20, burst["swap_count"])

	// The archive's arrival adds nothing, and neither does a condition that still holds.
	m.FinalizeAll()
	awaitArchived(ix, 25)
	busy(hot, 20, 10)
	m.mine(25, 30)
	m.mine(26, 0)
	m.FinalizeAll()
	awaitArchived(ix, 26)
	assert.Equal(t, first, ix.Rows(sent))
}

func TestNothingIsSentOnDoubtfulFigures(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.ChainID)
	p := m.pool("ALL", 1e6)
	m.usualHours(24)
	busy(p, 20, daily(1, 1e6))
	m.mine(24, 30)
	m.mine(25, 0)
	const rules = `rules: [{name: good, category: opportunity, expression: "hour.swap_count > 0"}, {name: bad, category: risk, expression: "day.swap_count > 0"}]`
	all := []string{"ALL|bad|25:00", "ALL|burst|25:00", "ALL|good|25:00", "ALL|net_apr|25:00"}

	t.Run("a stale archive, whose arrival reopens no hour", func(t *testing.T) {
		m.Finalize(m.LastBefore(at(22, 31)))
		ix := m.start(rules)
		awaitJudged(ix, 25)
		assert.Equal(t, []string{"head|t"}, ix.Rows(`SELECT source, max(net_apr) > 0.9 FROM pool_metric WHERE as_of = $1 GROUP BY 1`, at(25, 0)))
		assert.Empty(t, ix.Rows(sent))
		m.FinalizeAll()
		awaitArchived(ix, 25)
		ix.AwaitRows(anyhow, all[0]) // a risk rule judges the archive, which is fresh by now
	})
	t.Run("a stalled node", func(t *testing.T) {
		assert.Equal(t, all, m.once(m.Proxy.URL, rules, 2*time.Hour), "the snapshots must wait for the archive to be built")
		assert.Empty(t, m.once(m.Proxy.URL, rules, 2*time.Hour+time.Second))
	})
	t.Run("estimated fees", func(t *testing.T) {
		for hour, want := range map[int][]string{12: {"ALL|good|25:00"}, 24: {}} {
			lost := m.LastBefore(at(hour, 0))
			m.Proxy.RefuseState(func(block uint64) bool { return block == lost })
			assert.Equal(t, want, m.once(m.Proxy.URL, rules, 0), "without the state at hour %d", hour)
		}
		m.Proxy.RefuseState(nil)
	})
	t.Run("kinds that are switched off, or want more", func(t *testing.T) {
		assert.Empty(t, m.once(m.Proxy.URL, `netApr: {minPercent: 110}, burst: {disabled: true}`, 0))
	})
}

func TestRollingBurst(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.ChainID)
	split, warm, early, forked := m.pool("SPLIT", 1e6), m.pool("WARM", 1e6), m.pool("EARLY", 1e6), m.pool("FORKED", 1e6)
	m.usualHours(24)
	m.FinalizeAll()
	ix := m.start("")
	awaitArchived(ix, 24)
	roll := func(hours, minutes int) {
		m.mine(hours, minutes)
		awaitTime(ix, `SELECT max(until) FROM _burst_spans`, at(hours, minutes))
	}

	// Neither hour has a burst, but the 60 minutes from 24:10 do.
	busy(early, 10, 1.51)
	require.NoError(t, m.MineAt(at(24, 10).Add(-time.Second)))
	busy(split, 10, 1.51)
	busy(warm, 10, 1.49)
	roll(24, 10)
	roll(25, 0)
	busy(forked, 10, 30)
	m.mine(25, 3)
	roll(25, 5)
	require.NoError(t, m.Reorg(2))
	ix.Kill()
	busy(split, 10, 1.5)
	busy(warm, 10, 1.5)
	busy(early, 10, 1.5)
	busy(forked, 10, 0)
	m.mine(25, 9)
	ix.Start("--clock-file", m.Clock)
	roll(25, 10)
	want := []string{"SPLIT|burst|25:10|live"}
	require.Equal(t, want, ix.Rows(sent))
	assert.Equal(t, []string{"3.01|20|t"},
		ix.Rows(`SELECT round((figures->'multiple')::numeric, 2), figures->'swap_count', score_due = $1 FROM signals`, at(26+24, 0)))

	assert.Equal(t, []string{"SPLIT|burst|25:10"}, m.once(m.Proxy.URL, "", 15*time.Minute), "an indexer that starts now reads the whole window")
	assert.Empty(t, m.once(m.Proxy.URL, "", 16*time.Minute), "the node has stalled")
	refusing := devnet.NewProxy(m.Node)
	defer refusing.Close()
	opening := m.LastBefore(at(24, 10))
	refusing.RefuseState(func(block uint64) bool { return block == opening })
	assert.Empty(t, m.once(refusing.URL, "", 0), "the first 5 minutes' fees are an estimate")

	// The hour shares the window's cooldown.
	busy(split, 20, 10)
	busy(early, 20, 10)
	m.mine(25, 58)
	awaitTime(ix, `SELECT max(until) FROM _burst_spans`, at(25, 55))
	m.mine(26, 0)
	awaitJudged(ix, 26)
	assert.Equal(t, append(want, "EARLY|burst|26:00|head"), ix.Rows(sent))
}

func backtest(t *testing.T, ix *harness.Indexer, args ...string) (signals []signal) {
	t.Helper()
	out, err := ix.Request(append([]string{"backtest", "--json"}, args...)...)
	require.NoError(t, err, out)
	for line := range strings.Lines(out) {
		var s signal
		require.NoError(t, json.Unmarshal([]byte(line), &s))
		signals = append(signals, s)
	}
	return signals
}

func TestScoresAndBacktest(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.ChainID)
	p := m.pool("ALL", 1e6)
	m.usualHours(24)
	m.FinalizeAll()
	ix := m.start(`burst: {hourlyOnly: true}, rules: [{name: draft, category: risk, disabled: true, expression: "hour.fees_usd > 0.0"}]`)
	awaitArchived(ix, 24)
	pass := func(hour int) {
		m.mine(hour, 0)
		m.FinalizeAll()
		awaitArchived(ix, hour)
	}
	busy(p, 20, daily(0.5, 1e6))
	m.mine(24, 30)
	m.mine(25, 0)
	awaitJudged(ix, 25)
	m.FinalizeAll()
	awaitArchived(ix, 25)
	early := backtest(t, ix, "net_apr")

	// Two real positions do as the signals say.
	figures := get[signal](t, ix, "/v1/signals?kind=net_apr").Items[0].Figures
	suggested := dex.Range{Lower: int(figures["tick_lower"].(float64)), Upper: int(figures["tick_upper"].(float64))}
	day, week := p.Open(2, suggested, 1000), p.Open(3, suggested, 1000)
	m.mine(25, 1)
	p.SwapTo(50.2)
	m.mine(30, 30)
	for _, hour := range []int{47, 48} { // the cooldown ends with the second
		busy(p, 20, 2000)
		m.mine(hour, 30)
		if hour == 47 {
			pass(48)
		}
	}
	earned := func(position *dex.Position, hour int) float64 {
		assert.Equal(t, []string{"0"}, ix.Rows(`SELECT count(score) FROM signals WHERE score_due = $1`, at(hour, 0)))
		position.Close()
		pass(hour)
		return p.Worth(position.Withdrawn)/p.Worth(position.Deposited) - 1
	}
	truth := map[string]float64{"burst": earned(day, 49)}
	p.SwapTo(49.8)
	m.mine(100, 30)
	truth["net_apr"] = earned(week, 25+7*24)
	ix.AwaitRows(`SELECT count(score) FROM signals`, "3")
	require.Equal(t, []string{"ALL|burst|25:00", "ALL|net_apr|25:00", "ALL|burst|49:00", "ALL|net_apr|49:00"}, ix.Rows(anyhow))
	assert.Equal(t, []string{"head"}, ix.Rows(`SELECT DISTINCT source FROM signals WHERE as_of = $1`, at(25, 0)))

	for kind, hours := range map[string]int{"burst": 24, "net_apr": 168} {
		live := get[signal](t, ix, "/v1/signals?kind="+kind).Items
		assert.InEpsilon(t, truth[kind], live[0].Score["net_yield"], 0.001, kind)
		assert.EqualValues(t, hours, live[0].Score["hours"])
		assert.Positive(t, live[0].Score["loss"])
		for i := range live {
			live[i].ID, live[i].Chain = 0, 0
		}
		assert.Equal(t, live, backtest(t, ix, kind), "a backtest sends and scores as the indexer did")
	}

	t.Run("a backtest does not look ahead", func(t *testing.T) {
		late := backtest(t, ix, "net_apr", "--to", at(48, 0).Format(time.RFC3339))
		require.Len(t, early, 1)
		require.Len(t, late, 1)
		assert.Nil(t, early[0].Score)
		late[0].Score = nil
		assert.Equal(t, early, late)
		assert.Empty(t, backtest(t, ix, "net_apr", "--to", at(24, 59).Format(time.RFC3339)))
	})
	t.Run("a backtest replays a rule that is not yet switched on", func(t *testing.T) {
		var times []time.Time
		for _, s := range backtest(t, ix, "draft") {
			times = append(times, s.AsOf)
		}
		assert.True(t, slices.EqualFunc([]time.Time{at(25, 0), at(49, 0), at(101, 0)}, times, time.Time.Equal), times)
	})
	t.Run("a backtest takes the manifest's thresholds", func(t *testing.T) {
		ix.Stop()
		ix.Apply("%s", m.spec(m.Proxy.URL, "burst: {minSwaps: 21}"))
		assert.Empty(t, backtest(t, ix, "burst"))
		ix.Apply("%s", m.spec(m.Proxy.URL, "cooldown: 23h"))
		assert.Equal(t, at(48, 0), backtest(t, ix, "burst")[1].AsOf)
		ix.Apply("%s", m.spec(m.Proxy.URL, ""))
	})
	t.Run("a backtest sums up, and names what it lacks", func(t *testing.T) {
		out, err := ix.Request("backtest", "burst")
		require.NoError(t, err)
		assert.Regexp(t, `(?s)2026-03-03T01:00:00Z +`+p.ID+`.*signals: +2 from .*scored: +2, of which 1 beat holding`, out)
		out, err = ix.Request("backtest", "drafts")
		require.Error(t, err)
		assert.Contains(t, out, `there is no rule "drafts"`)
	})
}
