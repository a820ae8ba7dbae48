package fakechain

import (
	"sync"
	"testing"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Defaults.
const (
	DefaultChainID       = 31337
	DefaultBlockSeconds  = 12
	DefaultFinalityDepth = 8
	GenesisTime          = 1_700_000_000
)

// Chain is the truth that its endpoints serve. It starts with an empty block 0.
type Chain struct {
	t  testing.TB
	id uint64

	mu           sync.RWMutex
	blockSeconds uint64
	serial       uint64
	canonical    branch
	peak         uint64 // the greatest height yet, so that a shorter fork does not lower finality
	abandoned    branch // the canonical branch before the last reorg
	byHash       map[chain.Hash]*block
	byTx         map[chain.Hash]*block
	onCall       CallFunc
	onGetCode    CodeFunc
	changed      signal
}

// Option configures a new Chain.
type Option func(*Chain)

// ChainID sets the chain's id.
func ChainID(id uint64) Option { return func(c *Chain) { c.id = id } }

// BlockSeconds sets the difference between the timestamps of blocks. It may be 0.
func BlockSeconds(seconds uint64) Option { return func(c *Chain) { c.blockSeconds = seconds } }

// New returns a chain that mines only when told to.
func New(t testing.TB, options ...Option) *Chain {
	c := &Chain{
		t: t, id: DefaultChainID, blockSeconds: DefaultBlockSeconds,
		byHash: map[chain.Hash]*block{}, byTx: map[chain.Hash]*block{},
	}
	for _, option := range options {
		option(c)
	}
	genesis := &block{time: GenesisTime}
	genesis.seal(Block{})
	c.adopt(branch{genesis})
	return c
}

// ID returns the chain's id.
func (c *Chain) ID() uint64 { return c.id }

// SetBlockSeconds is BlockSeconds for the blocks still to be mined.
func (c *Chain) SetBlockSeconds(seconds uint64) { c.change(func() { c.blockSeconds = seconds }) }

// Mine adds a block of the transactions, and returns the new head.
func (c *Chain) Mine(txs ...Tx) chain.Header { return c.MineBlocks(Block{Txs: txs}) }

// MineLogs adds a block with a transaction for each log, and returns the new head.
func (c *Chain) MineLogs(logs ...Log) chain.Header { return c.MineBlocks(BlockOf(logs...)) }

// MineEmpty adds n empty blocks, and returns the new head.
func (c *Chain) MineEmpty(n int) chain.Header { return c.MineBlocks(make([]Block, n)...) }

// MineBlocks adds the blocks all at once, and returns the new head.
func (c *Chain) MineBlocks(blocks ...Block) chain.Header { return c.Reorg(0, blocks...) }

// Reorg abandons the last drop blocks and mines the fork in their place, all at once, and returns the new head.
// Abandoned blocks are still served by hash. Nothing stops a reorg below the finalized block.
func (c *Chain) Reorg(drop int, fork ...Block) (head chain.Header) {
	c.change(func() {
		if drop > 0 {
			height := c.canonical.tip().number
			if uint64(drop) > height {
				panic("fakechain: a reorg cannot drop the genesis")
			}
			c.abandoned, c.canonical = c.canonical, c.canonical.upTo(height-uint64(drop))
		}
		for _, content := range fork {
			parent := c.canonical.tip()
			c.serial++
			b := &block{number: parent.number + 1, time: parent.time + c.blockSeconds, parent: parent.hash, serial: c.serial}
			b.seal(content)
			c.canonical = append(c.canonical, b)
			c.index(b)
		}
		head = c.canonical.tip().header()
		c.peak = max(c.peak, head.Number)
	})
	return head
}

// adopt makes a ready branch the canonical one.
func (c *Chain) adopt(br branch) {
	c.canonical, c.peak = br, max(c.peak, br.tip().number)
	for _, b := range br {
		c.index(b)
	}
}

func (c *Chain) index(b *block) {
	c.byHash[b.hash] = b
	for i := range b.txs {
		c.byTx[b.txs[i].hash] = b
	}
}

func (c *Chain) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	c.changed.raise()
}

// Head returns the canonical tip.
func (c *Chain) Head() chain.Header { return c.view().blocks.tip().header() }

// Header returns the canonical block at a height up to the head's.
func (c *Chain) Header(number uint64) chain.Header { return c.view().blocks.at(number).header() }

// Finalized returns the height that an endpoint without faults calls finalized.
func (c *Chain) Finalized() uint64 { return c.view().finalized(DefaultFinalityDepth) }

// Logs returns the canonical logs, in the order mined.
func (c *Chain) Logs() []chain.Log { return c.LogsIn(chain.Onward(0), chain.Filter{}) }

// LogsIn returns the canonical logs of a range that match a filter.
func (c *Chain) LogsIn(r chain.Range, f chain.Filter) []chain.Log {
	var logs []chain.Log
	for _, b := range c.view().blocks.stored(r) {
		for i := range b.logs {
			if f.Matches(&b.logs[i]) {
				logs = append(logs, b.logs[i])
			}
		}
	}
	return logs
}

type (
	// CallFunc answers eth_call at a block. An *Error is served as it is, and any other error as a revert.
	CallFunc func(at chain.Header, to chain.Address, input []byte) ([]byte, error)
	// CodeFunc answers eth_getCode at a block. Errors are as for CallFunc.
	CodeFunc func(at chain.Header, address chain.Address) ([]byte, error)
)

// OnCall sets how eth_call is answered. Until then every call returns no data.
func (c *Chain) OnCall(answer CallFunc) { c.change(func() { c.onCall = answer }) }

// OnGetCode sets how eth_getCode is answered. Until then no address has code.
func (c *Chain) OnGetCode(answer CodeFunc) { c.change(func() { c.onGetCode = answer }) }

// signal wakes all who wait for the next change.
type signal struct {
	mu      sync.Mutex
	waiting chan struct{}
}

func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

func (s *signal) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}
