//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
)

// BenchmarkSignals times from the block that ends an hour, or 5 minutes, until a WebSocket client has the last of its
// bursts, among 1,000 pools. All of them burst in each hour, and a third in each 5 minutes. The node shares the machine.
func BenchmarkSignals(b *testing.B) {
	const pools = 1000
	e := newExchanges(b, devnet.ChainID, 24*time.Hour+30*time.Minute, pools, 3000)
	require.NoError(b, e.Trade(6*time.Hour, benchHour, e.pools...))
	require.NoError(b, e.MineAt(benchHour))
	await := func(sql string, t time.Time) {
		e.ix.AwaitRows(fmt.Sprintf("SELECT (%s) = to_timestamp(%d)", sql, t.Unix()), "t")
	}
	archive := func(until time.Time) {
		e.Finalize(e.Head().Number.Uint64())
		await("SELECT least(as_of, archived_until) FROM opp_cursor", until)
	}
	apply := func(hourlyOnly bool) {
		e.ix.Apply("chainId: %d\nheadDepth: 0\nendpoints: [{name: node, url: %q}]\npools: %s\n"+
			"signals: {cooldown: 1h, burst: {minSwaps: 1, hourlyOnly: %t}, smartLp: {disabled: true}}", devnet.ChainID, e.proxy.URL, e.spec, hourlyOnly)
	}
	apply(true)
	e.ix.Start("--clock-file", e.clock)
	archive(benchHour)
	e.proxy.SetLatency(rpcLatency)

	conn, _, err := websocket.Dial(b.Context(), "ws://"+e.ix.Address("listen")+"/v1/signals/stream?kind=burst", nil) //nolint:bodyclose // Dial closes it
	require.NoError(b, err)
	defer conn.CloseNow()
	delay := func(end time.Time, source string, traded []*dex.Pool) float64 {
		for _, p := range traded {
			p.Wander()
		}
		require.NoError(b, e.MineAt(end.Add(-2*time.Minute)))
		e.ix.AwaitRows("SELECT min(last_scanned_block) FROM indexer_checkpoints", e.Head().Number.String())
		require.NoError(b, e.MineAt(end))
		start := time.Now()
		for got := 0; got < len(traded); {
			var m struct {
				Type string
				Data struct {
					AsOf   time.Time `json:"as_of"`
					Source string
				}
			}
			require.NoError(b, wsjson.Read(b.Context(), conn, &m))
			require.Less(b, time.Since(start), 2*time.Minute, "%d of %d signals have come", got, len(traded))
			if m.Type == "signal" && m.Data.AsOf.Equal(end) {
				require.Equal(b, source, m.Data.Source)
				got++
			}
		}
		return time.Since(start).Seconds()
	}

	end := benchHour
	b.ReportMetric(medianOfThree(func() float64 {
		end = end.Add(time.Hour)
		defer archive(end)
		return delay(end, "head", e.pools)
	}), "hour-s")

	end = end.Add(time.Hour + 5*time.Minute)
	require.NoError(b, e.MineAt(end))
	archive(end.Truncate(time.Hour))
	apply(false)
	await("SELECT max(until) FROM _burst_spans", end)
	rest := e.pools
	b.ReportMetric(medianOfThree(func() float64 {
		traded := rest[:pools/3]
		end, rest = end.Add(5*time.Minute), rest[pools/3:]
		return delay(end, "live", traded)
	}), "rolling-s")
	b.ReportMetric(0, "ns/op")
}
