//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
	"github.com/chainindexer/chainindexer/internal/localpg"
	"github.com/chainindexer/chainindexer/test/harness"
)

const rpcLatency = 50 * time.Millisecond

var benchHour = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// exchanges is a devnet with pools, and an indexer that reads it through a proxy.
type exchanges struct {
	*dex.Market
	pools []*dex.Pool
	proxy *devnet.Proxy
	ix    *harness.Indexer
	clock string
	spec  string // the value of spec.pools
}

// newExchanges spreads pools evenly over the three exchanges and the fees. Each has three positions.
func newExchanges(b *testing.B, chainID int64, history time.Duration, count int, fees ...int) *exchanges {
	clock := filepath.Join(b.TempDir(), "clock")
	m, err := dex.Start(devnet.Options{ChainID: chainID, Genesis: benchHour.Add(-history), BlocksPerSecond: 4, ClockFile: clock})
	require.NoError(b, err)
	e := &exchanges{Market: m, proxy: devnet.NewProxy(m.Node), clock: clock}
	b.Cleanup(func() {
		e.proxy.Close()
		require.NoError(b, m.Close())
	})
	m.SetFinalityDepth(0)
	usdc := m.Token("USDC", 6)
	for i := 0; len(e.pools) < count; i++ {
		token := m.Token(fmt.Sprint("T", i), 18)
		for _, exchange := range m.Exchanges()[:min(3, count-len(e.pools))] {
			pool := exchange.Pool(token, usdc, fees[i%len(fees)], 100)
			for _, r := range []dex.Range{pool.FullRange(), pool.Around(0.2), pool.Around(0.02)} {
				pool.OpenDirectly(1, r, 1e6)
			}
			e.pools = append(e.pools, pool)
		}
		require.NoError(b, m.Mine())
	}

	server, err := localpg.Start(b.Context(), b.TempDir())
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, server.Stop()) })
	b.Setenv("TEST_DATABASE_URL", server.URL())
	e.spec = m.PoolsSpec(history+2*time.Hour, usdc)
	e.ix = harness.New(b, "chainId: %d\nheadDepth: 0\nendpoints: [{name: node, url: %q}]\npools: %s", chainID, e.proxy.URL, e.spec)
	return e
}

// BenchmarkCapture times `chainindexer hour`, a new process that reuses nothing, on 200 pools and 11,094 swaps.
// The node shares the machine with it: "replayed" leaves the node's work out, and keeps the latency.
func BenchmarkCapture(b *testing.B) {
	const pools, swaps = 200, 11_094
	for _, chain := range []struct {
		name   string
		id     int64
		blocks int
	}{{"base", 8453, 1800}, {"arbitrum", 42161, 12_943}, {"bsc", 56, 8000}} {
		b.Run(chain.name, func(b *testing.B) {
			e := newExchanges(b, chain.id, 30*time.Minute, pools, 100, 500, 500, 500, 3000, 3000, 3000, 3000, 10000, 10000)
			margin, swapped := chain.blocks/30, 0 // two minutes of empty blocks at either end
			for block := -margin; block < chain.blocks+margin; block++ {
				for ; swapped < min(swaps, (block+1)*swaps/chain.blocks); swapped++ {
					e.pools[swapped%pools].Wander()
				}
				require.NoError(b, e.MineAt(benchHour.Add(time.Duration(block)*time.Hour/time.Duration(chain.blocks))))
			}
			e.ix.Start("--once", "--clock-file", e.clock)
			require.NoError(b, e.ix.Wait())

			e.proxy.SetLatency(rpcLatency)
			expected := regexp.MustCompile(fmt.Sprintf(
				`blocks: +%d .*\npools: +%d \(%[2]d with exact fees\)\nswaps: +%d\ntook: +(\S+)\narchive: 0 of %[2]d pools differ`, chain.blocks, pools, swaps))
			capture := func() float64 {
				command := harness.Command(b, "hour", "-f", e.ix.File, "--database-url", e.ix.URL, benchHour.Format(time.RFC3339))
				output, err := command.CombinedOutput()
				report := string(output)
				require.NoError(b, err, report)
				require.Regexp(b, expected, report)
				took, err := time.ParseDuration(expected.FindStringSubmatch(report)[1])
				require.NoError(b, err)
				b.ReportMetric((command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), "process-cpu-s")
				return took.Seconds()
			}
			before := ownProcessorTime(b)
			b.ReportMetric(medianOfThree(capture), "capture-s")
			b.ReportMetric((ownProcessorTime(b)-before).Seconds()/3, "node-cpu-s")
			e.proxy.Remember()
			calls, requests := e.proxy.Calls(), e.proxy.Requests()
			capture()
			b.ReportMetric(float64(e.proxy.Calls()-calls), "calls")
			b.ReportMetric(float64(e.proxy.Requests()-requests), "requests")
			b.ReportMetric(medianOfThree(capture), "replayed-s")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkEvaluate times the transaction that judges an hour of 1,000 pools, each with a full window.
func BenchmarkEvaluate(b *testing.B) {
	const pools = 1000
	e := newExchanges(b, devnet.ChainID, 24*time.Hour+30*time.Minute, pools, 3000)
	require.NoError(b, e.Trade(6*time.Hour, benchHour, e.pools...))
	e.ix.Start("--clock-file", e.clock)
	hour := benchHour
	judged := func() float64 {
		require.NoError(b, e.MineAt(hour))
		e.ix.AwaitRows(fmt.Sprintf("SELECT as_of = to_timestamp(%d) FROM opp_cursor", hour.Unix()), "t")
		var seconds float64
		e.ix.Await(func() (err error) { // the metric follows the commit
			_, metrics := e.ix.Get("/metrics")
			found := regexp.MustCompile(`judge_duration_seconds_sum\S* (\S+)\n\S+_count\S* (\d+)`).FindStringSubmatch(metrics)
			require.NotNil(b, found)
			if hours := e.ix.Rows("SELECT count(DISTINCT hour) FROM pool_hour")[0]; found[2] != hours {
				return fmt.Errorf("%s hours are counted, of %s", found[2], hours)
			}
			seconds, err = strconv.ParseFloat(found[1], 64)
			return err
		})
		hour = hour.Add(time.Hour)
		return seconds
	}
	total := judged()
	b.ReportMetric(medianOfThree(func() float64 {
		before := total
		total = judged()
		return total - before
	}), "evaluate-s")
	b.ReportMetric(0, "ns/op")
	require.Equal(b, []string{fmt.Sprint(3 * pools)}, e.ix.Rows("SELECT count(*) FROM pool_metric JOIN opp_cursor USING (hour) WHERE fee_exact"))
}

func medianOfThree(measure func() float64) float64 {
	return slices.Sorted(slices.Values([]float64{measure(), measure(), measure()}))[1]
}

func ownProcessorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
