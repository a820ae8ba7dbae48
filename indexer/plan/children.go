package plan

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Child is an address that a factory announced.
type Child struct {
	Discovery string
	Address   chain.Address
	Block     uint64
}

// Children is what the discoveries have found. It is safe for concurrent use.
type Children struct {
	mu       sync.RWMutex
	families map[string]*family
}

type family struct {
	created map[chain.Address]uint64
	sorted  []chain.Address // nil when out of date
}

// Add records children. The earliest announcement of an address stands.
func (c *Children) Add(found ...Child) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(found)
}

func (c *Children) add(found []Child) {
	if c.families == nil {
		c.families = map[string]*family{}
	}
	for _, child := range found {
		f := c.families[child.Discovery]
		if f == nil {
			f = &family{created: map[chain.Address]uint64{}}
			c.families[child.Discovery] = f
		}
		if block, known := f.created[child.Address]; !known || child.Block < block {
			f.created[child.Address], f.sorted = child.Block, nil
		}
	}
}

// Reset replaces all children.
func (c *Children) Reset(found []Child) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.families = nil
	c.add(found)
}

// ForgetAfter drops the children announced above a block.
func (c *Children) ForgetAfter(block uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range c.families {
		before := len(f.created)
		if maps.DeleteFunc(f.created, func(_ chain.Address, created uint64) bool { return created > block }); len(f.created) < before {
			f.sorted = nil
		}
	}
}

// created returns the block that announced a child, or one past all blocks if none did.
func (c *Children) created(discovery string, address chain.Address) uint64 {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if f := c.families[discovery]; f != nil {
		if block, known := f.created[address]; known {
			return block
		}
	}
	return math.MaxUint64
}

func (c *Children) addresses(discovery string) []chain.Address {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := c.families[discovery]
	if f == nil {
		return nil
	}
	if f.sorted == nil {
		f.sorted = slices.SortedFunc(maps.Keys(f.created), chain.Address.Cmp)
	}
	return f.sorted
}
