package feed

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// heights say how far a snapshot's rows may be released. Each is -1 until the indexer has seen the chain.
type heights struct {
	head, top, final int64
	// lowest is the last block at the level for a contract that is not held back.
	lowest int64
	// firstChange is the oldest entry that the change log still has.
	firstChange int64
	contracts   map[int32]contractHeights
}

type contractHeights struct {
	// whole is the block through which no row is missing, and level the last one at the reader's level.
	whole, level int64
	// Retention has taken the blocks below keptFrom, most recently after the change log's entry expiredAfter.
	keptFrom, expiredAfter int64
	// active is false once the contract has left the spec.
	active bool
}

func readHeights(ctx context.Context, s *query.Snapshot, level string) (h heights, err error) {
	// A contract is whole up to the top once it has passed its last block.
	rows, _ := s.Query(ctx, s.SQL(`
		SELECT (SELECT min(id) FROM @._changes), head, coalesce(top, -1), coalesce(final, -1), confirmations, id, finalized_block,
			CASE WHEN scanned_block >= applied_to AND stream = applied_stream THEN coalesce(top, -1) ELSE scanned_block END,
			CASE WHEN kept_from > applied_from THEN kept_from ELSE 0 END, expired_after, active
		FROM @._state, @._contracts`))
	h.contracts = map[int32]contractHeights{}
	var confirmations *int64
	var id int32
	var finalized int64
	var c contractHeights
	at := func(finalized int64) int64 {
		switch {
		case level == Latest:
			return h.top
		case level == Confirmed && confirmations != nil:
			return max(min(h.head-*confirmations, h.top), -1)
		}
		return finalized
	}
	_, err = pgx.ForEachRow(rows, []any{&h.firstChange, &h.head, &h.top, &h.final, &confirmations, &id, &finalized, &c.whole, &c.keptFrom, &c.expiredAfter, &c.active}, func() error {
		c.level = at(finalized)
		h.contracts[id] = c
		return nil
	})
	h.lowest = at(h.final)
	return h, err
}

// history returns the last block that the chain has at a reader's level, though the follower may not have stored it yet.
func (h *heights) history(o *Options) int64 {
	if o.Level == Latest {
		return max(h.top, h.head-int64(o.HeadDepth))
	}
	return h.lowest
}
