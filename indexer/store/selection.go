package store

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// openAccounts gives each contract of the plan an account with its present selection, and retires the others.
func (t *tx) openAccounts(ctx context.Context, l *Ledger) error {
	s := t.store
	for name := range l.accounts {
		l.edit(name).active = false
	}
	batch := &pgx.Batch{}
	for _, c := range s.plan.Contracts {
		a := l.Account(c)
		if a == nil {
			a = &Account{covers: map[Cover]chain.Ranges{}, streams: map[int32]*plan.Stream{}}
			l.accounts[c.Name] = a
			batch.Queue(s.sql(`INSERT INTO @._contracts (name) VALUES ($1) RETURNING id`), c.Name).
				QueryRow(func(row pgx.Row) error { return row.Scan(&a.id) })
		}
		a.active, a.streams = true, maps.Clone(a.streams)
		if err := t.trimStreams(a, c.Stream); err != nil {
			return err
		}
		a.selectBlocks(c, s.settings.Latest)
		if a.selectStream(c.Stream) {
			continue
		}
		definition, err := json.Marshal(c.Stream)
		if err != nil {
			return err
		}
		batch.Queue(s.sql(`INSERT INTO @._streams (contract, definition) SELECT id, $2 FROM @._contracts WHERE name = $1 RETURNING id`), c.Name, definition).
			QueryRow(func(row pgx.Row) error {
				err := row.Scan(&a.selection.stream)
				a.streams[a.selection.stream] = c.Stream
				return err
			})
	}
	if err := t.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	for _, a := range l.accounts {
		t.queue(`UPDATE @._contracts SET active = $2, stream = $3, latest_block = $4, lookback = $5 WHERE id = $1`,
			a.id, a.active, a.selection.stream, a.latest, a.lookback)
	}
	t.queue(`UPDATE @._state SET confirmations = $1`, s.settings.Confirmations)
	return nil
}

// trimStreams takes out of a contract's earlier streams what its last one has stored for good, so that a long list
// which is edited often is kept twice, and not once for each edit.
func (t *tx) trimStreams(a *Account, next *plan.Stream) error {
	settled, keep := a.Blocks(func(v Cover) bool { return !v.Provisional && !v.Doubted }), plan.Digest(next)
	for id, stream := range a.streams {
		if id == a.selection.stream || id == a.applied.stream || len(a.stored(func(v Cover) bool { return v.stream == id }).Minus(settled...)) > 0 {
			continue
		}
		rest := stream.Beyond(a.streams[a.selection.stream])
		if digest := plan.Digest(stream); digest == keep || digest == plan.Digest(rest) {
			continue
		}
		definition, err := json.Marshal(rest)
		if err != nil {
			return err
		}
		a.streams[id] = rest
		t.queue(`UPDATE @._streams SET definition = $2 WHERE id = $1`, id, definition)
	}
	return nil
}

func (a *Account) selectBlocks(c *plan.Contract, latest map[string]uint64) {
	a.selection.blocks = c.Blocks
	if !c.FromLatest {
		a.latest = nil
		return
	}
	if block, known := latest[c.Name]; known {
		a.latest, a.lookback = &block, c.Lookback
	}
	if a.selection.blocks.From = chain.Forever; a.latest != nil {
		a.selection.blocks.From = *a.latest
	}
}

// selectStream reports whether the contract has had this stream before.
func (a *Account) selectStream(stream *plan.Stream) bool {
	digest := plan.Digest(stream)
	for id, known := range a.streams {
		if plan.Digest(known) == digest {
			a.selection.stream = id
			return true
		}
	}
	return false
}
