package fakechain

import "github.com/chainindexer/chainindexer/indexer/chain"

// view is the chain as one node sees it at one moment.
type view struct {
	chain      *Chain
	blocks     branch
	head, peak uint64
	newest     uint64 // the serial of the last block that the node has heard of
	onCall     CallFunc
	onGetCode  CodeFunc
}

func (c *Chain) view() view { return c.viewOf(false, 0) }

func (c *Chain) viewOf(stuck bool, lag uint64) view {
	c.mu.RLock()
	defer c.mu.RUnlock()
	v := view{chain: c, blocks: c.canonical, peak: c.peak, newest: c.serial, onCall: c.onCall, onGetCode: c.onGetCode}
	if stuck && c.abandoned != nil {
		tip := c.abandoned.tip()
		v.blocks, v.peak, v.newest = c.abandoned, tip.number, tip.serial
	}
	v.head, v.peak = below(v.blocks.tip().number, lag), below(v.peak, lag)
	if lag > 0 {
		v.newest = v.blocks.at(v.head).serial
	}
	return v
}

func below(height, depth uint64) uint64 { return height - min(height, depth) }

func (v view) finalized(depth uint64) uint64 { return min(v.head, below(v.peak, depth)) }

func (v view) byNumber(number uint64) *block {
	if number > v.head {
		return nil
	}
	return v.blocks.at(number)
}

func (v view) byHash(hash chain.Hash) *block {
	if number, isFiller := fillerNumber(hash); isFiller {
		if b := v.byNumber(number); b != nil && b.hash == hash {
			return b
		}
		return nil
	}
	v.chain.mu.RLock()
	defer v.chain.mu.RUnlock()
	if b := v.chain.byHash[hash]; b != nil && (b.serial <= v.newest || v.isCanonical(b)) {
		return b
	}
	return nil
}

// byTx returns the canonical block of a transaction.
func (v view) byTx(hash chain.Hash) *block {
	v.chain.mu.RLock()
	defer v.chain.mu.RUnlock()
	if b := v.chain.byTx[hash]; b != nil && v.isCanonical(b) {
		return b
	}
	return nil
}

func (v view) isCanonical(b *block) bool {
	return b.number <= v.head && v.blocks.at(b.number).hash == b.hash
}
