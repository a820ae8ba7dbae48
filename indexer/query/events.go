package query

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/pg"
)

// Position is a log's place in the chain.
type Position struct{ Block, Tx, Log int64 }

// EndOf returns the position after all logs of a block.
func EndOf(block int64) Position { return Position{block, math.MaxInt32, 0} }

// Compare orders positions.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Block, q.Block), cmp.Compare(p.Tx, q.Tx), cmp.Compare(p.Log, q.Log))
}

// Event is a row of an event's view.
type Event struct {
	Position
	View      *Relation
	BlockHash [32]byte
	JSON      []byte
}

// ID names the event for good. The same transaction in a block of another branch is another event.
func (e *Event) ID() string {
	return fmt.Sprintf("%s:0x%x:%d:%d", e.View.Name, e.BlockHash, e.Tx, e.Log)
}

// Condition is a test on the row e of a view. Each ? in it stands for the next argument.
type Condition struct {
	SQL  string
	Args []any
}

// Scan selects the events of one view between two positions, in order.
type Scan struct {
	View           *Relation
	Where          []Condition
	After, Through Position
	// Retracted, if not 0, has it read the rows that the reorg or repair of this id took out of the view.
	Retracted int64
}

// Events runs scans in one round trip, and returns the first events of them all, merged by position, and the
// position through which those are complete. Each scan is cut off at its share of the limits on rows and bytes.
func (s *Snapshot) Events(ctx context.Context, scans []Scan, rows, bytes int) (events []Event, through Position, err error) {
	through = EndOf(math.MaxInt64)
	if len(scans) == 0 {
		return nil, through, nil
	}
	rows, bytes = max(rows/len(scans), minShare), bytes/len(scans)
	batch := &pgx.Batch{}
	var buf []byte // one slab serves all scans
	for _, scan := range scans {
		text, args := s.scanSQL(scan, rows)
		batch.Queue(text, args...).Query(func(result pgx.Rows) error {
			if err := result.Err(); err != nil { // pgx then panics if asked for the columns
				return err
			}
			encode := NewEncoder(result.FieldDescriptions())
			for count, size := 1, 0; result.Next(); count++ {
				values := result.RawValues()
				if cap(buf)-len(buf) < slab/16 {
					buf = make([]byte, 0, slab)
				}
				buf = encode.Object(buf[len(buf):], values)
				e := Event{Position: positionOf(values), View: scan.View, BlockHash: [32]byte(values[2]), JSON: buf[:len(buf):len(buf)]}
				events, size = append(events, e), size+len(buf)
				if count == rows || size > bytes {
					if e.Compare(through) < 0 {
						through = e.Position
					}
					break
				}
			}
			return nil
		})
	}
	if err := s.SendBatch(ctx, batch).Close(); err != nil {
		return nil, through, err
	}
	events = slices.DeleteFunc(events, func(e Event) bool { return e.Compare(through) > 0 })
	slices.SortStableFunc(events, func(a, b Event) int { return a.Compare(b.Position) })
	return events, through, nil
}

const (
	minShare = 64
	slab     = 64 << 10
)

// positionOf reads the columns that every view of logs starts with.
func positionOf(values [][]byte) Position {
	return Position{
		Block: int64(binary.BigEndian.Uint64(values[0])),
		Tx:    int64(binary.BigEndian.Uint32(values[4])),
		Log:   int64(binary.BigEndian.Uint64(values[3])),
	}
}

func (s *Snapshot) scanSQL(scan Scan, limit int) (string, []any) {
	from, place := s.SQL("@.%s e", pg.Quote(scan.View.Name)), "e"
	var where []Condition
	if scan.Retracted != 0 {
		from, place = s.SQL("@._retracted r, jsonb_populate_record(NULL::@.%s, r.row) e", pg.Quote(scan.View.Name)), "r"
		where = append(where, Condition{"r.view = ? AND r.reorg_id = ?", []any{scan.View.ID, scan.Retracted}})
	}
	position := fmt.Sprintf("%[1]s.block_number, %[1]s.tx_index, %[1]s.log_index", place)
	// The bounds on the block alone are for the indexes that lack the rest of the position.
	where = append(where, Condition{
		fmt.Sprintf("%s.block_number BETWEEN ? AND ? AND (%[2]s) > (?, ?, ?) AND (%[2]s) <= (?, ?, ?)", place, position),
		[]any{scan.After.Block, scan.Through.Block, scan.After.Block, scan.After.Tx, scan.After.Log, scan.Through.Block, scan.Through.Tx, scan.Through.Log},
	})
	test, args := allOf(append(where, scan.Where...))
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d", scan.View.selectList, from, test, position, limit), args
}

// allOf joins conditions, and numbers their arguments.
func allOf(conditions []Condition) (test string, args []any) {
	var text strings.Builder
	text.WriteString("true")
	for _, c := range conditions {
		text.WriteString(" AND (")
		for i, part := range strings.SplitN(c.SQL, "?", len(c.Args)+1) {
			if text.WriteString(part); i < len(c.Args) {
				args = append(args, c.Args[i])
				text.WriteString("$" + strconv.Itoa(len(args)))
			}
		}
		text.WriteString(")")
	}
	return text.String(), args
}
