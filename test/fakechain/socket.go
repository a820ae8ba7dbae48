package fakechain

import (
	"context"
	"net/http"
	"sync"

	"github.com/coder/websocket"
)

const (
	subscriptionID = `"0x1"`
	// maxAnnounced bounds the notifications for blocks that are mined at once. The earliest are left out.
	maxAnnounced = 128
)

// socket is one WebSocket, with at most one subscription to newHeads.
type socket struct {
	endpoint *Endpoint
	conn     *websocket.Conn

	mu        sync.Mutex // held until a reply is sent, so that no notification overtakes the subscription's id
	announced *block     // the subscriber's head; nil without a subscription
}

func (e *Endpoint) serveSocket(w http.ResponseWriter, r *http.Request) {
	if e.currentFaults().Down {
		panic(http.ErrAbortHandler)
	}
	e.sockets.Add(1)
	defer e.sockets.Done()
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		OnPingReceived: func(context.Context, []byte) bool { return !e.currentFaults().SilentSocket },
	})
	if err != nil {
		return
	}
	defer conn.CloseNow()
	conn.SetReadLimit(-1)

	s := &socket{endpoint: e, conn: conn}
	ctx, stop := context.WithCancel(r.Context())
	var announcer sync.WaitGroup
	defer announcer.Wait()
	defer stop()
	announcer.Go(func() {
		defer stop()
		s.announceHeads(ctx)
	})
	for {
		_, message, err := conn.Read(ctx)
		if err != nil {
			return
		}
		s.reply(ctx, message)
	}
}

func (s *socket) reply(ctx context.Context, message []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var out response
	s.endpoint.respond(ctx, &out, message, s)
	s.send(ctx, out.text)
}

func (s *socket) send(ctx context.Context, message text) {
	if f := s.endpoint.currentFaults(); !f.SilentSocket && !f.Down {
		_ = s.conn.Write(ctx, websocket.MessageText, message) // a failure closes the socket, which the reader sees
	}
}

// announceHeads runs until the socket is to be closed.
func (s *socket) announceHeads(ctx context.Context) {
	for {
		chainChanged, faultsChanged := s.endpoint.chain.changed.next(), s.endpoint.changed.next()
		if s.endpoint.currentFaults().Down {
			return
		}
		s.announce(ctx)
		select {
		case <-chainChanged:
		case <-faultsChanged:
		case <-ctx.Done():
			return
		}
	}
}

// announce sends the blocks above the subscriber's head, or the tip alone of a fork that is no longer.
func (s *socket) announce(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.announced == nil {
		return
	}
	n := s.endpoint.pickNode()
	if n.byNumber(n.head).hash == s.announced.hash {
		return
	}
	for number := max(min(s.announced.number+1, n.head), below(n.head, maxAnnounced-1)); number <= n.head; number++ {
		s.announced = n.byNumber(number)
		var out text
		out.raw(`{"jsonrpc":"2.0","method":"eth_subscription","params":{"subscription":` + subscriptionID + `,"result":`)
		out.block(s.announced, noTransactions)
		s.send(ctx, *out.raw("}}"))
	}
}

func (n *node) subscribe(out *text, params params) *Error {
	var kind string
	if err := params.decode(&kind); err != nil {
		return err
	}
	if n.socket == nil || kind != "newHeads" {
		return errorf(codeNoMethod, "notifications not supported")
	}
	n.socket.announced = n.byNumber(n.head)
	out.raw(subscriptionID)
	return nil
}

func (n *node) unsubscribe(out *text) *Error {
	if n.socket == nil || n.socket.announced == nil {
		return errorf(codeServer, "subscription not found")
	}
	n.socket.announced = nil
	out.raw("true")
	return nil
}
