package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// Connections is for packages with their own SQL. They write through Transact.
func (s *Store) Connections() *pgxpool.Pool { return s.pool }

// ID is the contract's number in the schema's own tables.
func (a *Account) ID() int32 { return a.id }

// Logs visits the stored logs of some contracts in a range, in no particular order. A log comes once for each contract
// that has stored it, under its present filter or an earlier one. Its data may be kept.
func (s *Store) Logs(ctx context.Context, contracts []*plan.Contract, r chain.Range, visit func(*plan.Contract, *chain.Log)) error {
	l, byID := s.Ledger(), map[int32]*plan.Contract{}
	var ids []int32
	for _, c := range contracts {
		id := l.Account(c).id
		ids, byID[id] = append(ids, id), c
	}
	return s.scanLogs(ctx, s.pool, ids, r, nil, func(contract int32, log chain.Log) error {
		visit(byID[contract], &log)
		return nil
	})
}

// Header returns the ledger's top or final block with its time. It is pgx.ErrNoRows if the ledger has moved on.
func (s *Store) Header(ctx context.Context, b Block) (chain.Header, error) {
	var stamp time.Time
	err := s.pool.QueryRow(ctx, s.sql(`SELECT block_time FROM @._headers WHERE block_number = $1 AND block_hash = $2`), b.Number, b.Hash[:]).Scan(&stamp)
	return chain.Header{Number: b.Number, Hash: b.Hash, Time: uint64(stamp.Unix())}, err
}

// LastBefore returns the highest block known to be stamped before a time, or 0.
func (s *Store) LastBefore(ctx context.Context, t time.Time) (number uint64, err error) {
	err = s.pool.QueryRow(ctx, s.sql(`
		SELECT greatest(0,
			(SELECT max(block_number) FROM @._headers WHERE block_time < $1),
			(SELECT max(block_number) FROM @._logs WHERE block_time = (SELECT max(block_time) FROM @._logs WHERE block_time < $1)))`), t).Scan(&number)
	return number, err
}
