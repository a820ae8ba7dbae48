package verify_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/core/types"
	gethrpc "github.com/ethereum/go-ethereum/rpc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/verify"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

var (
	ethereum, polygon, hyperEVM, unknown = chain.PresetFor(1), chain.PresetFor(137), chain.PresetFor(999), chain.PresetFor(31337)

	token, alice, bob = fakechain.Address(1), fakechain.Address(2), fakechain.Address(3)
	transfer          = fakechain.Transfer(token, alice, bob, 1)
	pair              = fakechain.Tx{Logs: []fakechain.Log{transfer, fakechain.Event(bob, nil)}}
)

type block struct {
	header   chain.Header
	receipts []chain.Receipt
}

func (b *block) check(p chain.Preset) error { return verify.Receipts(p, &b.header, b.receipts) }
func (b *block) logs() []chain.Log          { return verify.Logs(&b.header, b.receipts) }

func (b *block) clone() *block {
	c := &block{b.header, slices.Clone(b.receipts)}
	for i := range c.receipts {
		c.receipts[i].Logs = slices.Clone(c.receipts[i].Logs)
	}
	return c
}

func mine(t *testing.T, txs ...fakechain.Tx) *block {
	t.Helper()
	c := fakechain.New(t)
	c.Mine(txs...)
	client, err := gethrpc.Dial(c.Endpoint().URL())
	require.NoError(t, err)
	defer client.Close()
	var header, receipts json.RawMessage
	require.NoError(t, client.Call(&header, "eth_getBlockByNumber", "latest", false))
	require.NoError(t, client.Call(&receipts, "eth_getBlockReceipts", "latest"))
	return parse(t, header, receipts)
}

func TestRootsRecomputeAtEverySizeOfKey(t *testing.T) {
	for _, count := range []int{0, 1, 2, 127, 128, 129, 300} {
		b := mine(t, slices.Repeat([]fakechain.Tx{pair}, count)...)
		assert.NoError(t, b.check(ethereum), count)
		assert.NoError(t, verify.Bloom(ethereum, &b.header, b.logs()), count)
	}
}

func TestDamagedReceipts(t *testing.T) {
	sound := mine(t, pair, fakechain.Tx{Failed: true}, pair)
	root, malformed := verify.ErrRootMismatch, verify.ErrMalformed
	for name, test := range map[string]struct {
		damage      func(*block, []chain.Receipt)
		strict, lax error
	}{
		"status":                {func(_ *block, r []chain.Receipt) { r[1].Status = 1 }, root, root},
		"last log lost":         {func(_ *block, r []chain.Receipt) { r[2].Logs = r[2].Logs[:1] }, root, root},
		"last receipt lost":     {func(b *block, r []chain.Receipt) { b.receipts = r[:2] }, malformed, malformed},
		"the same, no list":     {func(b *block, r []chain.Receipt) { b.receipts, b.header.Transactions = r[:2], nil }, root, root},
		"no receipts":           {func(b *block, _ []chain.Receipt) { b.receipts = nil }, malformed, malformed},
		"an extra receipt":      {func(b *block, r []chain.Receipt) { b.receipts = slices.Concat(r, r[2:]) }, malformed, malformed},
		"swapped":               {func(_ *block, r []chain.Receipt) { r[0], r[2] = r[2], r[0] }, malformed, malformed},
		"swapped, no list":      {func(b *block, r []chain.Receipt) { r[0], r[2], b.header.Transactions = r[2], r[0], nil }, malformed, malformed},
		"receipt of a fork":     {func(_ *block, r []chain.Receipt) { r[1].BlockHash[0]++ }, malformed, malformed},
		"log of a fork":         {func(_ *block, r []chain.Receipt) { r[0].Logs[1].BlockHash[0]++ }, malformed, malformed},
		"log at other height":   {func(_ *block, r []chain.Receipt) { r[0].Logs[1].BlockNumber++ }, malformed, malformed},
		"log's tx hash":         {func(_ *block, r []chain.Receipt) { r[0].Logs[1].TxHash[0]++ }, malformed, malformed},
		"log's tx index":        {func(_ *block, r []chain.Receipt) { r[0].Logs[1].TxIndex++ }, malformed, malformed},
		"indexes run back":      {func(_ *block, r []chain.Receipt) { r[2].Logs[1].Index = 1 }, malformed, malformed},
		"zero tx hash":          {func(_ *block, r []chain.Receipt) { r[0].Logs[1].TxHash = chain.Hash{} }, malformed, nil},
		"index skips":           {func(_ *block, r []chain.Receipt) { r[2].Logs[1].Index = 9 }, malformed, nil},
		"index repeats":         {func(_ *block, r []chain.Receipt) { r[0].Logs[1].Index = 0 }, malformed, nil},
		"index starts afresh":   {func(_ *block, r []chain.Receipt) { r[2].Logs[0].Index = 0 }, malformed, nil},
		"tx index repeats":      {func(_ *block, r []chain.Receipt) { r[1].TxIndex = 0 }, malformed, nil},
		"index near 2^32":       {func(_ *block, r []chain.Receipt) { r[0].Logs[0].Index = 0xfffffffc }, nil, nil},
		"malformed comes first": {func(b *block, r []chain.Receipt) { b.header.ReceiptsRoot[0]++; r[1].TxHash[0]++ }, malformed, malformed},
	} {
		b := sound.clone()
		test.damage(b, b.receipts)
		assert.ErrorIs(t, b.check(ethereum), test.strict, name)
		assert.ErrorIs(t, b.check(unknown), test.lax, name)
		assert.NotErrorIs(t, b.check(unknown), verify.ErrUnknownReceiptType, name)
	}
}

func TestReceiptTypes(t *testing.T) {
	b := mine(t, pair)
	b.receipts[0].Type = 0x7b
	assert.ErrorIs(t, b.check(unknown), verify.ErrUnknownReceiptType)
	assert.ErrorIs(t, b.check(unknown), verify.ErrRootMismatch)
}

func TestSystemLogsAreKeptButNotProven(t *testing.T) {
	b := mine(t, pair, fakechain.Tx{Logs: []fakechain.Log{fakechain.Event(alice, nil).AsSystem()}})
	require.Len(t, b.logs(), 3)
	assert.ErrorIs(t, b.check(unknown), verify.ErrRootMismatch)
	assert.ErrorIs(t, verify.Bloom(unknown, &b.header, b.logs()), verify.ErrBloomMismatch)
	for _, p := range []chain.Preset{polygon, hyperEVM} {
		assert.NoError(t, b.check(p), p.Name)
		assert.NoError(t, verify.Bloom(p, &b.header, b.logs()), p.Name)
		assert.ErrorIs(t, verify.Bloom(p, &b.header, b.logs()[1:]), verify.ErrBloomMismatch, p.Name)

		unlisted, withheld := b.clone(), b.clone()
		unlisted.header.Transactions, withheld.receipts = b.header.Transactions[:1], b.receipts[:1]
		assert.NoError(t, unlisted.check(p), p.Name)
		assert.ErrorIs(t, withheld.check(p), verify.ErrMalformed, p.Name)
	}
}

func TestLogsTakeTheHeadersTimeAndAnswersOrder(t *testing.T) {
	b := mine(t, fakechain.Tx{Logs: []fakechain.Log{transfer.WithIndex(0xfffffffc), transfer}})
	b.header.Time = 77
	logs := b.logs()
	require.Len(t, logs, 2)
	assert.Equal(t, []uint64{1, 0xfffffffc, 77, 77}, []uint64{logs[0].Index, logs[1].Index, logs[0].BlockTime, logs[1].BlockTime})
}

func TestHasNoTransactions(t *testing.T) {
	empty := types.EmptyReceiptsHash
	assert.True(t, verify.HasNoTransactions(&chain.Header{Transactions: []chain.Hash{}, Bloom: chain.Bloom{1}}))
	assert.False(t, verify.HasNoTransactions(&chain.Header{Transactions: []chain.Hash{{1}}, ReceiptsRoot: empty}))
	assert.True(t, verify.HasNoTransactions(&chain.Header{ReceiptsRoot: empty}))
	assert.False(t, verify.HasNoTransactions(&chain.Header{ReceiptsRoot: empty, Bloom: chain.Bloom{1}}))
	assert.False(t, verify.HasNoTransactions(&chain.Header{}))
}
