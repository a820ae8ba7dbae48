package fetch

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

const (
	// tipTimeout keeps an endpoint that hangs from holding up the head for long.
	tipTimeout = 5 * time.Second
	// frozenAfter is how long beyond two block times the tip may stand still before the other endpoints are asked.
	frozenAfter = 3 * time.Second
)

// Tip returns the newest header. If the preferred endpoint seems to be behind, that is the highest of them all.
func (p *Pool) Tip(ctx context.Context) (chain.Header, error) {
	var tip chain.Header
	var asked *endpoint
	err := p.try(ctx, "the head", isReady, func(e *endpoint) error {
		asked = e
		return e.header(ctx, rpc.HeaderByTag(rpc.Latest, &tip))
	})
	if err != nil || !p.seemsBehind(tip.Number) {
		return tip, err
	}
	for _, e := range p.where(func(e *endpoint) bool { return e != asked && isReady(e) && !e.resting() }) {
		var other chain.Header
		err := e.attempt(ctx, func(e *endpoint) error { return e.header(ctx, rpc.HeaderByTag(rpc.Latest, &other)) })
		if err == nil && other.Number > tip.Number {
			tip = other
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.advanced = time.Now(); tip.Number > p.highest {
		p.highest = tip.Number
	}
	return tip, nil
}

func (e *endpoint) header(ctx context.Context, call *rpc.Call) error {
	ctx, cancel := context.WithTimeout(ctx, tipTimeout)
	defer cancel()
	return e.Do(ctx, call)
}

func (p *Pool) seemsBehind(tip uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if tip > p.highest {
		p.highest, p.advanced = tip, time.Now()
	}
	return tip < p.highest || time.Since(p.advanced) > 2*p.preset.BlockTime+frozenAfter
}

// Header returns the header at a height.
func (p *Pool) Header(ctx context.Context, number uint64) (chain.Header, error) {
	headers, err := p.Headers(ctx, number)
	return headers[0], err
}

// Headers returns the headers at some heights.
func (p *Pool) Headers(ctx context.Context, numbers ...uint64) ([]chain.Header, error) {
	return p.headersUnder(ctx, nil, numbers...)
}

// headersUnder is Headers, from a node whose chain has top, unless that is nil.
func (p *Pool) headersUnder(ctx context.Context, top *chain.Header, numbers ...uint64) ([]chain.Header, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	headers, calls := make([]chain.Header, len(numbers)), make([]*rpc.Call, len(numbers))
	for i, number := range numbers {
		calls[i] = rpc.HeaderByNumber(number, &headers[i])
	}
	what := "the header of " + chain.Range{From: numbers[0], To: numbers[len(numbers)-1]}.String()
	if top == nil {
		return headers, p.Do(ctx, what, calls...)
	}
	var seen chain.Header
	calls = append(calls, rpc.HeaderByNumber(top.Number, &seen))
	return headers, p.try(ctx, what, isReady, func(e *endpoint) error {
		if err := e.Do(ctx, calls...); err != nil || seen.Hash == top.Hash {
			return err
		}
		return ErrFork
	})
}

// Branch returns the headers of a range as one chain, linked by parent hashes to the last. That one is tip if it can be.
// Final blocks need no tip.
func (p *Pool) Branch(ctx context.Context, r chain.Range, tip *chain.Header) ([]chain.Header, error) {
	if tip == nil && p.witness(r.To) != nil {
		last, err := p.FinalHeaders(ctx, r.To)
		if err != nil {
			return nil, err
		}
		tip = &last[0]
	}
	var numbers []uint64
	for n := r.From; n <= r.To; n++ {
		numbers = append(numbers, n)
	}
	known := tip != nil && tip.Number == r.To
	if known {
		numbers = numbers[:len(numbers)-1]
	}
	headers, err := p.Headers(ctx, numbers...)
	if known {
		headers = append(headers, *tip)
	}
	for i := len(headers) - 2; i >= 0 && err == nil; i-- {
		if parent := headers[i+1].Parent; headers[i].Hash != parent {
			number := headers[i].Number
			if err = p.Do(ctx, chain.Block(number), rpc.HeaderByHash(parent, &headers[i])); err == nil && headers[i].Number != number {
				err = &Failure{r.String(), errors.New("a header's parent is not at the height below it")}
			}
		}
	}
	return headers, err
}

// Votes counts the answers to whether a block is canonical. Those of nodes that do not have its height are left out.
type Votes struct{ Same, Different, Failed int }

// Vote asks about a block in separate requests to all endpoints, so as to reach different nodes.
func (p *Pool) Vote(ctx context.Context, number uint64, hash chain.Hash, asks int) (votes Votes) {
	voters := p.ranked(isReady)
	var mu sync.Mutex
	var group sync.WaitGroup
	for i := range min(len(voters), 1) * max(asks, len(voters)) {
		group.Go(func() {
			var h chain.Header
			err := voters[i%len(voters)].header(ctx, rpc.HeaderByNumber(number, &h))
			mu.Lock()
			defer mu.Unlock()
			switch kind := rpc.KindOf(err); {
			case err == nil && h.Hash == hash:
				votes.Same++
			case err == nil:
				votes.Different++
			case kind != rpc.NotFound && kind != rpc.BeyondHead:
				votes.Failed++
			}
		})
	}
	group.Wait()
	return votes
}

// ErrSilent is the cause with which to cancel a subscription that no longer delivers.
var ErrSilent = errors.New("it has fallen silent")

// HasSocket reports whether any endpoint has a WebSocket URL.
func (p *Pool) HasSocket() bool { return len(p.where((*endpoint).HasSocket)) > 0 }

// Subscribe passes on the heads of an endpoint's WebSocket until that or the context ends. Attempts go round the
// endpoints, starting with the preferred one at 0.
func (p *Pool) Subscribe(ctx context.Context, attempt int, notify func(chain.Header)) {
	candidates := p.ranked(func(e *endpoint) bool { return isReady(e) && e.HasSocket() })
	if len(candidates) == 0 {
		return
	}
	e := candidates[attempt%len(candidates)]
	connected := p.metrics.SocketConnected.WithLabelValues(e.Name())
	err := e.SubscribeHeads(ctx, func(h chain.Header) {
		connected.Set(1)
		notify(h)
	})
	connected.Set(0)
	if cause := context.Cause(ctx); cause == nil || errors.Is(cause, ErrSilent) {
		err = cmp.Or(cause, err)
		p.metrics.SocketDisconnects.WithLabelValues(e.Name()).Inc()
		p.log.Warn("polling for heads until the WebSocket is back", "endpoint", e.Name(), "error", err)
	}
}
