package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// farBehind is the distance at which the follower leaves final blocks to the backfill.
const farBehind = 256

// step brings the stored blocks up to a tip, less the head depth, and then fills one gap below it.
func (f *follower) step(ctx context.Context, tip chain.Header) error {
	f.mu.Lock()
	f.report.Tip = tip.Number
	first := f.report.CaughtUp.IsZero()
	f.mu.Unlock()
	target := tip.Number - min(tip.Number, f.HeadDepth)
	resuming := first && f.store.Ledger().Started
	if l := f.store.Ledger(); l.Started && (first || target <= l.Top.Number) {
		if err := f.checkTip(ctx, tip); err != nil {
			return err
		}
	}
	if l := f.store.Ledger(); !l.Started || f.finalized.IsZero() || target > l.Top.Number+farBehind {
		if err := f.finalize(ctx, tip, target); err != nil {
			return err
		}
	}
	if l := f.store.Ledger(); tip.Number >= l.Final.Number {
		f.verify()
	}
	for l := f.store.Ledger(); l.Top.Number < target; l = f.store.Ledger() {
		r := chain.Range{From: l.Top.Number + 1, To: target}
		contracts := slices.DeleteFunc(slices.Clone(f.plan.Contracts), func(c *plan.Contract) bool {
			a := l.Account(c)
			return a.Rebuilding || a.Wanted.Within(r).Empty() || l.Discovered(c) < int64(l.Top.Number)
		})
		err := f.read(ctx, contracts, r, tip)
		if err == nil && f.tagLost > 0 && target > f.store.Ledger().Top.Number+farBehind {
			err = f.finalize(ctx, tip, target) // with the tag back, the backfill can take over
		}
		if errors.Is(err, fetch.ErrFork) {
			err = f.fork(ctx, l.Top, tip)
		} else if err == nil {
			f.checked, f.highest = tip.Hash, max(f.highest, tip.Number)
		}
		if err != nil {
			return err
		}
	}
	if tip.Number < f.store.Ledger().Top.Number { // a lagging node, which says nothing of where the head is
		return nil
	}
	if resuming { // before the catch-up, the final block could not pass the old top
		if err := f.finalize(ctx, tip, target); err != nil {
			return err
		}
	}
	f.mu.Lock()
	f.report.CaughtUp = time.Now()
	f.mu.Unlock()
	if first {
		close(f.caughtUp)
	}

	if time.Since(f.finalized) >= finalityPolls*f.pollInterval() {
		if err := f.finalize(ctx, tip, target); err != nil {
			return err
		}
	}
	return f.fillGap(ctx, tip)
}

// fillGap reads the lowest blocks between the final one and the top that a contract lacks. Its failures do not slow the head.
func (f *follower) fillGap(ctx context.Context, tip chain.Header) (err error) {
	if time.Now().Before(f.gapsDue) {
		return nil
	}
	l := f.store.Ledger()
	contracts, r := lowestGap(f.plan.Contracts, func(c *plan.Contract) chain.Ranges {
		return l.Readable(c).Within(chain.Range{From: l.Final.Number + 1, To: l.Top.Number}).Minus(l.Account(c).Blocks(store.Sound)...)
	})
	if len(contracts) > 0 {
		err = f.read(ctx, contracts, r, tip)
	}
	if err != nil && !unread(ctx, err) {
		return err
	}
	if f.note(Gaps, err); err != nil {
		f.gapsDue = time.Now().Add(f.gapRetry.NextBackOff())
	} else {
		f.gapRetry.Reset()
	}
	return nil
}
