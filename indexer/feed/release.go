package feed

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/indexer/query"
)

const (
	// firstWindow is how many blocks a reader first asks for at once. It then adapts, so that few rows are read twice.
	firstWindow = 1024
	// maxTurns is how many windows one step releases.
	maxTurns = 512
)

// release sends rows beyond those that the reader holds. Views at one position move together, and so their events
// come in the chain's order; one that is behind joins the next ahead when it gets there.
func (s *step) release(ctx context.Context) error {
	if err := s.heights.checkPlace(&s.place, s.scans); err != nil { // a rewind may have moved it back
		return err
	}
	bounds := s.bounds()
	for turn := 0; turn < maxTurns && !s.full(); turn++ {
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
			bounds[id], s.atHead = query.EndOf(c.whole), s.atHead && !c.active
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
