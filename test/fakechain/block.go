package fakechain

import (
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/trie"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

const (
	gasLimit = 1 << 40
	gasPerTx = 50_000
	gasPrice = 1_000_000_000
)

// block never changes once it is on a branch.
type block struct {
	number, time uint64
	hash, parent chain.Hash
	serial       uint64 // the order of mining; as extra data, it tells apart forks of equal content
	*body
}

type body struct {
	bloom                chain.Bloom
	receiptsRoot, txRoot chain.Hash
	gasUsed              uint64
	txs                  []minedTx
	logs                 []chain.Log
	recording            *recording
}

var emptyBody = &body{receiptsRoot: types.EmptyReceiptsHash, txRoot: types.EmptyTxsHash}

type minedTx struct {
	Tx                         // without its Logs
	hash                       chain.Hash
	gasUsed, cumulativeGasUsed uint64
	bloom                      chain.Bloom
	logs                       []chain.Log
}

func (tx *Tx) status() uint64 {
	if tx.Failed {
		return types.ReceiptStatusFailed
	}
	return types.ReceiptStatusSuccessful
}

// seal gives a block that has its place in the chain a body and a hash.
func (b *block) seal(content Block) {
	if len(content.Txs) == 0 && content.Bloom == nil {
		b.body = emptyBody
		b.hash = b.computeHash()
		return
	}
	txs, systemLogs := splitSystemLogs(content.Txs)
	b.body = newBody(b.serial, txs)
	if content.Bloom != nil {
		b.bloom = *content.Bloom
	}
	b.hash = b.computeHash()
	if len(systemLogs) > 0 {
		hash := crypto.Keccak256Hash([]byte("matic-bor-receipt-"), bigEndian(b.number), b.hash[:])
		b.txs = append(b.txs, minedTx{Tx: Tx{Logs: systemLogs}, hash: hash})
	}
	b.placeLogs()
}

func splitSystemLogs(all []Tx) (txs []Tx, system []Log) {
	for _, tx := range all {
		var ordinary []Log
		for _, l := range tx.Logs {
			if l.system {
				system = append(system, l)
			} else {
				ordinary = append(ordinary, l)
			}
		}
		if len(ordinary) > 0 || len(tx.Logs) == 0 {
			tx.Logs = ordinary
			txs = append(txs, tx)
		}
	}
	return txs, system
}

func newBody(serial uint64, txs []Tx) *body {
	b := &body{txRoot: types.EmptyTxsHash, txs: make([]minedTx, len(txs))}
	receipts := make(types.Receipts, len(txs))
	for i, tx := range txs {
		b.gasUsed += gasPerTx
		r := &types.Receipt{Type: types.DynamicFeeTxType, Status: tx.status(), CumulativeGasUsed: b.gasUsed}
		for _, l := range tx.Logs {
			r.Logs = append(r.Logs, &types.Log{Address: l.Address, Topics: l.Topics, Data: l.Data})
		}
		r.Bloom = types.CreateBloom(r)
		receipts[i] = r
		b.txRoot = crypto.Keccak256Hash(bigEndian(serial), bigEndian(uint64(i))) // any root but the empty one
		b.txs[i] = minedTx{Tx: tx, hash: b.txRoot, gasUsed: gasPerTx, cumulativeGasUsed: b.gasUsed, bloom: r.Bloom}
	}
	b.bloom = types.MergeBloom(receipts)
	b.receiptsRoot = types.DeriveSha(receipts, trie.NewStackTrie(nil))
	return b
}

// placeLogs turns the transactions' logs into the block's.
func (b *block) placeLogs() {
	count := 0
	for i := range b.txs {
		count += len(b.txs[i].Logs)
	}
	b.logs = make([]chain.Log, 0, count)
	for i := range b.txs {
		tx, first := &b.txs[i], len(b.logs)
		for _, l := range tx.Logs {
			placed := chain.Log{
				BlockNumber: b.number, BlockHash: b.hash, BlockTime: b.time, TxIndex: uint32(i), TxHash: tx.hash,
				Index: uint64(len(b.logs)), Address: l.Address, Data: append([]byte{}, l.Data...), TopicCount: uint8(len(l.Topics)),
			}
			copy(placed.Topics(), l.Topics)
			if l.index != nil {
				placed.Index = *l.index
			}
			if l.zeroTxHash {
				placed.TxHash = chain.Hash{}
			}
			b.logs = append(b.logs, placed)
		}
		tx.Logs, tx.logs = nil, b.logs[first:]
	}
}

func (b *block) computeHash() chain.Hash {
	header := types.Header{
		ParentHash: b.parent, UncleHash: types.EmptyUncleHash, TxHash: b.txRoot, ReceiptHash: b.receiptsRoot,
		Bloom: b.bloom, Number: new(big.Int).SetUint64(b.number), GasLimit: gasLimit, GasUsed: b.gasUsed,
		Time: b.time, Extra: bigEndian(b.serial),
	}
	return header.Hash()
}

func (b *block) header() chain.Header {
	h := chain.Header{
		Number: b.number, Time: b.time, Hash: b.hash, Parent: b.parent, ReceiptsRoot: b.receiptsRoot, Bloom: b.bloom,
		Transactions: make([]chain.Hash, len(b.txs)),
	}
	for i := range b.txs {
		h.Transactions[i] = b.txs[i].hash
	}
	return h
}

func (b *block) indexOf(tx chain.Hash) int {
	return slices.IndexFunc(b.txs, func(mined minedTx) bool { return mined.hash == tx })
}

func bigEndian(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
