package signals

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/coder/websocket"
)

type message struct {
	Type, Cursor, Message string
	Live                  bool
	Data                  signal
}

// A transport connects to a stream until the context ends, and returns what reads its messages.
type transport func(ctx context.Context, url, cursor string) (next func() (message, error), err error)

func overSocket(ctx context.Context, url, cursor string) (func() (message, error), error) {
	conn, _, err := websocket.Dial(ctx, url+"&cursor="+cursor, nil) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.CloseNow() })
	return func() (m message, err error) {
		_, data, err := conn.Read(ctx)
		if err != nil {
			return m, err
		}
		return m, json.Unmarshal(data, &m)
	}, nil
}

func overEvents(ctx context.Context, url, cursor string) (func() (message, error), error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	request.Header.Set("Last-Event-ID", cursor)
	next, err := events(request)
	return func() (m message, err error) {
		data, err := next()
		if err != nil {
			return m, err
		}
		return m, json.Unmarshal([]byte(data), &m)
	}, err
}

// events returns what reads the data of a request's server-sent events.
func events(request *http.Request) (func() (string, error), error) {
	reply, err := http.DefaultClient.Do(request) //nolint:bodyclose // the request's context closes it
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the stream answers %s", reply.Status)
	}
	lines := bufio.NewReader(reply.Body)
	return func() (string, error) {
		for {
			line, err := lines.ReadString('\n')
			if data, ok := strings.CutPrefix(line, "data: "); ok || err != nil {
				return data, err
			}
		}
	}, nil
}
