package fakechain

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/realdata"
)

// blocksAfterRecording puts the last recorded block well below any head depth and the default finality.
const blocksAfterRecording = 100

// recording holds a real block's JSON. Its receipts or logs are nil where none were recorded.
type recording struct {
	header         json.RawMessage
	receipts, logs []json.RawMessage
}

// Recorded returns a chain that serves real blocks of one chain verbatim at their heights, with empty blocks
// between them and 100 more after the last. The hashes of the blocks between do not recompute.
func Recorded(t testing.TB, blocks ...realdata.Block) *Chain {
	t.Helper()
	byNumber := func(a, b realdata.Block) int { return cmp.Compare(a.Number, b.Number) }
	var br branch
	for i, source := range slices.SortedFunc(slices.Values(blocks), byNumber) {
		require.Equal(t, blocks[0].ChainID, source.ChainID, "the blocks must be of one chain")
		rec := &recording{header: source.Header, logs: []json.RawMessage{}}
		require.NoError(t, json.Unmarshal(source.Receipts, &rec.receipts))
		for _, receipt := range rec.receipts {
			var parsed struct{ Logs []json.RawMessage }
			require.NoError(t, json.Unmarshal(receipt, &parsed))
			rec.logs = append(rec.logs, parsed.Logs...)
		}
		br = br.extend(rec.parse(t, uint64(i+1)))
	}
	c := New(t, ChainID(blocks[0].ChainID))
	c.serial = uint64(len(blocks))
	c.adopt(br)
	c.MineEmpty(blocksAfterRecording)
	return c
}

// Replay is a chain that goes through a recorded run. It serves no receipts.
type Replay struct {
	*Chain
	entries []*block
	played  int
}

// NewReplay returns a replay whose tip is the run's first entry.
func NewReplay(t testing.TB, run realdata.Run) *Replay {
	t.Helper()
	r := &Replay{Chain: New(t, ChainID(run.ChainID))}
	for i, entry := range run.Entries {
		rec := &recording{header: entry.Header}
		require.NoError(t, json.Unmarshal(entry.Logs, &rec.logs))
		r.entries = append(r.entries, rec.parse(t, uint64(i+1)))
	}
	r.serial = uint64(len(r.entries))
	r.Next()
	return r
}

// Next makes the next entry the tip, on its own branch, and is false once there is none.
// The head falls for a while where the recording went back to fetch a fork's ancestors.
func (r *Replay) Next() (more bool) {
	r.change(func() {
		if more = r.played < len(r.entries); !more {
			return
		}
		br := r.branchTo(r.entries[r.played])
		if old := r.canonical.tip(); r.played > 0 && !slices.Contains(br, old) {
			r.abandoned = r.canonical
		}
		r.adopt(br)
		r.played++
	})
	return more
}

func (r *Replay) branchTo(tip *block) branch {
	var br branch
	if i := slices.IndexFunc(r.entries, func(b *block) bool { return b.hash == tip.parent }); i >= 0 {
		br = r.branchTo(r.entries[i])
	}
	return br.extend(tip)
}

func (rec *recording) parse(t testing.TB, serial uint64) *block {
	t.Helper()
	var h struct {
		Number, Timestamp              hexutil.Uint64
		Hash, ParentHash, ReceiptsRoot chain.Hash
		LogsBloom                      chain.Bloom
		Transactions                   []chain.Hash
	}
	require.NoError(t, json.Unmarshal(rec.header, &h))
	b := &block{
		number: uint64(h.Number), time: uint64(h.Timestamp), hash: h.Hash, parent: h.ParentHash, serial: serial,
		body: &body{bloom: h.LogsBloom, receiptsRoot: h.ReceiptsRoot, recording: rec},
	}
	for _, hash := range h.Transactions {
		b.txs = append(b.txs, minedTx{hash: hash})
	}
	for _, raw := range rec.logs {
		var l struct {
			Address                    chain.Address
			Topics                     []chain.Hash
			Data                       hexutil.Bytes
			TransactionHash            chain.Hash
			TransactionIndex, LogIndex hexutil.Uint64
		}
		require.NoError(t, json.Unmarshal(raw, &l))
		placed := chain.Log{
			BlockNumber: b.number, BlockHash: b.hash, BlockTime: b.time, TxIndex: uint32(l.TransactionIndex),
			TxHash: l.TransactionHash, Index: uint64(l.LogIndex), Address: l.Address, Data: l.Data, TopicCount: uint8(len(l.Topics)),
		}
		copy(placed.Topics(), l.Topics)
		b.logs = append(b.logs, placed)
	}
	return b
}
