package ingest

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// forkAsks requests corroborate a fork, and searchAsks settle each step of the search for where it begins.
const forkAsks, searchAsks = 8, 3

var errUncorroborated = errors.New("the nodes disagree about which branch it is on")

// checkTip rolls back if a tip that gives us nothing to add is on another branch. A lower tip alone is a lagging node.
func (f *follower) checkTip(ctx context.Context, tip chain.Header) error {
	witness := f.store.Ledger().Top
	if tip.Hash == f.checked {
		return nil
	}
	if tip.Number < witness.Number {
		var found bool
		var err error
		if witness, found, err = f.store.BlockAtOrBelow(ctx, tip.Number); err != nil || !found {
			return err
		}
	}
	if err := f.confirm(ctx, witness, tip, tip); err != nil {
		return err
	}
	f.checked = tip.Hash
	return nil
}

// confirm rolls back if a stored block is not canonical. known saves a call if it is at that height.
func (f *follower) confirm(ctx context.Context, stored store.Block, known, tip chain.Header) (err error) {
	if known.Number != stored.Number {
		if known, err = f.pool.Header(ctx, stored.Number); err != nil {
			return err
		}
	}
	if known.Hash == stored.Hash {
		return nil
	}
	return f.fork(ctx, stored, tip)
}

// fork rolls back to the common ancestor, if the nodes confirm that a stored block has been replaced.
// A longer branch needs half of the answers. Any other may be a stale node's, and needs them all.
func (f *follower) fork(ctx context.Context, replaced store.Block, tip chain.Header) error {
	votes := f.pool.Vote(ctx, replaced.Number, replaced.Hash, forkAsks)
	corroborated := votes.Same+votes.Failed == 0
	if tip.Number > f.highest {
		corroborated = votes.Different >= votes.Same
	}
	if !corroborated || votes.Different < 2 {
		return &fetch.Failure{What: chain.Block(replaced.Number).String(), Err: errUncorroborated}
	}
	l := f.store.Ledger()
	ancestor, found, err := f.ancestor(ctx, chain.Range{From: l.Final.Number, To: replaced.Number})
	if err != nil {
		return err
	}
	if !found {
		return f.violate(ctx, min(replaced.Number, l.Final.Number))
	}
	header, err := f.pool.Header(ctx, ancestor.Number)
	if err != nil {
		return err
	}
	if header.Hash != ancestor.Hash {
		return &fetch.Failure{What: chain.Block(ancestor.Number).String(), Err: errUncorroborated}
	}
	if err := f.store.Rollback(ctx, header); err != nil {
		return err
	}
	f.highest = ancestor.Number
	f.Metrics.ReorgDepth.Observe(float64(l.Top.Number - ancestor.Number))
	f.Log.Info("rolled back a reorg", "ancestor", ancestor.Number, "depth", l.Top.Number-ancestor.Number)
	return nil
}

// ancestor returns the highest stored block that is still canonical, at or below those of a range whose last is not.
func (f *follower) ancestor(ctx context.Context, r chain.Range) (best store.Block, found bool, err error) {
	replaced := map[store.Block]bool{}
	sort.Search(max(int(r.Len())-1, 0), func(i int) bool {
		if err != nil {
			return true
		}
		var block store.Block
		var stored bool
		if block, stored, err = f.store.BlockAtOrBelow(ctx, r.From+uint64(i)); !stored {
			return false
		}
		if _, asked := replaced[block]; !asked {
			votes := f.pool.Vote(ctx, block.Number, block.Hash, searchAsks)
			if replaced[block] = votes.Different > 0; votes.Same+votes.Different == 0 {
				err = &fetch.Failure{What: chain.Block(block.Number).String(), Err: errUncorroborated}
			}
		}
		if !replaced[block] {
			best, found = block, true
		}
		return replaced[block]
	})
	return best, found, err
}

// violate stops the chain, if no node still has a stored block that was final.
func (f *follower) violate(ctx context.Context, number uint64) error {
	final, _, err := f.store.BlockAtOrBelow(ctx, number)
	if err != nil {
		return err
	}
	if votes := f.pool.Vote(ctx, final.Number, final.Hash, 2*forkAsks); votes.Same > 0 || votes.Different < forkAsks/2 {
		return &fetch.Failure{What: chain.Block(final.Number).String(), Err: errUncorroborated}
	}
	ancestor, _, err := f.ancestor(ctx, chain.Range{To: final.Number})
	if err != nil {
		return err
	}
	message := fmt.Sprintf("block %d was final, and the endpoints now have another in its place. Indexing has stopped. "+
		"If the new branch is the right one, run `chainindexer rewind --to %d`", final.Number, ancestor.Number)
	f.Log.Error("finality was violated", "message", message)
	return errors.Join(f.store.Violate(ctx, message), ErrViolated)
}
