package verify

import (
	"bytes"
	"sync"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Receipt types from outside Ethereum.
const (
	arbitrumDeposit  = 0x64
	arbitrumUnsigned = 0x65
	arbitrumContract = 0x66
	arbitrumRetry    = 0x68
	arbitrumSubmit   = 0x69
	arbitrumInternal = 0x6a
	arbitrumClassic  = 0x78
	opDeposit        = 0x7e
	polygonStateSync = 0x7f
)

// hasKnownEncoding leaves out arbitrumClassic, which has never been tried against a real root.
func hasKnownEncoding(receiptType uint8) bool {
	switch receiptType {
	case arbitrumDeposit, arbitrumUnsigned, arbitrumContract, arbitrumRetry, arbitrumSubmit, arbitrumInternal,
		opDeposit, polygonStateSync:
		return true
	default:
		return receiptType <= types.SetCodeTxType
	}
}

var tries = sync.Pool{New: func() any { return trie.NewStackTrie(nil) }}

func receiptsRoot(receipts []*chain.Receipt) chain.Hash {
	hasher := bloomHashers.Get().(*bloomHasher)
	defer bloomHashers.Put(hasher)
	stack := tries.Get().(*trie.StackTrie)
	defer tries.Put(stack)
	return types.DeriveSha(receiptEncoder{receipts, hasher}, stack)
}

// receiptEncoder stands in for types.Receipts, which writes only the type byte of a type that it does not know.
type receiptEncoder struct {
	receipts []*chain.Receipt
	hasher   *bloomHasher
}

func (e receiptEncoder) Len() int { return len(e.receipts) }

func (e receiptEncoder) EncodeIndex(i int, out *bytes.Buffer) {
	r := e.receipts[i]
	if r.Type != types.LegacyTxType && r.Type != arbitrumClassic {
		out.WriteByte(r.Type)
	}
	var bloom chain.Bloom
	for j := range r.Logs {
		e.hasher.add(&bloom, &r.Logs[j])
	}

	w := rlp.NewEncoderBuffer(out)
	fields := w.List()
	if len(r.PostState) > 0 {
		w.WriteBytes(r.PostState)
	} else {
		w.WriteUint64(r.Status)
	}
	w.WriteUint64(r.CumulativeGasUsed)
	w.WriteBytes(bloom[:])
	encodeLogs(w, r.Logs)
	// Before Canyon a deposit has no version, and its nonce is served but not hashed.
	if r.Type == opDeposit && r.DepositNonce != nil && r.DepositReceiptVersion != nil {
		w.WriteUint64(*r.DepositNonce)
		w.WriteUint64(*r.DepositReceiptVersion)
	}
	w.ListEnd(fields)
	_ = w.Flush() // a bytes.Buffer cannot fail
}

func encodeLogs(w rlp.EncoderBuffer, logs []chain.Log) {
	list := w.List()
	for i := range logs {
		l := &logs[i]
		fields := w.List()
		w.WriteBytes(l.Address[:])
		topics := w.List()
		for j := range l.TopicCount {
			w.WriteBytes(l.Topic[j][:])
		}
		w.ListEnd(topics)
		w.WriteBytes(l.Data)
		w.ListEnd(fields)
	}
	w.ListEnd(list)
}
