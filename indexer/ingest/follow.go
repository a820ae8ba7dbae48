package ingest

import (
	"context"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// A WebSocket that has delivered is trusted for this many poll intervals, and finality is read every finalityPolls.
const socketPolls, finalityPolls = 5, 8

// follower owns the blocks above the final one.
type follower struct {
	*Ingester
	blockTime time.Duration
	// checked is the last tip that was found to agree with the stored blocks, and highest the highest that we built under.
	checked   chain.Hash
	highest   uint64
	finalized time.Time
	verify    func()
	// tagLost is the tip at which the finalized tag went missing, or 0.
	tagLost uint64
	// untimed says that the logs of the last range came without their times.
	untimed bool
	// A gap that could not be filled waits until gapsDue.
	gapsDue  time.Time
	gapRetry *backoff.ExponentialBackOff
}

func (f *follower) pollInterval() time.Duration {
	if f.untimed && f.PollInterval == 0 {
		return untimedPoll
	}
	return f.pollIntervalAt(f.blockTime)
}

func (f *follower) fast() bool { return isFast(f.blockTime) }

func (in *Ingester) follow(ctx context.Context) error {
	if err := in.pool.AwaitReady(ctx); err != nil {
		return err
	}
	f := &follower{Ingester: in, blockTime: in.Preset.BlockTime, highest: in.store.Ledger().Head, verify: sync.OnceFunc(func() { close(in.verified) })}
	f.gapRetry = newBackOff(15 * time.Second)
	final := in.store.Ledger().Final
	in.pool.SetFinal(final.Number, final.Hash)
	ctx = rpc.WithPriority(ctx)
	socket := f.listen(ctx)
	defer socket.stop()

	retry := newBackOff(5 * time.Second)
	poll := time.NewTimer(0)
	var tip chain.Header
	var wake <-chan struct{}
	var stepped time.Time
	for {
		var err error
		wait := f.pollInterval()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-wake:
			wait = 0
		case tip = <-socket.heads:
			if f.fast() {
				err = await(ctx, time.After(f.stepIntervalAt(f.blockTime)-time.Since(stepped)))
			}
			tip, wait, stepped = socket.newest(tip), socketPolls*wait, time.Now()
			if tip.Number <= f.highest { // a node that syncs anew announces old heads, which must not put off the poll
				wait = 0
			}
		case <-poll.C:
			var polled chain.Header
			if polled, err = f.pool.Tip(ctx); err == nil {
				if tip = polled; socket.vouchesFor(tip) {
					wait *= socketPolls
				}
			}
		}
		before := f.store.Ledger()
		if err == nil {
			err = f.step(ctx, tip)
		}
		if err != nil && (ctx.Err() != nil || !passing(err)) {
			return err
		}
		// Any commit may open a gap for us to fill, as when a factory's history is complete.
		if f.note(Follower, err); err != nil {
			wake, wait = nil, retry.NextBackOff()
		} else {
			retry.Reset()
			wake = before.Outdated()
		}
		if wait > 0 {
			poll.Reset(wait)
		}
	}
}
