package harness

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

// Query returns each row as psql would print it, with | between its columns.
func (ix *Indexer) Query(sql string, args ...any) ([]string, error) {
	rows, _ := ix.DB.Query(ix.t.Context(), sql, append([]any{pgx.QueryExecModeSimpleProtocol}, args...)...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		var columns []string
		for _, value := range row.RawValues() {
			columns = append(columns, string(value))
		}
		return strings.Join(columns, "|"), nil
	})
}

// Rows is Query, which must succeed.
func (ix *Indexer) Rows(sql string, args ...any) []string {
	ix.t.Helper()
	rows, err := ix.Query(sql, args...)
	require.NoError(ix.t, err)
	return rows
}

// Number returns the one value that a query must give.
func (ix *Indexer) Number(sql string, args ...any) (value float64) {
	ix.t.Helper()
	require.NoError(ix.t, ix.DB.QueryRow(ix.t.Context(), sql, args...).Scan(&value))
	return value
}

// AwaitRows waits for a query to return these rows.
func (ix *Indexer) AwaitRows(sql string, want ...string) {
	ix.t.Helper()
	ix.Await(func() error {
		got, err := ix.Query(sql)
		if err != nil || slices.Equal(got, want) {
			return err
		}
		i := 0
		for i < min(len(got), len(want)) && got[i] == want[i] {
			i++
		}
		return fmt.Errorf("%s\ngives %d rows for %d, and from row %d on\n%q for\n%q", sql, len(got), len(want), i, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
	})
}

// AwaitScanned waits until every contract's checkpoint is at a block of this branch.
func (ix *Indexer) AwaitScanned(block chain.Header) {
	ix.t.Helper()
	ix.AwaitRows(`SELECT DISTINCT last_scanned_block, hex(last_scanned_block_hash) FROM indexer_checkpoints`, fmt.Sprintf("%d|%s", block.Number, block.Hash))
}

// TransfersIn selects what Transfers returns from a view of ERC-20 transfers.
func TransfersIn(view string) string {
	return `SELECT block_number, extract(epoch FROM block_time)::bigint, hex(block_hash), tx_index, log_index, hex(tx_hash), hex(contract_address),
		hex("from"), hex("to"), value FROM ` + view + ` ORDER BY block_number, tx_index, log_index`
}

// Transfers returns the ERC-20 transfers among logs, of some tokens or of all.
func Transfers(logs []chain.Log, tokens ...chain.Address) []string {
	rows := []string{}
	for _, l := range logs {
		if l.TopicCount == 3 && l.Topic[0] == fakechain.TransferTopic && len(l.Data) >= 32 && (len(tokens) == 0 || slices.Contains(tokens, l.Address)) {
			rows = append(rows, fmt.Sprintf("%d|%d|%s|%d|%d|%s|%#x|%#x|%#x|%s", l.BlockNumber, l.BlockTime, l.BlockHash, l.TxIndex, l.Index, l.TxHash,
				l.Address[:], l.Topic[1][12:], l.Topic[2][12:], new(big.Int).SetBytes(l.Data[:32])))
		}
	}
	return rows
}

// Hex spells an address as the views and the API do.
func Hex(a chain.Address) string { return fmt.Sprintf("%#x", a[:]) }
