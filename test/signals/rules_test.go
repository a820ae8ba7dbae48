package signals

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/hack/devnet"
)

func rulesOf(category string, namesAndExpressions ...string) string {
	var rules []string
	for i := 0; i < len(namesAndExpressions); i += 2 {
		rules = append(rules, fmt.Sprintf("{name: %s, category: %s, expression: %q}", namesAndExpressions[i], category, namesAndExpressions[i+1]))
	}
	return strings.Join(rules, ", ")
}

func TestCustomRules(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.ChainID)
	three, two := m.pool("THREE", 1e6), m.pool("TWO", 1e6)
	m.usualHours(24)
	m.FinalizeAll()
	sound := rulesOf("opportunity",
		"busy", "hour.swap_count >= 3 && hour.value_locked_usd > 500000",
		"steady", "hours.all(h, h.fee_yield > 0.0) && day.swap_count == 2 && ranges.exists(r, r.range_bps == 500 && r.net_apr < best.net_apr)",
		"named", fmt.Sprintf("pool.id == '%s' && 'THREE' in [pool.symbol0, pool.symbol1] && hour.swap_count > 0", three.ID),
	) + ", " + rulesOf("risk", "wary", "hour.swap_count == 2")
	const heavy = "hours.exists(a, hours.exists(b, b.swap_count < 0))"
	ix := m.start("rules: [" + sound + ", " + rulesOf("opportunity",
		"typo", "hour.swaps > 3",
		"number", "hour.swap_count",
		"burst", "hour.fees > 3", // named like a kind, which has no mistake
		"costly", "hours.all(a, hours.all(b, hours.all(c, a.swap_count + b.swap_count >= c.swap_count)))",
		"nul", "pool.id != '\x00'",
		"quotes", `{'a': true}['\x00' + pool.dex]`,
		"heavy1", heavy, "heavy2", heavy, "heavy3", heavy, "heavy4", heavy,
		"divides", "6 / (hour.swap_count - 2) > 0",
	) + "]")
	awaitArchived(ix, 24)
	busy(three, 3, 1)
	busy(two, 2, 1)
	m.mine(24, 30)
	m.mine(25, 0)
	awaitJudged(ix, 25)
	want := []string{"THREE|busy|25:00|head", "THREE|divides|25:00|head", "THREE|named|25:00|head", "TWO|steady|25:00|head"}
	assert.Equal(t, want, ix.Rows(sent))
	m.FinalizeAll()
	ix.AwaitRows(sent, append(want, "TWO|wary|25:00|archive")...)
	figures := get[signal](t, ix, "/v1/signals?rule=busy").Items[0].Figures
	assert.EqualValues(t, 3, figures["hour.swap_count"])
	assert.Contains(t, figures["expression"], "hour.swap_count >= 3")

	out, err := ix.Request("backtest", "divides")
	require.NoError(t, err, out)
	assert.Contains(t, out, three.ID, "a backtest goes on where the indexer does")
	assert.Regexp(t, `warning: .*`+two.ID+`.*division by zero`, out)
	out, err = ix.Request("backtest", "smart_lp")
	require.Error(t, err)
	assert.Contains(t, out, "smart_lp has no positions to replay")

	standby := ix.Twin()
	standby.Start("--clock-file", m.Clock)
	for _, mistake := range []string{
		`Rule typo: line 1, column 5: undefined field 'swaps'`, `Rule number: it gives .*int, and must give a bool`,
		`Rule burst: .*undefined field 'fees'`, `Rule nul: it has a NUL`, `Rule quotes: .*no such key`, `Rule heavy4: it may cost \d+, and the rules before it leave`,
		`Rule costly: it may cost \d+, and a rule's limit is 5000`, `Rule divides: it fails on pool ` + two.ID + `.*division by zero`,
	} {
		assert.Regexp(t, mistake, ix.AwaitCondition(v1alpha1.ConditionSignalsReady, "InvalidRule").Message)
	}
	assert.Contains(t, standby.AwaitCondition(v1alpha1.ConditionSignalsReady, "InvalidRule").Message, "Rule typo")
	standby.Stop()
	ix.AwaitCondition(v1alpha1.ConditionReady, "Indexing")
	ix.Apply("%s", m.spec(m.Proxy.URL, "rules: ["+sound+"]"))
	ix.AwaitCondition(v1alpha1.ConditionSignalsReady, "EnoughHours")

	ix.Stop()
	ix.Apply("%s", strings.Replace(m.spec(m.Proxy.URL, ""), `"`+m.usdc.Address.Hex()+`"`, "", 1))
	out, err = ix.Request("run")
	require.Error(t, err)
	assert.Contains(t, out, "minValueLocked is in dollars, which takes pools.stablecoins")
}

// A trigger holds the writer at a statement, or inside its commit, until it has been killed.
func TestAKillNeitherLosesNorRepeats(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.ChainID)
	p := m.pool("ALL", 1e6)
	m.usualHours(24)
	m.FinalizeAll()
	ix := m.start("cooldown: 1h, burst: {minSwaps: 1}, rules: [" + rulesOf("risk", "bad", "hour.swap_count > 0") + "]")
	awaitArchived(ix, 24)
	ix.Rows(`CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END'`)
	killAt := func(table, when string, cause func()) {
		holder, err := ix.DB.Begin(t.Context())
		require.NoError(t, err)
		defer holder.Rollback(context.Background()) //nolint:errcheck // it is rolled back below
		_, err = holder.Exec(t.Context(), `SELECT pg_advisory_xact_lock(1)`)
		require.NoError(t, err)
		ix.Rows(`CREATE CONSTRAINT TRIGGER hold AFTER INSERT OR UPDATE ON ` + table + ` INITIALLY ` + when + ` FOR EACH ROW EXECUTE FUNCTION hold()`)
		cause()
		ix.AwaitRows(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`, "1")
		ix.Kill()
		require.NoError(t, holder.Rollback(t.Context()))
		ix.Rows(`DROP TRIGGER hold ON ` + table)
		ix.Start("--clock-file", m.Clock)
	}

	var want []string
	hour := 24
	for _, step := range [][2]string{{"_cooldowns", "IMMEDIATE"}, {"_signals", "DEFERRED"}} {
		for _, rolling := range []bool{false, true} {
			busy(p, 1, 10)
			if rolling {
				m.mine(hour, 2)
				killAt(step[0], step[1], func() { m.mine(hour, 5) })
				want = append(want, fmt.Sprintf("ALL|burst|%d:05|live", hour))
				ix.AwaitRows(inOrder, want...)
				m.mine(hour+1, 0)
			} else {
				m.mine(hour, 58)
				killAt(step[0], step[1], func() { m.mine(hour+1, 0) })
				want = append(want, fmt.Sprintf("ALL|burst|%d:00|head", hour+1))
			}
			awaitJudged(ix, hour+1)
			killAt(step[0], step[1], m.FinalizeAll)
			want = append(want, fmt.Sprintf("ALL|bad|%d:00|archive", hour+1))
			ix.AwaitRows(inOrder, want...)
			hour += 2
			m.usualHours(hour)
			m.FinalizeAll()
			awaitArchived(ix, hour)
			require.Equal(t, want, ix.Rows(inOrder))
		}
	}
}

func TestARuleSkipsAPoolThatLacksThePriceItNames(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.ChainID)
	m.pool("PRICED", 1e6)
	m.pool("THIN", 100) // too few dollars to give its token a price
	m.usualHours(2)
	m.FinalizeAll()
	got := m.once(m.Proxy.URL, `rules: [
		  {name: cheap, category: risk, minValueLocked: 0, expression: "hour.price0_usd < 100 && hour.price1_usd < 100"},
		  {name: small, category: risk, minValueLocked: 0, expression: "hour.value_locked_usd < 1000"}]`, 0)
	assert.Equal(t, []string{"PRICED|cheap|01:00", "THIN|small|01:00"}, got)
}
