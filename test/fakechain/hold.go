package fakechain

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
)

// Hold keeps some calls waiting for their answer.
type Hold struct {
	// Release lets the waiting calls go on, and all that follow.
	Release func()

	method   string
	params   *regexp.Regexp
	released chan struct{}
	caught   atomic.Int64
}

// Hold keeps back the calls of a method whose parameters, as JSON, match a regular expression in either case.
// A token's address or an event's topic tells the indexer's eth_getLogs from the probe's. It acts beside any faults.
func (e *Endpoint) Hold(method, pattern string) *Hold {
	h := &Hold{method: method, params: regexp.MustCompile("(?i)" + pattern), released: make(chan struct{})}
	h.Release = sync.OnceFunc(func() { close(h.released) })
	e.mu.Lock()
	defer e.mu.Unlock()
	e.holds = append(e.holds, h)
	return h
}

// Caught returns how many calls have matched so far.
func (h *Hold) Caught() int { return int(h.caught.Load()) }

func (e *Endpoint) currentHolds() []*Hold {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.holds)
}

func (e *Endpoint) awaitRelease(ctx context.Context, call request) {
	for _, h := range e.currentHolds() {
		if h.method == call.Method && h.params.Match(fmt.Appendf(nil, "%s", call.Params)) {
			h.caught.Add(1)
			select {
			case <-h.released:
			case <-ctx.Done():
			}
		}
	}
}
