package realdata

import (
	"encoding/json"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// The rows of an ethereum-etl export.
type (
	exportedBlock struct {
		Number, Timestamp uint64
		Hash              chain.Hash
		Parent            chain.Hash  `json:"parent_hash"`
		ReceiptsRoot      chain.Hash  `json:"receipts_root"`
		Bloom             chain.Bloom `json:"logs_bloom"`
	}
	exportedTransaction struct {
		Hash              chain.Hash
		Block             uint64 `json:"block_number"`
		Index             uint64 `json:"transaction_index"`
		Type              uint64 `json:"transaction_type"`
		Status            uint64 `json:"receipt_status"`
		GasUsed           uint64 `json:"receipt_gas_used"`
		CumulativeGasUsed uint64 `json:"receipt_cumulative_gas_used"`
		EffectiveGasPrice uint64 `json:"receipt_effective_gas_price"`
	}
	exportedLog struct {
		Address chain.Address
		Topics  []chain.Hash
		Data    string
		Index   uint64     `json:"log_index"`
		TxHash  chain.Hash `json:"transaction_hash"`
	}
)

type object = map[string]any

// exportedBlocks gives JSON-RPC's shape to the blocks that were kept only as an ethereum-etl export.
func exportedBlocks(t testing.TB) []Block {
	t.Helper()
	const export = "expected/ethereum-etl/17173049-17173050"
	transactions := readLines[exportedTransaction](t, export+".transactions.jsonl.gz")
	logs := map[chain.Hash][]exportedLog{}
	for _, l := range readLines[exportedLog](t, export+".logs.jsonl.gz") {
		logs[l.TxHash] = append(logs[l.TxHash], l)
	}
	var blocks []Block
	for _, b := range readLines[exportedBlock](t, export+".blocks.jsonl.gz") {
		var hashes []chain.Hash
		var receipts []object
		for _, tx := range transactions {
			if tx.Block == b.Number {
				hashes, receipts = append(hashes, tx.Hash), append(receipts, tx.receipt(b.Hash, logs[tx.Hash]))
			}
		}
		header := object{
			"number": hexutil.Uint64(b.Number), "timestamp": hexutil.Uint64(b.Timestamp), "hash": b.Hash,
			"parentHash": b.Parent, "receiptsRoot": b.ReceiptsRoot, "logsBloom": b.Bloom, "transactions": hashes,
		}
		blocks = append(blocks, Block{
			BlockID: BlockID{ChainID: 1, Number: b.Number}, Path: export + ".logs.jsonl.gz",
			Header: marshal(t, header), Receipts: marshal(t, receipts), RootRecomputes: true, BloomRecomputes: true,
		})
	}
	return blocks
}

func (tx exportedTransaction) receipt(block chain.Hash, logs []exportedLog) object {
	located := func(o object) object {
		o["blockHash"], o["blockNumber"] = block, hexutil.Uint64(tx.Block)
		o["transactionHash"], o["transactionIndex"] = tx.Hash, hexutil.Uint64(tx.Index)
		return o
	}
	objects := make([]object, len(logs))
	for i, l := range logs {
		objects[i] = located(object{"address": l.Address, "topics": l.Topics, "data": l.Data, "logIndex": hexutil.Uint64(l.Index)})
	}
	return located(object{
		"type": hexutil.Uint64(tx.Type), "status": hexutil.Uint64(tx.Status), "gasUsed": hexutil.Uint64(tx.GasUsed),
		"cumulativeGasUsed": hexutil.Uint64(tx.CumulativeGasUsed), "effectiveGasPrice": hexutil.Uint64(tx.EffectiveGasPrice),
		"logs": objects,
	})
}

func marshal(t testing.TB, value any) json.RawMessage {
	t.Helper()
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return encoded
}
