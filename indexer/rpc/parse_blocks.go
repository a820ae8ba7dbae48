package rpc

import (
	"math"
	"strconv"

	"github.com/holiman/uint256"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// ParseHeader decodes a block, or a newHeads notification's result.
func ParseHeader(text []byte) (chain.Header, error) { return parse(text, (*decoder).header) }

// ParseReceipts decodes the result of eth_getBlockReceipts.
func ParseReceipts(text []byte) ([]chain.Receipt, error) { return parse(text, (*decoder).receipts) }

var (
	headerFields      = required{"a header", []string{"number", "hash", "parentHash", "timestamp"}}
	receiptFields     = required{"a receipt", []string{"blockHash", "transactionHash", "transactionIndex", "logs"}}
	blockFields       = required{"a block", []string{"transactions"}}
	transactionFields = required{"a transaction", []string{"hash"}}
)

// list reads an array. The result is not nil.
func list[T any](d *decoder, out *[]T, read func(*T) error) error {
	*out = []T{}
	return d.array(func() error {
		*out = append(*out, *new(T))
		return read(&(*out)[len(*out)-1])
	})
}

func (d *decoder) header(h *chain.Header) error {
	var seen uint
	err := d.fields(func(key []byte) (err error) {
		switch string(key) {
		case "number":
			seen, err = seen|1<<0, d.quantity(&h.Number)
		case "hash":
			seen, err = seen|1<<1, d.fixed(h.Hash[:])
		case "parentHash":
			seen, err = seen|1<<2, d.fixed(h.Parent[:])
		case "timestamp":
			seen, err = seen|1<<3, d.quantity(&h.Time)
		case "receiptsRoot":
			err = d.fixedOrEmpty(h.ReceiptsRoot[:])
		case "logsBloom":
			err = d.fixedOrEmpty(h.Bloom[:])
		case "transactions":
			err = list(d, &h.Transactions, d.transactionHash)
		default:
			err = d.skip()
		}
		return err
	})
	return headerFields.after(err, seen)
}

func (d *decoder) transactionHash(out *chain.Hash) error {
	if d.peek() != '{' {
		return d.fixed(out[:])
	}
	var whole chain.Transaction
	err := d.transaction(&whole)
	*out = whole.Hash
	return err
}

func (d *decoder) receipts(out *[]chain.Receipt) error { return list(d, out, d.receipt) }

func (d *decoder) receipt(r *chain.Receipt) error {
	var seen uint
	r.LacksStatus = true
	err := d.fields(func(key []byte) (err error) {
		switch string(key) {
		case "blockHash":
			seen, err = seen|1<<0, d.repeated(r.BlockHash[:], &d.blockHash)
		case "transactionHash":
			seen, err = seen|1<<1, d.fixed(r.TxHash[:])
		case "transactionIndex":
			seen, err = seen|1<<2, d.index(&r.TxIndex)
		case "logs":
			seen, err = seen|1<<3, d.logs(&r.Logs)
		case "type":
			err = d.transactionType(&r.Type)
		case "status":
			r.LacksStatus, err = false, d.quantity(&r.Status)
		case "root":
			var root chain.Hash // "0x" and zeros stand for none
			if err = d.fixedOrEmpty(root[:]); root != (chain.Hash{}) {
				r.PostState = root.Bytes()
			}
		case "cumulativeGasUsed":
			err = d.quantity(&r.CumulativeGasUsed)
		case "gasUsed":
			err = d.quantity(&r.GasUsed)
		case "effectiveGasPrice":
			err = d.amount(&r.EffectiveGasPrice)
		case "depositNonce":
			r.DepositNonce = new(uint64)
			err = d.quantity(r.DepositNonce)
		case "depositReceiptVersion":
			r.DepositReceiptVersion = new(uint64)
			err = d.quantity(r.DepositReceiptVersion)
		default:
			err = d.skip()
		}
		return err
	})
	return receiptFields.after(err, seen)
}

// transactionType gives 0xff for a type that is not a byte, such as a name.
func (d *decoder) transactionType(out *uint8) error {
	var text string
	err := d.text(&text)
	*out = math.MaxUint8
	if number, invalid := strconv.ParseUint(text, 0, 8); invalid == nil {
		*out = uint8(number)
	}
	return err
}

// transactions reads them out of a block. One that does not give its index has that of its place.
func (d *decoder) transactions(out *[]chain.Transaction) error {
	var seen uint
	err := d.fields(func(key []byte) error {
		if string(key) != "transactions" {
			return d.skip()
		}
		seen = 1
		return list(d, out, func(t *chain.Transaction) error {
			t.Index = uint32(len(*out) - 1)
			return d.transaction(t)
		})
	})
	return blockFields.after(err, seen)
}

// transaction requires only the hash: system transactions leave out all sorts of fields.
func (d *decoder) transaction(t *chain.Transaction) error {
	var seen uint
	t.Value = new(uint256.Int)
	err := d.fields(func(key []byte) (err error) {
		switch string(key) {
		case "hash":
			seen, err = 1, d.fixed(t.Hash[:])
		case "transactionIndex":
			err = d.index(&t.Index)
		case "type":
			err = d.transactionType(&t.Type)
		case "from":
			err = d.fixedOrEmpty(t.From[:])
		case "to":
			err = d.recipient(&t.To)
		case "value":
			err = d.amount(&t.Value)
		case "nonce":
			err = d.low64(&t.Nonce)
		case "gas":
			err = d.low64(&t.Gas)
		case "input":
			err = d.bytes(&t.Input)
		default:
			err = d.skip()
		}
		return err
	})
	return transactionFields.after(err, seen)
}

func (d *decoder) recipient(out **chain.Address) error {
	text, err := d.plain()
	if err != nil || len(text) == 0 || string(text) == "0x" {
		return err
	}
	*out = new(chain.Address)
	if (*out).UnmarshalText(text) != nil {
		return errHex
	}
	return nil
}

// low64 keeps the low bits of a quantity. Chains with keyed nonces put the key above them.
func (d *decoder) low64(out *uint64) error {
	var whole *uint256.Int
	if err := d.amount(&whole); err != nil {
		return err
	}
	*out = whole.Uint64()
	return nil
}
