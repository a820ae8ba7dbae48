package fakechain

import (
	"math/rand/v2"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Block is what to mine. Its zero value is an empty block.
type Block struct {
	Txs []Tx
	// Bloom, if set, goes into the header in place of the true one.
	Bloom *chain.Bloom
}

// Tx is a transaction to mine.
type Tx struct {
	Logs   []Log
	From   chain.Address
	To     *chain.Address
	Value  uint64
	Nonce  uint64
	Input  []byte
	Failed bool
}

// Log is a log to mine.
type Log struct {
	Address chain.Address
	Topics  []chain.Hash
	Data    []byte

	index              *uint64
	zeroTxHash, system bool
}

// WithIndex has the log served with this logIndex. Its neighbours keep theirs.
func (l Log) WithIndex(index uint64) Log {
	l.index = &index
	return l
}

// WithZeroTxHash has the log served with a transaction hash of zeros, as on zkSync.
func (l Log) WithZeroTxHash() Log {
	l.zeroTxHash = true
	return l
}

// AsSystem moves the log to a last transaction outside the receipts root and the bloom. That transaction has the
// hash of Polygon's state sync, and uses no gas, as on HyperEVM.
func (l Log) AsSystem() Log {
	l.system = true
	return l
}

// BlockOf returns a block with a transaction for each log.
func BlockOf(logs ...Log) Block {
	txs := make([]Tx, len(logs))
	for i, l := range logs {
		txs[i] = Tx{To: &l.Address, Logs: []Log{l}}
	}
	return Block{Txs: txs}
}

// TransferTopic is the first topic of an ERC-20 or ERC-721 transfer.
var TransferTopic = Topic("Transfer(address,address,uint256)")

// Transfer returns an ERC-20 transfer.
func Transfer(token, from, to chain.Address, value uint64) Log {
	return Event(token, Word(value).Bytes(), TransferTopic, AddressWord(from), AddressWord(to))
}

// Event returns any log.
func Event(address chain.Address, data []byte, topics ...chain.Hash) Log {
	return Log{Address: address, Topics: topics, Data: data}
}

// Topic hashes an event's canonical signature.
func Topic(signature string) chain.Hash { return crypto.Keccak256Hash([]byte(signature)) }

// Word returns a number as a topic, or as a word of data.
func Word(n uint64) chain.Hash { return uint256.NewInt(n).Bytes32() }

// Words returns words as a log's data.
func Words(words ...chain.Hash) (data []byte) {
	for _, word := range words {
		data = append(data, word[:]...)
	}
	return data
}

// AddressWord returns an address as a topic, or as a word of data.
func AddressWord(a chain.Address) chain.Hash { return common.BytesToHash(a[:]) }

// Address returns the n-th of a series of addresses that look random.
func Address(n uint64) chain.Address { return common.BytesToAddress(crypto.Keccak256(Word(n).Bytes())) }

// RandomBlocks returns n blocks of transfers of the tokens among 256 accounts. A third of them are empty; the others
// have up to 4 transactions of up to 3 logs, or of none.
func RandomBlocks(rng *rand.Rand, n int, tokens ...chain.Address) []Block {
	account := func() chain.Address { return Address(1000 + rng.Uint64N(256)) }
	blocks := make([]Block, n)
	for i := range blocks {
		for range max(0, rng.IntN(6)-1) {
			tx := Tx{From: account(), To: new(account()), Value: rng.Uint64N(1e18), Nonce: rng.Uint64N(1000)}
			for range rng.IntN(4) {
				tx.Logs = append(tx.Logs, Transfer(tokens[rng.IntN(len(tokens))], tx.From, account(), rng.Uint64N(1e18)))
			}
			blocks[i].Txs = append(blocks[i].Txs, tx)
		}
	}
	return blocks
}
