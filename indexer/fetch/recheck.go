package fetch

import (
	"context"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/verify"
)

// Recheck asks one endpoint, by range, for the logs of the addresses in each of some final blocks, and returns
// the blocks where it disagrees and the count of those where it agrees. A block that it refuses is in neither.
func (p *Pool) Recheck(ctx context.Context, name string, blocks []chain.Span) (wrong []chain.Span, right int, err error) {
	const maxAddresses = 100
	filters, answers, calls := make([]chain.Filter, len(blocks)), make([][]chain.Log, len(blocks)), make([]*rpc.Call, len(blocks))
	e := p.where(named(name))[0]
	limit := min(maxAddresses, int(e.maxList.Load()))
	for i, block := range blocks {
		for _, l := range block.Logs {
			if f := &filters[i]; len(f.Addresses) < limit && !slices.Contains(f.Addresses, l.Address) {
				f.Addresses = append(f.Addresses, l.Address)
			}
		}
		filters[i].Addresses = chain.Sorted(filters[i].Addresses)
		calls[i] = rpc.Logs(filters[i], block.Range, &answers[i])
	}
	if err := p.do(ctx, "the audit's sample", named(name), calls); err != nil {
		// An endpoint that refuses a block fails closed there, but one that serves nothing has shown nothing.
		if !unanswered(ctx, err) {
			err = p.do(ctx, "the audit's sample", named(name), []*rpc.Call{rpc.HeaderByTag(rpc.Latest, new(chain.Header))})
		}
		if err != nil {
			return nil, 0, err
		}
	}
	for i, block := range blocks {
		if calls[i].Err != nil || e.mayBeCut(len(answers[i])) {
			continue
		}
		got, err := verify.Answer(&filters[i], block.Range, answers[i])
		if err == nil && slices.EqualFunc(p.provable(got, &filters[i]), p.provable(block.Logs, &filters[i]), func(a, b *chain.Log) bool { return a.CompareContent(b) == 0 }) {
			right++
		} else {
			wrong = append(wrong, block)
		}
	}
	return wrong, right, nil
}

func (p *Pool) provable(logs []chain.Log, f *chain.Filter) (kept []*chain.Log) {
	for i := range logs {
		if l := &logs[i]; f.Matches(l) && !p.preset.IsSystemLog(l) {
			kept = append(kept, l)
		}
	}
	return kept
}
