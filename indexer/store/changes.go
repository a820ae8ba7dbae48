package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/pg"
)

// change is an entry of the change log.
type change struct {
	chain.Range
	accounts []*Account
	// reorg, if not 0, makes it a retraction.
	reorg    int64
	followed bool
	// blocks and indexes, if not nil, list the only logs that were added.
	blocks, indexes []uint64
	traceID         string
}

// logChange adds an entry, whose id is taken under the lock, and sets back the rollups that it touches.
func (t *tx) logChange(c change) {
	var streams, contracts []int32
	for _, a := range c.accounts {
		streams, contracts = append(streams, a.selection.stream), append(contracts, a.id)
	}
	if len(streams) > 0 {
		t.queue(`
			WITH entry AS (
				INSERT INTO @._changes (kind, reorg_id, streams, contracts, from_block, to_block, followed, only_blocks, only_indexes, trace_id)
				VALUES (CASE $1::bigint WHEN 0 THEN 'add' ELSE 'retract' END, nullif($1, 0), $2, $3, $4, $5, $6, $7, $8, nullif($9, '')))
			UPDATE @._rollups SET folded = CASE WHEN folded < $4 THEN folded ELSE -1 END, folding = -1
			WHERE greatest(folded, folding) >= $4 AND contracts && $3`,
			c.reorg, streams, contracts, c.From, c.To, c.followed, c.blocks, c.indexes, c.traceID)
	}
}

// EventName returns how the feed calls the event of a contract's view: contract/event, in snake case.
func EventName(contract, view string) string {
	contract = decode.Identifier(contract)
	return contract + "/" + strings.TrimPrefix(view, contract+"_")
}

// logEnded adds an entry for some views of a contract that have lost all their rows, since the feed must still name them.
func (t *tx) logEnded(contract string, views []string) {
	var events []string
	for _, view := range slices.Sorted(slices.Values(views)) {
		events = append(events, EventName(contract, view))
	}
	if events != nil {
		t.queue(`INSERT INTO @._changes (kind, streams, contracts, from_block, to_block, ended) VALUES ('reset', '{}', '{}', 0, -1, $1)`, events)
	}
}

// keepRetracted copies the rows of a range that are about to be deleted, so that the feed can say what it takes back.
// If logs are given, those are the only ones.
func (t *tx) keepRetracted(ctx context.Context, reorg int64, r chain.Range, logs []entry) error {
	s := t.store
	rows, _ := t.Query(ctx, s.sql(`
		SELECT v.id, v.name, v.contract FROM @._views v JOIN @._tables t ON t.view = v.name
		WHERE v.contract IN (SELECT unnest(contracts) FROM @._logs WHERE block_number BETWEEN $1 AND $2)
		AND to_regclass($3 || '.' || quote_ident(v.name)) IS NOT NULL`), r.From, r.To, s.schema)
	batch := &pgx.Batch{}
	var id, contract int32
	var name string
	_, err := pgx.ForEachRow(rows, []any{&id, &name, &contract}, func() error {
		test, args := fmt.Sprintf("block_number BETWEEN %d AND %d", r.From, r.To), []any{reorg, id}
		if logs != nil {
			var blocks, txIndexes, indexes []uint64
			for _, e := range logs {
				if e.to.account.id == contract {
					blocks, txIndexes, indexes = append(blocks, e.log.BlockNumber), append(txIndexes, uint64(e.log.TxIndex)), append(indexes, e.index)
				}
			}
			test += " AND (block_number, tx_index, log_index) IN (SELECT * FROM unnest($3::bigint[], $4::bigint[], $5::bigint[]))"
			args = append(args, blocks, txIndexes, indexes)
		}
		batch.Queue(s.sql(`INSERT INTO @._retracted SELECT $1, $2, block_number, tx_index, log_index, to_jsonb(e.*) FROM @.%s e WHERE %s`, pg.Quote(name), test), args...)
		return nil
	})
	if err != nil {
		return err
	}
	return t.SendBatch(ctx, batch).Close()
}
