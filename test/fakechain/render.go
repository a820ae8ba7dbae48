package fakechain

import (
	"encoding/hex"
	"strconv"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// text is JSON under construction. It is written by hand so that a benchmark measures the client.
type text []byte

func (t *text) raw(s string) *text {
	*t = append(*t, s...)
	return t
}

func (t *text) verbatim(encoded []byte) *text {
	*t = append(*t, encoded...)
	return t
}

func (t *text) hex(data []byte) *text {
	*t = hex.AppendEncode(*t.raw(`"0x`), data)
	return t.raw(`"`)
}

func (t *text) quantity(n uint64) *text {
	*t = strconv.AppendUint(*t.raw(`"0x`), n, 16)
	return t.raw(`"`)
}

func (t *text) array(length int, element func(i int)) *text {
	t.raw("[")
	for i := range length {
		if i > 0 {
			t.raw(",")
		}
		element(i)
	}
	return t.raw("]")
}

type transactionsAs int

const (
	noTransactions transactionsAs = iota
	transactionHashes
	fullTransactions
)

func (t *text) block(b *block, form transactionsAs) {
	if b.recording != nil {
		t.verbatim(b.recording.header)
		return
	}
	var zeros chain.Hash
	t.raw(`{"number":`).quantity(b.number).raw(`,"hash":`).hex(b.hash[:]).raw(`,"parentHash":`).hex(b.parent[:])
	t.raw(`,"timestamp":`).quantity(b.time).raw(`,"logsBloom":`).hex(b.bloom[:])
	t.raw(`,"receiptsRoot":`).hex(b.receiptsRoot[:]).raw(`,"transactionsRoot":`).hex(b.txRoot[:])
	t.raw(`,"stateRoot":`).hex(zeros[:]).raw(`,"sha3Uncles":`).hex(types.EmptyUncleHash[:])
	t.raw(`,"miner":`).hex(zeros[:20]).raw(`,"mixHash":`).hex(zeros[:]).raw(`,"nonce":`).hex(zeros[:8])
	t.raw(`,"gasLimit":`).quantity(gasLimit).raw(`,"gasUsed":`).quantity(b.gasUsed)
	t.raw(`,"difficulty":"0x0","extraData":`).hex(bigEndian(b.serial))
	if form != noTransactions {
		t.raw(`,"uncles":[],"transactions":`).array(len(b.txs), func(i int) {
			if form == fullTransactions {
				t.transaction(b, i)
			} else {
				t.hex(b.txs[i].hash[:])
			}
		})
	}
	t.raw("}")
}

func (t *text) transaction(b *block, index int) {
	tx := &b.txs[index]
	t.beginTransaction(b, index).raw(`,"hash":`).hex(tx.hash[:]).raw(`,"value":`).quantity(tx.Value)
	t.raw(`,"nonce":`).quantity(tx.Nonce).raw(`,"gas":`).quantity(2 * gasPerTx).raw(`,"gasPrice":`).quantity(gasPrice)
	t.raw(`,"input":`).hex(tx.Input).raw("}")
}

func (t *text) receipt(b *block, index int, timestamps Timestamps) {
	if b.recording != nil {
		t.verbatim(b.recording.receipts[index])
		return
	}
	tx := &b.txs[index]
	t.beginTransaction(b, index).raw(`,"transactionHash":`).hex(tx.hash[:]).raw(`,"status":`).quantity(tx.status())
	t.raw(`,"gasUsed":`).quantity(tx.gasUsed).raw(`,"cumulativeGasUsed":`).quantity(tx.cumulativeGasUsed)
	t.raw(`,"effectiveGasPrice":`).quantity(gasPrice).raw(`,"contractAddress":null,"logsBloom":`).hex(tx.bloom[:])
	t.raw(`,"logs":`).array(len(tx.logs), func(i int) { t.log(&tx.logs[i], timestamps, false) }).raw("}")
}

// beginTransaction opens an object with the fields that a transaction and its receipt share.
func (t *text) beginTransaction(b *block, index int) *text {
	tx := &b.txs[index]
	t.raw(`{"type":`).quantity(types.DynamicFeeTxType).raw(`,"blockHash":`).hex(b.hash[:]).raw(`,"blockNumber":`).quantity(b.number)
	t.raw(`,"transactionIndex":`).quantity(uint64(index)).raw(`,"from":`).hex(tx.From[:]).raw(`,"to":`)
	if tx.To == nil {
		return t.raw("null")
	}
	return t.hex(tx.To[:])
}

func (t *text) logOf(b *block, index int, timestamps Timestamps) *text {
	if b.recording != nil {
		return t.verbatim(b.recording.logs[index])
	}
	return t.log(&b.logs[index], timestamps, false)
}

func (t *text) log(l *chain.Log, timestamps Timestamps, removed bool) *text {
	t.raw(`{"address":`).hex(l.Address[:]).raw(`,"topics":`).array(int(l.TopicCount), func(i int) { t.hex(l.Topic[i][:]) })
	t.raw(`,"data":`).hex(l.Data).raw(`,"blockNumber":`).quantity(l.BlockNumber).raw(`,"transactionHash":`).hex(l.TxHash[:])
	t.raw(`,"transactionIndex":`).quantity(uint64(l.TxIndex)).raw(`,"blockHash":`).hex(l.BlockHash[:])
	switch timestamps {
	case HexTimestamps:
		t.raw(`,"blockTimestamp":`).quantity(l.BlockTime)
	case NumberTimestamps:
		t.raw(`,"blockTimestamp":`).raw(strconv.FormatUint(l.BlockTime, 10))
	case ZeroTimestamps:
		t.raw(`,"blockTimestamp":"0x0"`)
	case NoTimestamps:
	}
	return t.raw(`,"logIndex":`).quantity(l.Index).raw(`,"removed":`).raw(strconv.FormatBool(removed)).raw("}")
}
