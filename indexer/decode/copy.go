package decode

import (
	"encoding/binary"

	"github.com/jackc/pgx/v5/pgtype"
)

const jsonbVersion = 1

// appendField appends the value whose head is at the given place in the frame, as a field of binary COPY.
func (r *reader) appendField(buf []byte, t *abiType, f frame, at int) ([]byte, bool) {
	if t.isWord() {
		return appendWordField(buf, t, f.data[at:])
	}
	v, ok := r.open(t, f, at)
	if !ok {
		return buf, false
	}
	buf = append(buf, 0, 0, 0, 0)
	start := len(buf)
	switch t.sql.oid {
	case pgtype.ByteaOID:
		buf = append(buf, v.data...)
	case pgtype.TextOID:
		buf = appendString(buf, v.data, false)
	case pgtype.JSONBOID:
		buf, ok = r.appendJSON(append(buf, jsonbVersion), t, v)
	default:
		buf, ok = r.appendArray(buf, t.element, v)
	}
	binary.BigEndian.PutUint32(buf[start-4:], uint32(len(buf)-start))
	return buf, ok
}

func appendWordField(buf []byte, t *abiType, data []byte) ([]byte, bool) {
	w := wordAt(data)
	if !t.holds(w) {
		return buf, false
	}
	switch t.sql.oid {
	case pgtype.ByteaOID:
		buf = append(binary.BigEndian.AppendUint32(buf, uint32(t.to-t.from)), data[t.from:t.to]...)
	case pgtype.NumericOID:
		buf = appendNumeric(buf, t, w)
	case pgtype.Int4OID:
		buf = binary.BigEndian.AppendUint32(append(buf, 0, 0, 0, 4), uint32(w.w0))
	case pgtype.Int8OID:
		buf = binary.BigEndian.AppendUint64(append(buf, 0, 0, 0, 8), w.w0)
	case pgtype.BoolOID:
		buf = append(buf, 0, 0, 0, 1, byte(w.w0))
	}
	return buf, true
}

func (r *reader) appendArray(buf []byte, element *abiType, v frame) ([]byte, bool) {
	const hasNulls, lowerBound = 0, 1
	count := v.heads / wordSize
	dimensions := min(count, 1) // an empty array has none
	header := [...]uint32{uint32(dimensions), hasNulls, element.sql.oid, uint32(count), lowerBound}
	for _, field := range header[:3+2*dimensions] {
		buf = binary.BigEndian.AppendUint32(buf, field)
	}
	ok := true
	for i := 0; ok && i < count; i++ {
		buf, ok = r.appendField(buf, element, v, i*wordSize)
	}
	return buf, ok
}
