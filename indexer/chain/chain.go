// Package chain holds the value types of an EVM chain, and presets for the chains that are known.
package chain

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/holiman/uint256"
)

type (
	// Hash is a block hash, a transaction hash or a topic.
	Hash = common.Hash
	// Address is an account.
	Address = common.Address
	// Bloom is a header's or a receipt's filter over addresses and topics.
	Bloom = types.Bloom
)

// Header is the part of a block header that an indexer needs. Hash is the node's, never recomputed:
// forks add header fields, and some chains hash something else.
type Header struct {
	Number       uint64
	Time         uint64
	Hash         Hash
	Parent       Hash
	ReceiptsRoot Hash
	Bloom        Bloom
	// Transactions is nil where the source does not list them, as in a newHeads notification.
	Transactions []Hash
}

// Receipt holds what goes into a receipts root, and the fields that users can ask for as columns.
type Receipt struct {
	Type              uint8
	Status            uint64
	LacksStatus       bool
	PostState         []byte // in place of Status before Byzantium
	CumulativeGasUsed uint64
	GasUsed           uint64
	EffectiveGasPrice *uint256.Int
	BlockHash         Hash
	TxHash            Hash
	TxIndex           uint32
	Logs              []Log

	// OP Stack deposits.
	DepositNonce, DepositReceiptVersion *uint64
}

// Transaction holds the fields that users can ask for as columns.
type Transaction struct {
	Hash  Hash
	Index uint32
	Type  uint8
	From  Address
	To    *Address
	Value *uint256.Int
	Nonce uint64
	Gas   uint64
	Input []byte
}
