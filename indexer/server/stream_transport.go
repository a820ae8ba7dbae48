package server

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"
)

const (
	// closingTime is how long a WebSocket's peer has to answer our close.
	closingTime                 = 5 * time.Second
	tryAgainLater ws.StatusCode = 1013
)

// transport carries a stream's messages. Framing is apart from writing, so that many messages leave in one system call.
type transport interface {
	frame(out *bytes.Buffer, cursor, message []byte)
	write(frames []byte) error
	SetWriteDeadline(time.Time) error
	close()
}

// accept answers with a WebSocket or with server-sent events, and returns a context that ends with the connection.
// It returns no transport if it has refused the handshake. Other web sites have been turned away by checkSite.
func accept(w http.ResponseWriter, r *http.Request) (transport, context.Context) {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
		return eventStream{w, http.NewResponseController(w)}, r.Context()
	}
	conn, buffered, _, err := ws.HTTPUpgrader{Header: w.Header()}.Upgrade(r, w)
	if err != nil {
		if conn != nil {
			_ = conn.Close()
		}
		return nil, r.Context()
	}
	ctx, cancel := context.WithCancel(r.Context())
	s := &socket{Conn: conn, unheard: ctx.Done()}
	go func() {
		defer cancel()
		s.answer(buffered)
	}()
	return s, ctx
}

type eventStream struct {
	body io.Writer
	*http.ResponseController
}

func (eventStream) frame(out *bytes.Buffer, cursor, message []byte) {
	if cursor != nil {
		out.WriteString("id: ")
		out.Write(cursor)
		out.WriteByte('\n')
	}
	out.WriteString("data: ")
	out.Write(message)
	out.WriteString("\n\n")
}

func (e eventStream) write(frames []byte) error {
	if _, err := e.body.Write(frames); err != nil {
		return err
	}
	return e.Flush()
}

func (eventStream) close() {}

// socket is a WebSocket. Each write holds whole frames, so those of two goroutines cannot mix.
type socket struct {
	net.Conn
	// unheard is closed once the peer is no longer listened to.
	unheard <-chan struct{}
	closed  atomic.Bool
}

func (*socket) frame(out *bytes.Buffer, _, message []byte) {
	_ = ws.WriteFrame(out, ws.NewTextFrame(message)) // a buffer does not fail
}

func (s *socket) write(frames []byte) error {
	if s.closed.Load() {
		return net.ErrClosed
	}
	_, err := s.Write(frames)
	if err != nil { // nothing may follow a part of a frame
		_ = s.Close()
	}
	return err
}

// answer replies to pings until the peer closes, fails, or sends a message, for which a stream has no use.
func (s *socket) answer(peer io.Reader) {
	frames, reply := wsutil.NewServerSideReader(peer), new(bytes.Buffer)
	for handle := wsutil.ControlFrameHandler(reply, ws.StateServerSide); ; reply.Reset() {
		header, err := frames.NextFrame()
		if err != nil || !header.OpCode.IsControl() {
			s.sendClose(closeFrame(ws.StatusPolicyViolation))
			return
		}
		if handle(header, frames) != nil {
			s.sendClose(reply.Bytes())
			return
		}
		_ = s.write(reply.Bytes()) // a failure ends the next read
	}
}

func closeFrame(code ws.StatusCode) []byte {
	return ws.MustCompileFrame(ws.NewCloseFrame(ws.NewCloseFrameBody(code, "")))
}

// sendClose writes the last frame, unless one has been.
func (s *socket) sendClose(frame []byte) {
	if !s.closed.Swap(true) {
		_ = s.SetDeadline(time.Now().Add(closingTime))
		_, _ = s.Write(frame) // the peer may have gone
	}
}

func (s *socket) close() {
	s.sendClose(closeFrame(tryAgainLater))
	<-s.unheard
	_ = s.Close()
}
