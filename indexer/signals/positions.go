package signals

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// bookkeeper follows positions through the archive's hours, and ranks their wallets. It makes no RPC call.
type bookkeeper struct {
	*Watcher
	*smart
	// done is the end of the archive when there was last nothing left to do.
	done time.Time
}

// settings is a digest of those that decide which positions are followed.
func (s *smart) settings() string {
	return plan.Digest(s.dexes, s.managers, s.Floor(), s.MinPositionValue)
}

func (b *bookkeeper) step(ctx context.Context) error {
	archived := b.Progress().Archived
	if archived.Equal(b.done) {
		return nil
	}
	if err := b.forgetIfOutdated(ctx); err != nil {
		return err
	}
	for {
		var hour time.Time
		var blocks chain.Range
		var change int64
		err := b.DB.QueryRow(ctx, b.DB.SQL(`
			SELECT hour, first_block, last_block, change_id FROM @._archive_hours
			WHERE hour >= (SELECT coalesce(built_until, '-infinity') FROM @._position_state) AND hour < $1 ORDER BY hour LIMIT 1`), archived).
			Scan(&hour, &blocks.From, &blocks.To, &change)
		if errors.Is(err, pgx.ErrNoRows) {
			return b.rank(ctx, archived)
		}
		if err != nil || !b.isFinal(blocks) {
			return err
		}
		if err := b.follow(ctx, hour, blocks, change); err != nil {
			return err
		}
	}
}

// forgetIfOutdated starts over when the settings have changed, or the logs or rows of an hour that was followed.
func (b *bookkeeper) forgetIfOutdated(ctx context.Context) error {
	return b.Transact(ctx, func(tx pools.DB) error {
		_, err := tx.Exec(ctx, tx.SQL(`
			WITH verdict AS (
				SELECT settings <> $1 OR built_hours <> coalesce(hours.changes, 0) OR EXISTS (
					SELECT FROM @._changes WHERE id > built_change AND contracts && $2 AND from_block <= hours.last AND to_block >= hours.first) AS outdated
				FROM @._position_state, LATERAL (
					SELECT sum(change_id) AS changes, min(first_block) AS first, max(last_block) AS last FROM @._archive_hours WHERE hour < built_until) AS hours
			), forgotten AS (
				DELETE FROM @._positions WHERE (SELECT outdated FROM verdict)
			)
			UPDATE @._position_state SET settings = $1, built_change = (SELECT max(id) FROM @._changes),
				built_until = CASE WHEN NOT outdated THEN built_until END, built_hours = CASE WHEN outdated THEN 0 ELSE built_hours END
			FROM verdict`), b.settings(), b.contractIDs(b.Store.Ledger()))
		return err
	})
}

// isFinal reports whether the managers' logs have come as far as the archive.
func (b *bookkeeper) isFinal(blocks chain.Range) bool {
	l := b.Store.Ledger()
	for _, c := range b.contracts {
		if a := l.Account(c); a.Wanted.From <= blocks.To && min(a.Scanned, a.Finalized) < int64(blocks.To) {
			return false
		}
	}
	return true
}

func (b *bookkeeper) follow(ctx context.Context, hour time.Time, blocks chain.Range, change int64) error {
	all, poolsErr := b.DB.Pools(ctx)
	rows, rowsErr := b.DB.Archive(ctx, hour.Add(-time.Hour), hour.Add(time.Hour))
	if err := cmp.Or(poolsErr, rowsErr); err != nil {
		return err
	}
	trail, books, changed := b.newTrail(all), map[dex.ID]*dex.Book{}, map[*dex.Position]bool{}
	for id, p := range trail.Pools {
		if len(rows[id]) < 2 {
			delete(trail.Pools, id)
			continue
		}
		before, row := rows[id][0], rows[id][1]
		books[id] = &dex.Book{
			Pool: p, Before: before, Tick: row.OpenTick, Ratio: row.OpenRatio, Open: map[dex.PositionKey]*dex.Position{}, Changed: changed,
			Admits: func(p *dex.Position) bool { return weighed(before) && before.ValueLocked >= b.Floor() && b.admits(p) },
		}
	}
	trail.Swaps = true
	if err := b.Store.Logs(ctx, b.contracts, blocks, func(_ *plan.Contract, l *chain.Log) { trail.Add(l) }); err != nil {
		return err
	}
	moves := trail.Moves()
	if err := b.openBooks(ctx, books, moves); err != nil {
		return err
	}
	for _, m := range moves {
		books[m.Pool].Apply(m)
	}
	return b.Transact(ctx, func(tx pools.DB) error {
		if err := savePositions(ctx, tx, changed); err != nil {
			return err
		}
		// What becomes of a position while its pool is not tracked is not known.
		_, err := tx.Exec(ctx, tx.SQL(`
			WITH lost AS (DELETE FROM @._positions WHERE closed_at IS NULL AND pool NOT IN (SELECT pool FROM @._archive_rows WHERE hour = $1))
			UPDATE @._position_state SET built_until = $1 + interval '1 hour', built_hours = built_hours + $2`), hour, change)
		return err
	})
}

// openBooks loads the open positions that moves may change.
func (b *bookkeeper) openBooks(ctx context.Context, books map[dex.ID]*dex.Book, moves []*dex.Move) error {
	var active, nfts [][]byte
	seen := map[dex.ID]bool{}
	for _, m := range moves {
		if !seen[m.Pool] {
			active, seen[m.Pool] = append(active, m.Pool.Bytes()), true
		}
		if m.NFT {
			nfts = append(nfts, m.Salt[:])
		}
	}
	open, err := loadPositions(ctx, b.DB, `closed_at IS NULL AND pool = ANY ($1) AND (NOT collects OR salt IN (SELECT unnest($2::bytea[])))`, active, nfts)
	for _, p := range open {
		books[p.Opening.Pool].Open[p.Opening.Key()] = p
	}
	return err
}
