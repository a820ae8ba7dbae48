package feed

import (
	"cmp"
	"context"
	"math"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// FirstDue returns the lowest block of a contract that a reader may yet be sent after a cursor, or any such block up to
// floor. Without a cursor that can be read, it is 0.
func FirstDue(ctx context.Context, s *query.Snapshot, selection Selection, cursor, contract string, floor int64) (int64, error) {
	p, _, invalid := parseCursor(cursor)
	scans, err := selection.scans(s.Catalog)
	if invalid != nil || err != nil {
		return 0, err
	}
	first, id := int64(math.MaxInt64), int32(0)
	for _, scan := range scans {
		if scan.View.Contract != contract {
			continue
		}
		at, known := p.views[scan.View.ID]
		if !known {
			return 0, nil
		}
		first, id = min(first, lastWhole(at)+1), scan.View.ContractID
	}
	if first > floor { // entries that it has not dealt with may add rows behind its place
		err = s.QueryRow(ctx, s.SQL(`SELECT least(min(from_block), $1) FROM @._changes WHERE id > $2 AND $3 = ANY (contracts)`), first, p.change, id).Scan(&first)
	}
	return first, err
}

// ChangeOf returns the entry of the change log from which a cursor goes on, if it is one of the feed's.
func ChangeOf(cursor string) (int64, bool) {
	p, _, err := parseCursor(cursor)
	return p.change, err == nil
}

// checkCursor refuses a place that retention has overtaken, or that the change log does not follow on from.
func (h *heights) checkCursor(ctx context.Context, s *query.Snapshot, p *place, scans []query.Scan) error {
	if p.change < h.firstChange {
		return cmp.Or(h.checkPlace(p, scans), query.ErrRestored)
	}
	return cmp.Or(s.Check(ctx, p.seen), h.checkPlace(p, scans))
}

// start returns where a reader begins in a view: after a block or, if retention has passed that, with whatever it keeps
// when the first rows are due.
func (h *heights) start(view *query.Relation, after int64) query.Position {
	if h.contracts[view.ContractID].keptFrom > after+1 {
		return unstarted
	}
	return query.EndOf(after)
}

// checkKept returns query.Expired if retention has taken blocks of a view that follow a position.
func (h *heights) checkKept(view *query.Relation, after query.Position) error {
	if missed := (query.Blocks{From: lastWhole(after) + 1, To: h.contracts[view.ContractID].keptFrom - 1}); missed.From <= missed.To {
		return query.Expired{View: view.Name, Blocks: missed}
	}
	return nil
}

// checkPlace returns query.Expired if retention has overtaken a reader in a view that it has begun.
func (h *heights) checkPlace(p *place, scans []query.Scan) error {
	for _, scan := range scans {
		if at, known := p.views[scan.View.ID]; known && at != unstarted {
			if err := h.checkKept(scan.View, at); err != nil {
				return err
			}
		}
	}
	return nil
}
