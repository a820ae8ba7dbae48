//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/brokers"
)

// childrenCPU is the processor time of the child processes that have ended.
func childrenCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkSinks sends a stored history to each kind of sink over TLS, from the start of the process to its exit. The
// broker shares the machine. SINK_EVENTS changes the size.
func BenchmarkSinks(b *testing.B) {
	events, err := strconv.Atoi(cmp.Or(os.Getenv("SINK_EVENTS"), "500000"))
	require.NoError(b, err)
	e := dense(b, events, 1).Endpoint()
	ix := fresh(b, e, tokens(1, noIndexes))
	ix.Once()
	run := func(name string, start func(testing.TB) brokers.Broker) {
		b.Run(name, func(b *testing.B) {
			fields, secrets := start(b).Sink()
			ix.Apply("%s", spec(e, fmt.Sprintf("%ssinks: [{name: %s, from: start, %s}]%s%s", tokens(1, noIndexes), name, fields, brokers.TLSSecret(), secrets)))
			began, spent := time.Now(), childrenCPU(b)
			ix.Start("--once")
			peak := watchMemory(ix.Process().Pid)
			require.NoError(b, ix.Wait())
			b.ReportMetric(float64(events)/time.Since(began).Seconds(), "events/s")
			b.ReportMetric(float64(<-peak)/1024, "peak-MB")
			b.ReportMetric(float64((childrenCPU(b)-spent).Microseconds())/float64(events), "indexer-cpu-µs/event")
			b.ReportMetric(0, "ns/op")
			require.Equal(b, []string{fmt.Sprint(events)}, ix.Rows(`SELECT status->'delivered' FROM _sinks WHERE name = $1`, name))
		})
	}
	run("kafka", func(t testing.TB) brokers.Broker { return brokers.NewKafka(t) })
	run("nats", func(t testing.TB) brokers.Broker { return brokers.NewNATS(t) })
	run("rabbitmq", func(t testing.TB) brokers.Broker { return brokers.NewRabbitMQ(t) })
	run("webhook", func(t testing.TB) brokers.Broker {
		hook := brokers.NewWebhook(t)
		hook.AnswerWith(func(http.ResponseWriter, *http.Request, int, func()) {})
		return hook
	})
}
