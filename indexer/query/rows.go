package query

import (
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
)

// Rows are JSON objects that lie in one buffer, with commas between them.
type Rows struct {
	data []byte
	// ends has the end of each value, row after row, and keys what goes before each column's values.
	ends []int
	keys [][]byte
}

var spareRows = sync.Pool{New: func() any { return &Rows{ends: []int{}} }}

// readRows reads up to a limit, or to MaxPageBytes, and reports whether there are more.
func readRows(result pgx.Rows, limit int) (rows *Rows, more bool) {
	rows = spareRows.Get().(*Rows)
	encode, data := NewEncoder(result.FieldDescriptions()), rows.data[:0]
	encode.ends = rows.ends[:0]
	for count := 0; result.Next(); count++ {
		if more = count == limit || len(data) >= MaxPageBytes; more {
			break
		}
		data = append(encode.Object(data, result.RawValues()), ',')
	}
	rows.data, rows.ends, rows.keys = data, encode.ends, encode.keys
	return rows, more
}

// Release ends the use of the rows.
func (r *Rows) Release() { spareRows.Put(r) }

// Len counts the rows.
func (r *Rows) Len() int { return len(r.ends) / len(r.keys) }

func (r *Rows) truncate(rows int) { r.ends = r.ends[:rows*len(r.keys)] }

func (r *Rows) start(row int) int {
	if row == 0 {
		return 0
	}
	return r.ends[row*len(r.keys)-1] + len("},")
}

// JSON returns the rows from one up to another, which is left out.
func (r *Rows) JSON(from, to int) []byte {
	if from == to {
		return nil
	}
	return slices.Clip(r.data[r.start(from) : r.start(to)-1])
}

// Value returns the JSON of one column of a row.
func (r *Rows) Value(row, column int) []byte {
	at, separator := row*len(r.keys)+column, r.start(row)
	if column > 0 {
		separator = r.ends[at-1]
	}
	return slices.Clip(r.data[separator+1+len(r.keys[column]) : r.ends[at]])
}
