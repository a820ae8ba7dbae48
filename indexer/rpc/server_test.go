package rpc

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// pipes is a listener without sockets, so that it works under a fake clock.
type pipes struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (p *pipes) Addr() net.Addr { return &net.UnixAddr{} }

func (p *pipes) Close() error {
	close(p.closed)
	return nil
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case p.conns <- far:
		return near, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// serve returns a client of the handler.
func serve(t testing.TB, handler http.HandlerFunc, edits ...func(*Config)) *Client {
	listener := &pipes{conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	config := Config{Name: "main", URL: "http://node.test", Dial: listener.dial}
	for _, edit := range edits {
		edit(&config)
	}
	client, err := New(config)
	require.NoError(t, err)
	t.Cleanup(func() {
		client.Close()
		_ = server.Close()
	})
	return client
}

func fixed(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

type request struct {
	ID     int
	Method string
	Params json.RawMessage
}

func (r request) result(text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":%s}`, r.ID, text)
}

func (r request) refusal(message string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"error":{"code":-32000,"message":%q}}`, r.ID, message)
}

func seven(r request) string { return r.result(`"0x7"`) }

// node hands each request's calls to answer, and writes what it returns.
func node(answer func(w http.ResponseWriter, calls []request) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var calls []request
		if err := json.Unmarshal([]byte("["+strings.Trim(string(body), "[]")+"]"), &calls); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = io.WriteString(w, answer(w, calls))
	}
}

func each(calls []request, reply func(request) string) string {
	var all []string
	for _, call := range calls {
		all = append(all, reply(call))
	}
	if len(all) == 1 {
		return all[0]
	}
	return "[" + strings.Join(all, ",") + "]"
}

var honest = node(func(_ http.ResponseWriter, calls []request) string { return each(calls, seven) })

func heights(n int) (calls []*Call) {
	for range n {
		calls = append(calls, BlockNumber(new(uint64)))
	}
	return calls
}

func word(n int) string { return fmt.Sprintf(`"0x%064x"`, uint64(n)*0x9e3779b97f4a7c15) }

func headerJSON(n int) string {
	return fmt.Sprintf(`{"number":"%#x","hash":%s,"parentHash":%s,"timestamp":"0x64","transactions":[]}`, n, word(n), word(n+1))
}

// logJSON is the n-th of a series of ERC-20 transfers, a hundred to a block.
func logJSON(n int) string {
	return fmt.Sprintf(`{"address":"0x%040x","topics":[%s,%s,%s],"data":%s,"blockNumber":"%#x","transactionHash":%s,`+
		`"transactionIndex":"%#x","blockHash":%s,"blockTimestamp":"0x6553f100","logIndex":"%#x","removed":false}`,
		0xa11ce, word(1), word(n+2), word(n+3), word(n+4), n/100, word(n+5), n%100, word(n/100), n%100)
}

func logsJSON(n int) string {
	all := make([]string, n)
	for i := range all {
		all[i] = logJSON(i)
	}
	return "[" + strings.Join(all, ",") + "]"
}

func anyLogs(out *[]chain.Log) *Call { return Logs(chain.Filter{}, chain.Range{To: 9}, out) }
