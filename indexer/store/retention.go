package store

import (
	"context"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// Sinks are the readers that retention waits for.
type Sinks interface {
	// Take reports whether any of them gets events of the contract.
	Take(*plan.Contract) bool
	// FirstDue returns the lowest block of the contract that may yet be sent to one of them, or any such block up to floor.
	FirstDue(ctx context.Context, c *plan.Contract, floor uint64) (uint64, error)
	// FirstChange returns the oldest entry of the change log that a cursor of theirs names.
	FirstChange(ctx context.Context) (int64, error)
}

func (s *Store) awaited(c *plan.Contract) bool {
	return c.Retention > 0 && s.settings.Sinks != nil && s.settings.Sinks.Take(c)
}

// horizon returns the first block that a contract's retention keeps, were there no sinks.
func (l *Ledger) horizon(c *plan.Contract) uint64 {
	if c.Retention == 0 || l.Head <= c.Retention {
		return 0
	}
	return min(l.Head-c.Retention, l.Final.Number)
}

// retain sets the blocks that a contract wants. While sinks await it, only Expire moves the first of them up, so that
// the blocks of a long outage are fetched too.
func (l *Ledger) retain(c *plan.Contract, a *Account, awaited bool) {
	first := l.horizon(c)
	if awaited {
		first = min(first, a.keptFrom)
	}
	a.Wanted, a.keptFrom = a.selection.blocks.Within(chain.Onward(first)), 0
	if c.Retention == 0 || a.Unresolved() {
		return
	}
	if gone := chain.RangesOf(chain.Range{To: a.Wanted.To}).Minus(chain.Onward(a.Wanted.From)).Minus(a.Extent()...); len(gone) > 0 {
		a.keptFrom = gone[len(gone)-1].To + 1
	}
}

// Expire deletes the blocks that have left a contract's retention, and that its sinks have had.
func (s *Store) Expire(ctx context.Context, c *plan.Contract) error {
	before := s.Ledger()
	a := before.Account(c)
	expired := a.Extent().Minus(chain.Onward(before.horizon(c))).Within(a.selection.blocks)
	if a.Rebuilding || len(expired) == 0 {
		return nil
	}
	if s.awaited(c) {
		due, err := s.settings.Sinks.FirstDue(ctx, c, a.keptFrom)
		// Blocks that are yet to be read, or read again, may bring more to send.
		settled := uint64(min(a.Scanned, a.Finalized) + 1)
		if expired = expired.Minus(chain.Onward(min(due, settled))); err != nil || len(expired) == 0 {
			return err
		}
	}
	r := chain.Range{From: expired[0].From, To: expired[len(expired)-1].To}
	return s.patiently(ctx, func(t *tx) error {
		if err := t.forget(ctx, a, r); err != nil {
			return err
		}
		if err := t.trimChanges(ctx); err != nil {
			return err
		}
		return t.commit(ctx, func(l *Ledger) error {
			now := l.edit(c.Name)
			for _, covers := range []map[Cover]chain.Ranges{a.covers, now.covers} {
				for v := range covers {
					if !slices.Equal(a.covers[v].Within(r), now.covers[v].Within(r)) {
						return ErrStale // rows have come that the deletion may have missed
					}
				}
			}
			now.uncover(Any, r)
			now.keptFrom = max(now.keptFrom, r.To+1)
			return nil
		})
	})
}
