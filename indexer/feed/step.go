package feed

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/indexer/query"
)

const (
	// rowBytes is about the least that a row takes.
	rowBytes = 400
	// stepTime is when a step stops looking for more. Its snapshot takes a connection from others, and holds up edits of the views.
	stepTime = time.Second
)

// step moves a reader on, within one snapshot: it first corrects what the reader holds by the entries of the change log
// since its place, and only when none is left releases later rows.
type step struct {
	selection *Selection
	place     place
	floor     int64
	window    int64
	mayHold   int64
	room      int // in bytes

	snapshot *query.Snapshot
	scans    []query.Scan
	heights  heights
	began    time.Time
	late     bool

	messages  []Message
	bytes     int
	dealtWith []change
	at        string
	// lowest is the block through which all views have been released, and block leaves out those that are no longer indexed.
	lowest, block int64
	// idle says that nothing more is due, and atHead that no view is held back by a gap.
	idle, atHead bool
	// The step would be the same for a reader with any floor between these.
	lowestFloor, highestFloor int64
	// retracts says that it would differ for one with another mayHold.
	retracts bool
}

func (r *Reader) newStep() *step {
	return &step{selection: &r.selection, place: r.place, floor: r.floor, window: r.window, mayHold: r.mayHold, highestFloor: math.MaxInt64}
}

func (s *step) take(ctx context.Context, snapshot *query.Snapshot) (err error) {
	if s.scans, err = s.selection.scans(snapshot.Catalog); err != nil {
		return err
	}
	if s.heights, err = readHeights(ctx, snapshot, s.selection.Level); err != nil {
		return err
	}
	if err := s.heights.checkCursor(ctx, snapshot, &s.place, s.scans); err != nil {
		return err
	}
	s.snapshot, s.place.seen, s.began = snapshot, snapshot.Latest, time.Now()
	s.place.open = s.place.open && s.takesAll()
	s.meetViews()
	if err := s.correct(ctx); err != nil {
		return err
	}
	if s.caughtUp() {
		if err := s.release(ctx); err != nil {
			return err
		}
	}
	s.at, s.lowest, s.block = s.place.String(), s.released(false), s.released(true)
	return nil
}

// released returns the block through which the views have been released, or those that are indexed, if there are any.
func (s *step) released(indexed bool) int64 {
	var blocks []int64
	for _, scan := range s.scans {
		if !indexed || s.heights.contracts[scan.View.ContractID].active {
			blocks = append(blocks, lastWhole(s.place.views[scan.View.ID]))
		}
	}
	switch {
	case blocks != nil:
		return slices.Min(blocks)
	case indexed:
		return s.released(false)
	}
	return -1
}

func lastWhole(p query.Position) int64 {
	if p == query.EndOf(p.Block) {
		return p.Block
	}
	return p.Block - 1
}

// takesAll reports whether the reader wants each row as soon as it is stored.
func (s *step) takesAll() bool { return s.selection.Order == ByCommit && s.selection.Level == Latest }

// meetViews forgets the views that are gone, whose end is in the change log, and starts those that are new from the floor.
func (s *step) meetViews() {
	known := s.place.views
	s.place.views = map[int32]query.Position{}
	for _, scan := range s.scans {
		if at, ok := known[scan.View.ID]; ok {
			s.place.views[scan.View.ID] = at
		}
	}
	for _, scan := range s.scans {
		if _, ok := known[scan.View.ID]; !ok {
			s.place.views[scan.View.ID], s.place.open = s.heights.start(scan.View, s.floor-1), false
			s.lowestFloor, s.highestFloor = s.floor, s.floor
			s.reset(scan.View)
		}
	}
}

func (s *step) reset(view *query.Relation) {
	s.messages = append(s.messages, Message{Type: Reset, Event: &query.Event{View: view}, place: s.place.String()})
}

// caughtUp reports whether no entry of the change log is left to deal with.
func (s *step) caughtUp() bool { return s.place.change == s.place.seen.ID }

func (s *step) full() bool { return s.bytes >= s.room/2 || s.late }

// send makes messages of the first events of some scans, and returns the position through which it has sent all.
func (s *step) send(ctx context.Context, kind string, scans []query.Scan, moving []int32) (query.Position, error) {
	scans, err := s.withLogs(ctx, scans)
	if err != nil {
		return unstarted, err
	}
	events, through, err := s.snapshot.Events(ctx, scans, s.room/rowBytes, s.room)
	if s.late = time.Since(s.began) > stepTime; len(events) == 0 {
		return through, err
	}
	cursor, cursorAt := s.place.String(), s.place.cursors(moving)
	for i := range events {
		// Where two contracts select one log, only the second message has passed its position.
		if e := &events[i]; i+1 == len(events) || events[i+1].Position != e.Position {
			cursor = cursorAt(e.Position)
		}
		s.messages = append(s.messages, Message{Type: kind, ID: events[i].ID(), Event: &events[i], place: cursor})
		s.bytes += len(events[i].JSON)
	}
	return through, nil
}

// withLogs spares the queries of the contracts that have no log in a short run of blocks, where there are many.
func (s *step) withLogs(ctx context.Context, scans []query.Scan) ([]query.Scan, error) {
	const fewScans, shortRun = 4, 4096
	from, to := int64(math.MaxInt64), int64(0)
	for _, scan := range scans {
		from, to = min(from, lastWhole(scan.After)+1), max(to, scan.Through.Block)
	}
	if len(scans) <= fewScans || to-from > shortRun || scans[0].Retracted != 0 {
		return scans, nil
	}
	var busy []int32
	err := s.snapshot.QueryRow(ctx, s.snapshot.SQL(`SELECT ARRAY(SELECT DISTINCT unnest(contracts) FROM @._logs WHERE block_number BETWEEN $1 AND $2)`), from, to).Scan(&busy)
	return slices.DeleteFunc(scans, func(scan query.Scan) bool { return !slices.Contains(busy, scan.View.ContractID) }), err
}

func earliest(positions ...query.Position) query.Position {
	return slices.MinFunc(positions, query.Position.Compare)
}

func latest(positions ...query.Position) query.Position {
	return slices.MaxFunc(positions, query.Position.Compare)
}
