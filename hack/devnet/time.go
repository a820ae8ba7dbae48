package devnet

import (
	"fmt"
	"os"
	"sort"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
)

// Now is the head's time.
func (n *Node) Now() time.Time { return n.Time(n.Head()) }

// Time is a block's time as a Proxy serves it.
func (n *Node) Time(header *types.Header) time.Time {
	return time.Unix(int64(n.rescale(header.Time)), 0).UTC()
}

// LastBefore is the number of the last block that is stamped before t, which must be after the genesis.
func (n *Node) LastBefore(t time.Time) uint64 {
	blocks := int(n.Head().Number.Int64()) + 1
	return uint64(sort.Search(blocks, func(i int) bool { return !n.Time(n.Header(uint64(i))).Before(t) }) - 1)
}

func (n *Node) rescale(timestamp uint64) uint64 {
	genesis := uint64(n.options.Genesis.Unix())
	return genesis + (timestamp-genesis)/n.options.BlocksPerSecond
}

// timestampAfter is go-ethereum's own timestamp for a child of parent that is served with the time at.
func (n *Node) timestampAfter(parent *types.Header, at time.Time) (uint64, error) {
	if at.IsZero() {
		return parent.Time + 1, nil
	}
	genesis := n.options.Genesis.Unix()
	timestamp := max(parent.Time+1, uint64(genesis+max(at.Unix()-genesis, 0)*int64(n.options.BlocksPerSecond)))
	if int64(n.rescale(timestamp)) != at.Unix() {
		return 0, fmt.Errorf("%s is too early: the parent is stamped %s, and BlocksPerSecond is %d",
			at.UTC(), n.Time(parent), n.options.BlocksPerSecond)
	}
	return timestamp, nil
}

// SetClock writes the time for `chainindexer run --clock-file`, which never sees half of it.
func SetClock(file string, now time.Time) error {
	if err := os.WriteFile(file+".next", fmt.Appendln(nil, now.Unix()), 0o644); err != nil {
		return err
	}
	return os.Rename(file+".next", file)
}
