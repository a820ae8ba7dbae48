package fakechain

import (
	"errors"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

var token, alice, bob = Address(1), Address(2), Address(3)

// dial returns go-ethereum's client, which is strict about the shape of answers.
func dial(t *testing.T, url string) *ethclient.Client {
	t.Helper()
	client, err := ethclient.DialContext(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func between(from, to int64) ethereum.FilterQuery {
	return ethereum.FilterQuery{FromBlock: big.NewInt(from), ToBlock: big.NewInt(to)}
}

func ours(logs []types.Log) (converted []chain.Log) {
	for _, l := range logs {
		c := chain.Log{
			Data: l.Data, BlockNumber: l.BlockNumber, BlockTime: l.BlockTimestamp, Index: uint64(l.Index), TxIndex: uint32(l.TxIndex),
			TopicCount: uint8(len(l.Topics)), Address: l.Address, BlockHash: l.BlockHash, TxHash: l.TxHash,
		}
		copy(c.Topics(), l.Topics)
		converted = append(converted, c)
	}
	return converted
}

func TestServedBlocksRecompute(t *testing.T) {
	c := New(t, BlockSeconds(2))
	c.MineBlocks(RandomBlocks(rand.New(rand.NewPCG(1, 1)), 30, token, Address(9))...)
	c.Mine(Tx{Failed: true}, Tx{Logs: []Log{Event(token, nil)}})
	client := dial(t, c.Endpoint().URL())

	var parent chain.Hash
	var logs []types.Log
	for number := range c.Head().Number + 1 {
		h, err := client.HeaderByNumber(t.Context(), new(big.Int).SetUint64(number))
		require.NoError(t, err)
		receipts, err := client.BlockReceipts(t.Context(), rpc.BlockNumberOrHashWithHash(h.Hash(), true))
		require.NoError(t, err)
		assert.Equal(t, parent, h.ParentHash)
		assert.Equal(t, GenesisTime+2*number, h.Time)
		assert.Equal(t, h.ReceiptHash, types.DeriveSha(types.Receipts(receipts), trie.NewStackTrie(nil)))
		assert.Equal(t, h.Bloom, types.MergeBloom(receipts))
		for _, r := range receipts {
			single, err := client.TransactionReceipt(t.Context(), r.TxHash)
			require.NoError(t, err)
			assert.Equal(t, r, single)
			for _, l := range r.Logs {
				logs = append(logs, *l)
			}
		}
		parent = h.Hash()
	}
	require.NotEmpty(t, logs)
	assert.Equal(t, c.Logs(), ours(logs))

	query := between(5, 25)
	query.Addresses, query.Topics = []chain.Address{token}, [][]chain.Hash{{TransferTopic}, nil}
	logs, err := client.FilterLogs(t.Context(), query)
	require.NoError(t, err)
	require.NotEmpty(t, logs)
	assert.Equal(t, c.LogsIn(chain.Range{From: 5, To: 25}, chain.Filter{Addresses: query.Addresses}), ours(logs))
}

func TestReorgKeepsOrphansByHashOnly(t *testing.T) {
	for length := range 4 {
		c := New(t)
		client := dial(t, c.Endpoint().URL())
		ancestor := c.MineEmpty(20)
		orphan := c.MineLogs(Transfer(token, alice, bob, 1))
		emptyOrphan := c.MineEmpty(1)

		head := c.Reorg(2, make([]Block, length)...)
		assert.Equal(t, ancestor.Number+uint64(length), head.Number)
		assert.NotEqual(t, emptyOrphan.Hash, head.Hash)
		assert.Empty(t, c.Logs())

		logs, err := client.FilterLogs(t.Context(), ethereum.FilterQuery{BlockHash: &orphan.Hash})
		require.NoError(t, err)
		assert.Len(t, logs, 1)
		_, err = client.TransactionReceipt(t.Context(), orphan.Transactions[0])
		assert.ErrorIs(t, err, ethereum.NotFound)

		final, err := client.HeaderByNumber(t.Context(), big.NewInt(rpc.FinalizedBlockNumber.Int64()))
		require.NoError(t, err)
		assert.Equal(t, max(head.Number, 22)-DefaultFinalityDepth, final.Number.Uint64(), "finality never falls")
		assert.Equal(t, c.Finalized(), final.Number.Uint64())
	}
}

func TestOverrides(t *testing.T) {
	c := New(t)
	transfer := Transfer(token, alice, bob, 1)
	plain := c.MineLogs(transfer, transfer)
	odd := c.MineLogs(Event(Address(8), nil).AsSystem(), transfer.WithIndex(0xfffffffc), transfer.WithZeroTxHash())
	assert.Equal(t, plain.ReceiptsRoot, odd.ReceiptsRoot)
	assert.Equal(t, plain.Bloom, odd.Bloom)

	logs := c.LogsIn(chain.Block(odd.Number), chain.Filter{})
	require.Len(t, logs, 3)
	assert.EqualValues(t, 0xfffffffc, logs[0].Index)
	assert.Zero(t, logs[1].TxHash)
	assert.True(t, chain.PresetFor(137).IsSystemLog(&logs[2]))

	assert.Equal(t, chain.Bloom{1}, c.MineBlocks(Block{Bloom: &chain.Bloom{1}}).Bloom)
}

func TestFullTransactions(t *testing.T) {
	c := New(t)
	h := c.Mine(Tx{From: alice, To: &bob, Value: 255, Input: []byte{1}})
	var got struct{ Transactions []map[string]string }
	require.NoError(t, dial(t, c.Endpoint().URL()).Client().Call(&got, "eth_getBlockByHash", h.Hash, true))
	require.Len(t, got.Transactions, 1)
	assert.Subset(t, got.Transactions[0], map[string]string{"hash": h.Transactions[0].Hex(), "value": "0xff", "input": "0x01"})
}

func TestStateIsReadAtTheBlockAskedFor(t *testing.T) {
	c := New(t)
	c.MineEmpty(5)
	c.OnCall(func(at chain.Header, to chain.Address, input []byte) ([]byte, error) {
		if to != token {
			return nil, errors.New("no such function")
		}
		return append(input, byte(at.Number)), nil
	})
	c.OnGetCode(func(at chain.Header, _ chain.Address) ([]byte, error) { return []byte{byte(at.Number)}, nil })
	client := dial(t, c.Endpoint().URL())

	result, err := client.CallContractAtHash(t.Context(), ethereum.CallMsg{To: &token, Data: []byte{9}}, c.Header(3).Hash)
	require.NoError(t, err)
	assert.Equal(t, []byte{9, 3}, result)
	_, err = client.CallContract(t.Context(), ethereum.CallMsg{To: &bob}, nil)
	assert.ErrorContains(t, err, "execution reverted")
	code, err := client.CodeAt(t.Context(), token, big.NewInt(2))
	require.NoError(t, err)
	assert.Equal(t, []byte{2}, code)
	_, err = client.CodeAt(t.Context(), token, big.NewInt(6))
	assert.ErrorContains(t, err, "header not found")
}

func BenchmarkMineAMillionEmptyBlocks(b *testing.B) {
	for b.Loop() {
		New(b).MineEmpty(1_000_000)
	}
}

func BenchmarkAMillionLogs(b *testing.B) {
	logs := make([]Log, 100)
	for i := range logs {
		logs[i] = Transfer(token, alice, Address(uint64(i)), uint64(i))
	}
	var c *Chain
	b.Run("mine", func(sub *testing.B) {
		for sub.Loop() {
			c = New(b)
			for range 10_000 {
				c.MineLogs(logs...)
			}
		}
	})
	b.Run("serve", func(b *testing.B) {
		e := c.Endpoint()
		for b.Loop() {
			for from := 1; from <= 10_000; from += 100 {
				require.Greater(b, len(post(b, e, getLogs(from, from+99)).body), 5_000_000)
			}
		}
	})
}
