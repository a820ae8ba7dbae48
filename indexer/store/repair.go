package store

import (
	"context"
	"slices"
	"sort"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

type position struct {
	contract     int32
	txIndex      uint32
	block, index uint64
}

func (e *entry) position() position {
	return position{e.to.account.id, e.log.TxIndex, e.log.BlockNumber, e.index}
}

// Compare sets the batch's outcome to what Write would make it, and writes nothing.
func (s *Store) Compare(ctx context.Context, batch *Batch) error {
	_, err := s.prepare(ctx, s.Ledger(), batch)
	return err
}

// compare leaves in w.added only what is not stored yet, and puts in w.removed what is stored but should not be.
// It returns the positions that stored logs keep.
func (s *Store) compare(ctx context.Context, w *write) (map[position]bool, error) {
	taken, targets := map[position]bool{}, map[int32]*target{}
	var ids []int32
	// What earlier streams stored for good can only overlap with the new logs, so only their blocks need a look.
	only := []uint64{}
	for _, to := range w.targets {
		a := to.account
		if a.Extent().Overlaps(to.blocks) {
			ids, targets[a.id] = append(ids, a.id), to
		}
		if a.stored(func(v Cover) bool { return v.stream == a.selection.stream || v.Provisional || v.Doubted }).Overlaps(to.blocks) {
			only = nil
		}
	}
	if only != nil && len(ids) > 0 {
		for _, e := range w.added {
			only = append(only, e.log.BlockNumber)
		}
		only = slices.Compact(only)
	}
	if len(ids) == 0 || only != nil && len(only) == 0 {
		return taken, nil
	}

	stored := make([]bool, len(w.added))
	err := s.scanLogs(ctx, s.pool, ids, w.Range, only, func(contract int32, l chain.Log) error {
		e := entry{&l, l.Index, targets[contract]}
		if !e.to.blocks.Has(l.BlockNumber) {
			return nil
		}
		l.Index %= repeatStep
		match, rivals := w.find(e)
		switch {
		case match >= 0:
			stored[match] = true
		case s.shouldGo(w, e):
			w.removed, e.to.changed = append(w.removed, e), true
			return nil
		}
		if rivals {
			taken[e.position()] = true
		}
		return nil
	})
	missing := w.added[:0]
	for i, e := range w.added {
		if !stored[i] {
			missing = append(missing, e)
		}
	}
	w.added = missing
	s.assess(w)
	return taken, err
}

// find returns which of the fetched entries equals a stored one, or -1, and whether a different one has its position.
func (w *write) find(stored entry) (match int, rivals bool) {
	match = -1
	i := sort.Search(len(w.added), func(i int) bool { return w.added[i].log.ComparePosition(stored.log) >= 0 })
	for ; i < len(w.added) && w.added[i].log.ComparePosition(stored.log) == 0; i++ {
		switch e := w.added[i]; {
		case e.to != stored.to:
		case e.log.BlockHash == stored.log.BlockHash && e.log.CompareContent(stored.log) == 0:
			match = i
		default:
			rivals = true
		}
	}
	return match, rivals
}

// shouldGo reports whether the span, which lacks a stored log, would have it if it were on the chain.
func (s *Store) shouldGo(w *write, e entry) bool {
	if hash, known := w.hashOf(e.log.BlockNumber); known && hash != e.log.BlockHash {
		return true
	}
	if s.settings.Preset.IsSystemLog(e.log) { // which not every node shows
		return false
	}
	if len(e.to.account.streams) == 1 { // even if it no longer matches, as that of a child that never was
		return true
	}
	return slices.ContainsFunc(e.to.scope, func(scope *plan.Stream) bool { return scope.Matches(e.log, &s.children) })
}

func (w *write) hashOf(block uint64) (chain.Hash, bool) {
	if h := chain.FindHeader(w.Headers, block); h != nil {
		return h.Hash, true
	}
	i := sort.Search(len(w.Logs), func(i int) bool { return w.Logs[i].BlockNumber >= block })
	if i < len(w.Logs) && w.Logs[i].BlockNumber == block {
		return w.Logs[i].BlockHash, true
	}
	return chain.Hash{}, false
}

// assess works out what the differences from the stored blocks mean.
func (s *Store) assess(w *write) {
	out := &w.Outcome
	if w.Method == chain.Ranged {
		for _, e := range w.removed {
			out.Disputed = append(out.Disputed, e.log.BlockNumber)
		}
		slices.Sort(out.Disputed)
		out.Disputed = slices.Compact(out.Disputed)
	}
	out.Lost, w.surprises = map[string]uint64{}, map[string]uint64{}
	for _, e := range slices.Concat(w.added, w.removed) {
		block := e.log.BlockNumber
		cover, wasStored := e.to.account.CoverOf(block)
		if !wasStored {
			continue
		}
		out.Repaired++
		if lowest, seen := w.surprises[e.to.contract.Name]; e.to.contract.Announces != nil && (!seen || block < lowest) {
			w.surprises[e.to.contract.Name] = block
		}
		// A provisional answer may have come from another branch, which is no fault of the endpoint.
		if w.Method.ByBlock() && cover.Method == chain.Ranged && !cover.Provisional && !cover.Doubted && !s.settings.Preset.IsSystemLog(e.log) {
			out.Lost[cover.Endpoint] = block
		}
	}
}

// remove deletes the logs that a write found to be wrong, with their rows, and records the repair.
func (t *tx) remove(ctx context.Context, w *write) error {
	if w.Outcome.Repaired == 0 && len(w.removed) == 0 {
		return nil
	}
	s := t.store
	err := t.QueryRow(ctx, s.sql(`
		INSERT INTO @._reorgs (kind, from_block, to_block, logs_removed, logs_added) VALUES ('repair', $1, $2, $3, $4) RETURNING id`),
		w.From, w.To, len(w.removed), len(w.added)).Scan(&w.repair)
	if err != nil || len(w.removed) == 0 {
		return err
	}
	// The deletions wait for any index that is being built on the history, which an error would make start again.
	if _, err := t.Exec(ctx, noTimeouts+`; SET LOCAL lock_timeout = 0`); err != nil {
		return err
	}
	if err := t.keepRetracted(ctx, w.repair, w.Range, w.removed); err != nil {
		return err
	}
	var blocks, indexes []uint64
	var contracts, txIndexes []int32
	var packed [][]byte
	tables := map[string]bool{"_children": true}
	for _, e := range w.removed {
		blocks, indexes = append(blocks, e.log.BlockNumber), append(indexes, e.index)
		contracts, txIndexes = append(contracts, e.to.account.id), append(txIndexes, int32(e.log.TxIndex))
		packed = append(packed, appendPacked(nil, e.to.account.id, e.index, e.log))
		for _, bound := range e.to.account.tables {
			tables[eventTable(bound.number, false)] = true
		}
	}
	batch := &pgx.Batch{}
	batch.Queue(s.sql(`
		INSERT INTO @._removed_logs
		SELECT $1, block_number, block_time, block_hash, ARRAY[log]
		FROM unnest($2::bigint[], $3::bytea[]) AS gone (block_number, log) JOIN @._logs USING (block_number)
		WHERE log = ANY (logs)`), w.repair, blocks, packed)
	batch.Queue(s.sql(`
		UPDATE @._logs l SET logs = ARRAY(SELECT log FROM unnest(l.logs) AS log WHERE log <> ALL (gone.logs))
		FROM (SELECT block, array_agg(log) AS logs FROM unnest($1::bigint[], $2::bytea[]) AS u (block, log) GROUP BY block) AS gone
		WHERE l.block_number = gone.block AND l.logs && gone.logs`), blocks, packed)
	batch.Queue(s.sql(`DELETE FROM @._logs WHERE block_number = ANY ($1) AND logs = '{}'`), blocks)
	for table := range tables {
		batch.Queue(s.sql(`
			DELETE FROM @.%s WHERE (contract, block_number, tx_index, log_index) IN
			(SELECT * FROM unnest($1::integer[], $2::bigint[], $3::integer[], $4::bigint[]))`, table), contracts, blocks, txIndexes, indexes)
	}
	return t.SendBatch(ctx, batch).Close()
}
