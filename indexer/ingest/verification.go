package ingest

import (
	"context"
	"fmt"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// verification is a user's request to read final blocks again, by block.
type verification struct {
	blocks chain.Range
	// left has, by contract, the blocks that are still to be read.
	left             []chain.Ranges
	proven, anchored chain.Ranges
	added, removed   int
	done             chan struct{}
}

// Verify proves the final blocks of a range, repairs what is wrong in them, and says what it did.
func (in *Ingester) Verify(ctx context.Context, blocks chain.Range) (string, error) {
	v := &verification{blocks: blocks, done: make(chan struct{})}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case in.verifications <- v:
	}
	if err := await(ctx, v.done); err != nil {
		return "", err
	}
	all := v.proven.Plus(v.anchored...)
	if len(all) == 0 {
		return "no contract has a final block in that range", nil
	}
	return fmt.Sprintf("%s: %d proven, %d read whole but not provable; repaired by adding %d logs and removing %d",
		chain.Range{From: all[0].From, To: all[len(all)-1].To}, v.proven.Minus(v.anchored...).Len(), v.anchored.Len(), v.added, v.removed), nil
}

func (v *verification) begin(p *plan.Plan, l *store.Ledger) {
	for _, c := range p.Contracts {
		v.left = append(v.left, chain.RangesOf(l.Account(c).Wanted.Within(v.blocks).Within(chain.Range{To: l.Final.Number})))
	}
}

// count takes in every job, since a first finding has the backfill repair the rest of the range by itself.
func (v *verification) count(j *job) {
	if j.Outcome.Repaired > 0 && len(j.Outcome.Disputed) == 0 && !j.Within(v.blocks).Empty() {
		v.added, v.removed = v.added+j.Outcome.Added, v.removed+j.Outcome.Removed
	}
	if !j.Method.ByBlock() {
		return
	}
	for _, c := range j.Contracts {
		read := v.left[c.Index].Within(j.Range)
		v.left[c.Index] = v.left[c.Index].Minus(j.Range)
		v.proven, v.anchored = v.proven.Plus(read...), v.anchored.Plus(j.Unproven.Within(read...)...)
	}
}

func (s *scheduler) settleVerification() {
	v := s.verification
	if v == nil {
		return
	}
	l := s.store.Ledger()
	// Retention may have taken blocks since the request.
	if !slices.ContainsFunc(s.plan.Contracts, func(c *plan.Contract) bool { return v.left[c.Index].Overlaps(l.Account(c).Wanted) }) {
		close(v.done)
		s.verification = nil
	}
}
