package pools

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// FirstBuilt returns the first hour that has been built, and its first block, which is chain.Forever if there is none.
func (db DB) FirstBuilt(ctx context.Context) (hour time.Time, block uint64, err error) {
	err = db.QueryRow(ctx, db.SQL(`SELECT hour, first_block FROM @._archive_hours WHERE last_hash <> '' ORDER BY hour LIMIT 1`)).Scan(&hour, &block)
	if errors.Is(err, pgx.ErrNoRows) {
		return hour, chain.Forever, nil
	}
	return hour.UTC(), block, err
}

// findFirstHour returns that of the DEXes' first block, unless an earlier one has been built. It is zero until there
// is that block.
func (a *archiver) findFirstHour(ctx context.Context, s state) (time.Time, error) {
	from := uint64(chain.Forever)
	for _, d := range a.plan.Dexes {
		from = min(from, s.ledger.Account(d.Events).Wanted.From)
	}
	hour, built, err := a.DB.FirstBuilt(ctx)
	if err != nil || built <= from || from > s.Top.Number {
		return hour, err
	}
	first, err := a.Reader.Endpoints.Header(ctx, from)
	if err != nil {
		return time.Time{}, err
	}
	return TimeOf(first).Truncate(time.Hour), nil
}

// startAt makes an hour the archive's first. Any that this puts before the stored ones are entered as waiting to be
// built, and the stored ones wait with them, since the earlier hours may admit more pools.
func (db DB) startAt(batch *pgx.Batch, first time.Time) {
	for _, statement := range []string{
		`INSERT INTO @._opp_cursor AS kept (first_hour) VALUES ($1) ON CONFLICT (one) DO UPDATE SET first_hour = $1 WHERE kept.first_hour <> $1`,
		`DELETE FROM @._head_hours WHERE hour < $1`,
		`DELETE FROM @._archive_hours WHERE hour < $1 AND last_hash = ''`,
		`UPDATE @._archive_hours SET stale = true WHERE $1 < (SELECT min(hour) FROM @._archive_hours)`,
		`INSERT INTO @._archive_hours (hour, first_block, last_block, last_hash, exact, change_id, stale)
		SELECT generate_series($1, min(hour) - interval '1 hour', interval '1 hour'), 0, -1, '', true, 0, true FROM @._archive_hours`,
	} {
		batch.Queue(db.SQL(statement), first)
	}
}
