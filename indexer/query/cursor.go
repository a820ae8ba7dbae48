package query

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
)

var errCursor = Invalidf("cursor is not one that this list gave out: send it whole, with the filters and the order of the page before")

// cursor is where a reader is in a list, and what it has been shown.
type cursor struct {
	View int32 `json:"v"`
	// Change and Stamp are the change log's last entry as of the page before.
	Change int64 `json:"c"`
	Stamp  int32 `json:"s"`
	// Key is that of the last row, as a filter takes it. It is nil before the first.
	Key []string `json:"k"`
	// Top is the newest block that the reader has been told about, and Newest that of its newest row.
	Top    int64 `json:"t"`
	Newest int64 `json:"n"`
	// Expired is how many of the list's contracts had lost the key's block to their retention already.
	Expired int `json:"e,omitempty"`
}

// seal sums up what a cursor is good for.
func seal(name string, request *Request) uint32 {
	return crc32.ChecksumIEEE(fmt.Appendf(nil, "%s %t %q", name, request.Descending, map[string][]string(request.Filter)))
}

func (c *cursor) encode(seal uint32) string {
	data, _ := json.Marshal(c) // it has only numbers and strings
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(data, crc32.Update(seal, crc32.IEEETable, data)))
}

func parseCursor(text string, seal uint32) (*cursor, error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	end := len(data) - crc32.Size
	c := &cursor{}
	if err != nil || end < 0 || crc32.Update(seal, crc32.IEEETable, data[:end]) != binary.BigEndian.Uint32(data[end:]) || json.Unmarshal(data[:end], c) != nil {
		return nil, errCursor
	}
	return c, nil
}

// Conflict says that rows which a reader has paged past have changed since.
type Conflict struct {
	// Blocks span the changes. They are nil where the reader has to start again.
	Blocks     *Blocks
	descending bool
}

func (c Conflict) Error() string {
	const changed = "a reorg, repair or backfill has changed blocks that you have paged past: "
	switch {
	case c.Blocks == nil:
		return "the rows that you have paged past have changed, by an edit of the spec, a reorg, a repair or a backfill: start again without the cursor"
	case c.descending:
		return fmt.Sprintf(changed+"drop your rows up to block %d, and read on with toBlock=%[1]d and no cursor", c.Blocks.To)
	}
	return fmt.Sprintf(changed+"drop your rows from block %d on, and read on with fromBlock=%[1]d and no cursor", c.Blocks.From)
}
