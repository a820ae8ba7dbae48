package store

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// forEach queues a query, and calls visit after scanning each of its rows into the targets.
func forEach(batch *pgx.Batch, sql string, targets []any, visit func() error) {
	batch.Queue(sql).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, targets, visit)
		return err
	})
}

// Load reads the ledger, and the children of factories.
func (s *Store) Load(ctx context.Context) error {
	l := &Ledger{audits: map[string]Audit{}, accounts: map[string]*Account{}, outdated: make(chan struct{})}
	batch := &pgx.Batch{}
	s.loadState(batch, l)
	s.loadAccounts(batch, l)
	var children []plan.Child
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		batch.Queue(noTimeouts) // there may be millions of children
		if err = tx.SendBatch(ctx, batch).Close(); err == nil {
			children, err = s.readChildren(ctx, tx)
		}
		return err
	})
	if err != nil {
		return err
	}
	s.children.Reset(children)
	s.plan = &plan.Plan{}
	s.ledger.Store(l)
	return nil
}

func (s *Store) loadState(batch *pgx.Batch, l *Ledger) {
	forEach(batch, s.sql(`SELECT xmin::text::bigint FROM @._state`), []any{&l.version}, func() error { return nil })

	var top, final []byte
	forEach(batch, s.sql(`
		SELECT head, violation, top, t.block_hash, final, f.block_hash
		FROM @._state JOIN @._headers t ON t.block_number = top JOIN @._headers f ON f.block_number = final`),
		[]any{&l.Head, &l.Violation, &l.Top.Number, &top, &l.Final.Number, &final},
		func() error {
			l.Started, l.Top.Hash, l.Final.Hash = true, chain.Hash(top), chain.Hash(final)
			return nil
		})

	var endpoint string
	var audit Audit
	var blocks multirange
	forEach(batch, s.sql(`SELECT endpoint, url_digest, audited, samples, missing_logs FROM @._audits`),
		[]any{&endpoint, &audit.URLDigest, &blocks, &audit.Samples, &audit.MissingLogs},
		func() error {
			audit.Audited = toRanges(blocks)
			l.audits[endpoint] = audit
			return nil
		})

	var number int32
	forEach(batch, s.sql(`SELECT DISTINCT number FROM @._tables JOIN pg_index ON indrelid = to_regclass(%s || number || '_history') WHERE indisunique`,
		literal(s.sql("@._events_"))), []any{&number},
		func() error { s.sealed.Store(number, true); return nil })
}

func (s *Store) loadAccounts(batch *pgx.Batch, l *Ledger) {
	byID := map[int32]*Account{}
	var name string
	var row Account
	forEach(batch, s.sql(`
		SELECT name, id, active, stream, latest_block, lookback, applied_stream, applied_from, applied_to, scanned_block, proven_block, finalized_block,
			kept_from
		FROM @._contracts`),
		[]any{&name, &row.id, &row.active, &row.selection.stream, &row.latest, &row.lookback, &row.applied.stream, &row.applied.blocks.From,
			&row.applied.blocks.To, &row.Scanned, &row.Proven, &row.Finalized, &row.keptFrom},
		func() error {
			a := row
			a.streams, a.tables, a.covers = map[int32]*plan.Stream{}, map[string]binding{}, map[Cover]chain.Ranges{}
			l.accounts[name], byID[a.id] = &a, &a
			return nil
		})

	var contract, id int32
	var definition []byte
	forEach(batch, s.sql(`SELECT contract, id, definition FROM @._streams`), []any{&contract, &id, &definition},
		func() error {
			stream := &plan.Stream{}
			byID[contract].streams[id] = stream
			return json.Unmarshal(definition, stream)
		})

	var bound binding
	forEach(batch, s.sql(`SELECT contract, view, number, key, erc20 FROM @._tables WHERE view IS NOT NULL`),
		[]any{&contract, &name, &bound.number, &bound.key, &bound.erc20},
		func() error { byID[contract].tables[name] = bound; return nil })

	var cover Cover
	var blocks multirange
	forEach(batch, s.sql(`
		SELECT contract, stream, endpoint, method, provisional, doubted, blocks
		FROM @._coverage JOIN @._streams ON id = stream WHERE NOT isempty(blocks)`),
		[]any{&contract, &cover.stream, &cover.Endpoint, &cover.Method, &cover.Provisional, &cover.Doubted, &blocks},
		func() error { byID[contract].covers[cover] = toRanges(blocks); return nil })
}

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func (s *Store) readChildren(ctx context.Context, db querier) ([]plan.Child, error) {
	rows, _ := db.Query(ctx, s.sql(`SELECT name, address, block_number FROM @._children JOIN @._contracts ON id = contract`))
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (child plan.Child, err error) {
		var address []byte
		err = row.Scan(&child.Discovery, &address, &child.Block)
		copy(child.Address[:], address)
		return child, err
	})
}
