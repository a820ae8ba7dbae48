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

// begin fixes the first hour, and stops tracking the pools that have left the spec.
func (a *archiver) begin(ctx context.Context, s state) error {
	from := uint64(chain.Forever)
	for _, d := range a.plan.Dexes {
		from = min(from, s.ledger.Account(d.Events).Wanted.From)
	}
	if from > s.Top.Number {
		return nil
	}
	first, err := a.Reader.Endpoints.Header(ctx, from)
	if err != nil {
		return err
	}
	tracked, err := a.DB.Tracked(ctx)
	if err != nil {
		return err
	}
	var staying, listed []dex.ID
	for _, p := range tracked {
		switch d := a.plan.Dex(p.Dex); {
		case d == nil || d.Protocol != p.Protocol || !d.Stores(p.Address, a.Store.Children()):
		case d.Lists(chain.Hash(p.ID)):
			staying, listed = append(staying, p.ID), append(listed, p.ID)
		case d.Open:
			staying = append(staying, p.ID)
		}
	}
	return a.write(ctx, func(tx DB) error {
		batch := &pgx.Batch{}
		batch.Queue(tx.SQL(`INSERT INTO @._opp_cursor (first_hour) VALUES ($1) ON CONFLICT DO NOTHING`), timeOf(first).Truncate(time.Hour))
		batch.Queue(tx.SQL(`
			UPDATE @._pools SET tracked = pool = ANY ($1), listed = pool = ANY ($2),
				since = CASE WHEN pool = ANY ($2) THEN (SELECT first_hour FROM @._opp_cursor) ELSE since END
			WHERE tracked`), rawIDs(staying), rawIDs(listed))
		batch.Queue(tx.SQL(`SELECT first_hour, (SELECT coalesce(max(change_id), 0) FROM @._archive_hours) FROM @._opp_cursor`)).
			QueryRow(func(row pgx.Row) error { return row.Scan(&a.firstHour, &a.change) })
		return tx.SendBatch(ctx, batch).Close()
	}, func() { a.begun = true })
}

// register looks for the listed pools that are not tracked yet: on Uniswap v4 among the stored keys, and elsewhere
// on the chain, once an hour.
func (a *archiver) register(ctx context.Context, s state) error {
	hour, known := timeOf(s.Top).Truncate(time.Hour), byID(a.Progress().Pools)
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
		err = a.write(ctx, func(tx DB) error { return tx.track(ctx, found, true, a.firstHour) }, nil)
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

func byID(pools []*dex.Pool) map[dex.ID]*dex.Pool {
	all := make(map[dex.ID]*dex.Pool, len(pools))
	for _, p := range pools {
		all[p.ID] = p
	}
	return all
}

func idsOf(pools []*dex.Pool) []dex.ID { return slices.Collect(maps.Keys(byID(pools))) }

// describe fills in new pools from the tip, whose state any node has, and returns those that are pools.
func (a *archiver) describe(ctx context.Context, pools []*dex.Pool) ([]*dex.Pool, error) {
	pools, err := a.addKeys(ctx, pools)
	if err != nil || len(pools) == 0 {
		return nil, err
	}
	tip, err := a.Reader.Endpoints.Tip(ctx)
	if err != nil {
		return nil, err
	}
	var reads []*dex.Read
	isPool := map[*dex.Pool]func() bool{}
	for _, p := range pools {
		var own []*dex.Read
		own, isPool[p] = p.Describe()
		reads = append(reads, own...)
	}
	if err := a.Reader.Call(ctx, tip, reads); err != nil {
		return nil, err
	}
	pools, reads = keep(pools, func(p *dex.Pool) bool { return isPool[p]() }), nil

	tokens := map[chain.Address]*dex.Token{}
	var takers []func()
	for _, p := range pools {
		for _, token := range p.Tokens {
			if tokens[token.Address] == nil {
				own, take := token.Describe()
				tokens[token.Address], reads, takers = &token, append(reads, own...), append(takers, take)
			}
		}
	}
	if err := a.Reader.Call(ctx, tip, reads); err != nil {
		return nil, err
	}
	for _, take := range takers {
		take()
	}
	for _, p := range pools {
		p.Tokens = [2]dex.Token{*tokens[p.Tokens[0].Address], *tokens[p.Tokens[1].Address]}
	}
	return pools, nil
}

// addKeys gives the pools on Uniswap v4 what their Initialize says, and drops those that have none.
func (a *archiver) addKeys(ctx context.Context, pools []*dex.Pool) ([]*dex.Pool, error) {
	v4 := keep(pools, (*dex.Pool).IsV4)
	if len(v4) == 0 {
		return pools, nil
	}
	view := pgx.Identifier{a.Schema, a.plan.Dex(v4[0].Dex).Keys.Tables[0].View}.Sanitize()
	rows, _ := a.DB.Query(ctx, `SELECT id, currency0, currency1, fee, tick_spacing, hooks FROM `+view+` WHERE id = ANY ($1)`, rawIDs(idsOf(v4)))
	var key dex.Pool
	sought := byID(v4)
	_, err := pgx.ForEachRow(rows, []any{&key.ID, &key.Tokens[0].Address, &key.Tokens[1].Address, &key.Fee, &key.TickSpacing, &key.Hooks}, func() error {
		p := sought[key.ID]
		p.Tokens, p.Fee, p.TickSpacing, p.Hooks = key.Tokens, key.Fee, key.TickSpacing, key.Hooks
		return nil
	})
	return keep(pools, func(p *dex.Pool) bool { return !p.IsV4() || p.TickSpacing > 0 }), err
}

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
