package server

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// transport carries a stream's messages. Those that are queued together leave in one write.
type transport interface {
	queue(cursor string, message []byte)
	flush() error
	close()
}

// accept answers with a WebSocket or with server-sent events, and returns a context that ends with the connection.
// It returns no transport if it has refused the handshake.
func accept(w http.ResponseWriter, r *http.Request) (transport, context.Context) {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
		return &eventStream{w: w}, r.Context()
	}
	s := &socket{ResponseWriter: w}
	var err error
	if s.frames, err = websocket.Accept(s, r, nil); err != nil {
		return nil, r.Context()
	}
	return s, s.frames.CloseRead(r.Context())
}

type eventStream struct {
	w      http.ResponseWriter
	queued []byte
}

func (e *eventStream) queue(cursor string, message []byte) {
	if cursor != "" {
		e.queued = append(append(append(e.queued, "id: "...), cursor...), '\n')
	}
	e.queued = append(append(append(e.queued, "data: "...), message...), "\n\n"...)
}

func (e *eventStream) flush() error {
	if len(e.queued) == 0 {
		return nil
	}
	control := http.NewResponseController(e.w)
	if err := control.SetWriteDeadline(time.Now().Add(deadAfter)); err != nil {
		return err
	}
	_, err := e.w.Write(e.queued)
	if e.queued = e.queued[:0]; err != nil {
		return err
	}
	return control.Flush()
}

func (e *eventStream) close() {}

// socket stands between the WebSocket library and the connection, since that would make a system call for each frame.
type socket struct {
	http.ResponseWriter
	frames *websocket.Conn
	conn   net.Conn

	mu      sync.Mutex // pongs come from another goroutine
	holding bool
	queued  []byte
}

func (s *socket) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(s.ResponseWriter).Hijack()
	if s.conn = conn; err == nil {
		buffers.Writer.Reset(writerFunc(s.write))
	}
	return conn, buffers, err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (s *socket) write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queued = append(s.queued, p...); s.holding {
		return len(p), nil
	}
	if len(s.queued) == 0 {
		return 0, nil
	}
	if err := s.conn.SetWriteDeadline(time.Now().Add(deadAfter)); err != nil {
		return 0, err
	}
	_, err := s.conn.Write(s.queued)
	s.queued = s.queued[:0]
	return len(p), err
}

func (s *socket) hold(holding bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holding = holding
}

func (s *socket) queue(_ string, message []byte) {
	s.hold(true)
	_ = s.frames.Write(context.Background(), websocket.MessageText, message) // it fails only once the context of accept has ended
}

func (s *socket) flush() error {
	s.hold(false)
	_, err := s.write(nil)
	return err
}

func (s *socket) close() { _ = s.frames.Close(websocket.StatusTryAgainLater, "") }
