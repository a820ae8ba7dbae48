package pools

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// dropAfter is how long a pool that is not listed stays tracked below its floor. Signals are scored for 7 days.
const dropAfter = 8 * 24 * time.Hour

func newPool(d *plan.Dex, id dex.ID) *dex.Pool {
	p := &dex.Pool{ID: id, Dex: d.Name, Protocol: d.Protocol, Address: d.Manager}
	if !p.IsV4() {
		p.Address = chain.Address(id[12:])
	}
	return p
}

// inSpec reports whether the spec still has a pool, by name or through its DEX.
func (a *archiver) inSpec(p *dex.Pool) bool {
	d := a.plan.Dex(p.Dex)
	return d != nil && d.Protocol == p.Protocol && d.Stores(p.Address, a.Store.Children()) && (d.Open || d.Lists(chain.Hash(p.ID)))
}

// begin fixes the first hour, and stops tracking the pools that have left the spec.
func (a *archiver) begin(ctx context.Context, s state) (err error) {
	if a.firstHour, err = a.findFirstHour(ctx, s); err != nil || a.firstHour.IsZero() {
		return err
	}
	tracked, err := a.DB.Tracked(ctx)
	if err != nil {
		return err
	}
	staying := keep(tracked, a.inSpec)
	listed := keep(staying, func(p *dex.Pool) bool { return a.plan.Dex(p.Dex).Lists(chain.Hash(p.ID)) })
	return a.write(ctx, func(tx DB) error {
		batch := &pgx.Batch{}
		tx.startAt(batch, a.firstHour)
		batch.Queue(tx.SQL(`
			UPDATE @._pools SET tracked = pool = ANY ($1), listed = pool = ANY ($2), since = CASE WHEN pool = ANY ($2) THEN $3 ELSE since END
			WHERE tracked`), rawIDs(idsOf(staying)), rawIDs(idsOf(listed)), a.firstHour)
		batch.Queue(tx.SQL(`SELECT coalesce(max(change_id), 0) FROM @._archive_hours`)).QueryRow(func(row pgx.Row) error { return row.Scan(&a.change) })
		return tx.SendBatch(ctx, batch).Close()
	}, func() { a.begun = true })
}

// register looks for the listed pools that are not tracked yet: on Uniswap v4 among the stored keys, and elsewhere
// on the chain, once an hour.
func (a *archiver) register(ctx context.Context, s state) error {
	hour, known := TimeOf(s.Top).Truncate(time.Hour), byID(a.Progress().Pools)
	var sought []*dex.Pool
	var unknown []dex.ID
	settled := true
	for _, d := range a.plan.Dexes {
		for _, id := range d.Listed {
			if known[dex.ID(id)] != nil {
				continue
			}
			if unknown = append(unknown, dex.ID(id)); d.Keys != nil || !hour.Equal(a.soughtAt) {
				sought = append(sought, newPool(d, dex.ID(id)))
			}
			settled = settled && (d.Keys == nil || s.ledger.Account(d.Keys).Scanned >= int64(s.final.Number))
		}
	}
	found, err := a.describe(ctx, sought)
	if err == nil && len(found) > 0 {
		err = a.write(ctx, func(tx DB) error { return a.enlist(ctx, tx, s, found) }, nil)
	}
	if err != nil {
		return err
	}
	a.soughtAt, known = hour, byID(found)
	unknown = slices.DeleteFunc(unknown, func(id dex.ID) bool { return known[id] != nil })
	if settled = settled || len(unknown) == 0 || s.registered; settled != s.registered || !slices.Equal(unknown, s.unknown) {
		a.update(func(s *state) { s.registered, s.unknown = settled, unknown })
	}
	return nil
}

// enlist tracks listed pools. Those that the first search finds may be older than the archive's hours, which are then
// built again; any that a later one finds are new.
func (a *archiver) enlist(ctx context.Context, tx DB, s state, found []*dex.Pool) error {
	if err := tx.track(ctx, found, true, a.firstHour); err != nil || s.registered {
		return err
	}
	from := uint64(chain.Forever)
	for _, p := range found {
		from = min(from, s.ledger.Account(a.plan.Dex(p.Dex).Events).Wanted.From)
	}
	return tx.exec(ctx, `UPDATE @._archive_hours SET stale = true WHERE first_block >= $1`, from)
}

func byID(pools []*dex.Pool) map[dex.ID]*dex.Pool {
	all := make(map[dex.ID]*dex.Pool, len(pools))
	for _, p := range pools {
		all[p.ID] = p
	}
	return all
}

func idsOf(pools []*dex.Pool) []dex.ID { return slices.Collect(maps.Keys(byID(pools))) }

// track enters pools from an hour on.
func (db DB) track(ctx context.Context, pools []*dex.Pool, listed bool, since time.Time) error {
	batch := &pgx.Batch{}
	for _, p := range pools {
		batch.Queue(db.SQL(`
			INSERT INTO @._pools AS old (`+poolColumns+`, listed, since, above_floor)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $17)
			ON CONFLICT (pool) DO UPDATE SET dex = $2, protocol = $3, address = $4, listed = $16, tracked = true, since = $17,
				above_floor = greatest(old.above_floor, $17)`), append(poolFields(p), listed, since)...)
	}
	return db.SendBatch(ctx, batch).Close()
}

// renew notes which pools were above their floor in an hour, and drops those that have long been below.
func (db DB) renew(ctx context.Context, above []*dex.Pool, hour time.Time) error {
	if err := db.exec(ctx, `UPDATE @._pools SET above_floor = $2 WHERE pool = ANY ($1) AND above_floor < $2`, rawIDs(idsOf(above)), hour); err != nil {
		return err
	}
	return db.exec(ctx, `UPDATE @._pools SET tracked = false WHERE tracked AND NOT listed AND above_floor < $1`, hour.Add(-dropAfter))
}

const poolColumns = `pool, dex, protocol, address, token0, token1, symbol0, symbol1, decimals0, decimals1, fee, tick_spacing, hooks, ` +
	`protocol_share0, protocol_share1`

func poolFields(p *dex.Pool) []any {
	return []any{
		&p.ID, &p.Dex, &p.Protocol, &p.Address, &p.Tokens[0].Address, &p.Tokens[1].Address, &p.Tokens[0].Symbol, &p.Tokens[1].Symbol,
		&p.Tokens[0].Decimals, &p.Tokens[1].Decimals, &p.Fee, &p.TickSpacing, &p.Hooks, &p.ProtocolShare[0], &p.ProtocolShare[1],
	}
}

// Pools returns all pools that are tracked or have been, in the order of their ids.
func (db DB) Pools(ctx context.Context) ([]*dex.Pool, error) { return db.pools(ctx, `true`) }

// Tracked is Pools, for those that are tracked now.
func (db DB) Tracked(ctx context.Context) ([]*dex.Pool, error) { return db.pools(ctx, `tracked`) }

func (db DB) pools(ctx context.Context, condition string, args ...any) ([]*dex.Pool, error) {
	rows, _ := db.Query(ctx, db.SQL(`SELECT `+poolColumns+` FROM @._pools WHERE `+condition+` ORDER BY pool`), args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*dex.Pool, error) {
		p := &dex.Pool{}
		return p, row.Scan(poolFields(p)...)
	})
}
