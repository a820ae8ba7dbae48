package fakechain

import (
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Secret is in every endpoint's URL, and must be in nothing that the code under test prints.
const Secret = "n0t-for-the-l0gs"

const path = "/rpc/key=" + Secret

// Endpoint serves a Chain over HTTP and WebSocket on a loopback port.
type Endpoint struct {
	chain   *Chain
	server  *httptest.Server
	sockets sync.WaitGroup
	changed signal

	mu      sync.Mutex
	faults  Faults
	rng     *rand.Rand
	limiter *rate.Limiter
	calls   map[string]int
	queries []LogQuery
	holds   []*Hold
}

// Endpoint starts an endpoint with the faults that the edits set.
func (c *Chain) Endpoint(edits ...func(*Faults)) *Endpoint {
	e := &Endpoint{
		chain: c, faults: Faults{FinalityDepth: DefaultFinalityDepth},
		rng: rand.New(rand.NewPCG(1, 2)), calls: map[string]int{},
	}
	for _, edit := range edits {
		e.Set(edit)
	}
	// The test's own context ends before its cleanups, which may still need the endpoint.
	ctx, stop := context.WithCancel(context.Background())
	e.server = httptest.NewUnstartedServer(http.HandlerFunc(e.serveHTTP))
	e.server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	e.server.Start()
	c.t.Cleanup(func() {
		stop()
		e.server.CloseClientConnections()
		e.server.Close()
		e.sockets.Wait()
	})
	return e
}

// URL returns the HTTP address.
func (e *Endpoint) URL() string { return e.server.URL + path }

// WSURL returns the WebSocket address.
func (e *Endpoint) WSURL() string { return "ws" + strings.TrimPrefix(e.URL(), "http") }

// Set changes the faults for the calls that follow.
func (e *Endpoint) Set(edit func(*Faults)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	edit(&e.faults)
	if limit := e.faults.RateLimit; e.limiter == nil || e.limiter.Burst() != limit {
		e.limiter = rate.NewLimiter(rate.Limit(limit), limit)
	}
	e.changed.raise()
}

// Heal takes away all faults, and releases all holds.
func (e *Endpoint) Heal() {
	e.Set(func(f *Faults) { *f = Faults{FinalityDepth: DefaultFinalityDepth} })
	for _, h := range e.currentHolds() {
		h.Release()
	}
}

// Count returns the calls received of the methods, or of all if none is named. Refused calls count too.
func (e *Endpoint) Count(methods ...string) (calls int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for method, count := range e.calls {
		if len(methods) == 0 || slices.Contains(methods, method) {
			calls += count
		}
	}
	return calls
}

// LogQueries returns the eth_getLogs calls that reached the node, whether or not they were within its limits.
func (e *Endpoint) LogQueries() []LogQuery {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.queries)
}

// ResetCounts forgets what Count and LogQueries report.
func (e *Endpoint) ResetCounts() {
	e.mu.Lock()
	defer e.mu.Unlock()
	clear(e.calls)
	e.queries = nil
}

func (e *Endpoint) currentFaults() Faults {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.faults
}

func (e *Endpoint) draw(share float64) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return share > 0 && e.rng.Float64() < share
}

// admit counts the calls, and reports whether the rate limit allows them. A batch larger than a second's
// allowance takes all of it, so that it can pass at all.
func (e *Endpoint) admit(calls []request) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, call := range calls {
		e.calls[call.Method]++
	}
	return e.faults.RateLimit == 0 || e.limiter.AllowN(time.Now(), min(len(calls), e.faults.RateLimit))
}

func (e *Endpoint) record(query LogQuery) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.queries = append(e.queries, query)
}

// pickNode returns the node that answers the next call.
func (e *Endpoint) pickNode() *node {
	f := e.currentFaults()
	var lag uint64
	if f.LagShare == 0 || e.draw(f.LagShare) {
		lag = f.Lag
	}
	return &node{view: e.chain.viewOf(e.draw(f.Stuck), lag), Faults: f, endpoint: e}
}
