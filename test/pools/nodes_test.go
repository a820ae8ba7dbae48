package pools

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/must"
)

// reworded serves the proxy as a provider that refuses old state in words of its own.
func (m *market) reworded() string {
	words, relay := regexp.MustCompile(`historical state \w+ is not available`), httputil.NewSingleHostReverseProxy(must.Get(url.Parse(m.Proxy.URL)))
	relay.ModifyResponse = func(r *http.Response) error {
		defer r.Body.Close()
		body, err := io.ReadAll(r.Body)
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(words.ReplaceAll(body, []byte("no can do")))), -1
		r.Header.Del("Content-Length")
		return err
	}
	server := httptest.NewServer(relay)
	m.t.Cleanup(server.Close)
	return server.URL
}

func TestFactoriesOnANodeThatRefusesOldStateInUnknownWords(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.Options{})
	m.trade(20*time.Minute, 2)
	m.pass(2)
	m.FinalizeAll()
	forget := func() {
		tip := m.head().Number
		m.Proxy.RefuseState(func(block uint64) bool { return block < tip })
	}
	forget()
	ix := harness.Start(t, spec, m.reworded(), m.PoolsSpec(48*time.Hour, m.usdc))
	ix.AwaitRows(`SELECT count(*), bool_or(fee_exact) FROM pool_hour`, "6|f")

	// A pool is admitted once the state that opens the next hour has gone.
	p := m.UniswapV3.Pool(m.weth, m.usdc, 500, 2000)
	p.Open(2, p.Around(0.1), 200_000)
	m.trade(20*time.Minute, 3)
	m.pass(3)
	ix.AwaitOutput(`will try again" hour=` + hour(2).Format(time.RFC3339))
	forget()
	m.FinalizeAll()
	awaitArchive(ix, 3)
	m.trade(20*time.Minute, 4)
	m.pass(4)
	ix.AwaitRows(`SELECT count(*), count(*) FILTER (WHERE fee_exact) FROM head_pool_hour`, "4|3")
}

func TestFeesStayExactWhenTheStateGoesDuringTheWalkOfTicks(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.Options{})
	m.trade(20*time.Minute, 3)
	m.pass(3)
	m.FinalizeAll()
	fleeting := m.LastBefore(hour(2))
	ix := harness.New(t, spec, m.Proxy.URL, m.listed())
	// No walk is in time, and nothing else is once the fees of the pool on Uniswap v4, which is found last, have been kept.
	m.Proxy.RefuseReads(func(r devnet.Request) bool {
		kept, _ := ix.Query(`SELECT FROM _pool_readings WHERE block_hash = bytes($1) AND states ? $2`, m.Header(fleeting).Hash().Hex(), m.pools[2].ID)
		return r.To == fleeting && (len(kept) > 0 || bytes.Contains(r.Params[0], []byte(`"to"`)))
	})
	ix.Once()
	assert.Equal(t, []string{"0|t|3", "1|t|2", "2|t|3"}, ix.Rows(`
		SELECT extract(hour FROM hour), bool_and(fee_exact), count(balance0) FROM pool_hour GROUP BY hour ORDER BY hour`))
}

// impatient serves the proxy as a provider on which a request with a long eth_call times out, and counts those.
func (m *market) impatient(longest int, timeouts *atomic.Int64) string {
	relay := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(m.Proxy.URL)))
	data := regexp.MustCompile(`"data":"0x(\w*)"`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if slices.ContainsFunc(data.FindAllSubmatch(body, -1), func(match [][]byte) bool { return len(match[1])/2 > longest }) {
			timeouts.Add(1)
			w.WriteHeader(http.StatusGatewayTimeout)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		relay.ServeHTTP(w, r)
	}))
	m.t.Cleanup(server.Close)
	return server.URL
}

func TestACallThatTimesOutIsHalved(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.Options{})
	m.trade(20*time.Minute, 1)
	m.pass(1)
	m.FinalizeAll()
	var timeouts atomic.Int64
	// The bitmap of the pool on Uniswap v4 has 116 words.
	ix := harness.New(t, spec, m.impatient(100*32, &timeouts), m.listed())
	ix.Once()
	assert.Positive(t, timeouts.Load())
	assert.Equal(t, []string{"t|3"}, ix.Rows(`SELECT bool_and(fee_exact), count(balance0) FROM pool_hour`))
}
