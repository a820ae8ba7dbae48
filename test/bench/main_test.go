//go:build bench

// Package bench times the binary with default settings, on a PostgreSQL with fsync on. `make bench` runs it.
package bench

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/internal/localpg"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// spec is a manifest with default settings, but up to the tip.
func spec(e *fakechain.Endpoint, rest string) string {
	return fmt.Sprintf("chainId: 31337\nheadDepth: 0\nendpoints: [{name: node, url: %q, wsURL: %q}]\n%s", e.URL(), e.WSURL(), rest)
}

// fresh returns an indexer on a server of its own.
func fresh(b *testing.B, e *fakechain.Endpoint, rest string) *harness.Indexer {
	server, err := localpg.Start(b.Context(), b.TempDir(), "shared_buffers=1GB", "max_wal_size=8GB")
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, server.Stop()) })
	b.Setenv("TEST_DATABASE_URL", server.URL())
	ix := harness.New(b, "%s", spec(e, rest))
	ix.Rows("CHECKPOINT")
	e.ResetCounts()
	return ix
}

// load runs an indexer to its end. It reports the seconds until its checkpoint is at the head and until all indexes and
// rollups are built too, its peak memory and its calls. It returns the first of those times.
func load(b *testing.B, ix *harness.Indexer, c *fakechain.Chain, e *fakechain.Endpoint, view string, rows int) time.Duration {
	start := time.Now()
	ix.Start("--once")
	peak := watchMemory(ix.Process().Pid)
	for claim := ""; claim != fmt.Sprint(c.Head().Number); time.Sleep(20 * time.Millisecond) {
		require.Less(b, time.Since(start), 10*time.Minute)
		if got, err := ix.Query(`SELECT min(last_scanned_block) FROM indexer_checkpoints`); err == nil {
			claim = got[0]
		}
	}
	whole := time.Since(start)
	require.NoError(b, ix.Wait())
	b.ReportMetric(time.Since(start).Seconds(), "done-s")
	b.ReportMetric(whole.Seconds(), "whole-s")
	b.ReportMetric(float64(<-peak)/1024, "peak-MB")
	b.ReportMetric(float64(e.Count()), "calls")
	b.ReportMetric(0, "ns/op")
	require.Equal(b, []string{fmt.Sprint(rows)}, ix.Rows("SELECT count(*) FROM "+view))
	return whole
}

// watchMemory returns a process's peak resident kilobytes when it has ended, where the system tells.
func watchMemory(pid int) <-chan int {
	peak, pattern := make(chan int, 1), regexp.MustCompile(`VmHWM:\s*(\d+)`)
	go func() {
		for kB := 0; ; time.Sleep(50 * time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			match := pattern.FindSubmatch(status)
			if match == nil {
				peak <- kB
				return
			}
			kB, _ = strconv.Atoi(string(match[1]))
		}
	}()
	return peak
}

func reportSpread(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
	b.ReportMetric(0, "ns/op")
}

// distant returns the URL of a proxy to the database that adds to each round trip, and carries so many bytes a second
// in all, if that is not 0.
func distant(b *testing.B, database string, roundTrip time.Duration, bytesPerSecond int) string {
	target, err := url.Parse(database)
	require.NoError(b, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	link := make(chan struct{}, 1)
	relay := func(to io.WriteCloser, from io.Reader) {
		type packet struct {
			data []byte
			due  time.Time
		}
		underWay := make(chan packet, 64)
		go func() {
			defer to.Close()
			for p := range underWay {
				time.Sleep(time.Until(p.due))
				_, _ = to.Write(p.data)
			}
		}()
		defer close(underWay)
		for buf := make([]byte, 256<<10); ; {
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			if bytesPerSecond > 0 {
				link <- struct{}{}
				time.Sleep(time.Duration(n) * time.Second / time.Duration(bytesPerSecond))
				<-link
			}
			underWay <- packet{slices.Clone(buf[:n]), time.Now().Add(roundTrip / 2)}
		}
	}
	address := target.Host
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", address); err == nil {
				go relay(server, client)
				go relay(client, server)
			}
		}
	}()
	target.Host = listener.Addr().String()
	return target.String()
}
