package devnet

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/miner"
	"github.com/ethereum/go-ethereum/params"
)

// go-ethereum's own simulated beacon is not used: it finalizes the head at every 32nd block, and it forks by stepping
// back first, which no real node shows.

// Call is a transaction to be mined.
type Call struct {
	From  int             // the sender's place in Traders
	To    *common.Address // nil creates a contract
	Data  []byte
	Value *big.Int
}

// Block is a block to be mined.
type Block struct {
	At    time.Time // default as soon after its parent as can be
	Calls []Call
}

// Mine adds one block that holds exactly these calls. Those that revert are mined all the same.
func (n *Node) Mine(calls ...Call) error { return n.Grow(0, Block{Calls: calls}) }

// Grow replaces the last depth blocks, which may be none, with these, in one step. Block 1 cannot be replaced.
// Going below the finalized block violates finality.
func (n *Node) Grow(depth int, branch ...Block) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.replace(depth, branch)
}

// Receipts are those of the canonical block of that number.
func (n *Node) Receipts(number uint64) types.Receipts {
	return n.chain.GetReceiptsByHash(n.chain.GetCanonicalHash(number))
}

// Trade adds blocks of random trading in the tokens. Some have no transactions.
func (n *Node) Trade(blocks int) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for range blocks {
		if err := n.grow(n.Head(), Block{Calls: n.randomTrades()}); err != nil {
			return err
		}
	}
	return nil
}

// Fork replaces the last depth blocks with a branch of random trading that is one block longer.
func (n *Node) Fork(depth int) error { return n.Replace(depth, depth+1) }

// Replace swaps the last depth blocks, in one step, as Grow does, for random trading of the given length.
func (n *Node) Replace(depth, length int) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	branch := make([]Block, max(length, 0))
	for i := range branch {
		branch[i].Calls = n.randomTrades()
	}
	return n.replace(depth, branch)
}

func (n *Node) replace(depth int, branch []Block) error {
	head := int(n.Head().Number.Int64())
	if depth < 0 || depth >= head || len(branch) == 0 {
		return fmt.Errorf("cannot replace %d blocks with %d when the head is block %d", depth, len(branch), head)
	}
	return n.grow(n.Header(uint64(head-depth)), branch...)
}

// SetFinalityDepth sets how far the finalized and safe tags trail the head. They wait rather than move back.
func (n *Node) SetFinalityDepth(depth uint64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.finalityDepth = depth
	n.finalize(0)
}

// Finalize moves the finalized and safe tags up to a block, and holds them there until this or SetFinalityDepth is called.
func (n *Node) Finalize(number uint64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.finalityDepth = math.MaxUint64
	n.finalize(number)
}

func (n *Node) finalize(atLeast uint64) {
	head := n.Head().Number.Uint64()
	number := max(head-min(head, n.finalityDepth), min(head, atLeast))
	if last := n.Finalized(); last != nil {
		number = max(number, min(head, last.Number.Uint64()))
	}
	final := n.Header(number)
	n.chain.SetFinalized(final)
	n.chain.SetSafe(final)
	// Only the freezer reads this. In memory it would scan the whole database for each final block, and stall mining.
	rawdb.WriteFinalizedBlockHash(n.eth.ChainDb(), common.Hash{})
}

// deploy mines one block that runs each of the creation codes, and returns the contracts' addresses.
func (n *Node) deploy(codes ...[]byte) ([]common.Address, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var calls []Call
	for _, code := range codes {
		calls = append(calls, Call{Data: code})
	}
	if err := n.grow(n.Head(), Block{Calls: calls}); err != nil {
		return nil, err
	}
	var contracts []common.Address
	for _, receipt := range n.chain.GetReceiptsByHash(n.Head().Hash()) {
		contracts = append(contracts, receipt.ContractAddress)
	}
	return contracts, nil
}

// grow builds the blocks on top of parent, and then makes the last one the head.
func (n *Node) grow(parent *types.Header, blocks ...Block) error {
	var tip *types.Block
	for _, block := range blocks {
		var err error
		if tip, err = n.build(parent, block); err != nil {
			return fmt.Errorf("build on block %d: %w", parent.Number, err)
		}
		parent = tip.Header()
	}
	if _, err := n.chain.SetCanonical(tip); err != nil {
		return fmt.Errorf("make block %d the head: %w", tip.Number(), err)
	}
	n.finalize(0)
	if n.options.ClockFile == "" {
		return nil
	}
	return SetClock(n.options.ClockFile, n.Now())
}

func (n *Node) build(parent *types.Header, wanted Block) (*types.Block, error) {
	timestamp, err := n.timestampAfter(parent, wanted.At)
	if err != nil {
		return nil, err
	}
	transactions, err := n.sign(parent, wanted.Calls)
	if err != nil {
		return nil, err
	}
	block, _, err := n.eth.Miner().BuildTestingPayload(&miner.BuildPayloadArgs{
		Parent:     parent.Hash(),
		Timestamp:  timestamp,
		Random:     common.BigToHash(big.NewInt(n.random.Int64())), // tells siblings apart, even empty ones
		BeaconRoot: &common.Hash{},
	}, transactions, len(transactions) == 0, nil)
	if err != nil {
		return nil, err
	}
	_, err = n.chain.InsertBlockWithoutSetHead(context.Background(), block, false)
	return block, err
}

func (n *Node) sign(parent *types.Header, calls []Call) ([]*types.Transaction, error) {
	state, err := n.chain.StateAt(parent.Root, parent.Number, parent.Time)
	if err != nil {
		return nil, err
	}
	sent := map[int]uint64{}
	transactions := make([]*types.Transaction, len(calls))
	for i, call := range calls {
		sender := traders[call.From]
		transactions[i], err = types.SignNewTx(sender.key, types.LatestSigner(n.chain.Config()), &types.DynamicFeeTx{
			Nonce: state.GetNonce(sender.address) + sent[call.From], To: call.To, Data: call.Data, Value: call.Value,
			Gas: params.MaxTxGas, GasFeeCap: big.NewInt(params.Ether),
		})
		if err != nil {
			return nil, err
		}
		sent[call.From]++
	}
	return transactions, nil
}
