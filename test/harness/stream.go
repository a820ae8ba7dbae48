package harness

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/coder/websocket"
)

// Stream is a connection that brings messages. It ends with the context that it was opened under, or on Close.
type Stream struct {
	Next  func() ([]byte, error)
	Close func()
}

// Decode reads the next message as JSON.
func (s *Stream) Decode(into any) error {
	data, err := s.Next()
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// DialEvents opens a URL's server-sent events.
func DialEvents(ctx context.Context, url string) (*Stream, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	return RequestEvents(request)
}

// RequestEvents is DialEvents for a request with headers or a body. An answer other than 200 is an error that quotes it.
func RequestEvents(request *http.Request) (*Stream, error) {
	request.Header.Set("Accept", "text/event-stream")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK {
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return nil, fmt.Errorf("%s: %s", reply.Status, body)
	}
	return ReadEvents(reply.Body), nil
}

// ReadEvents gives the data of each server-sent event in a body.
func ReadEvents(body io.ReadCloser) *Stream {
	lines := bufio.NewReader(body)
	return &Stream{Close: func() { _ = body.Close() }, Next: func() ([]byte, error) {
		for {
			line, err := lines.ReadBytes('\n')
			if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok || err != nil {
				return data, err
			}
		}
	}}
}

// DialSocket opens a URL as a WebSocket.
func DialSocket(ctx context.Context, url string) (*Stream, error) {
	conn, _, err := websocket.Dial(ctx, url, nil) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1)
	s := &Stream{Close: func() { _ = conn.CloseNow() }, Next: func() ([]byte, error) {
		_, data, err := conn.Read(ctx)
		return data, err
	}}
	context.AfterFunc(ctx, s.Close)
	return s, nil
}
