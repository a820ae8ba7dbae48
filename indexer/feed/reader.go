package feed

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"strconv"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// Reader is one consumer's way through the feed. Applying its messages in order leaves exactly the selected rows.
type Reader struct {
	feed      *Feed
	selection Selection
	key       string

	place  place
	at     string // the place as text
	floor  int64  // the first block
	suffix string
	window int64
	// history is the last block whose events are not live, as of the change log's entry connected.
	history, connected int64
	// mayHold is the block through which the consumer may have rows beyond the place, or -1: one that resumes may have
	// been sent more after it saved its cursor.
	mayHold int64
	// wait is the end of the round in which the reader has had all. The round itself would keep its steps in memory.
	wait <-chan struct{}
}

// Open checks the options and the cursor, and returns a reader, which must be closed. Its errors are query.Invalid,
// query.ErrRestored, query.Expired, ErrBusy, or those of the database.
func (f *Feed) Open(ctx context.Context, options Options) (*Reader, error) {
	from, err := options.check()
	if err != nil {
		return nil, err
	}
	key, err := json.Marshal(options.Selection)
	if err != nil {
		return nil, err
	}
	r := &Reader{feed: f, selection: options.Selection, key: string(key), window: firstWindow, mayHold: -1}
	if options.Cursor != "" {
		r.mayHold = math.MaxInt64
		if r.place, r.floor, err = parseCursor(options.Cursor); err != nil {
			return nil, err
		}
	}
	if f.count(1) > maxReaders && !options.Sink {
		err = ErrBusy
	}
	for begun := false; !begun && err == nil; {
		changed := f.Changed()
		err = f.db.Read(ctx, func(s *query.Snapshot) (err error) {
			begun, err = r.begin(ctx, s, &options, from)
			return err
		})
		if err == nil && !begun {
			if err = f.await(ctx, changed); errors.Is(err, context.DeadlineExceeded) { // which would pass for a slow query
				err = errUnbegun
			}
		}
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	if options.Level != Finalized {
		r.place.early, r.place.earlyTo = true, 0
	}
	r.at, r.suffix = r.place.String(), floorSuffix(r.floor)
	return r, nil
}

// begin reports false while `latest` has no meaning yet, since the indexer has not seen the chain.
func (r *Reader) begin(ctx context.Context, s *query.Snapshot, options *Options, from int64) (bool, error) {
	if s.Catalog.Layout == "" {
		return false, nil
	}
	if err := r.checkEvents(ctx, s, options); err != nil {
		return false, err
	}
	scans, err := options.scans(s.Catalog)
	if err != nil {
		return false, err
	}
	h, err := readHeights(ctx, s, options.Level)
	if err != nil {
		return false, err
	}
	r.history, r.connected = h.history(options), s.Latest.ID
	if options.Cursor != "" {
		return true, h.checkCursor(ctx, s, &r.place, scans)
	}
	start, known := from-1, true
	if r.floor = from; from < 0 {
		// A reorg may put new events into any block that is not final, so the reader's first block is the lowest of those.
		start, r.floor, known = h.lowest, min(h.final, h.lowest)+1, h.top >= 0
	}
	r.place = place{seen: s.Latest, change: s.Latest.ID, within: unstarted, views: map[int32]query.Position{}}
	for _, scan := range scans {
		if r.place.views[scan.View.ID] = query.EndOf(start); from < 0 {
			r.place.views[scan.View.ID] = h.start(scan.View, start)
		}
	}
	return known, h.checkPlace(&r.place, scans)
}

// checkEvents refuses a name that stands for no view, unless the reader has yet to be told that the view has ended.
func (r *Reader) checkEvents(ctx context.Context, s *query.Snapshot, options *Options) error {
	var events []string
	if options.Cursor != "" && options.Events != nil {
		err := s.QueryRow(ctx, s.SQL(`SELECT ARRAY(SELECT unnest(ended) FROM @._changes WHERE id > $1 AND kind <> 'add')`), r.place.change).Scan(&events)
		if err != nil {
			return err
		}
	}
	for _, view := range s.Catalog.Events {
		events = append(events, view.Contract+"/"+view.Event)
	}
	if name, found := Unknown(options.Events, events); found {
		return query.Invalidf("events: there is no contract or event %q", name)
	}
	return nil
}

// Close releases the reader.
func (r *Reader) Close() { r.feed.count(-1) }

// Cursor resumes after the last batch.
func (r *Reader) Cursor() string { return r.at + r.suffix }

// Next returns the next batch. After an idle one it waits for a commit. After an error it may be called again.
func (r *Reader) Next(ctx context.Context) (Batch, error) {
	if r.wait != nil {
		if err := r.feed.await(ctx, r.wait); err != nil {
			return Batch{}, err
		}
	}
	round := r.feed.current()
	s, err := r.take(ctx, round)
	if err != nil {
		return Batch{}, err
	}
	if r.place, r.at, r.window, r.wait = s.place, s.at, s.window, nil; s.idle {
		r.wait = round.over
	}
	if s.caughtUp() { // all that the consumer has is then in the views
		if r.mayHold = min(r.mayHold, s.heights.top); r.mayHold <= s.lowest {
			r.mayHold = -1
		}
		if r.place.early && r.selection.Level == Finalized {
			r.outgrowEarly(s)
		}
	}
	for _, c := range s.dealtWith {
		switch {
		case c.ID <= r.connected:
		case c.Rollback:
			r.history = min(r.history, c.From-1)
		case c.Reorg == 0 && !c.Followed:
			r.history = max(r.history, c.To)
		}
	}
	return Batch{Cursor: r.Cursor(), Block: s.block, Idle: s.idle, Live: s.idle && s.atHead, shared: s.messages, floor: r.suffix, history: r.history}, nil
}

// outgrowEarly notes how far a reader may have been sent rows at its former level, and forgets it once it is past them.
func (r *Reader) outgrowEarly(s *step) {
	p := &r.place
	if p.earlyTo = cmp.Or(p.earlyTo, max(s.heights.top, 0)); p.earlyTo <= s.lowest {
		p.early, p.earlyTo = false, 0
	}
	r.at = p.String()
}

// take returns the reader's next step. It tries that of all readers at its place, which fits unless a difference mattered.
func (r *Reader) take(ctx context.Context, round *round) (*step, error) {
	key, holds := r.key+r.at, " "+strconv.FormatInt(r.mayHold, 10)
	s, err := r.feed.share(ctx, round, key, r.newStep())
	if err == nil && s.retracts && s.mayHold != r.mayHold {
		s, err = r.feed.share(ctx, round, key+holds, r.newStep())
	}
	if err == nil && (r.floor < s.lowestFloor || r.floor > s.highestFloor) {
		s, err = r.feed.share(ctx, round, key+holds+r.suffix, r.newStep())
	}
	return s, err
}

func (f *Feed) await(ctx context.Context, changed <-chan struct{}) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-f.ctx.Done():
		return ErrClosed
	case <-changed:
		return nil
	}
}
