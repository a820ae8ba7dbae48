//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// subscribe returns a function that reads the feed's next message, which is good until the next call.
func subscribe(b *testing.B, ix *harness.Indexer, socket bool, parameters string) func() ([]byte, error) {
	const bufferSize = 32 << 10
	url := "://" + ix.Address("listen") + "/v1/stream?" + parameters
	if socket {
		conn, early, _, err := ws.Dial(b.Context(), "ws"+url)
		require.NoError(b, err)
		b.Cleanup(func() { _ = conn.Close() })
		var rest io.Reader = conn
		if early != nil { // it has read past the handshake
			rest = early
		}
		frames, message := wsutil.NewClientSideReader(bufio.NewReaderSize(rest, bufferSize)), new(bytes.Buffer)
		return func() ([]byte, error) {
			_, err := frames.NextFrame()
			if message.Reset(); err == nil {
				_, err = message.ReadFrom(frames)
			}
			return message.Bytes(), err
		}
	}
	reply, err := http.Get("http" + url)
	require.NoError(b, err)
	require.Equal(b, http.StatusOK, reply.StatusCode)
	b.Cleanup(func() { _ = reply.Body.Close() })
	lines := bufio.NewReaderSize(reply.Body, bufferSize)
	return func() ([]byte, error) {
		for {
			line, err := lines.ReadSlice('\n')
			if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok || err != nil {
				return data, err
			}
		}
	}
}

func isAdd(message []byte) bool { return bytes.HasPrefix(message, []byte(`{"type":"add"`)) }

// benchmarkFeed times the feed of a running indexer that has all rows of token0.
func benchmarkFeed(b *testing.B, ix *harness.Indexer, c *fakechain.Chain) {
	const subscribers, blocks = 1000, 30
	w := newWorld()
	for _, events := range []int{10, 100} {
		for _, socket := range []bool{false, true} {
			// From the commit's time in the change log until a subscriber has the block's last event.
			b.Run(fmt.Sprintf("%d-subscribers/%d-events/websocket-%t", subscribers, events, socket), func(b *testing.B) {
				arrivals := make(chan time.Time, subscribers)
				for range subscribers {
					next := subscribe(b, ix, socket, "")
					go func() {
						adds := 0
						for message, err := next(); err == nil; message, err = next() {
							if isAdd(message) {
								if adds++; adds%events == 0 {
									arrivals <- time.Now()
								}
							}
						}
					}()
				}
				var times []time.Duration
				for range blocks {
					time.Sleep(100 * time.Millisecond)
					mine(c, 1, func(int) int { return events }, func() fakechain.Log { return w.transfer(fakechain.Address(0)) })
					var arrived []time.Time
					for range subscribers {
						arrived = append(arrived, <-arrivals)
					}
					var commit time.Time
					require.NoError(b, ix.DB.QueryRow(b.Context(), `
						SELECT created_at FROM changes WHERE to_block = $1 ORDER BY id DESC LIMIT 1`, c.Head().Number).Scan(&commit))
					for _, at := range arrived {
						times = append(times, at.Sub(commit))
					}
				}
				reportSpread(b, times)
			})
		}
	}
	b.Run("history", func(b *testing.B) {
		start, next := time.Now(), subscribe(b, ix, false, "from=start")
		for adds := 0; adds < million; {
			message, err := next()
			require.NoError(b, err)
			if isAdd(message) {
				adds++
			}
		}
		b.ReportMetric(million/time.Since(start).Seconds(), "events/s")
		b.ReportMetric(0, "ns/op")
	})
}

func BenchmarkFeed(b *testing.B) {
	c := dense(b, million, 1)
	ix := fresh(b, c.Endpoint(), tokens(1, ""))
	ix.Once()
	ix.Start()
	ix.AwaitCondition("Synced", "Following")
	benchmarkFeed(b, ix, c)
}
