package fakechain

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// node answers one call, from one view of the chain and with one set of faults.
type node struct {
	view
	Faults
	endpoint *Endpoint
	socket   *socket
}

type params []json.RawMessage

// decode requires a parameter for each target.
func (p params) decode(targets ...any) *Error {
	for i, target := range targets {
		if i >= len(p) {
			return errorf(codeInvalidParams, "missing value for required argument %d", i)
		}
		if err := json.Unmarshal(p[i], target); err != nil {
			return errorf(codeInvalidParams, "invalid argument %d: %v", i, err)
		}
	}
	return nil
}

func (n *node) serve(out *text, method string, p params) *Error {
	switch {
	case n.Null:
		out.raw("null")
	case method == "eth_chainId":
		out.quantity(cmp.Or(n.ChainID, n.chain.id))
	case method == "eth_blockNumber":
		out.quantity(n.head)
	case method == "eth_getBlockByNumber":
		var number rpc.BlockNumber
		return n.getBlock(out, p, &number, func() (*block, *Error) { return n.find(rpc.BlockNumberOrHashWithNumber(number)) })
	case method == "eth_getBlockByHash":
		var hash chain.Hash
		return n.getBlock(out, p, &hash, func() (*block, *Error) { return n.byHash(hash), nil })
	case method == "eth_getLogs":
		return n.getLogs(out, p)
	case method == "eth_getBlockReceipts" && !n.NoReceipts && !n.NoBlockReceipts:
		return n.getBlockReceipts(out, p)
	case method == "eth_getTransactionReceipt" && !n.NoReceipts:
		return n.getTransactionReceipt(out, p)
	case method == "eth_call":
		return n.call(out, p)
	case method == "eth_getCode":
		return n.getCode(out, p)
	case method == "eth_subscribe":
		return n.subscribe(out, p)
	case method == "eth_unsubscribe":
		return n.unsubscribe(out)
	default:
		return noSuchMethod(method)
	}
	return nil
}

func noSuchMethod(method string) *Error {
	return errorf(codeNoMethod, "the method %s does not exist/is not available", method)
}

func (n *node) height(number rpc.BlockNumber) (uint64, *Error) {
	switch number {
	case rpc.LatestBlockNumber, rpc.PendingBlockNumber:
		return n.head, nil
	case rpc.EarliestBlockNumber:
		return 0, nil
	case rpc.FinalizedBlockNumber, rpc.SafeBlockNumber:
		if n.NoFinalizedTag {
			return 0, errorf(codeServer, "%s block not found", number)
		}
		return n.finalized(n.FinalityDepth), nil
	default:
		return uint64(number), nil
	}
}

// find returns nil for a block that the node does not have.
func (n *node) find(id rpc.BlockNumberOrHash) (*block, *Error) {
	if number, ok := id.Number(); ok {
		height, err := n.height(number)
		return n.byNumber(height), err
	}
	hash, _ := id.Hash()
	b := n.byHash(hash)
	if b != nil && id.RequireCanonical && !n.isCanonical(b) {
		return nil, errorf(codeServer, "hash is not currently canonical")
	}
	return b, nil
}

func (n *node) getBlock(out *text, p params, id any, find func() (*block, *Error)) *Error {
	var full bool
	if err := p.decode(id, &full); err != nil {
		return err
	}
	switch b, err := find(); {
	case err != nil:
		return err
	case b == nil:
		out.raw("null")
	case !full:
		out.block(b, transactionHashes)
	case b.recording != nil:
		return errorf(codeServer, "the transactions of block %d were not recorded", b.number)
	default:
		out.block(b, fullTransactions)
	}
	return nil
}

func (n *node) getBlockReceipts(out *text, p params) *Error {
	var id rpc.BlockNumberOrHash
	if err := p.decode(&id); err != nil {
		return err
	}
	switch b, err := n.find(id); {
	case err != nil:
		return err
	case b == nil || b.number < n.PrunedBelow:
		out.raw("null")
	case b.lacksReceipts():
		return noSuchMethod("eth_getBlockReceipts")
	default:
		out.array(len(b.txs), func(i int) { out.receipt(b, i, n.Timestamps) })
	}
	return nil
}

func (n *node) getTransactionReceipt(out *text, p params) *Error {
	var hash chain.Hash
	if err := p.decode(&hash); err != nil {
		return err
	}
	switch b := n.byTx(hash); {
	case b == nil || b.number < n.PrunedBelow:
		out.raw("null")
	case b.lacksReceipts():
		return noSuchMethod("eth_getTransactionReceipt")
	default:
		out.receipt(b, b.indexOf(hash), n.Timestamps)
	}
	return nil
}

func (b *block) lacksReceipts() bool { return b.recording != nil && b.recording.receipts == nil }

func (n *node) call(out *text, p params) *Error {
	var args struct {
		To          chain.Address
		Data, Input hexutil.Bytes
	}
	return n.readState(out, p, &args, func(at chain.Header) ([]byte, error) {
		if n.onCall == nil {
			return nil, nil
		}
		if args.Input == nil {
			args.Input = args.Data
		}
		return n.onCall(at, args.To, args.Input)
	})
}

func (n *node) getCode(out *text, p params) *Error {
	var address chain.Address
	return n.readState(out, p, &address, func(at chain.Header) ([]byte, error) {
		if n.onGetCode == nil {
			return nil, nil
		}
		return n.onGetCode(at, address)
	})
}

func (n *node) readState(out *text, p params, subject any, read func(at chain.Header) ([]byte, error)) *Error {
	var id rpc.BlockNumberOrHash
	if err := p.decode(subject, &id); err != nil {
		return err
	}
	b, failure := n.find(id)
	if failure != nil {
		return failure
	}
	if b == nil {
		return errorf(codeServer, "header not found")
	}
	result, err := read(b.header())
	if errors.As(err, &failure) {
		return failure
	}
	if err != nil {
		return errorf(codeReverted, "execution reverted: %v", err)
	}
	out.hex(result)
	return nil
}
