package rpc

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

func TestBatchLimitIsLearntAndWidened(t *testing.T) {
	allRefused := func(message string) func(http.ResponseWriter, []request) string {
		return func(_ http.ResponseWriter, calls []request) string {
			return each(calls, func(r request) string { return r.refusal(message) })
		}
	}
	for name, refuse := range map[string]func(http.ResponseWriter, []request) string{
		"stated":          func(http.ResponseWriter, []request) string { return request{}.refusal("maximum 5 calls in 1 batch") },
		"one in an array": func(_ http.ResponseWriter, calls []request) string { return "[" + calls[0].refusal("no") + "]" },
		"one object":      func(http.ResponseWriter, []request) string { return `{"id":null,"error":{"message":"not supported"}}` },
		"each call":       allRefused("no"),
		"page": func(w http.ResponseWriter, _ []request) string {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return "<html>"
		},
	} {
		for _, limit := range []int{1, 5} {
			t.Run(fmt.Sprint(name, " ", limit), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					client := serve(t, node(func(w http.ResponseWriter, calls []request) string {
						if len(calls) > limit {
							return refuse(w, calls)
						}
						return each(calls, seven)
					}))
					require.NoError(t, client.Do(t.Context(), heights(250)...))
					assert.LessOrEqual(t, client.batch.size(), limit)
					assert.Greater(t, client.batch.size(), limit/2)
					time.Sleep(10 * widenEvery)
					assert.Equal(t, largestBatch, client.batch.size())
				})
			})
		}
	}
}

func TestOtherRefusalsLeaveTheBatchLimit(t *testing.T) {
	for name, refuses := range map[string]func(request int) bool{
		"always":       func(int) bool { return true },
		"now and then": func(request int) bool { return request%5 == 0 },
	} {
		var requests atomic.Int32
		client := serve(t, node(func(_ http.ResponseWriter, calls []request) string {
			if refuses(int(requests.Add(1) - 1)) {
				return request{}.refusal("internal error")
			}
			return each(calls, seven)
		}))
		for range 20 {
			_ = client.Do(t.Context(), heights(2)...)
		}
		assert.Equal(t, largestBatch, client.batch.size(), name)
	}
}

func TestAnswersTooLargeTogetherAreFetchedApart(t *testing.T) {
	client := serve(t, node(func(_ http.ResponseWriter, calls []request) string {
		return each(calls, func(r request) string {
			if r.ID > 3 {
				return r.refusal("response too large")
			}
			return seven(r)
		})
	}))
	require.NoError(t, client.Do(t.Context(), heights(20)...))
}

func TestRetriesKeepTheOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []string
		client := serve(t, node(func(_ http.ResponseWriter, calls []request) string {
			return each(calls, func(r request) string {
				switch seen = append(seen, r.Method); {
				case len(seen) == 1:
					return r.refusal("rate limit")
				case r.Method == MethodLogs:
					return r.result("[]")
				}
				return seven(r)
			})
		}))
		require.NoError(t, client.Do(t.Context(), anyLogs(new([]chain.Log)), heights(1)[0]))
		assert.Equal(t, []string{MethodLogs, "eth_blockNumber", MethodLogs, "eth_blockNumber"}, seen)
	})
}

// metered admits so many calls in each second of the clock, after a varying delay.
type metered struct {
	mu                           sync.Mutex
	random                       *rand.Rand
	second                       int64
	rate, used, served, refusals int
}

func newMetered(rate int) *metered { return &metered{rate: rate, random: rand.New(rand.NewPCG(1, 2))} }

func (m *metered) answer(w http.ResponseWriter, calls []request) string {
	m.mu.Lock()
	delay := time.Duration(20+m.random.IntN(20)) * time.Millisecond
	m.mu.Unlock()
	time.Sleep(delay)
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := time.Now().Unix(); now != m.second {
		m.second, m.used = now, 0
	}
	if m.used+len(calls) > m.rate {
		m.refusals++
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
		return request{}.refusal("slow down")
	}
	m.used, m.served = m.used+len(calls), m.served+len(calls)
	return each(calls, seven)
}

// saturate keeps 64 callers busy for a while, and returns the calls served a second and the requests refused.
func (m *metered) saturate(t *testing.T, client *Client, batch int, duration time.Duration) (rate float64, refusals int) {
	ctx, cancel := context.WithTimeout(t.Context(), duration)
	defer cancel()
	var callers sync.WaitGroup
	for range 64 {
		callers.Go(func() {
			for ctx.Err() == nil {
				if err := client.Do(ctx, heights(batch)...); ctx.Err() == nil {
					assert.NoError(t, err)
				}
			}
		})
	}
	callers.Wait()
	time.Sleep(50 * time.Millisecond)
	m.mu.Lock()
	defer m.mu.Unlock()
	rate, refusals = float64(m.served)/duration.Seconds(), m.refusals
	m.served, m.refusals = 0, 0
	t.Logf("%.1f of %d calls a second, %d requests refused", rate, m.rate, refusals)
	return rate, refusals
}

func TestLearntRateIsNearTheAllowedOne(t *testing.T) {
	for _, load := range []struct{ rate, batch int }{{2, 1}, {5, 2}, {25, 1}, {25, 2}, {25, 100}, {300, 2}} {
		t.Run(fmt.Sprint(load), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				endpoint := newMetered(load.rate)
				rate, refusals := endpoint.saturate(t, serve(t, node(endpoint.answer)), load.batch, time.Minute)
				assert.Greater(t, rate, 0.75*float64(load.rate/min(load.batch, 2)*min(load.batch, 2)))
				assert.Less(t, refusals, 64+20)
			})
		})
	}
}

func TestLearntRateRisesAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		endpoint := newMetered(10)
		client := serve(t, node(endpoint.answer))
		endpoint.saturate(t, client, 2, 10*time.Second)
		endpoint.rate = 100
		endpoint.saturate(t, client, 2, 70*time.Second)
		rate, _ := endpoint.saturate(t, client, 2, 20*time.Second)
		assert.Greater(t, rate, 75.0)
	})
}

func TestConfiguredRateIsNeverExceeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		endpoint := newMetered(25)
		client := serve(t, node(endpoint.answer), func(c *Config) { c.MaxRequestsPerSecond = 25 })
		rate, refusals := endpoint.saturate(t, client, 100, 30*time.Second)
		assert.Greater(t, rate, 23.0)
		assert.Zero(t, refusals)
	})
}

func TestPriorityJumpsTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		endpoint := newMetered(25)
		client := serve(t, node(endpoint.answer), func(c *Config) { c.MaxRequestsPerSecond = 25 })
		var load sync.WaitGroup
		load.Go(func() { endpoint.saturate(t, client, 20, 20*time.Second) })
		for range 10 {
			time.Sleep(time.Second)
			start := time.Now()
			require.NoError(t, client.Do(WithPriority(t.Context()), heights(2)...))
			assert.Less(t, time.Since(start), 600*time.Millisecond)
		}
		load.Wait()
	})
}

func TestGivingUpOnRefusals(t *testing.T) {
	for retryAfter, want := range map[string]struct{ waited, paused time.Duration }{
		"":                              {9 * time.Second, 2 * time.Second},
		"1":                             {10 * time.Second, time.Second},
		"60":                            {0, time.Minute},
		"Sat, 01 Jan 2000 00:05:00 GMT": {0, 5 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", retryAfter)
				w.WriteHeader(http.StatusTooManyRequests)
			})
			start := time.Now()
			assert.Equal(t, RateLimited, KindOf(client.Do(t.Context(), heights(2)...)))
			assert.InDelta(t, want.waited.Seconds(), time.Since(start).Seconds(), 2, retryAfter)
			assert.Equal(t, want.paused, time.Until(client.PausedUntil()), retryAfter)
		})
	}
}
