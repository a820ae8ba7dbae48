package signals

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/chainindexer/chainindexer/indexer/query"
)

const (
	// pollInterval is how soon a reader sees a commit, which may be that of any member of the group.
	pollInterval = 50 * time.Millisecond
	maxReaders   = 4096
	batchSize    = 256
)

// Feed serves a group's signals by cursor. Its readers share one poll, which runs only while there are any.
type Feed struct {
	db *query.DB

	mu      sync.Mutex
	readers int
	stop    context.CancelFunc
	changed chan struct{}
}

// NewFeed returns a feed, whose readers end when the database is closed.
func NewFeed(db *query.DB) *Feed { return &Feed{db: db} }

// Options say what a reader gets.
type Options struct {
	// From is latest, start or the first id. It counts only without a cursor.
	From, Cursor string
	Filter       query.Filter
}

// Message is a signal, as the view has it when it is read.
type Message struct {
	Kind, Cursor string
	Row          []byte
}

// JSON returns the message as streams and sinks send it.
func (m *Message) JSON() []byte {
	return fmt.Appendf(nil, `{"type":"signal","cursor":"%s","data":%s}`, m.Cursor, m.Row)
}

// Batch is a reader's next messages, which may be none.
type Batch struct {
	Messages []Message
	// Cursor resumes after the batch.
	Cursor string
	// Idle says that nothing more was due.
	Idle bool
}

// Reader is for one goroutine, and must be closed.
type Reader struct {
	feed   *Feed
	filter query.Filter
	after  query.Mark
	close  func()
	// changed is nil while more is due.
	changed <-chan struct{}
}

// ErrCursor refuses what was never a cursor of signals.
var ErrCursor = query.Invalidf("cursor is not one that came with a signal or a progress message: to begin at an id, use from")

func cursorOf(m query.Mark) string { return fmt.Sprintf("%d-%08x", m.ID, m.Stamp) }

// Open returns a reader. Its errors are query.Invalid, query.ErrRestored, query.ErrBusy, or those of the database.
func (f *Feed) Open(ctx context.Context, o Options) (*Reader, error) {
	r := &Reader{feed: f, filter: o.Filter}
	first, err := strconv.ParseInt(o.From, 10, 64)
	switch {
	case o.Cursor != "":
		if _, err := fmt.Sscanf(o.Cursor, "%d-%x", &r.after.ID, &r.after.Stamp); err != nil || cursorOf(r.after) != o.Cursor {
			return nil, ErrCursor
		}
	case o.From == "" || o.From == "latest":
		first = math.MaxInt64
	case o.From != "start" && (err != nil || first < 0):
		return nil, query.Invalidf("from is %.80q: write latest, start or a signal's id", o.From)
	}
	err = f.db.Read(ctx, func(s *query.Snapshot) (err error) {
		if o.Cursor == "" {
			if r.after, err = s.SignalBefore(ctx, first); err != nil {
				return err
			}
		}
		_, _, err = s.Signals(ctx, r.after, o.Filter, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	r.close = sync.OnceFunc(f.leave)
	return r, f.enter()
}

func (f *Feed) enter() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.readers == maxReaders {
		return fmt.Errorf("%w: signals have %d subscribers", query.ErrBusy, maxReaders)
	}
	if f.readers++; f.readers == 1 {
		var polling context.Context
		polling, f.stop = context.WithCancel(context.Background())
		f.changed = make(chan struct{})
		go f.poll(polling)
	}
	return nil
}

func (f *Feed) leave() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.readers--; f.readers == 0 {
		f.stop()
	}
}

// poll wakes the readers when the last signal is another, and while the database fails.
func (f *Feed) poll(ctx context.Context) {
	for known, tick := (query.Mark{ID: -1}), time.Tick(pollInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if last, err := f.db.LastSignal(ctx); err != nil || last != known {
			f.mu.Lock()
			close(f.changed)
			f.changed, known = make(chan struct{}), last
			f.mu.Unlock()
		}
	}
}

// Cursor resumes after all that Next has returned.
func (r *Reader) Cursor() string { return cursorOf(r.after) }

// Close frees the reader's place.
func (r *Reader) Close() { r.close() }

// Next reads at once the first time and while more is due, and else waits for a change.
func (r *Reader) Next(ctx context.Context) (Batch, error) {
	if r.changed != nil {
		select {
		case <-ctx.Done():
			return Batch{}, ctx.Err()
		case <-r.changed:
		}
	}
	return r.Read(ctx)
}

// Read is Next with no wait.
func (r *Reader) Read(ctx context.Context) (batch Batch, err error) {
	r.feed.mu.Lock()
	changed := r.feed.changed
	r.feed.mu.Unlock()
	r.changed = nil
	var rows []query.Signal
	var last query.Mark
	err = r.feed.db.Read(ctx, func(s *query.Snapshot) (err error) {
		rows, last, err = s.Signals(ctx, r.after, r.filter, batchSize)
		return err
	})
	if err != nil {
		return batch, err
	}
	for _, row := range rows {
		r.after, batch.Messages = row.Mark, append(batch.Messages, Message{row.Kind, cursorOf(row.Mark), row.JSON})
	}
	if batch.Idle = len(rows) < batchSize; batch.Idle {
		r.after, r.changed = last, changed
	}
	batch.Cursor = r.Cursor()
	return batch, nil
}
