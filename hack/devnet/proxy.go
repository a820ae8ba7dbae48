package devnet

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
)

// Proxy serves a node over HTTP, with its timestamps rescaled, and with faults that can be switched while it runs.
type Proxy struct {
	URL string

	node     *Node
	server   *httptest.Server
	upstream *http.Client

	mu       sync.Mutex
	faults   faults
	calls    map[string]int
	requests int
}

type faults struct {
	latency time.Duration
	dropped func(types.Log) bool
	refused func(Request) bool
	behind  func() tips
	hooks   []func(Request)
	memory  *sync.Map
}

// NewProxy listens on a free port of 127.0.0.1.
func NewProxy(n *Node) *Proxy {
	p := &Proxy{node: n, calls: map[string]int{}}
	p.upstream = &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}}
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.URL = p.server.URL
	return p
}

func (p *Proxy) Close() {
	p.server.Close()
	p.upstream.CloseIdleConnections()
}

// SetLatency delays each HTTP request, be it one call or a batch.
func (p *Proxy) SetLatency(d time.Duration) { p.change(func(f *faults) { f.latency = d }) }

// DropLogs leaves the chosen logs out of eth_getLogs, though not out of receipts. nil ends that.
func (p *Proxy) DropLogs(chosen func(types.Log) bool) {
	p.change(func(f *faults) { f.dropped = chosen })
}

// RefuseState answers reads of the chosen blocks' state as a node that has pruned it. nil ends that.
func (p *Proxy) RefuseState(chosen func(block uint64) bool) {
	p.RefuseReads(func(r Request) bool { return chosen != nil && chosen(r.To) })
}

// RefuseReads is RefuseState for single calls.
func (p *Proxy) RefuseReads(chosen func(Request) bool) {
	p.change(func(f *faults) { f.refused = chosen })
}

// Lag answers as a node that is so many blocks behind. Lag(0) ends that, and a stall.
func (p *Proxy) Lag(blocks uint64) {
	p.change(func(f *faults) {
		f.behind = nil
		if blocks > 0 {
			f.behind = func() tips { return p.node.tips().less(blocks) }
		}
	})
}

// Stall answers as a node that gets no block after the present head.
func (p *Proxy) Stall() {
	last := p.node.tips()
	p.change(func(f *faults) { f.behind = func() tips { return last } })
}

// Remember answers each call from now on as it was first answered, so that a benchmark can leave out the node's work.
func (p *Proxy) Remember() { p.change(func(f *faults) { f.memory = &sync.Map{} }) }

// Before runs hook ahead of each call, side by side when the calls are. It may mine, and switch faults.
func (p *Proxy) Before(hook func(Request)) {
	p.change(func(f *faults) { f.hooks = append(slices.Clip(f.hooks), hook) })
}

// Once runs hook ahead of the first call that matches, and then closes the channel.
func (p *Proxy) Once(matches func(Request) bool, hook func()) <-chan struct{} {
	var taken atomic.Bool
	done := make(chan struct{})
	p.Before(func(r Request) {
		if !taken.Load() && matches(r) && !taken.Swap(true) {
			defer close(done)
			hook()
		}
	})
	return done
}

// Calls counts the calls of these methods so far, or of all when none is given.
func (p *Proxy) Calls(methods ...string) (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for method, calls := range p.calls {
		if len(methods) == 0 || slices.Contains(methods, method) {
			count += calls
		}
	}
	return count
}

// Requests counts the HTTP requests so far.
func (p *Proxy) Requests() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

// change edits the faults or the counts, and returns the faults.
func (p *Proxy) change(edit func(*faults)) faults {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit(&p.faults)
	return p.faults
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	batch := bytes.HasPrefix(bytes.TrimSpace(body), []byte("["))
	if !batch {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	var calls []message
	if err != nil || json.Unmarshal(body, &calls) != nil || len(calls) == 0 {
		http.Error(w, "this is no JSON-RPC request", http.StatusBadRequest)
		return
	}
	time.Sleep(p.change(func(*faults) { p.requests++ }).latency)
	answers := make([][]byte, len(calls))
	for i, call := range calls {
		for _, hook := range p.change(func(*faults) { p.calls[call.Method]++ }).hooks {
			hook(p.node.describe(call, p.node.tips()))
		}
		if answers[i], err = p.recall(r.Context(), call, p.change(func(*faults) {})); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
	}
	body = bytes.Join(answers, []byte(","))
	if batch {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // the client may have left
}
