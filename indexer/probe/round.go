package probe

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// farAhead is more blocks than any chain grows during a round.
const farAhead = 100_000

// round is one request, so that behind a load balancer its calls are likely to reach the same node.
type round struct {
	control  *rpc.Call // must succeed for a refusal to count
	next     *rpc.Call // up to the next block, which may succeed
	question *rpc.Call // must be refused
	// far lies wholly past the head. Its refusal proves nothing, since anvil refuses it and clamps the
	// question, but its answer stands on a chain that overtakes the question.
	far    *rpc.Call
	reread *rpc.Call

	from, to uint64 // of the question
	head     uint64 // read after the answers
	// uneven means that the control is narrower than the question, as it must be at block 0.
	uneven bool
}

func (r *round) run(ctx context.Context, client *rpc.Client) {
	r.reread = rpc.BlockNumber(&r.head)
	calls := []*rpc.Call{r.control, r.next, r.question, r.far, r.reread}
	_ = client.Do(ctx, slices.DeleteFunc(calls, func(call *rpc.Call) bool { return call == nil })...) // each call has its Err
}

// answeredPast reports whether the round got a result for a block above the head.
func (r *round) answeredPast(head uint64) bool {
	return succeeded(r.question) && r.to > head || succeeded(r.far) && r.from+farAhead > head
}

// obstacle returns nil if the question was refused, and rightly so as far as the control shows.
func (r *round) obstacle() error {
	switch {
	case r.question.Err == nil:
		return errOvertaken
	case !refused(r.question):
		return r.question.Err
	case r.control.Err != nil:
		return r.control.Err
	case r.uneven && r.question.Err.Kind != rpc.BeyondHead:
		return errNoBlocks
	}
	return nil
}

func succeeded(call *rpc.Call) bool { return call != nil && call.Err == nil }

func refused(call *rpc.Call) bool { return call.Err != nil && call.Err.Refused() }

func (p *probe) rangeRound() *round {
	overshoot := max(1, min(p.overshoot, p.Head))
	p.Overshoot = int(overshoot)
	r := &round{
		control:  p.rangeControl(overshoot),
		next:     rangeQuery(p.Head, 1),
		question: rangeQuery(p.Head, overshoot),
		from:     p.Head, to: p.Head + overshoot, uneven: p.Head == 0,
	}
	if p.racing() {
		r.far = rangeQuery(p.Head+farAhead, overshoot)
	}
	return r
}

// rangeControl is as wide as a question with this overshoot, where the chain is long enough.
func (p *probe) rangeControl(overshoot uint64) *rpc.Call {
	overshoot = min(overshoot, p.Head)
	return rangeQuery(max(p.lowest, overshoot)-overshoot, overshoot)
}

func rangeQuery(from, further uint64) *rpc.Call {
	return rpc.Logs(matchNothing(), chain.Range{From: from, To: from + further}, new([]chain.Log))
}

func (p *probe) blockRound(known chain.Hash) *round {
	return &round{control: blockQuery(known, p.ReceiptsOnly), question: blockQuery(madeUp(), p.ReceiptsOnly), to: chain.Forever}
}

func blockQuery(block chain.Hash, byReceipts bool) *rpc.Call {
	if byReceipts {
		return rpc.Receipts(block, new([]chain.Receipt))
	}
	return rpc.BlockLogs(matchNothing(), block, new([]chain.Log))
}

// matchNothing differs each time, so that no cache in front of the nodes answers for them.
func matchNothing() chain.Filter {
	return chain.Filter{Addresses: []chain.Address{chain.Address(madeUp().Bytes())}}
}

func madeUp() (hash chain.Hash) {
	_, _ = rand.Read(hash[:]) // never fails
	return hash
}
