package feed

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/query"
)

const (
	// rowBytes is about the least that a row takes.
	rowBytes = 400
	// changesAtOnce is how many entries of the change log one step looks at.
	changesAtOnce = 512
	// firstWindow is how many blocks a reader first asks for at once. It then adapts, so that few rows are read twice.
	firstWindow = 1024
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
	unsure    bool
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
	block     int64
	// idle says that nothing more is due, and atHead that no view is held back by a gap.
	idle, atHead bool
	// The step would be the same for a reader with any floor between these.
	lowestFloor, highestFloor int64
}

// change is an entry of the change log.
type change struct {
	ID        int64
	Contracts []int32
	From, To  int64
	// Reorg is not 0 for a retraction, which is a Rollback or else a repair.
	Reorg              int64
	Rollback, Followed bool
	// Listed is how many logs it added to blocks that were stored before, or -1 if all their rows are due.
	Listed int
}

func (r *Reader) newStep() *step {
	return &step{selection: &r.selection, place: r.place, floor: r.floor, window: r.window, unsure: r.unsure, highestFloor: math.MaxInt64}
}

func (s *step) take(ctx context.Context, snapshot *query.Snapshot) (err error) {
	if err := snapshot.Check(ctx, s.place.seen); err != nil {
		return err
	}
	if s.scans, err = s.selection.scans(snapshot.Catalog); err != nil {
		return err
	}
	if s.heights, err = readHeights(ctx, snapshot, s.selection.Level); err != nil {
		return err
	}
	if err := s.heights.checkPlace(&s.place, s.scans); err != nil {
		return err
	}
	s.snapshot, s.place.seen, s.began = snapshot, snapshot.Latest, time.Now()
	s.place.open = s.place.open && s.takesAll()
	s.meetViews()
	if err := s.correct(ctx); err != nil {
		return err
	}
	if s.place.change == snapshot.Latest.ID {
		if err := s.release(ctx); err != nil {
			return err
		}
	}
	s.at, s.block = s.place.String(), -1
	if _, positions := s.place.groups(); len(positions) > 0 {
		s.block = lastWhole(positions[len(positions)-1])
	}
	return nil
}

func lastWhole(p query.Position) int64 {
	if p == query.EndOf(p.Block) {
		return p.Block
	}
	return p.Block - 1
}

// takesAll reports whether the reader wants each row as soon as it is stored.
func (s *step) takesAll() bool { return s.selection.Order == ByCommit && s.selection.Level == Latest }

// meetViews forgets the views that are gone, and starts those that are new from the floor.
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
			s.messages = append(s.messages, Message{Type: Reset, Event: &query.Event{View: scan.View}, place: s.place.String()})
		}
	}
}

func (s *step) full() bool { return s.bytes >= s.room/2 || s.late }

// correct deals with the next entries of the change log.
func (s *step) correct(ctx context.Context) error {
	if s.place.change == s.snapshot.Latest.ID {
		return nil
	}
	rows, _ := s.snapshot.Query(ctx, s.snapshot.SQL(`
		SELECT c.id, contracts, c.from_block, c.to_block, coalesce(reorg_id, 0), coalesce(r.kind <> 'repair', false), followed,
			coalesce(cardinality(only_blocks), -1)
		FROM @._changes c LEFT JOIN @._reorgs r ON r.id = reorg_id
		WHERE c.id > $1 ORDER BY c.id LIMIT %d`, changesAtOnce), s.place.change)
	changes, err := pgx.CollectRows(rows, pgx.RowToStructByPos[change])
	for i := 0; err == nil && i < len(changes) && !s.full(); {
		var whole bool
		if whole, err = s.apply(ctx, &changes[i]); whole {
			s.place.change, s.place.within = changes[i].ID, unstarted
			i++
		}
	}
	return err
}

// apply sends more of what an entry means for the rows that the reader holds, and reports whether that was all.
func (s *step) apply(ctx context.Context, c *change) (bool, error) {
	s.dealtWith = append(s.dealtWith, *c)
	switch {
	case c.To < s.floor:
		s.lowestFloor = max(s.lowestFloor, c.To+1)
		return true, nil
	case c.From >= s.floor:
		s.highestFloor = min(s.highestFloor, c.From)
	default:
		s.lowestFloor, s.highestFloor = s.floor, s.floor
	}
	before, end := query.EndOf(max(c.From, s.floor)-1), query.EndOf(c.To)
	kind := Retract
	if c.Reorg == 0 {
		kind = Add
	}
	var scans []query.Scan
	for _, scan := range s.scans {
		if s.place.open && kind == Add {
			s.place.views[scan.View.ID] = latest(s.place.views[scan.View.ID], end)
		}
		scan.After, scan.Through, scan.Retracted = latest(before, s.place.within), earliest(end, s.place.views[scan.View.ID]), c.Reorg
		if kind == Retract && s.unsure {
			scan.Through, scan.Where = end, append(scan.Where, s.mayHold(scan.Through))
		}
		if c.Listed > 0 {
			scan.Where = append(scan.Where, query.Condition{Args: []any{c.ID}, SQL: s.snapshot.SQL(
				`(e.block_number, e.log_index) IN (SELECT u.* FROM @._changes c, unnest(only_blocks, only_indexes) u WHERE c.id = ?)`)})
		}
		if c.Listed == 0 || !slices.Contains(c.Contracts, scan.View.ContractID) || scan.After.Compare(scan.Through) >= 0 {
			continue
		}
		if kind == Add && c.ID <= s.heights.contracts[scan.View.ContractID].expiredAfter {
			if err := s.heights.checkKept(scan.View, scan.After); err != nil {
				return false, err
			}
		}
		scans = append(scans, scan)
	}
	through, err := s.send(ctx, kind, scans, nil)
	if err != nil || through.Compare(end) < 0 {
		s.place.within = through
		return false, err
	}
	if c.Rollback { // what replaces those blocks is released like any new one
		for id, at := range s.place.views {
			s.place.views[id] = earliest(at, before)
		}
	}
	return true, nil
}

// mayHold selects the retracted rows that were sent before the cursor or, as they had reached the level, perhaps after it.
func (s *step) mayHold(sent query.Position) query.Condition {
	reached := map[string]string{Latest: "true", Confirmed: "e.confirmed", Finalized: "e.finalized"}[s.selection.Level]
	return query.Condition{SQL: reached + " OR (e.block_number, e.tx_index, e.log_index) <= (?, ?, ?)", Args: []any{sent.Block, sent.Tx, sent.Log}}
}

// release sends rows beyond those that the reader holds. Views at one position move together, and so their events
// come in the chain's order; one that is behind joins the next ahead when it gets there.
func (s *step) release(ctx context.Context) error {
	if err := s.heights.checkPlace(&s.place, s.scans); err != nil { // a rewind may have moved it back
		return err
	}
	bounds := s.bounds()
	for turn := 0; turn < changesAtOnce && !s.full(); turn++ {
		moving, after, target := s.due(bounds)
		if moving == nil {
			s.idle, s.place.open = true, s.takesAll()
			return nil
		}
		if target.Block-after.Block > s.window {
			target, s.window = query.EndOf(after.Block+s.window), 2*s.window
		}
		var scans []query.Scan
		for _, scan := range s.scans {
			if _, moves := slices.BinarySearch(moving, scan.View.ID); moves {
				scan.After, scan.Through = after, target
				scans = append(scans, scan)
			}
		}
		asked := time.Now()
		through, err := s.send(ctx, Add, scans, moving)
		if err != nil {
			return err
		}
		if time.Since(asked) > stepTime { // a filter that finds nothing would widen it until the query times out
			s.window = min(s.window, max(s.window/4, firstWindow))
		}
		if through.Compare(target) < 0 {
			target, s.window = through, max(through.Block-after.Block, 1)
		}
		for _, id := range moving {
			s.place.views[id] = target
		}
	}
	return nil
}

// bounds returns how far each view may be released, and starts those that have their first rows due.
func (s *step) bounds() map[int32]query.Position {
	s.atHead = s.heights.top >= 0
	bounds := map[int32]query.Position{}
	for _, scan := range s.scans {
		id, c := scan.View.ID, s.heights.contracts[scan.View.ContractID]
		if bounds[id] = query.EndOf(c.level); s.selection.Order == ByChain && c.whole < c.level {
			bounds[id], s.atHead = query.EndOf(c.whole), false
		}
		if s.place.views[id] != unstarted {
			continue
		}
		s.lowestFloor, s.highestFloor = s.floor, s.floor
		if start := query.EndOf(max(c.keptFrom, s.floor) - 1); bounds[id].Compare(start) > 0 {
			s.place.views[id] = start
		} else {
			bounds[id] = unstarted
		}
	}
	return bounds
}

// due returns the foremost views that can move together, from where and how far.
func (s *step) due(bounds map[int32]query.Position) (moving []int32, after, target query.Position) {
	groups, positions := s.place.groups()
	target = query.EndOf(math.MaxInt64)
	for _, after = range positions {
		for _, id := range groups[after] {
			if bounds[id].Compare(after) > 0 {
				moving, target = append(moving, id), earliest(target, bounds[id])
			}
		}
		if moving != nil {
			break
		}
		target = after
	}
	return moving, after, target
}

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
