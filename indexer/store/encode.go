package store

import (
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

const (
	// postgresEpoch is 2000-01-01 in Unix seconds.
	postgresEpoch = 946_684_800
	// lastSecond is the end of the year 9999, to which a block's time is held so that no header can fail a COPY.
	lastSecond = 253_402_300_799
	// maxPack is the size at which a block's raw logs go on in a further row.
	maxPack = 48 << 10
)

// decoder turns one contract's logs into rows of its tables.
type decoder struct {
	contract      int32
	tables        []*plan.Table
	buffers       []*[]byte
	rows, misfits int
}

func (d *decoder) decode(l *chain.Log, index uint64) {
	fitted, claimed := false, false
	for i, table := range d.tables {
		if !table.Claims(l) {
			continue
		}
		claimed = true
		buf, start := *d.buffers[i], len(*d.buffers[i])
		buf = appendPosition(buf, 8+len(table.Event.Columns), d.contract, index, l)
		buf = appendTime(buf, l.BlockTime)
		buf = appendBytes(buf, l.BlockHash[:])
		buf = appendBytes(buf, l.TxHash[:])
		buf = appendBytes(buf, l.Address[:])
		buf, err := table.Event.AppendFields(buf, l)
		fitted = fitted || err == nil
		if err == nil && table.Wants(l) {
			d.rows++
		} else {
			buf = buf[:start]
		}
		*d.buffers[i] = buf
	}
	if claimed && !fitted {
		d.misfits++
	}
}

// appendPosition starts a row of an event table, or of _children.
func appendPosition(buf []byte, fields int, contract int32, index uint64, l *chain.Log) []byte {
	buf = binary.BigEndian.AppendUint16(buf, uint16(fields))
	buf = appendBigint(buf, l.BlockNumber)
	buf = appendBigint(buf, index)
	buf = appendInteger(buf, l.TxIndex)
	return appendInteger(buf, uint32(contract))
}

// appendPack adds a row to _logs with the first of the entries, which are in block order, and returns the others.
func appendPack(buf []byte, entries []entry, headers []chain.Header) (_ []byte, rest []entry) {
	first, count, size := entries[0].log, 0, 0
	contracts := make([]int32, 0, 128)
	for ; count < len(entries) && entries[count].log.BlockNumber == first.BlockNumber && size < maxPack; count++ {
		size += 4 + packedSize(entries[count].log)
		if id := entries[count].to.account.id; count == 0 || id != contracts[len(contracts)-1] {
			contracts = append(contracts, id)
		}
	}
	slices.Sort(contracts)
	contracts = slices.Compact(contracts)

	buf = binary.BigEndian.AppendUint16(buf, 6)
	buf = appendBigint(buf, first.BlockNumber)
	buf = appendTime(buf, first.BlockTime)
	buf = appendBytes(buf, first.BlockHash[:])
	if h := chain.FindHeader(headers, first.BlockNumber); h != nil {
		buf = appendBytes(buf, h.Parent[:])
	} else {
		buf = append(buf, 0xff, 0xff, 0xff, 0xff)
	}
	buf = appendArrayHead(buf, pgtype.Int4OID, len(contracts), 8*len(contracts))
	for _, id := range contracts {
		buf = appendInteger(buf, uint32(id))
	}
	buf = appendArrayHead(buf, pgtype.ByteaOID, count, size)
	for _, e := range entries[:count] {
		buf = binary.BigEndian.AppendUint32(buf, uint32(packedSize(e.log)))
		buf = appendPacked(buf, e.to.account.id, e.index, e.log)
	}
	return buf, entries[count:]
}

func appendArrayHead(buf []byte, elementType uint32, count, size int) []byte {
	// Its length; one dimension, no nulls, the element type; the dimension's length and lower bound.
	for _, word := range [...]uint32{uint32(20 + size), 1, 0, elementType, uint32(count), 1} {
		buf = binary.BigEndian.AppendUint32(buf, word)
	}
	return buf
}

func appendInteger(buf []byte, n uint32) []byte {
	return binary.BigEndian.AppendUint64(buf, 4<<32|uint64(n))
}

func appendBigint(buf []byte, n uint64) []byte {
	return binary.BigEndian.AppendUint64(append(buf, 0, 0, 0, 8), n)
}

func appendTime(buf []byte, unix uint64) []byte {
	return appendBigint(buf, uint64((int64(min(unix, lastSecond))-postgresEpoch)*1_000_000))
}

func appendBytes(buf, value []byte) []byte {
	return append(binary.BigEndian.AppendUint32(buf, uint32(len(value))), value...)
}
