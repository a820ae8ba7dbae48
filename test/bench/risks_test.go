//go:build bench

package bench

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
)

// BenchmarkMinuteCheck times a round over 1,000 pools, a third of them on Uniswap v4, by the indexer's own metrics.
func BenchmarkMinuteCheck(b *testing.B) {
	const pools = 1000
	e := newExchanges(b, devnet.ChainID, 90*time.Minute, pools, 3000)
	require.NoError(b, e.MineAt(benchHour))
	manifest := "chainId: %d\nheadDepth: 0\nendpoints: [{name: node, url: %q}]\npools: %s\nsignals: {burst: {hourlyOnly: true}}"
	e.ix.Apply(manifest, devnet.ChainID, e.proxy.URL, e.spec)
	e.ix.Start("--clock-file", e.clock)
	e.ix.AwaitRows(fmt.Sprintf("SELECT count(*) FROM pool_hour WHERE fee_exact AND hour = to_timestamp(%d)", benchHour.Add(-time.Hour).Unix()), fmt.Sprint(pools))
	e.proxy.SetLatency(rpcLatency)

	metric := func(name string) float64 {
		_, metrics := e.ix.Get("/metrics")
		value, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^chainindexer_risk_live_` + name + `\S* (\S+)$`).FindStringSubmatch(metrics)[1], 64)
		require.NoError(b, err)
		return value
	}
	var calls float64
	round := func() float64 {
		for _, pool := range e.pools[:30] {
			pool.Wander()
			pool.OpenDirectly(2, pool.Around(0.1), 1000)
		}
		seconds, before := metric("duration_seconds_sum"), metric("calls_total")
		require.NoError(b, e.MineAt(e.Now().Add(time.Minute)))
		e.ix.Await(func() error {
			if block := metric("block"); block != float64(e.Head().Number.Uint64()) {
				return fmt.Errorf("block %v was read last", block)
			}
			return nil
		})
		calls = metric("calls_total") - before
		return metric("duration_seconds_sum") - seconds
	}
	round()
	b.ReportMetric(medianOfThree(round), "round-s")
	b.ReportMetric(calls, "calls")
	b.ReportMetric(0, "ns/op")
}
