package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/holiman/uint256"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Extra names something that is read along with logs: a transaction's or a receipt's fields, or a call's result.
// Extras go by block hash, so they can be stored ahead of their logs, and never attach to those of another branch.
type Extra struct {
	// Source is plan.Transactions, plan.Receipts or a function's signature.
	Source string
	// Block is zero for a call that is made once.
	Block   Block
	TxHash  chain.Hash
	Address chain.Address
}

// Extras is what has been read.
type Extras struct {
	Transactions map[Extra]*chain.Transaction
	Receipts     map[Extra]*chain.Receipt
	// Results has nil for a call that reverted.
	Results map[Extra]*string
}

func (e *Extra) block() (number int64, hash []byte) {
	if e.Block == (Block{}) {
		return -1, []byte{}
	}
	return int64(e.Block.Number), e.Block.Hash[:]
}

// Lacking returns the extras that are not stored.
func (s *Store) Lacking(ctx context.Context, wanted []Extra) ([]Extra, error) {
	var sources []string
	var numbers []int64
	var hashes, txHashes, addresses [][]byte
	for i := range wanted {
		e := &wanted[i]
		number, hash := e.block()
		sources, numbers, hashes = append(sources, e.Source), append(numbers, number), append(hashes, hash)
		txHashes, addresses = append(txHashes, e.TxHash[:]), append(addresses, e.Address[:])
	}
	rows, _ := s.pool.Query(ctx, s.sql(`
		SELECT place - 1
		FROM unnest($1::text[], $2::bigint[], $3::bytea[], $4::bytea[], $5::bytea[]) WITH ORDINALITY AS w (source, number, hash, tx, target, place)
		WHERE NOT CASE source
			WHEN 'transactions' THEN (SELECT count(*) > 0 FROM @._transactions WHERE (block_number, tx_hash, block_hash) = (number, tx, hash))
			WHEN 'receipts' THEN (SELECT count(*) > 0 FROM @._receipts WHERE (block_number, tx_hash, block_hash) = (number, tx, hash))
			ELSE (SELECT count(*) > 0 FROM @._calls WHERE (block_number, address, function, block_hash) = (number, target, source, hash))
		END`), sources, numbers, hashes, txHashes, addresses)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Extra, error) {
		var i int
		err := row.Scan(&i)
		return wanted[i], err
	})
}

// SaveExtras stores extras. Those that are there already stay as they are.
func (s *Store) SaveExtras(ctx context.Context, extras Extras) error {
	var transactions, receipts, results [][]any
	for e, tx := range extras.Transactions {
		var to []byte
		if tx.To != nil {
			to = tx.To[:]
		}
		transactions = append(transactions, e.row(e.TxHash[:], tx.From[:], to, decimal(tx.Value), tx.Nonce, tx.Gas, append([]byte{}, tx.Input...), tx.Type))
	}
	for e, r := range extras.Receipts {
		var status any
		if len(r.PostState) == 0 && !r.LacksStatus {
			status = r.Status
		}
		receipts = append(receipts, e.row(e.TxHash[:], status, r.GasUsed, decimal(r.EffectiveGasPrice)))
	}
	for e, result := range extras.Results {
		results = append(results, e.row(e.Address[:], e.Source, result))
	}
	return s.transact(ctx, func(t *tx) error {
		t.insertNew("_transactions", "bigint bytea bytea bytea bytea numeric numeric numeric bytea integer", transactions)
		t.insertNew("_receipts", "bigint bytea bytea integer numeric numeric", receipts)
		t.insertNew("_calls", "bigint bytea bytea text text", results)
		return t.commit(ctx, nil)
	})
}

func (e Extra) row(rest ...any) []any {
	number, hash := e.block()
	return slices.Concat([]any{number, hash}, rest)
}

func decimal(n *uint256.Int) any {
	if n == nil {
		return nil
	}
	return pgtype.Numeric{Int: n.ToBig(), Valid: true}
}

// insertNew queues one INSERT for rows with columns of the given types.
func (t *tx) insertNew(table, types string, rows [][]any) {
	if len(rows) == 0 {
		return
	}
	var arrays []string
	var columns []any
	for i, name := range strings.Fields(types) {
		column := make([]any, len(rows))
		for j, row := range rows {
			column[j] = row[i]
		}
		arrays, columns = append(arrays, fmt.Sprintf("$%d::%s[]", i+1, name)), append(columns, column)
	}
	t.last.Queue(t.store.sql(`INSERT INTO @.%s SELECT * FROM unnest(%s) ON CONFLICT DO NOTHING`, table, strings.Join(arrays, ", ")), columns...)
}
