package rpc

import (
	"encoding/json"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// The tags for HeaderByTag.
const (
	Latest    = "latest"
	Finalized = "finalized"
)

// MethodLogs is the Method of an Error of Logs or BlockLogs.
const MethodLogs = "eth_getLogs"

const methodCall = "eth_call"

// Call is a question and the place for its answer. A failed call leaves that place empty.
type Call struct {
	// Err is set by Do.
	Err *Error

	method string
	params []byte
	shape  byte // the first of the result
	decode func(*decoder) error
	reset  func()
	// header and height are set where the call asks for a header by number.
	header *chain.Header
	height uint64
}

func newCall[T any](method string, shape byte, out *T, decode func(*decoder, *T) error, params ...any) *Call {
	encoded, _ := json.Marshal(append([]any{}, params...)) // strings, hashes and numbers cannot fail
	return &Call{
		method: method, params: encoded, shape: shape,
		decode: func(d *decoder) error { return decode(d, out) },
		reset:  func() { *out = *new(T) },
	}
}

// ChainID asks for the chain's id.
func ChainID(out *uint64) *Call { return newCall("eth_chainId", '"', out, (*decoder).quantity) }

// BlockNumber asks for the height of the head.
func BlockNumber(out *uint64) *Call {
	return newCall("eth_blockNumber", '"', out, (*decoder).quantity)
}

// HeaderByNumber asks for the canonical header at a height. A null round gets the hash of the last block below it.
func HeaderByNumber(number uint64, out *chain.Header) *Call {
	call := HeaderByTag(hexutil.EncodeUint64(number), out)
	call.header, call.height = out, number
	return call
}

// HeaderByTag asks for the Latest or the Finalized header.
func HeaderByTag(tag string, out *chain.Header) *Call {
	return newCall("eth_getBlockByNumber", '{', out, (*decoder).header, tag, false)
}

// HeaderByHash asks for a header, which need not be canonical.
func HeaderByHash(hash chain.Hash, out *chain.Header) *Call {
	return newCall("eth_getBlockByHash", '{', out, (*decoder).header, hash, false)
}

// Logs asks for the matching logs of a range. They replace the contents of out, in its spare capacity.
func Logs(filter chain.Filter, blocks chain.Range, out *[]chain.Log) *Call {
	return logs(filter, logQuery{FromBlock: hexutil.EncodeUint64(blocks.From), ToBlock: hexutil.EncodeUint64(blocks.To)}, out)
}

// BlockLogs is Logs for the block with a hash.
func BlockLogs(filter chain.Filter, block chain.Hash, out *[]chain.Log) *Call {
	return logs(filter, logQuery{BlockHash: &block}, out)
}

// logQuery leaves out empty lists: some nodes read "address": [] as "match nothing".
type logQuery struct {
	FromBlock string          `json:"fromBlock,omitempty"`
	ToBlock   string          `json:"toBlock,omitempty"`
	BlockHash *chain.Hash     `json:"blockHash,omitempty"`
	Address   []chain.Address `json:"address,omitempty"`
	Topics    [][]chain.Hash  `json:"topics,omitempty"`
}

func logs(filter chain.Filter, query logQuery, out *[]chain.Log) *Call {
	query.Address = filter.Addresses
	// A trailing null would demand that a log has a topic there.
	var topics [chain.MaxTopics][]chain.Hash
	for i, allowed := range filter.Topics {
		if len(allowed) > 0 {
			topics[i], query.Topics = allowed, topics[:i+1]
		}
	}
	call := newCall(MethodLogs, '[', out, (*decoder).logs, query)
	call.reset = func() { *out = (*out)[:0] }
	return call
}

// Receipts asks for all of a block's receipts.
func Receipts(block chain.Hash, out *[]chain.Receipt) *Call {
	return newCall("eth_getBlockReceipts", '[', out, (*decoder).receipts, block)
}

// Receipt asks for one transaction's receipt.
func Receipt(transaction chain.Hash, out *chain.Receipt) *Call {
	return newCall("eth_getTransactionReceipt", '{', out, (*decoder).receipt, transaction)
}

// Transactions asks for all of a block's transactions.
func Transactions(block chain.Hash, out *[]chain.Transaction) *Call {
	return newCall("eth_getBlockByHash", '{', out, (*decoder).transactions, block, true)
}

// At names the block whose state is read.
type At struct{ param any }

// AtLatest is the state at the head.
var AtLatest = At{Latest}

// AtNumber is the state after the canonical block at a height.
func AtNumber(number uint64) At { return At{hexutil.Uint64(number)} }

// AtHash is the state after the block with a hash (EIP-1898).
func AtHash(hash chain.Hash) At { return At{map[string]any{"blockHash": hash}} }

// AtCanonical is AtHash, and fails once the block has been reorged away.
func AtCanonical(hash chain.Hash) At {
	return At{map[string]any{"blockHash": hash, "requireCanonical": true}}
}

// Create runs code as a contract's creation without a transaction, and asks for what it returns.
func Create(code []byte, at At, out *[]byte) *Call {
	return newCall(methodCall, '"', out, (*decoder).bytes, map[string]any{"data": hexutil.Bytes(code)}, at.param)
}

// EthCall runs a contract without a transaction.
func EthCall(to chain.Address, data []byte, at At, out *[]byte) *Call {
	return newCall(methodCall, '"', out, (*decoder).bytes, map[string]any{"to": to, "data": hexutil.Bytes(data)}, at.param)
}

// Code asks for a contract's bytecode, which is empty where there is none.
func Code(address chain.Address, at At, out *[]byte) *Call {
	return newCall("eth_getCode", '"', out, (*decoder).bytes, address, at.param)
}
