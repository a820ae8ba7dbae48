package probe

import (
	"context"
	"slices"
	"sync"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// Before an answer counts against an endpoint, its head is read this many times, in case most of the nodes
// behind it lag and the one that answered does not.
const rereadWaves, rereadsAtOnce = 4, 10

// laggingWaves is how often controls may be refused as if past the head, before their width is suspected instead.
const laggingWaves = 3

// wave runs some rounds at once, counts them, and adapts the next ones to what they met.
func (p *probe) wave(ctx context.Context, size int) {
	newRound, adapt := p.rangeRound, p.narrow
	if p.options.ByBlock {
		var known chain.Header
		if err := p.client.Do(ctx, rpc.HeaderByNumber(p.lowest, &known)); err != nil {
			p.obstacle = err
			p.rereadHead(ctx, 1)
			return
		}
		newRound = func() *round { return p.blockRound(known.Hash) }
		adapt = func(ctx context.Context, _ *rpc.Error) {
			p.ReceiptsOnly = p.ReceiptsOnly || p.client.Do(ctx, blockQuery(known.Hash, true)) == nil
		}
	}

	rounds := make([]*round, size)
	var running sync.WaitGroup
	for i := range rounds {
		r := newRound()
		rounds[i] = r
		running.Go(func() { r.run(ctx, p.client) })
	}
	running.Wait()

	var heads []uint64
	for _, r := range rounds {
		if succeeded(r.reread) {
			heads = append(heads, r.head)
		}
	}
	p.sawHeads(heads)
	p.count(rounds, p.confirmHead(ctx, rounds))

	if slices.ContainsFunc(rounds, func(r *round) bool { return succeeded(r.control) }) {
		p.spurned = 0
		return
	}
	if i := slices.IndexFunc(rounds, func(r *round) bool { return refused(r.control) }); i >= 0 {
		p.spurned++
		if refusal := rounds[i].control.Err; refusal.Kind != rpc.BeyondHead && refusal.Kind != rpc.NotFound || p.spurned > laggingWaves {
			adapt(ctx, refusal)
		}
	}
}

func (p *probe) sawHeads(heads []uint64) {
	if len(heads) > 0 {
		p.Head, p.lowest = max(p.Head, slices.Max(heads)), slices.Min(heads)
	}
}

// confirmHead reads the head again for as long as an answer seems to reach past it. It reports whether the
// head is known well enough to judge by.
func (p *probe) confirmHead(ctx context.Context, rounds []*round) bool {
	if p.options.ByBlock || p.Answered > 0 {
		return true
	}
	reads := 0
	for range rereadWaves {
		if !slices.ContainsFunc(rounds, func(r *round) bool { return r.answeredPast(p.Head) }) {
			return true
		}
		reads += p.rereadHead(ctx, rereadsAtOnce)
	}
	return reads >= rereadsAtOnce
}

// rereadHead makes separate requests, and returns how many succeeded.
func (p *probe) rereadHead(ctx context.Context, requests int) int {
	var (
		mu      sync.Mutex
		heads   []uint64
		running sync.WaitGroup
	)
	for range requests {
		running.Go(func() {
			var head uint64
			err := p.client.Do(ctx, rpc.BlockNumber(&head))
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				p.obstacle = err
			} else {
				heads = append(heads, head)
			}
		})
	}
	running.Wait()
	p.sawHeads(heads)
	return len(heads)
}

func (p *probe) count(rounds []*round, headKnown bool) {
	overtaken := false
	for _, r := range rounds {
		p.Rounds++
		if succeeded(r.next) {
			p.NextBlockAnswered++
		}
		switch answered, obstacle := r.answeredPast(p.Head), r.obstacle(); {
		case answered && headKnown:
			p.Answered++
		case answered:
			p.Inconclusive++
		case obstacle == nil:
			p.Refused++
		default:
			p.Inconclusive++
			p.obstacle, overtaken = obstacle, overtaken || succeeded(r.question)
		}
	}
	if overtaken {
		if p.overtaken++; p.racing() && !p.capped {
			p.overshoot = min(4*p.overshoot, farAhead)
		}
	}
}

// narrow finds the widest control that the endpoint takes, trying the limit that it stated and then halves.
func (p *probe) narrow(ctx context.Context, refusal *rpc.Error) {
	var overshoots []uint64
	tried := uint64(p.Overshoot)
	if 1 < refusal.MaxRange && refusal.MaxRange <= tried {
		tried = refusal.MaxRange - 1
		overshoots = append(overshoots, tried)
	}
	for tried /= 2; tried > 0; tried /= 2 {
		overshoots = append(overshoots, tried)
	}
	controls := make([]*rpc.Call, len(overshoots))
	for i, overshoot := range overshoots {
		controls[i] = p.rangeControl(overshoot)
	}
	_ = p.client.Do(ctx, controls...) // each call has its Err
	if i := slices.IndexFunc(controls, succeeded); i >= 0 {
		p.overshoot, p.capped = overshoots[i], true
	}
}
