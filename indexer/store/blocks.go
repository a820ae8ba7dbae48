package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// BlockAtOrBelow returns the highest block up to a number whose hash is stored.
func (s *Store) BlockAtOrBelow(ctx context.Context, number uint64) (block Block, found bool, err error) {
	var hash []byte
	err = s.pool.QueryRow(ctx, s.sql(`
		(SELECT block_number, block_hash, 0 AS rank FROM @._headers WHERE block_number <= $1 ORDER BY 1 DESC LIMIT 1)
		UNION ALL
		(SELECT block_number, block_hash, 1 FROM @._logs WHERE block_number <= $1 ORDER BY 1 DESC LIMIT 1)
		ORDER BY 1 DESC, 3 LIMIT 1`), number).Scan(&block.Number, &hash, nil)
	if errors.Is(err, pgx.ErrNoRows) {
		return block, false, nil
	}
	copy(block.Hash[:], hash)
	return block, err == nil, err
}

// Rollback removes everything above a block of the canonical chain, and leaves tombstones.
// Below the final block it is a rewind, during which nothing else may be writing.
func (s *Store) Rollback(ctx context.Context, ancestor chain.Header) error {
	s.reorgs.Lock()
	defer s.reorgs.Unlock()
	before := s.Ledger()
	gone := chain.Range{From: ancestor.Number + 1, To: before.Top.Number}
	kind, only := "reorg", "ONLY" // history holds only final blocks
	if ancestor.Number < before.Final.Number {
		kind, only = "rewind", ""
	}
	return s.patiently(ctx, func(t *tx) error {
		// Without an upper bound, the planner reads a whole table that has not been analyzed yet, as during a backfill.
		above := fmt.Sprintf("block_number BETWEEN %d AND %d", gone.From, chain.Forever)
		var reorg int64
		err := t.QueryRow(ctx, s.sql(`
			INSERT INTO @._reorgs (kind, from_block, to_block, logs_removed, logs_added)
			SELECT $1, $2, $3, coalesce(sum(cardinality(logs)), 0), 0 FROM @._logs WHERE %s RETURNING id`, above), kind, gone.From, gone.To).Scan(&reorg)
		if err != nil {
			return err
		}
		if err := t.keepRetracted(ctx, reorg, chain.Onward(gone.From), nil); err != nil {
			return err
		}
		batch := &pgx.Batch{}
		batch.Queue(s.sql(`
			WITH gone AS (DELETE FROM @._logs WHERE %s RETURNING *)
			INSERT INTO @._removed_logs SELECT $1, block_number, block_time, block_hash, logs FROM gone`, above), reorg)
		for _, table := range []string{"_headers", "_children", "_transactions", "_receipts", "_calls"} {
			batch.Queue(s.sql(`DELETE FROM @.%s WHERE %s`, table, above))
		}
		for number, contracts := range before.tableUsers() {
			batch.Queue(s.sql(`DELETE FROM %s @.%s WHERE contract = ANY ($1) AND %s`, only, eventTable(number, false), above), contracts)
		}
		if err := t.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
		t.replaceHeader(ancestor)
		t.committed = func() { s.children.ForgetAfter(ancestor.Number) }
		return t.commit(ctx, func(l *Ledger) error {
			var affected []*Account
			for _, name := range slices.Sorted(maps.Keys(l.accounts)) {
				a := l.edit(name)
				if a.Extent().Overlaps(gone) {
					affected = append(affected, a)
				}
				a.uncover(Any, chain.Onward(gone.From))
			}
			t.logChange(change{Range: gone, accounts: affected, reorg: reorg})
			l.Top, l.Head, l.Violation = BlockOf(&ancestor), ancestor.Number, ""
			if ancestor.Number <= l.Final.Number {
				l.Final = l.Top
			}
			return nil
		})
	})
}

func (t *tx) replaceHeader(h chain.Header) {
	t.queue(`DELETE FROM @._headers WHERE block_number = $1`, h.Number)
	t.saveHeaders(h)
}

// tableUsers returns the ids of the contracts in each event table.
func (l *Ledger) tableUsers() map[int32][]int32 {
	users := map[int32][]int32{}
	for _, a := range l.accounts {
		for _, bound := range a.tables {
			users[bound.number] = append(users[bound.number], a.id)
		}
	}
	return users
}

// Finalize moves the final block up. The caller has seen that the highest stored block not above it is canonical.
// Blocks that were read whole and are linked to that one by parent hashes become final at once; other provisional
// blocks stay so until they have been read again. If final is above the top, following goes on from there, under head.
func (s *Store) Finalize(ctx context.Context, final chain.Header, head uint64) error {
	before := s.Ledger()
	linked := chain.Range{To: min(final.Number, before.Top.Number)}
	return s.transact(ctx, func(t *tx) error {
		err := t.QueryRow(ctx, s.sql(`
			SELECT coalesce(max(h.block_number), $1 - 1) + 1
			FROM generate_series($1::bigint, $2::bigint) AS h (block_number)
			LEFT JOIN @._headers own USING (block_number)
			LEFT JOIN @._headers child ON child.block_number = h.block_number + 1 AND h.block_number < $2
			WHERE own.block_hash IS NULL OR h.block_number < $2 AND child.parent_hash IS DISTINCT FROM own.block_hash`),
			before.Final.Number+1, linked.To).Scan(&linked.From)
		if err != nil {
			return err
		}
		t.saveHeaders(final)
		return t.commit(ctx, func(l *Ledger) error {
			if l.Final = BlockOf(&final); !l.Started || final.Number > l.Top.Number {
				l.unvouch(chain.Range{From: l.Top.Number + 1, To: final.Number})
				l.Started, l.Top, l.Head = true, l.Final, head
			}
			ends := []uint64{}
			for name := range l.accounts {
				a := l.edit(name)
				if a.active {
					a.relabel(chain.RangesOf(linked), func(v *Cover) { v.Provisional = v.Provisional && !v.Method.ByBlock() })
				}
				for _, r := range a.Blocks(Any) {
					ends = append(ends, r.To)
				}
				ends = append(ends, uint64(max(a.Scanned, 0)))
			}
			t.queue(`DELETE FROM @._headers WHERE block_number < $1 AND block_number <> ALL ($2)`, final.Number, ends)
			return nil
		})
	})
}

// Violate stops the chain until a rewind.
func (s *Store) Violate(ctx context.Context, message string) error {
	return s.update(ctx, func(l *Ledger) { l.Violation = message })
}
