package fakechain

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// branch is a line of blocks from the genesis, by number. A gap stands for empty filler blocks, which are made
// when asked for. It is only ever appended to, so a copy of the slice is a snapshot.
type branch []*block

const (
	fillerPrefix = "filler block"
	fillerEpoch  = 1_400_000_000 // before any real chain
)

func (br branch) tip() *block { return br[len(br)-1] }

func (br branch) search(number uint64) (int, bool) {
	return slices.BinarySearchFunc(br, number, func(b *block, n uint64) int { return cmp.Compare(b.number, n) })
}

// at returns the block at a height up to the tip's.
func (br branch) at(number uint64) *block {
	i, stored := br.search(number)
	if stored {
		return br[i]
	}
	return br[:i].filler(number, br[i])
}

// stored returns the blocks of a range, filler aside.
func (br branch) stored(r chain.Range) []*block {
	from, _ := br.search(r.From)
	end, _ := br.search(r.To + 1)
	return br[from:max(from, end)]
}

// upTo returns the branch that ends at a height, and that shares no spare capacity with this one.
func (br branch) upTo(number uint64) branch {
	i, stored := br.search(number)
	if stored {
		return slices.Clip(br[:i+1])
	}
	return append(slices.Clip(br[:i]), br.at(number))
}

// extend appends a block at any greater height. The last filler before it takes the hash of its parent.
func (br branch) extend(b *block) branch {
	if b.number > 0 && (len(br) == 0 || br.tip().number < b.number-1) {
		parent := br.filler(b.number-1, b)
		parent.hash = b.parent
		br = append(br, parent)
	}
	return append(br, b)
}

// filler makes a block between the tip and next.
func (br branch) filler(number uint64, next *block) *block {
	previous := &block{time: min(fillerEpoch, next.time/2+1)}
	b := &block{number: number, hash: fillerHash(number), body: emptyBody}
	if number > 0 {
		b.parent = fillerHash(number - 1)
	}
	if len(br) > 0 {
		if previous = br.tip(); previous.number == number-1 {
			b.parent = previous.hash
		}
	}
	b.time = previous.time + (next.time-previous.time)*(number-previous.number)/(next.number-previous.number)
	return b
}

func fillerHash(number uint64) (hash chain.Hash) {
	copy(hash[:], fillerPrefix)
	binary.BigEndian.PutUint64(hash[24:], number)
	return hash
}

func fillerNumber(hash chain.Hash) (uint64, bool) {
	return binary.BigEndian.Uint64(hash[24:]), bytes.HasPrefix(hash[:], []byte(fillerPrefix))
}
