package fakechain

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/realdata"
)

func requireLinked(t *testing.T, c *Chain, r chain.Range) {
	t.Helper()
	for number := max(r.From, 1); number <= r.To; number++ {
		parent, child := c.Header(number-1), c.Header(number)
		require.Equal(t, parent.Hash, child.Parent, "block %d", number)
		require.True(t, 0 < parent.Time && parent.Time <= child.Time, "block %d", number)
		require.Equal(t, parent, c.view().byHash(child.Parent).header())
	}
}

func TestRecordedBlocksAreServedVerbatimAndLinked(t *testing.T) {
	for id, blocks := range realdata.ByChain(realdata.Blocks(t)) {
		c := Recorded(t, blocks...)
		client := dial(t, c.Endpoint().URL())
		assert.Equal(t, id, c.ID())
		for _, b := range blocks {
			var header, receipts json.RawMessage
			require.NoError(t, client.Client().Call(&header, "eth_getBlockByNumber", hexutil.Uint64(b.Number), false))
			require.NoError(t, client.Client().Call(&receipts, "eth_getBlockReceipts", c.Header(b.Number).Hash))
			assert.Equal(t, b.Header, header, b.Path)
			assert.True(t, slices.Equal(b.Receipts, receipts), b.Path)
			requireLinked(t, c, chain.Range{From: below(b.Number, 3), To: b.Number + 3})
		}
		var logs []json.RawMessage
		require.NoError(t, client.Client().Call(&logs, "eth_getLogs", map[string]string{"fromBlock": "earliest"}))
		assert.Len(t, logs, len(c.Logs()))
	}
}

// The other indexers' transfers check the loader and Logs against each other.
func TestRecordedLogsHoldTheExpectedTransfers(t *testing.T) {
	blocks, total := realdata.Blocks(t), 0
	for id, want := range realdata.Transfers(t) {
		i := slices.IndexFunc(blocks, func(b realdata.Block) bool { return b.BlockID == id })
		require.NotEqual(t, -1, i, id)
		var got []realdata.Transfer
		for _, l := range Recorded(t, blocks[i]).Logs() {
			if l.Topic[0] != TransferTopic || l.TopicCount < 3 {
				continue
			}
			value := l.Topic[3]
			if l.TopicCount == 3 {
				value = chain.Hash(l.Data)
			}
			got = append(got, realdata.Transfer{
				LogIndex: l.Index, TxHash: l.TxHash, Token: l.Address, From: chain.Address(l.Topic[1][12:]),
				To: chain.Address(l.Topic[2][12:]), Value: value.Big().String(), ERC721: l.TopicCount == 4,
			})
		}
		assert.Equal(t, want, got, id)
		total += len(want)
	}
	assert.Equal(t, 654, total)
}

func TestReplayEndsOnTheSurvivingBranch(t *testing.T) {
	for _, run := range realdata.Runs(t) {
		r := NewReplay(t, run)
		first := r.Head().Number
		survivors := map[uint64]chain.Hash{}
		for i, entry := range run.Entries {
			head := r.Head()
			require.Contains(t, string(entry.Header), `"hash":"`+head.Hash.Hex())
			requireLinked(t, r.Chain, chain.Range{From: first - 2, To: head.Number})
			if !entry.Orphaned {
				survivors[head.Number] = head.Hash
			}
			require.Equal(t, i < len(run.Entries)-1, r.Next())
		}
		for number, hash := range survivors {
			assert.Equal(t, hash, r.Header(number).Hash)
		}
		client := dial(t, r.Endpoint().URL())
		logs, err := client.FilterLogs(t.Context(), between(0, int64(r.Head().Number)))
		require.NoError(t, err)
		assert.Len(t, logs, len(r.Logs()))
		assert.ErrorContains(t, client.Client().Call(nil, "eth_getBlockReceipts", "latest"), "does not exist")
	}
}
