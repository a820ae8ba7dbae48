package query

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"time"

	"github.com/go-faster/jx"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// Encoder turns rows, as pgx receives them, into JSON: hex for bytes, and strings for numerics.
type Encoder struct {
	keys   [][]byte
	fields []pgconn.FieldDescription
	// ends, unless nil, gets where in the buffer each value ends.
	ends []int
}

// NewEncoder returns an encoder for rows of these fields.
func NewEncoder(fields []pgconn.FieldDescription) *Encoder {
	e := &Encoder{fields: fields, keys: make([][]byte, len(fields))}
	all := jx.Writer{Buf: make([]byte, 0, 24*len(fields))}
	for i, field := range fields {
		start := len(all.Buf)
		all.FieldStart(field.Name)
		e.keys[i] = all.Buf[start:]
	}
	return e
}

// Object appends a row.
func (e *Encoder) Object(buf []byte, values [][]byte) []byte {
	buf = append(buf, '{')
	for i, value := range values {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = appendValue(append(buf, e.keys[i]...), e.fields[i].DataTypeOID, e.fields[i].Format, value)
		if e.ends != nil {
			e.ends = append(e.ends, len(buf))
		}
	}
	return append(buf, '}')
}

// postgresEpoch is 2000-01-01 in Unix microseconds.
const postgresEpoch = 946_684_800_000_000

func appendValue(buf []byte, oid uint32, format int16, value []byte) []byte {
	switch {
	case value == nil:
		return append(buf, "null"...)
	case oid == pgtype.JSONBOID:
		return append(buf, value[format:]...) // the binary format starts with a version
	case oid == pgtype.TextOID || format == pgtype.TextFormatCode:
		return appendString(buf, value)
	}
	switch oid {
	case pgtype.ByteaOID:
		return append(hex.AppendEncode(append(buf, `"0x`...), value), '"')
	case pgtype.BoolOID:
		return strconv.AppendBool(buf, value[0] == 1)
	case pgtype.Int2OID:
		return strconv.AppendInt(buf, int64(int16(binary.BigEndian.Uint16(value))), 10)
	case pgtype.Int4OID:
		return strconv.AppendInt(buf, int64(int32(binary.BigEndian.Uint32(value))), 10)
	case pgtype.Int8OID:
		return strconv.AppendInt(buf, int64(binary.BigEndian.Uint64(value)), 10)
	case pgtype.Float8OID:
		w := jx.Writer{Buf: buf}
		w.Float64(math.Float64frombits(binary.BigEndian.Uint64(value)))
		return w.Buf
	case pgtype.NumericOID:
		return append(appendNumeric(append(buf, '"'), value), '"')
	case pgtype.TimestamptzOID:
		stamp := time.UnixMicro(int64(binary.BigEndian.Uint64(value)) + postgresEpoch).UTC()
		return append(stamp.AppendFormat(append(buf, '"'), time.RFC3339Nano), '"')
	default:
		return appendArray(buf, value)
	}
}

func appendString(buf, text []byte) []byte {
	w := jx.Writer{Buf: buf}
	w.ByteStr(text)
	return w.Buf
}

// appendNumeric reads digits of base 10,000, the first of which has the weight 10,000^weight.
func appendNumeric(buf, value []byte) []byte {
	word := func(i int) int { return int(int16(binary.BigEndian.Uint16(value[2*i:]))) }
	count, weight, sign, scale := word(0), word(1), word(2), word(3)
	digit := func(i int) int {
		if i < 0 || i >= count {
			return 0
		}
		return word(4 + i)
	}
	four := func(d int) {
		buf = append(buf, byte('0'+d/1000), byte('0'+d/100%10), byte('0'+d/10%10), byte('0'+d%10))
	}
	if sign == 0x4000 {
		buf = append(buf, '-')
	}
	buf = strconv.AppendInt(buf, int64(digit(min(weight, 0))), 10)
	for i := 1; i <= weight; i++ {
		four(digit(i))
	}
	if scale == 0 {
		return buf
	}
	buf = append(buf, '.')
	end := len(buf) + scale
	for i := weight + 1; len(buf) < end; i++ {
		four(digit(i))
	}
	return buf[:end]
}

// appendArray reads an array of at most one dimension.
func appendArray(buf, value []byte) []byte {
	element, rest := binary.BigEndian.Uint32(value[8:]), value[12+8*binary.BigEndian.Uint32(value):]
	buf = append(buf, '[')
	for first := true; len(rest) > 0; first = false {
		if !first {
			buf = append(buf, ',')
		}
		size := int32(binary.BigEndian.Uint32(rest))
		var item []byte
		if rest = rest[4:]; size >= 0 {
			item, rest = rest[:size], rest[size:]
		}
		buf = appendValue(buf, element, pgtype.BinaryFormatCode, item)
	}
	return append(buf, ']')
}
