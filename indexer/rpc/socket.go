package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

const (
	methodSubscribe = "eth_subscribe"
	pingEvery       = 10 * time.Second
	socketTimeout   = 10 * time.Second
	largestNotice   = 8 << 20
)

// HasSocket reports whether the endpoint has a WebSocket URL.
func (c *Client) HasSocket() bool { return c.config.WSURL != "" }

// SubscribeHeads passes each new head to notify, which must not block for long. It returns the context's
// error, or an Error once the socket has closed or has left a ping unanswered. The caller reconnects.
func (c *Client) SubscribeHeads(ctx context.Context, notify func(chain.Header)) error {
	return c.Subscribe(ctx, `["newHeads"]`, func(result []byte) error {
		head, err := ParseHeader(result)
		if err == nil {
			notify(head)
		}
		return err
	})
}

// Subscribe is SubscribeHeads for any subscription. An error from notify says that a result is malformed.
func (c *Client) Subscribe(ctx context.Context, params string, notify func(result []byte) error) error {
	failure := c.follow(ctx, params, notify)
	if err := ctx.Err(); err != nil {
		return err
	}
	return c.named(methodSubscribe, failure)
}

func (c *Client) follow(ctx context.Context, params string, notify func([]byte) error) *Error {
	if !c.HasSocket() {
		return &Error{Kind: Unsupported, detail: "there is no WebSocket URL"}
	}
	if !c.config.Budget.spend(1, true) {
		return &Error{Kind: BudgetSpent}
	}
	conn, failure := c.subscribe(ctx, params)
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
		result, failure := readMessage(ctx, conn)
		if failure != nil {
			return failure
		}
		if len(result) == 0 || string(result) == "null" {
			continue
		}
		if err := notify(result); err != nil {
			return malformed(err)
		}
	}
}

func (c *Client) subscribe(ctx context.Context, params string) (*websocket.Conn, *Error) {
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
	conn.SetReadLimit(largestNotice)
	failure := c.checkChain(ctx, conn)
	if failure == nil {
		_, failure = ask(ctx, conn, &Call{method: methodSubscribe, params: []byte(params)})
	}
	if failure != nil {
		_ = conn.CloseNow()
		return nil, failure
	}
	return conn, nil
}

// checkChain fails if the socket names another chain. One that takes nothing but subscriptions passes.
func (c *Client) checkChain(ctx context.Context, conn *websocket.Conn) *Error {
	if c.config.ChainID == 0 {
		return nil
	}
	var id uint64
	call := ChainID(&id)
	result, failure := ask(ctx, conn, call)
	if failure != nil && !failure.Refused() {
		return failure
	}
	if failure != nil || call.read(bytesDecoder(result)) != nil || id == c.config.ChainID {
		return nil
	}
	return &Error{Kind: Unsupported, detail: fmt.Sprintf("the WebSocket serves chain %d, not chain %d; correct its URL", id, c.config.ChainID)}
}

func ask(ctx context.Context, conn *websocket.Conn, call *Call) ([]byte, *Error) {
	if err := conn.Write(ctx, websocket.MessageText, encodeRequest([]*Call{call})); err != nil {
		return nil, unreachable(err)
	}
	return readMessage(ctx, conn)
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

// readMessage returns what the next message answers or announces, if anything.
func readMessage(ctx context.Context, conn *websocket.Conn) ([]byte, *Error) {
	_, text, err := conn.Read(ctx)
	switch {
	case ctx.Err() != nil:
		return nil, &Error{Kind: Timeout, detail: "the socket does not answer"}
	case errors.Is(err, websocket.ErrMessageTooBig):
		return nil, &Error{Kind: Unreachable, detail: fmt.Sprintf("a message is over %d MiB", largestNotice>>20)}
	case err != nil:
		return nil, unreachable(err)
	}
	var message struct {
		Error, Result json.RawMessage
		Params        struct{ Result json.RawMessage }
	}
	var refused *refusal
	if err = json.Unmarshal(text, &message); err == nil && message.Error != nil {
		refused, err = bytesDecoder(message.Error).refusal()
	}
	switch {
	case err != nil:
		return nil, malformed(err)
	case refused != nil:
		return nil, classify(*refused)
	case message.Result != nil:
		return message.Result, nil
	}
	return message.Params.Result, nil
}
