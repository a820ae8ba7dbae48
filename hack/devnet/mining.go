package devnet

import (
	"context"
	"fmt"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/miner"
	"github.com/ethereum/go-ethereum/params"
)

// go-ethereum's own simulated beacon is not used: it finalizes the head at every 32nd block, and it forks by stepping
// back first, which no real node shows.

// Call is a transaction to be mined.
type Call struct {
	From int             // the sender's place in Traders
	To   *common.Address // nil creates a contract
	Data []byte
}

// Mine adds one block that holds exactly these calls. Those that revert are mined all the same.
func (n *Node) Mine(calls ...Call) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.grow(n.Head(), calls)
}

// Trade adds blocks of random trading in the tokens. Some have no transactions.
func (n *Node) Trade(blocks int) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for range blocks {
		if err := n.grow(n.Head(), n.randomTrades()); err != nil {
			return err
		}
	}
	return nil
}

// Fork replaces the last depth blocks with a branch of random trading that is one block longer.
func (n *Node) Fork(depth int) error { return n.Replace(depth, depth+1) }

// Replace swaps the last depth blocks, in one step, for a branch of the given length. Block 1 cannot be replaced.
//
// Going below the finalized block violates finality, and works only until go-ethereum moves the final blocks to its
// freezer, which it does once a minute.
func (n *Node) Replace(depth, length int) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	head := int(n.Head().Number.Int64())
	if depth < 0 || depth >= head || length < 1 {
		return fmt.Errorf("cannot replace %d blocks with %d when the head is block %d", depth, length, head)
	}
	branch := make([][]Call, length)
	for i := range branch {
		branch[i] = n.randomTrades()
	}
	return n.grow(n.Header(uint64(head-depth)), branch...)
}

// SetFinalityDepth sets how far the finalized and safe tags trail the head. They wait rather than move back.
func (n *Node) SetFinalityDepth(depth uint64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.finalityDepth = depth
	n.finalize()
}

func (n *Node) finalize() {
	head := n.Head().Number.Uint64()
	number := head - min(head, n.finalityDepth)
	if last := n.Finalized(); last != nil {
		number = max(number, min(head, last.Number.Uint64()))
	}
	final := n.Header(number)
	n.chain.SetFinalized(final)
	n.chain.SetSafe(final)
}

// deploy mines one block that runs each of the creation codes, and returns the contracts' addresses.
func (n *Node) deploy(codes ...[]byte) ([]common.Address, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var calls []Call
	for _, code := range codes {
		calls = append(calls, Call{Data: code})
	}
	if err := n.grow(n.Head(), calls); err != nil {
		return nil, err
	}
	var contracts []common.Address
	for _, receipt := range n.chain.GetReceiptsByHash(n.Head().Hash()) {
		contracts = append(contracts, receipt.ContractAddress)
	}
	return contracts, nil
}

// grow builds a block for each list of calls on top of parent, and then makes the last one the head.
func (n *Node) grow(parent *types.Header, blocks ...[]Call) error {
	var tip *types.Block
	for _, calls := range blocks {
		var err error
		if tip, err = n.build(parent, calls); err != nil {
			return fmt.Errorf("build on block %d: %w", parent.Number, err)
		}
		parent = tip.Header()
	}
	if _, err := n.chain.SetCanonical(tip); err != nil {
		return fmt.Errorf("make block %d the head: %w", tip.Number(), err)
	}
	n.finalize()
	return nil
}

func (n *Node) build(parent *types.Header, calls []Call) (*types.Block, error) {
	transactions, err := n.sign(parent, calls)
	if err != nil {
		return nil, err
	}
	block, _, err := n.eth.Miner().BuildTestingPayload(&miner.BuildPayloadArgs{
		Parent:     parent.Hash(),
		Timestamp:  parent.Time + uint64(BlockTime/time.Second),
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
			Nonce: state.GetNonce(sender.address) + sent[call.From], To: call.To, Data: call.Data,
			Gas: params.MaxTxGas, GasFeeCap: big.NewInt(params.Ether),
		})
		if err != nil {
			return nil, err
		}
		sent[call.From]++
	}
	return transactions, nil
}
