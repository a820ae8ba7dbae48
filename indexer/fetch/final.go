package fetch

import (
	"context"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// witnessDepth is how far below the final block a node that is stuck on a dead branch is reckoned with.
const witnessDepth = 1024

// tagAttempts is how often an endpoint is asked before it is first believed to have no finalized tag. One passing fault
// must not let a depth make blocks final while the chain is not finalizing.
const tagAttempts = 4

// Finalized returns the header under the finalized tag from the best endpoint that has it, or false if none does.
func (p *Pool) Finalized(ctx context.Context) (final chain.Header, ok bool, err error) {
	var lacking []*endpoint
	ask := func(e *endpoint) (err error) {
		if final, err = e.finalized(ctx); err == nil && final.Number == 0 { // a tag that stays at genesis says nothing
			lacking = append(lacking, e)
		}
		return err
	}
	if err := p.try(ctx, "the finalized block", isReady, ask); err != nil {
		return final, false, err
	}
	for _, e := range p.ranked(isReady) {
		if final.Number == 0 && !slices.Contains(lacking, e) && !e.resting() {
			_ = e.attempt(ctx, ask) // one that fails has no tag for now
		}
	}
	p.Learn(Traits{Tag: final.Number > 0})
	return final, final.Number > 0, nil
}

// finalized returns an empty header if the endpoint refuses the tag.
func (e *endpoint) finalized(ctx context.Context) (final chain.Header, err error) {
	for {
		err := e.header(ctx, rpc.HeaderByTag(rpc.Finalized, &final))
		if err == nil {
			e.tagRefusals.Store(0)
		}
		if !refused(err) {
			return final, err
		}
		if e.tagRefusals.Add(1) >= tagAttempts {
			return final, nil
		}
	}
}

// SetFinal names the block that a node must have for its word on the final blocks just below to count.
func (p *Pool) SetFinal(number uint64, hash chain.Hash) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.final = chain.Header{Number: number, Hash: hash}
}

// witness returns the final block if a read at this height must be checked against it.
func (p *Pool) witness(number uint64) *chain.Header {
	p.mu.Lock()
	defer p.mu.Unlock()
	if number > p.final.Number || number+witnessDepth < p.final.Number {
		return nil
	}
	return new(p.final)
}

// FinalHeaders is Headers for final blocks, in order.
func (p *Pool) FinalHeaders(ctx context.Context, numbers ...uint64) ([]chain.Header, error) {
	return p.headersUnder(ctx, p.witness(numbers[len(numbers)-1]), numbers...)
}
