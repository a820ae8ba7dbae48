package fetch

import (
	"context"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// witnessDepth is how far below the final block a node that is stuck on a dead branch is reckoned with.
const witnessDepth = 1024

// tagAttempts is how often an endpoint is asked before it is first believed to have no finalized tag. One passing fault
// must not let a depth make blocks final while the chain is not finalizing.
const tagAttempts = 4

// Finalized returns the header under the finalized tag, or false if the endpoint has no such tag.
func (p *Pool) Finalized(ctx context.Context) (final chain.Header, ok bool, err error) {
	err = p.try(ctx, "the finalized block", isReady, func(e *endpoint) error {
		for {
			err := e.Do(ctx, rpc.HeaderByTag(rpc.Finalized, &final))
			// A tag that stays at genesis says nothing.
			if ok = err == nil && final.Number > 0; ok {
				e.hasTag.Store(true)
			}
			if err == nil || e.hasTag.Load() || !mayLackTag(err) {
				return err
			}
			if e.tagRefusals.Add(1) >= tagAttempts {
				return nil
			}
		}
	})
	return final, ok, err
}

func mayLackTag(err error) bool {
	kind := rpc.KindOf(err)
	return kind == rpc.Unknown || kind == rpc.NotFound || kind == rpc.Unsupported || kind == rpc.BeyondHead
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
