package rpc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// fields is an object as encoding/json reads it, with the keys in their exact case.
type fields map[string]any

// reference reads text with encoding/json. It skips what the scanner does not claim to check: escapes in keys, and
// control characters in them.
func reference(t *testing.T, text []byte) (value any) {
	if bytes.ContainsFunc(text, func(r rune) bool { return r == '\\' || r < ' ' }) {
		t.Skip()
	}
	require.True(t, json.Valid(text), "what was accepted is not JSON")
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	require.NoError(t, d.Decode(&value))
	return value
}

func numberIn(value any) uint64 {
	text, isHex := strings.CutPrefix(fmt.Sprint(value), "0x")
	n, ok := new(big.Int).SetString(text, map[bool]int{true: 16, false: 10}[isHex])
	if !ok || !n.IsUint64() {
		panic(fmt.Sprint("not a quantity: ", value))
	}
	return n.Uint64()
}

func (f fields) hash(key string) chain.Hash { return common.HexToHash(f[key].(string)) }

func requireSameLogs(t *testing.T, want any, got []chain.Log) {
	for _, item := range want.([]any) {
		f := fields(item.(map[string]any))
		if f["removed"] != nil && f["removed"] != false {
			continue
		}
		l := chain.Log{
			Address: common.HexToAddress(f["address"].(string)), Data: common.FromHex(f["data"].(string)),
			BlockNumber: numberIn(f["blockNumber"]), BlockHash: f.hash("blockHash"), TxHash: f.hash("transactionHash"),
			TxIndex: uint32(numberIn(f["transactionIndex"])), Index: numberIn(f["logIndex"]),
		}
		if f["blockTimestamp"] != nil {
			l.BlockTime = numberIn(f["blockTimestamp"])
		}
		for i, topic := range f["topics"].([]any) {
			l.Topic[i], l.TopicCount = common.HexToHash(topic.(string)), uint8(i+1)
		}
		require.NotEmpty(t, got, "a log is missing")
		require.Equal(t, l, got[0])
		got = got[1:]
	}
	require.Empty(t, got)
}

// fuzzAgainstJSON requires that whatever parse accepts is what encoding/json reads.
func fuzzAgainstJSON[T any](f *testing.F, parse func([]byte) (T, error), same func(*testing.T, any, T), seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if got, err := parse(text); err == nil {
			same(t, reference(t, text), got)
		}
	})
}

func FuzzLogsAgainstJSON(f *testing.F) {
	seeds := []string{logsJSON(2)}
	for _, ending := range []string{`true`, `"true"`, `1`, `null`, `false,"topics":[` + word(9) + "]"} {
		seeds = append(seeds, strings.Replace(logsJSON(2), "false", ending, 1))
	}
	fuzzAgainstJSON(f, ParseLogs, requireSameLogs, seeds...)
}

func FuzzReceiptsAgainstJSON(f *testing.F) {
	fuzzAgainstJSON(f, ParseReceipts, func(t *testing.T, want any, got []chain.Receipt) {
		require.Len(t, got, len(want.([]any)))
		for i, item := range want.([]any) {
			r := fields(item.(map[string]any))
			require.Equal(t, r.hash("blockHash"), got[i].BlockHash)
			require.Equal(t, r.hash("transactionHash"), got[i].TxHash)
			require.EqualValues(t, numberIn(r["transactionIndex"]), got[i].TxIndex)
			requireSameLogs(t, r["logs"], got[i].Logs)
		}
	}, receiptsJSON(2), strings.Replace(receiptsJSON(1), `"logs":`, `"logs":`+logsJSON(1)+`,"logs":`, 1))
}

func FuzzHeaderAgainstJSON(f *testing.F) {
	fuzzAgainstJSON(f, ParseHeader, func(t *testing.T, want any, got chain.Header) {
		h := fields(want.(map[string]any))
		require.Equal(t,
			[]any{numberIn(h["number"]), numberIn(h["timestamp"]), h.hash("hash"), h.hash("parentHash")},
			[]any{got.Number, got.Time, got.Hash, got.Parent})
	}, headerJSON(1), strings.Replace(headerJSON(1), `"0x64"`, "100", 1))
}

// FuzzReplies requires that a call succeeds only with the result of a reply that has its id and no error.
func FuzzReplies(f *testing.F) {
	f.Add(`[{"id":2,"result":"0x2"},{"result":"0x1","id":"1"},{"id":3,"error":{"code":-32000,"message":"no"}}]`)
	f.Add(`[{"id":1,"result":"0x1"},{"id":2,"result":null},{"result":"0x9","id":1},{"id":3,"result":7,"error":"no"}]`)
	f.Add(`{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"batch too large"}}`)
	client, err := New(Config{URL: "http://node.test"})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		var got [3]uint64
		calls := []*Call{BlockNumber(&got[0]), BlockNumber(&got[1]), BlockNumber(&got[2])}
		client.http = &http.Client{Transport: canned(text)}
		client.exchange(t.Context(), calls)
		if !json.Valid([]byte(text)) { // the replies before a cut are kept
			return
		}
		for i, call := range calls {
			if call.Err != nil {
				require.Zero(t, got[i])
				continue
			}
			replies, isBatch := reference(t, []byte(text)).([]any)
			if !isBatch {
				replies = []any{reference(t, []byte(text))}
			}
			var results []uint64
			for _, item := range replies {
				r, _ := item.(map[string]any)
				if id, _ := strconv.Atoi(strings.TrimSpace(fmt.Sprint(r["id"]))); id == i+1 && r["error"] == nil && results == nil {
					results = append(results, numberIn(r["result"]))
				}
			}
			require.Equal(t, results, got[i:i+1])
		}
	})
}
