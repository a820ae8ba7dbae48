package feed

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// changesAtOnce is how many entries of the change log one step looks at.
const changesAtOnce = 512

// change is an entry of the change log.
type change struct {
	ID        int64
	Contracts []int32
	From, To  int64
	// Reorg is not 0 for a retraction, which is a Rollback or else a repair. A rollback of blocks that were not final is a Fork.
	Reorg                    int64
	Rollback, Fork, Followed bool
	// Listed is how many logs it added to blocks that were stored before, or -1 if all their rows are due.
	Listed int
	// Ended has the events, as contract/event, whose views it emptied or dropped.
	Ended []string

	// stands is the block through which no later rollback has replaced what it added.
	stands int64
}

// correct deals with the next entries of the change log.
func (s *step) correct(ctx context.Context) error {
	if s.caughtUp() {
		return nil
	}
	changes, err := s.nextChanges(ctx)
	for i := 0; err == nil && i < len(changes) && !s.full(); {
		var whole bool
		if whole, err = s.apply(ctx, &changes[i]); whole {
			s.place.change, s.place.within = changes[i].ID, unstarted
			i++
		}
	}
	return err
}

func (s *step) nextChanges(ctx context.Context) ([]change, error) {
	rows, _ := s.snapshot.Query(ctx, s.snapshot.SQL(`
		SELECT c.id, contracts, c.from_block, c.to_block, coalesce(reorg_id, 0), coalesce(r.kind <> 'repair', false),
			coalesce(r.kind = 'reorg', false), followed, coalesce(cardinality(only_blocks), -1), ended
		FROM @._changes c LEFT JOIN @._reorgs r ON r.id = reorg_id
		WHERE c.id > $1 ORDER BY c.id LIMIT %d`, changesAtOnce), s.place.change)
	changes, err := pgx.CollectRows(rows, pgx.RowToStructByPos[change])
	stands := int64(math.MaxInt64)
	if len(changes) == changesAtOnce {
		err = s.snapshot.QueryRow(ctx, s.snapshot.SQL(`
			SELECT least(min(c.from_block) - 1, $2) FROM @._changes c JOIN @._reorgs r ON r.id = reorg_id
			WHERE c.id > $1 AND c.kind <> 'add' AND r.kind <> 'repair'`), changes[changesAtOnce-1].ID, stands).Scan(&stands)
	}
	for i, c := range slices.Backward(changes) {
		if changes[i].stands = stands; c.Rollback {
			stands = min(stands, c.From-1)
		}
	}
	return changes, err
}

// apply sends more of what an entry means for the rows that the reader holds, and reports whether that was all.
func (s *step) apply(ctx context.Context, c *change) (bool, error) {
	if c.Ended != nil {
		s.resetEnded(c.Ended)
		return true, nil
	}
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
	kind := Add
	if c.Reorg != 0 {
		kind, s.retracts = Retract, true
	}
	var scans []query.Scan
	for _, scan := range s.scans {
		if s.place.open && kind == Add {
			s.place.views[scan.View.ID] = latest(s.place.views[scan.View.ID], end)
		}
		scan.After, scan.Through, scan.Retracted = latest(before, s.place.within), earliest(end, s.reach(c, scan.View)), c.Reorg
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

// resetEnded voids the selected ones of some events. One that has come back has a new view, with a reset of its own.
func (s *step) resetEnded(events []string) {
	for _, name := range events {
		contract, event, _ := strings.Cut(name, "/")
		back := slices.ContainsFunc(s.scans, func(scan query.Scan) bool { return scan.View.Contract == contract && scan.View.Event == event })
		if s.selection.selects(contract, event) && !back {
			s.reset(&query.Relation{Contract: contract, Event: event})
		}
	}
}

// reach returns the position through which an entry concerns the reader in a view.
func (s *step) reach(c *change, view *query.Relation) query.Position {
	held := s.place.views[view.ID]
	switch {
	case c.Reorg == 0:
		// Above that, the view has a later branch. The rollback will move the reader back, so that no retraction would reach those rows.
		return earliest(held, query.EndOf(c.stands))
	case c.Fork && !s.place.early:
		return held
	}
	// A retracted row's own flags cannot say whether it was sent, since a row can lose a level that it has reached.
	return latest(held, query.EndOf(s.mayHold))
}
