package pools

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
)

const hourColumns = `pool, first_block, last_block, swap_count, volume0, volume1, open_tick, close_tick, low_tick, high_tick, open_price, close_price,
	liquidity, balance0, balance1, fee_growth0, fee_growth1, fee_exact, price0_usd, price1_usd, volume_usd, fees_usd, value_locked_usd`

func TestSnapshots(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.Options{BlocksPerSecond: 4})
	m.trade(15*time.Minute, 1)
	m.pass(1)
	m.FinalizeAll()
	ix := m.start(m.listed())
	awaitArchive(ix, 1)

	n, taken := 1, map[int][]string{} // the hour that is being traded, and the rows of each snapshot
	rowsOf := func(view string, n int) []string {
		return ix.Rows(`SELECT ` + hourColumns + ` FROM ` + view + ` WHERE hour = ` + at(n) + ` ORDER BY pool`)
	}
	awaitSnapshot := func(t *testing.T) {
		ix.AwaitRows(`SELECT hour = `+at(n)+`, source FROM opp_cursor`, "t|head")
		open, last := m.LastBefore(hour(n)), m.LastBefore(hour(n+1))
		assert.Equal(t, []string{fmt.Sprintf("%d|%d|3", open+1, last)}, ix.Rows(`SELECT first_block, last_block, pool_count FROM head_hour WHERE hour = `+at(n)))
		for _, p := range m.pools {
			assert.Equal(t, []string{fmt.Sprintf("%d|t", len(m.swaps(p, n)))},
				ix.Rows(`SELECT swap_count, fee_exact FROM head_pool_hour WHERE pool = bytes($1) AND hour = `+at(n), p.ID), p)
		}
		taken[n] = rowsOf("head_pool_hour", n)
		n++
	}
	// discards checks that a fault, which strikes when the capture asks for the logs, fails it under one reason alone.
	discards := func(t *testing.T, reason, other string, fault, mend func()) {
		series := func(result string) string { return `head_captures_total{result="` + result + `"}` }
		m.trade(15*time.Minute, n+1)
		before, others := ix.Metric(series(reason)), ix.Metric(series(other))
		first, asked, struck := m.LastBefore(hour(n))+1, make(chan struct{}), make(chan struct{})
		// The follower reads by block, so only a capture asks for the whole hour.
		m.Proxy.Once(func(r devnet.Request) bool { return r.Method == "eth_getLogs" && r.From == first && r.To > first }, func() {
			close(asked)
			<-struck
		})
		m.pass(n + 1)
		<-asked
		fault()
		close(struck)
		ix.AwaitMetric(series(reason), before+1)
		assert.Equal(t, others, ix.Metric(series(other)))
		if mend != nil {
			assert.Empty(t, rowsOf("head_pool_hour", n))
			mend()
		}
		awaitSnapshot(t)
	}

	t.Run("an hour is taken before it is final", func(t *testing.T) {
		m.trade(15*time.Minute, n+1)
		m.pass(n + 1)
		awaitSnapshot(t)
	})
	t.Run("blocks that share a timestamp stay in its hour", func(t *testing.T) {
		for _, stamp := range []time.Time{hour(n), hour(n), hour(n + 1).Add(-time.Second), hour(n + 1).Add(-time.Second), hour(n + 1).Add(-time.Second), hour(n + 1), hour(n + 1)} {
			m.pools[0].Swap(m.usdc, 100)
			require.NoError(t, m.MineAt(stamp))
		}
		require.Len(t, m.swaps(m.pools[0], n), 5)
		awaitSnapshot(t)
	})
	t.Run("an hour without a block has idle rows", func(t *testing.T) {
		m.pass(n + 2)
		ix.AwaitRows(`SELECT hour = `+at(n+1)+` FROM opp_cursor`, "t")
		taken[n] = rowsOf("head_pool_hour", n)
		n++
		assert.Equal(t, []string{"3|0|0|t"}, ix.Rows(`
			SELECT count(*), sum(swap_count), sum(fee_growth0 + fee_growth1), bool_and(last_block < first_block) FROM head_pool_hour WHERE hour = `+at(n)))
		awaitSnapshot(t)
	})
	t.Run("a dropped last swap is incomplete", func(t *testing.T) {
		discards(t, "incomplete", "reorg", func() {
			swaps := m.swaps(m.pools[2], n)
			m.drop(swaps[len(swaps)-1])
		}, func() { m.Proxy.DropLogs(nil) })
	})
	t.Run("a lagging node is incomplete", func(t *testing.T) {
		discards(t, "incomplete", "reorg", func() { m.Proxy.Lag(2) }, func() { m.Proxy.Lag(0) })
	})
	t.Run("a reorg during the capture is one", func(t *testing.T) {
		discards(t, "reorg", "incomplete", func() {
			m.pools[1].Swap(m.usdc, 5000)
			assert.NoError(t, m.Reorg(2))
		}, nil)
	})
	t.Run("so is a block that joins the hour behind its last", func(t *testing.T) {
		end := hour(n + 1)
		discards(t, "reorg", "incomplete", func() {
			m.pools[0].Swap(m.usdc, 5000)
			assert.NoError(t, m.Reorg(1, end.Add(-time.Second), end))
		}, nil)
	})

	t.Run("the archive equals each snapshot, and takes its place", func(t *testing.T) {
		m.FinalizeAll()
		awaitArchive(ix, n)
		for n, rows := range taken {
			require.Len(t, rows, 3)
			assert.Equal(t, rows, rowsOf("pool_hour", n), "hour %d", n)
		}
		assert.Equal(t, []string{"0|0|head"}, ix.Rows(`SELECT (SELECT count(*) FROM head_hour), (SELECT count(*) FROM head_pool_hour), source FROM opp_cursor`))
		ix.AwaitMetric(`archived_hours_total{fees="exact"}`, float64(n))
		for n := range taken {
			ix.AwaitOutput(`"head hours match the finalized archive" hour=` + hour(n).Format(time.RFC3339))
		}
		assert.Zero(t, ix.Metric("head_archive_differ_rows"))
	})
	t.Run("a swap that only the snapshot lacks shows in the comparison", func(t *testing.T) {
		m.trade(15*time.Minute, n+1)
		swaps := m.swaps(m.pools[0], n)
		m.drop(swaps[0])
		m.pass(n + 1)
		ix.AwaitRows(`SELECT hour = `+at(n)+` FROM opp_cursor`, "t")
		m.FinalizeAll()
		ix.AwaitMetric("head_archive_differ_rows", 1)
		awaitArchive(ix, n+1)
		ix.AwaitOutput("head hours differ from the finalized archive")

		out, err := ix.Request("hour")
		require.NoError(t, err, out)
		assert.Contains(t, out, fmt.Sprintf("archive: 1 of 3 pools differ\n  pool %s has %d swaps, and %d in the archive\n", m.pools[0].ID, len(swaps)-1, len(swaps)))
		m.Proxy.DropLogs(nil)
	})
	t.Run("the command takes any finished hour", func(t *testing.T) {
		out, err := ix.Request("hour", hour(1).Format(time.RFC3339))
		require.NoError(t, err, out)
		assert.Contains(t, out, fmt.Sprintf("blocks:  4 (%d to %d)\npools:   3 (3 with exact fees)\nswaps:   9\n", m.LastBefore(hour(1))+1, m.LastBefore(hour(2))))
		assert.Contains(t, out, "archive: 0 of 3 pools differ")
		assert.Empty(t, ix.Rows(`SELECT hour FROM head_hour`))

		byBlock := ix.Twin()
		byBlock.Apply(strings.Replace(spec, "name: node", "name: node, readBy: Block", 1), m.Proxy.URL, m.listed())
		out, err = byBlock.Request("hour", hour(1).Format(time.RFC3339))
		require.NoError(t, err, out)
		assert.Contains(t, out, "archive: 0 of 3 pools differ")

		for text, want := range map[string]string{hour(n + 1).Format(time.RFC3339): "has not ended", "2026-03-02T01:30:00Z": "the start of an hour"} {
			out, err = ix.Request("hour", text)
			require.Error(t, err)
			assert.Contains(t, out, want)
		}
	})
}
