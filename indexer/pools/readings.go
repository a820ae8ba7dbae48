package pools

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
)

// reading returns the pools' states after a block that ends an hour. What it reads it keeps, since the node will not.
// After an error it still returns the states that it has.
func (k *Keeper) reading(ctx context.Context, at chain.Header, pools []*dex.Pool) (dex.States, error) {
	kept, err := k.DB.keptReading(ctx, at)
	if err != nil {
		return nil, err
	}
	missing := incomplete(pools, kept)
	ticks := map[dex.ID]dex.Ticks{}
	states, readErr := k.Reader.statesWith(ctx, at, missing, ticks)
	if len(states) == 0 {
		if readErr != nil { // the other of archive and snapshots may have been in time
			kept, err = k.DB.keptReading(ctx, at)
		}
		return kept, cmp.Or(err, readErr)
	}
	if readErr == nil && len(missing) == len(k.Progress().Pools) {
		k.Reader.remember(tickReading{block: at, ticks: ticks, walked: at.Time})
	}
	maps.Copy(kept, states)
	err = k.Transact(ctx, func(tx DB) error {
		return tx.exec(ctx, `
			INSERT INTO @._pool_readings AS kept VALUES ($1, $2)
			ON CONFLICT (block_hash) DO UPDATE SET states = kept.states || excluded.states`, at.Hash[:], states)
	})
	return kept, cmp.Or(err, readErr)
}

func (db DB) keptReading(ctx context.Context, at chain.Header) (dex.States, error) {
	kept := dex.States{}
	err := db.QueryRow(ctx, db.SQL(`SELECT states FROM @._pool_readings WHERE block_hash = $1`), at.Hash[:]).Scan(&kept)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return kept, err
}

// incomplete returns the pools that lack a state or, on Uniswap v4, the balances in it.
func incomplete(pools []*dex.Pool, states dex.States) []*dex.Pool {
	return keep(pools, func(p *dex.Pool) bool {
		s := states[p.ID]
		return s == nil || p.IsV4() && s.Initialized() && s.Balances[0] == nil
	})
}
