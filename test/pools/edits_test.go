package pools

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestEditsOfTheHistory(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.Options{})
	m.trade(20*time.Minute, 6)
	m.pass(6)
	m.FinalizeAll()
	const rows = `SELECT hour, final, ` + hourColumns + ` FROM pool_hour ORDER BY hour, pool`
	ix := harness.New(t, "")
	// apply takes the history, and where the search for the pool on Uniswap v4 begins.
	apply := func(history string, startBlock uint64) {
		pools := strings.Replace(m.listed(), "{", "{history: "+history+", ", 1)
		ix.Apply(spec, m.Proxy.URL, strings.Replace(pools, "name: four", fmt.Sprint("name: four, startBlock: ", startBlock), 1))
	}
	const extent = `SELECT extract(hour FROM min(hour)), count(*), bool_and(final AND fee_exact) FROM pool_hour`

	apply("2h", m.LastBefore(hour(1)))
	ix.Start("--clock-file", m.Clock)
	ix.AwaitRows(extent, "4|4|t")

	t.Run("a listed pool that a lower startBlock finds gets its hours", func(*testing.T) {
		apply("2h", 0)
		ix.AwaitRows(extent, "4|6|t")
	})
	t.Run("a shorter one calls off a backfill that cannot be done", func(*testing.T) {
		release := make(chan struct{})
		defer close(release)
		old := m.LastBefore(hour(1))
		m.Proxy.Before(func(r devnet.Request) {
			if r.Method == "eth_call" && r.To == old {
				<-release
			}
		})
		apply("5h", 0)
		ix.AwaitCondition(v1alpha1.ConditionSignalsReady, "ArchiveBehind")
		apply("1h", 0)
		ix.AwaitCondition(v1alpha1.ConditionSignalsReady, "TooFewHours")
		ix.AwaitRows(extent, "4|6|t")
	})
	t.Run("a longer one gives the rows of a start with it", func(t *testing.T) {
		apply("4h", 0)
		ix.AwaitRows(extent, "2|12|t")
		fresh := harness.New(t, spec, m.Proxy.URL, strings.Replace(m.listed(), "{", "{history: 4h, ", 1))
		fresh.Once()
		assert.Equal(t, fresh.Rows(rows), ix.Rows(rows))

		m.pass(7)
		ix.AwaitRows(`SELECT hour = `+at(6)+` FROM opp_cursor`, "t")
		judged := ix.Metric(`judged_hours_total{source="archive"}`) + ix.Metric(`judged_hours_total{source="head"}`)
		assert.InDelta(t, 2.5, judged, 0.5, "only hours 4 to 6 are judged, the last of which may not be counted yet")
	})
}

func TestAPoolIsDroppedAfterEightDaysBelowItsFloor(t *testing.T) {
	t.Parallel()
	const last = 8*24 + 1 // it holds the floor in hour 0 only
	m := newMarket(t, devnet.Options{})
	p := m.UniswapV3.Pool(m.weth, m.usdc, 500, 2000)
	position := p.Open(2, p.Around(0.1), 200_000)
	require.NoError(t, m.Mine())
	position.Remove(0.9)
	m.pass(1)
	m.pass(last + 3)
	m.FinalizeAll()
	ix := harness.New(t, spec, m.Proxy.URL, m.PoolsSpec(200*time.Hour, m.usdc))
	ix.Once()
	assert.Equal(t, []string{p.ID + "|t"}, ix.Rows(`SELECT hex(pool), hour = `+at(last)+` FROM pools WHERE NOT tracked`))
	assert.Equal(t, []string{"3"}, ix.Rows(`SELECT count(*) FROM pool_hour WHERE hour = `+at(last+2)))

	// A repair of an hour in which it was tracked still reaches its row.
	ix.Rows(`UPDATE _archive_rows SET swap_count = 9 WHERE hour = ` + at(1))
	ix.Rows(`UPDATE _archive_hours SET stale = true WHERE hour = ` + at(1))
	ix.Once()
	assert.Equal(t, []string{"4|0"}, ix.Rows(`SELECT count(*), sum(swap_count) FROM pool_hour WHERE hour = `+at(1)))
}
