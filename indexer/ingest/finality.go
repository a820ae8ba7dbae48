package ingest

import (
	"context"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
)

// Without a finalized tag or a preset, a block is final when it is this deep and this old.
const (
	fallbackDepth = 256
	fallbackAge   = 30 * time.Minute
)

// finalize moves the ledger's final block towards the chain's, and measures the block time of a chain with no preset.
func (f *follower) finalize(ctx context.Context, tip chain.Header, target uint64) error {
	final, err := f.chainFinal(ctx, tip)
	if err != nil {
		return err
	}
	if err := f.measure(ctx, tip, final); err != nil {
		return err
	}
	l := f.store.Ledger()
	number := min(final.Number, target)
	if l.Started && number <= l.Top.Number+farBehind {
		number = min(number, l.Top.Number)
	}
	if l.Started && number <= l.Final.Number {
		f.finalized = time.Now()
		return nil
	}
	if number != final.Number {
		if final, err = f.pool.Header(ctx, number); err != nil {
			return err
		}
	}
	if l.Started {
		stored, _, err := f.store.BlockAtOrBelow(ctx, number)
		if err == nil && (stored.Number == number || number > l.Top.Number) {
			err = f.confirm(ctx, stored, final, tip)
		}
		if err != nil || f.store.Ledger().Top != l.Top {
			return err
		}
	}
	f.finalized = time.Now()
	f.pool.SetFinal(final.Number, final.Hash)
	return f.store.Finalize(ctx, final, min(tip.Number, number+f.HeadDepth))
}

// chainFinal returns the chain's final block: by its tag, else by depth. On a chain that has had the tag, a depth stands
// in only for the blocks mined since that went missing, so that a passing fault makes nothing final.
func (f *follower) chainFinal(ctx context.Context, tip chain.Header) (chain.Header, error) {
	final, tagged, err := f.pool.Finalized(ctx)
	if tagged {
		f.tagLost = 0
		return final, nil
	}
	l := f.store.Ledger()
	hadTag := l.Started && f.pool.Learn(fetch.Traits{}).Tag
	if err != nil && (!hadTag || ctx.Err() != nil) {
		return final, err
	}
	if hadTag && f.tagLost == 0 {
		f.tagLost = max(tip.Number, l.Top.Number)
		f.Log.Warn("no endpoint serves the finalized tag; finality waits for it, or until this block is deep enough", "block", f.tagLost)
	}
	if final, err = f.deepEnough(ctx, tip); err == nil && final.Number < f.tagLost {
		return chain.Header{Number: l.Final.Number, Hash: l.Final.Hash}, nil
	}
	return final, err
}

// deepEnough returns the block at the preset's depth, else the newest that is both deep and old.
func (f *follower) deepEnough(ctx context.Context, tip chain.Header) (chain.Header, error) {
	if depth := f.Preset.FinalityDepth; depth > 0 {
		return f.pool.Header(ctx, tip.Number-min(tip.Number, depth))
	}
	depth := uint64(fallbackDepth)
	if f.blockTime > 0 {
		depth = max(depth, uint64(fallbackAge/f.blockTime))
	}
	for ; ; depth += depth / 4 {
		final, err := f.pool.Header(ctx, tip.Number-min(tip.Number, depth))
		if err != nil || final.Number == 0 || final.Time+uint64(fallbackAge.Seconds()) <= tip.Time {
			return final, err
		}
	}
}

func (f *follower) measure(ctx context.Context, tip, earlier chain.Header) (err error) {
	// Timestamps count in seconds, so it takes some blocks to tell.
	const blocks = 32
	if f.Preset.BlockTime > 0 || tip.Number <= blocks {
		return nil
	}
	if earlier.Number == 0 || earlier.Time == 0 || earlier.Number+blocks > tip.Number || earlier.Number+4*blocks < tip.Number {
		if earlier, err = f.pool.Header(ctx, tip.Number-blocks); err != nil {
			return err
		}
	}
	elapsed := time.Duration(tip.Time-min(tip.Time, earlier.Time)) * time.Second
	f.blockTime = max(elapsed/time.Duration(tip.Number-earlier.Number), time.Millisecond)
	f.ReserveForHead(f.pool, f.blockTime)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.report.BlockTime = f.blockTime
	return nil
}
