//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
)

var token = fakechain.Address(1)

// query connects anew, since the server may have restarted.
func query(t require.TestingT, databaseURL, sql string) []string {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, databaseURL)
	require.NoError(t, err)
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, sql, pgx.QueryExecModeSimpleProtocol)
	texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	return texts
}

func transfer(number, index uint64, block, tx, from, to [32]byte, amount []byte) string {
	return fmt.Sprintf("%d %d %x %x %x %x %s", number, index, block, tx, from[12:], to[12:], new(big.Int).SetBytes(amount))
}

func storedTransfers(t require.TestingT, databaseURL, schema string) []string {
	return query(t, databaseURL, `
		SELECT concat_ws(' ', block_number, log_index, encode(block_hash, 'hex'), encode(tx_hash, 'hex'),
			encode(from_address, 'hex'), encode(to_address, 'hex'), amount)
		FROM `+schema+`.erc20_transfers ORDER BY block_number, log_index`)
}

func awaitRows(t *testing.T, databaseURL, schema string, want []string) {
	t.Helper()
	require.NotEmpty(t, want)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		got := storedTransfers(t, databaseURL, schema)
		assert.True(t, slices.Equal(want, got), "%d rows are stored, which are not the chain's %d", len(got), len(want))
	}, patience, tick)
}

func firstChange(t *testing.T, databaseURL, schema string) []string {
	return query(t, databaseURL, `SELECT c::text FROM `+schema+`.changes c ORDER BY id LIMIT 1`)
}

// busyChain has so many blocks of the token's transfers.
func busyChain(t *testing.T, blocks int) *fakechain.Chain {
	chain := fakechain.New(t)
	chain.MineBlocks(fakechain.RandomBlocks(rand.New(rand.NewPCG(1, 2)), blocks, token)...)
	return chain
}

func transfersOf(chain *fakechain.Chain) (rows []string) {
	for _, log := range chain.Logs() {
		rows = append(rows, transfer(log.BlockNumber, log.Index, log.BlockHash, log.TxHash, log.Topic[1], log.Topic[2], log.Data))
	}
	return rows
}

// onFakeChain takes the endpoint's URL from the Secret rpc, and further fields of the spec as lines.
func onFakeChain(name, fields string) string {
	return fmt.Sprintf(`apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata: {name: %s}
spec:
  chainId: %d
  headDepth: 0
  pollInterval: 100ms
  endpoints: [{name: main, urlFrom: {secretKeyRef: {name: rpc, key: url}}}]
  contracts: [{name: token, addresses: ["%#x"], abi: {standard: erc20}, events: [Transfer]}]
%s`, name, fakechain.DefaultChainID, token[:], fields)
}
