package rpc

import (
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

const (
	methodSubscribe = "eth_subscribe"
	pingEvery       = 10 * time.Second
	socketTimeout   = 10 * time.Second
	largestHead     = 8 << 20
)

// HasSocket reports whether the endpoint has a WebSocket URL.
func (c *Client) HasSocket() bool { return c.config.WSURL != "" }

// SubscribeHeads passes each new head to notify, which must not block for long. It returns the context's
// error, or an Error once the socket has closed or has left a ping unanswered. The caller reconnects.
func (c *Client) SubscribeHeads(ctx context.Context, notify func(chain.Header)) error {
	failure := c.followHeads(ctx, notify)
	if err := ctx.Err(); err != nil {
		return err
	}
	return c.named(methodSubscribe, failure)
}

func (c *Client) followHeads(ctx context.Context, notify func(chain.Header)) *Error {
	if !c.HasSocket() {
		return &Error{Kind: Unsupported, detail: "there is no WebSocket URL"}
	}
	if !c.config.Budget.spend(1, true) {
		return &Error{Kind: BudgetSpent}
	}
	conn, failure := c.subscribe(ctx)
	call := &Call{method: methodSubscribe}
	if failure != nil {
		call.Err = c.named(methodSubscribe, failure)
	}
	if c.observe([]*Call{call}); failure != nil {
		return failure
	}
	defer func() { _ = conn.CloseNow() }()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		pingUntilDead(ctx, conn)
	}()
	for {
		head, failure := readMessage(ctx, conn)
		if failure != nil {
			return failure
		}
		if head != nil {
			notify(*head)
		}
	}
}

func (c *Client) subscribe(ctx context.Context) (*websocket.Conn, *Error) {
	ctx, cancel := context.WithTimeout(ctx, socketTimeout)
	defer cancel()
	options := &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: c.config.Headers, Host: c.config.Headers.Get("Host")}
	conn, response, err := websocket.Dial(ctx, c.config.WSURL, options) //nolint:bodyclose // Dial closes it
	if err != nil {
		if response != nil && response.StatusCode != http.StatusSwitchingProtocols {
			return nil, classify(refusal{status: response.StatusCode, page: true})
		}
		return nil, unreachable(err)
	}
	conn.SetReadLimit(largestHead)
	request := encodeRequest([]*Call{{method: methodSubscribe, params: []byte(`["newHeads"]`)}})
	var failure *Error
	if err := conn.Write(ctx, websocket.MessageText, request); err != nil {
		failure = unreachable(err)
	} else if _, failure = readMessage(ctx, conn); failure == nil {
		return conn, nil
	}
	_ = conn.CloseNow()
	return nil, failure
}

func pingUntilDead(ctx context.Context, conn *websocket.Conn) {
	for err := error(nil); err == nil; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pingEvery):
		}
		pong, cancel := context.WithTimeout(ctx, socketTimeout)
		err = conn.Ping(pong)
		cancel()
	}
}

// readMessage returns the head that the next message announces, if it announces one.
func readMessage(ctx context.Context, conn *websocket.Conn) (head *chain.Header, failure *Error) {
	_, message, err := conn.Read(ctx)
	if ctx.Err() != nil {
		return nil, &Error{Kind: Timeout, detail: "the socket does not answer"}
	} else if err != nil {
		return nil, unreachable(err)
	}
	d := bytesDecoder(message)
	var refused *refusal
	err = d.fields(func(key []byte) (err error) {
		switch string(key) {
		case "error":
			refused, err = d.refusal()
			return err
		case "params":
			return d.fields(func(key []byte) error {
				if string(key) != "result" || d.peek() != '{' {
					return d.skip()
				}
				head = new(chain.Header)
				return d.header(head)
			})
		}
		return d.skip()
	})
	switch {
	case err != nil:
		return nil, malformed(err)
	case refused != nil:
		return nil, classify(*refused)
	}
	return head, nil
}
