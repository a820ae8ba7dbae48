package signals

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// lookout finds openings in the logs that the follower stores. It goes by the change log, so it also meets the blocks
// of a new branch and the logs of a repair. The cooldown drops what it meets twice.
type lookout struct {
	*Watcher
	*smart
	// tried is the ledger for which there is nothing left to do.
	tried *store.Ledger
}

// unsearchedSQL gives the newest entry of the change log, and the blocks from the hour $2 on that were stored for the
// contracts $1 since the last search.
const unsearchedSQL = `
	SELECT ranked_until IS NOT NULL, (SELECT max(id) FROM @._changes),
		greatest(first, 1, (SELECT min(first_block) FROM @._archive_hours WHERE hour >= $2)), coalesce(last, 0)
	FROM @._position_state, LATERAL (
		SELECT min(from_block) AS first, max(to_block) AS last FROM @._changes WHERE id > opened_change AND kind = 'add' AND contracts && $1) AS added`

func (o *lookout) step(ctx context.Context) error {
	l, progress := o.Store.Ledger(), o.Progress()
	if l == o.tried || !o.Fresh(progress.Archived) {
		return nil
	}
	var ranked bool
	var change int64
	var blocks chain.Range
	err := o.DB.QueryRow(ctx, o.DB.SQL(unsearchedSQL), o.contractIDs(l), progress.Archived.Add(-2*time.Hour)).Scan(&ranked, &change, &blocks.From, &blocks.To)
	if err != nil || !ranked && *o.Top > 0 {
		return err
	}
	if !blocks.Empty() {
		err = o.search(ctx, progress, blocks, change)
	}
	if err == nil {
		o.tried = l
	}
	return err
}

// search sends the blocks' openings and moves the cursor, or neither while the node does not vouch for their blocks.
func (o *lookout) search(ctx context.Context, progress pools.Progress, blocks chain.Range, change int64) error {
	best, err := o.best(ctx, o.DB, `SELECT * FROM @._wallets WHERE rank <= $1`, o.Top)
	if err != nil {
		return err
	}
	trail, hashes := o.newTrail(progress.Pools), map[uint64]chain.Hash{}
	if len(best)+len(o.listed) > 0 {
		err = o.Store.Logs(ctx, o.contracts, blocks, func(_ *plan.Contract, l *chain.Log) {
			hashes[l.BlockNumber] = l.BlockHash
			trail.Add(l)
		})
	}
	if err != nil {
		return err
	}
	var openings []*dex.Position
	found := map[uint64]chain.Hash{}
	for _, m := range trail.Moves() {
		at, p := time.Unix(int64(m.Time), 0), trail.Pools[m.Pool]
		if !m.Opens || m.Fleeting || !o.listed[m.Wallet] && best[m.Wallet] == nil || !o.Fresh(at) {
			continue
		}
		rows, err := recentRows(ctx, o.DB, at, priceHours, progress.Archived, p.ID)
		if err != nil {
			return err
		}
		if closes := closesAbove(rows[p.ID], at, priceHours, o.Floor()); len(closes) > 0 {
			if position := dex.NewPosition(p, m, closes[len(closes)-1]); o.admits(position) {
				openings, found[m.Block] = append(openings, position), hashes[m.Block]
			}
		}
	}
	if canonical, err := o.areCanonical(ctx, found); !canonical {
		return err
	}
	if openings, err = o.withoutGifts(ctx, openings, found); err != nil {
		return err
	}
	var signals []Signal
	for _, position := range openings {
		m := &position.Opening
		signals = append(signals, o.signal(trail.Pools[m.Pool], position, best[m.Wallet], FromLive))
	}
	return o.Transact(ctx, func(tx pools.DB) error {
		if _, err := tx.Exec(ctx, tx.SQL(`UPDATE @._position_state SET opened_change = $1`), change); err != nil {
			return err
		}
		return o.Send(ctx, tx, signals...)
	})
}

// areCanonical asks a node with a fresh tip, since the follower may not have seen a reorg yet.
func (o *lookout) areCanonical(ctx context.Context, blocks map[uint64]chain.Hash) (bool, error) {
	if len(blocks) == 0 {
		return true, nil
	}
	if _, skipped, err := o.freshTip(ctx); skipped != "" {
		return false, err
	}
	headers, err := o.Reader.Endpoints.Headers(ctx, slices.Sorted(maps.Keys(blocks))...)
	return err == nil && !slices.ContainsFunc(headers, func(h chain.Header) bool { return h.Hash != blocks[h.Number] }), err
}

// withoutGifts keeps the openings whose wallet sent the transaction or, as a contract, was called by it. Anyone can
// mint a position to another's address, and no log tells who paid: a token can claim any transfer.
func (o *lookout) withoutGifts(ctx context.Context, openings []*dex.Position, blocks map[uint64]chain.Hash) (own []*dex.Position, _ error) {
	var transactions []chain.Transaction
	var read uint64
	for _, position := range openings {
		m := &position.Opening
		if m.Block != read {
			what := "the transactions of " + chain.Block(m.Block).String()
			if err := o.Reader.Endpoints.Do(ctx, what, rpc.Transactions(blocks[m.Block], &transactions)); err != nil {
				return nil, err
			}
			read = m.Block
		}
		if slices.ContainsFunc(transactions, func(tx chain.Transaction) bool {
			return tx.Hash == m.TxHash && (tx.From == m.Wallet || tx.To != nil && *tx.To == m.Wallet)
		}) {
			own = append(own, position)
		} else {
			o.Log.Info("smart_lp leaves out a position that another opened for the wallet", "wallet", m.Wallet, "pool", m.Pool, "tx", m.TxHash)
		}
	}
	return own, nil
}
