package limits_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func plainly(start, repeated string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, endless(start, repeated)) }
}

// gzipped repeats one member of a gzip stream, which unpacks to a thousand times its size.
func gzipped(start, repeated string) http.HandlerFunc {
	member := func(text string) string {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = io.WriteString(w, text)
		_ = w.Close()
		return packed.String()
	}
	serve := plainly(member(start), member(strings.Repeat(repeated, 1<<20)))
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		serve(w, r)
	}
}

func TestEndlessAnswersToAProbe(t *testing.T) {
	for name, serve := range map[string]http.HandlerFunc{
		"a string":    plainly(`{"id":1,"result":"0x`, "0"),
		"nesting":     plainly(`{"id":1,"error":`, "["),
		"replies":     plainly(`[`, "{},"),
		"a gzip bomb": gzipped(`{"id":1,"result":`, " "),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			endpoint := httptest.NewServer(serve)
			defer endpoint.Close()
			requireRefusal(t, "the answer is over", nil, "probe", endpoint.URL)
		})
	}
}

func TestAnOversizedNoticeCostsOnlyItsSocket(t *testing.T) {
	t.Parallel()
	c := fakechain.New(t)
	c.MineEmpty(200)
	socket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = conn.CloseNow() }()
		for range 2 { // the chain's id, and the subscription's
			_, _, _ = conn.Read(r.Context())
			_ = conn.Write(r.Context(), websocket.MessageText, fmt.Appendf(nil, `{"id":1,"result":"%#x"}`, c.ID()))
		}
		_ = conn.Write(r.Context(), websocket.MessageText, []byte("{}"+strings.Repeat(" ", 8<<20)))
		_, _, _ = conn.Read(r.Context()) // until the indexer hangs up
	}))
	t.Cleanup(socket.Close)
	ix := harness.Start(t, `chainId: %d
		headDepth: 0
		pollInterval: 50ms
		endpoints: [{name: main, url: %q, wsURL: %q}]
		contracts: [{name: token, allAddresses: true, abi: {standard: erc20}}]`, c.ID(), c.Endpoint().URL(), "ws://"+socket.Listener.Addr().String())
	ix.AwaitMetric(`subscription_disconnects_total{endpoint="main"}`, 1)
	ix.AwaitOutput("over 8 MiB")
	ix.AwaitScanned(c.MineEmpty(1))
}

func TestIndexingOutlastsAGzipBomb(t *testing.T) {
	t.Parallel()
	c, token := fakechain.New(t), fakechain.Address(1)
	c.MineLogs(fakechain.Transfer(token, fakechain.Address(2), fakechain.Address(3), 7))
	c.MineEmpty(200)
	target, err := url.Parse(c.Endpoint().URL())
	require.NoError(t, err)
	honest := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL = target }}
	bomb := gzipped(`[{"id":2,"result":[{"data":"0x`, "0")
	var dropped atomic.Bool
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(`"fromBlock":"0x1"`)) && dropped.CompareAndSwap(false, true) {
			bomb(w, r)
		} else {
			honest.ServeHTTP(w, r)
		}
	}))
	defer endpoint.Close()

	ix := harness.New(t, `chainId: %d
		endpoints: [{name: main, url: %q}]
		contracts: [{name: token, addresses: [%q], abi: {standard: erc20}, startBlock: 1}]`, c.ID(), endpoint.URL, token)
	ix.Once()
	assert.True(t, dropped.Load())
	assert.Equal(t, []string{"7"}, ix.Rows(`SELECT value FROM token_transfer`))
}
