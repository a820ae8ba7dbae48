package rpc

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

func withSocket(c *Config) { c.WSURL = "ws://node.test/key" }

// socket sends the messages once subscribed to, and stays open for the test. It answers pings only if alive.
func socket(t *testing.T, alive bool, messages ...string) *Client {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OnPingReceived: func(context.Context, []byte) bool { return alive }})
		if !assert.NoError(t, err) {
			return
		}
		defer func() { _ = conn.CloseNow() }()
		_, subscription, _ := conn.Read(t.Context())
		assert.JSONEq(t, `{"jsonrpc":"2.0","id":1,"method":"eth_subscribe","params":["newHeads"]}`, string(subscription))
		for _, message := range messages {
			_ = conn.Write(t.Context(), websocket.MessageText, []byte(message))
		}
		_, _, _ = conn.Read(t.Context())
	}, withSocket)
}

func notification(n int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"eth_subscription","params":{"subscription":"0x7","result":%s}}`, headerJSON(n))
}

func TestSubscriptionLastsAsLongAsItsSocket(t *testing.T) {
	for _, alive := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
			defer cancel()
			var heads []uint64
			client := socket(t, alive, seven(request{ID: 1}), notification(5), notification(6))
			err := client.SubscribeHeads(ctx, func(h chain.Header) { heads = append(heads, h.Number) })
			assert.Equal(t, []uint64{5, 6}, heads)
			if alive {
				require.ErrorIs(t, err, context.DeadlineExceeded)
			} else {
				assert.Equal(t, Timeout, KindOf(err))
			}
		})
	}
}

func TestSubscriptionRefused(t *testing.T) {
	for want, client := range map[Kind]*Client{
		Unsupported: socket(t, true, request{ID: 1}.refusal("notifications not supported")),
		Auth:        serve(t, fixed(http.StatusUnauthorized, "key"), withSocket),
	} {
		err := client.SubscribeHeads(t.Context(), nil)
		assert.Equal(t, want, KindOf(err))
		assert.NotContains(t, err.Error(), "key")
	}
}
