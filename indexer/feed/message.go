package feed

import (
	"iter"
	"strconv"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// The types of message.
const (
	// Add is an event that is in its view.
	Add = "add"
	// Retract is an event that has left its view.
	Retract = "retract"
	// Reset says that all events of a view are void. It precedes a view that is new to a reader, and follows one that has ended.
	Reset = "reset"
)

// Message is one thing that a reader is told. Its fields are shared with other readers, and must not be changed.
type Message struct {
	Type string
	// Live is false for an event that the chain had, at the reader's level, before the reader connected.
	Live bool
	// ID is the event's, and the same in its add and its retraction. A reset has none.
	ID string
	// Event has only its View in a reset.
	*query.Event

	place, floor string
}

// Cursor resumes after the message.
func (m *Message) Cursor() string { return m.place + m.floor }

// AppendCursor appends the cursor.
func (m *Message) AppendCursor(buf []byte) []byte { return append(append(buf, m.place...), m.floor...) }

// AppendJSON appends the message. Names in snake case, ids and cursors need no escapes.
func (m *Message) AppendJSON(buf []byte) []byte {
	text := func(parts ...string) {
		for _, part := range parts {
			buf = append(buf, part...)
		}
	}
	text(`{"type":"`, m.Type, `","contract":"`, m.View.Contract, `","event":"`, m.View.Event, `","cursor":"`, m.place, m.floor, `"`)
	if m.Type != Reset {
		text(`,"id":"`, m.ID, `","live":`, strconv.FormatBool(m.Live), `,"data":`)
		buf = append(buf, m.JSON...)
	}
	return append(buf, '}')
}

// Batch is the next messages of a reader, which may be none.
type Batch struct {
	// Cursor resumes after the batch.
	Cursor string
	// Block is the block through which all selected events have been released.
	Block int64
	// Idle says that nothing more was due when the batch was read, and Live that the reader has passed all history too.
	Idle, Live bool

	// shared is the same for all readers at one place. Only their first block and their history set them apart.
	shared  []Message
	floor   string
	history int64
}

// Len is the number of messages.
func (b *Batch) Len() int { return len(b.shared) }

// Messages returns the messages in order.
func (b *Batch) Messages() iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for _, m := range b.shared {
			if m.floor, m.Live = b.floor, m.Block > b.history; !yield(m) {
				return
			}
		}
	}
}
