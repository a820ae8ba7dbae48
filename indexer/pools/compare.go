package pools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/dex"
)

// Comparison is of a capture with the archive, on the pools that both looked at.
type Comparison struct {
	Pools       int
	Differences []Difference
}

// Difference is a pool whose swaps were counted differently.
type Difference struct {
	Pool          dex.ID
	Head, Archive int
}

func (d Difference) String() string {
	return fmt.Sprintf("pool %s has %d swaps, and %d in the archive", d.Pool, d.Head, d.Archive)
}

func compare(pools []dex.ID, head, archive map[dex.ID][]*dex.Bucket) *Comparison {
	swaps := func(rows []*dex.Bucket) (count int) {
		for _, b := range rows {
			count += b.SwapCount
		}
		return count
	}
	c := &Comparison{Pools: len(pools)}
	for _, id := range slices.SortedFunc(slices.Values(pools), dex.ID.Cmp) {
		if d := (Difference{id, swaps(head[id]), swaps(archive[id])}); d.Head != d.Archive {
			c.Differences = append(c.Differences, d)
		}
	}
	return c
}

func byPool(buckets []*dex.Bucket) map[dex.ID][]*dex.Bucket {
	rows := map[dex.ID][]*dex.Bucket{}
	for _, b := range buckets {
		rows[b.Pool] = append(rows[b.Pool], b)
	}
	return rows
}

// retireSnapshot deletes the hour's snapshot, and returns how it compares, or nil if there is none.
func (db DB) retireSnapshot(ctx context.Context, h *archiveHour) (*Comparison, error) {
	head, err := db.buckets(ctx, `@._head_rows WHERE hour = $1`, h.start)
	if err != nil {
		return nil, err
	}
	var asked []dex.ID
	err = db.QueryRow(ctx, db.SQL(`DELETE FROM @._head_hours WHERE hour = $1 RETURNING pools`), h.start).Scan(&asked)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	built := byID(h.pools)
	return compare(slices.DeleteFunc(asked, func(id dex.ID) bool { return built[id] == nil }), head, byPool(h.buckets)), err
}

// Compare returns how a capture of all tracked pools compares with an hour of the archive, or nil if that lacks it.
func (db DB) Compare(ctx context.Context, hour time.Time, c *Capture) (*Comparison, error) {
	var archived bool
	err := db.QueryRow(ctx, db.SQL(`SELECT EXISTS (SELECT FROM @._archive_hours WHERE hour = $1)`), hour).Scan(&archived)
	if err != nil || !archived {
		return nil, err
	}
	pools, err := db.pools(ctx, `tracked AND since <= $1`, hour)
	if err != nil {
		return nil, err
	}
	archive, err := db.Archive(ctx, hour, hour.Add(time.Hour))
	return compare(idsOf(pools), byPool(c.Buckets), archive), err
}
