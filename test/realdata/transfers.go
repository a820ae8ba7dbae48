package realdata

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Transfer is a Transfer(address,address,uint256) log as another indexer decoded it.
type Transfer struct {
	LogIndex        uint64
	TxHash          chain.Hash
	Token, From, To chain.Address
	Value           string // in decimal: the amount, or the token's id
	ERC721          bool   // the value is a fourth topic
}

// chainIDs go by the names that the files of expected/ use.
var chainIDs = map[string]uint64{
	"ethereum": 1, "optimism": 10, "polygon": 137, "base": 8453, "arbitrum": 42161, "base-goerli": 84531,
}

// Transfers returns all the transfers of some of Blocks, each block's in order.
func Transfers(t testing.TB) map[BlockID][]Transfer {
	t.Helper()
	all := map[BlockID][]Transfer{}
	for _, path := range glob(t, "expected/chainstorage/*.token_transfers.json.gz") {
		addChainstorageTransfers(t, all, path)
	}
	for _, path := range glob(t, "expected/*-etl/*.token_transfers.*") {
		addExportedTransfers(t, all, path)
	}
	for _, transfers := range all {
		slices.SortFunc(transfers, func(a, b Transfer) int { return cmp.Compare(a.LogIndex, b.LogIndex) })
	}
	return all
}

func addChainstorageTransfers(t testing.TB, all map[BlockID][]Transfer, path string) {
	t.Helper()
	var rows []struct {
		TokenAddress, FromAddress, ToAddress chain.Address
		TransactionHash                      chain.Hash
		LogIndex, BlockNumber                uint64 `json:",string"`
		Value                                string
		ERC721                               *struct{ TokenID string }
	}
	require.NoError(t, json.Unmarshal(Read(t, path), &rows), path)
	name := filepath.Base(path)
	for _, row := range rows {
		if row.ERC721 != nil {
			row.Value = row.ERC721.TokenID
		}
		id := BlockID{chainIDs[name[:strings.LastIndex(name, "-")]], row.BlockNumber}
		all[id] = append(all[id], Transfer{
			LogIndex: row.LogIndex, TxHash: row.TransactionHash, Token: row.TokenAddress,
			From: row.FromAddress, To: row.ToAddress, Value: row.Value, ERC721: row.ERC721 != nil,
		})
	}
}

type exportedTransfer struct {
	Token    chain.Address `json:"token_address"`
	From     chain.Address `json:"from_address"`
	To       chain.Address `json:"to_address"`
	Value    json.Number
	TxHash   chain.Hash `json:"transaction_hash"`
	LogIndex uint64     `json:"log_index"`
	Block    uint64     `json:"block_number"`
}

// addExportedTransfers also reads the export's logs, since its transfers do not say which standard they follow.
func addExportedTransfers(t testing.TB, all map[BlockID][]Transfer, path string) {
	t.Helper()
	export, _, _ := strings.Cut(path, ".")
	logs := readLines[exportedLog](t, glob(t, export+".logs.*")[0])
	read := readLines[exportedTransfer]
	if filepath.Ext(path) == ".csv" {
		read = readTransfersCSV
	}
	for _, row := range read(t, path) {
		source := slices.IndexFunc(logs, func(l exportedLog) bool { return l.TxHash == row.TxHash && l.Index == row.LogIndex })
		require.NotEqual(t, -1, source, "%s has a transfer without a log", path)
		id := BlockID{chainIDs[strings.TrimSuffix(filepath.Base(filepath.Dir(path)), "-etl")], row.Block}
		all[id] = append(all[id], Transfer{
			LogIndex: row.LogIndex, TxHash: row.TxHash, Token: row.Token,
			From: row.From, To: row.To, Value: row.Value.String(), ERC721: len(logs[source].Topics) == chain.MaxTopics,
		})
	}
}

func readTransfersCSV(t testing.TB, path string) []exportedTransfer {
	t.Helper()
	records, err := csv.NewReader(bytes.NewReader(Read(t, path))).ReadAll()
	require.NoError(t, err, path)
	var rows []exportedTransfer
	for _, r := range records[1:] {
		rows = append(rows, exportedTransfer{
			Token: common.HexToAddress(r[0]), From: common.HexToAddress(r[1]), To: common.HexToAddress(r[2]),
			Value: json.Number(r[3]), TxHash: common.HexToHash(r[4]), LogIndex: parseUint(t, r[5]), Block: parseUint(t, r[6]),
		})
	}
	return rows
}
