package rpc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/holiman/uint256"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/realdata"
)

// edited replaces a field of a JSON object, or removes it if the value is empty.
func edited(t *testing.T, object, field, value string) []byte {
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(object), &fields))
	if fields[field] = json.RawMessage(value); value == "" {
		delete(fields, field)
	}
	text, err := json.Marshal(fields)
	require.NoError(t, err)
	return text
}

func editedLog(t *testing.T, field, value string) ([]chain.Log, error) {
	return ParseLogs(fmt.Appendf(nil, "[%s,%s]", logJSON(0), edited(t, logJSON(1), field, value)))
}

func TestRequiredFields(t *testing.T) {
	for _, bad := range []string{"", "null", `""`, `"0xz"`, `"0x` + strings.Repeat("1", 65) + `"`, `"12"`, "-1", "1.5", "{}"} {
		for _, field := range logFields.fields {
			_, err := editedLog(t, field, bad)
			require.Error(t, err, "%s: %s", field, bad)
		}
		for _, field := range headerFields.fields {
			_, err := ParseHeader(edited(t, headerJSON(1), field, bad))
			require.Error(t, err, "%s: %s", field, bad)
		}
	}
	_, err := editedLog(t, "blockHash", "")
	require.ErrorContains(t, err, "a log lacks blockHash")
	_, err = editedLog(t, "topics", "["+strings.Repeat(word(1)+",", 4)+word(1)+"]")
	require.ErrorContains(t, err, "more than four topics")
	_, err = editedLog(t, "transactionIndex", `"0x100000000"`)
	require.ErrorIs(t, err, errQuantity)
}

func TestOptionalFieldsOfALog(t *testing.T) {
	for value, want := range map[string]uint64{`"0x64"`: 100, "100": 100, `"0x0"`: 0, "null": 0, "": 0} {
		logs, err := editedLog(t, "blockTimestamp", value)
		require.NoError(t, err, value)
		assert.Equal(t, want, logs[1].BlockTime, value)
	}
	logs, err := editedLog(t, "removed", "true")
	require.NoError(t, err)
	require.Len(t, logs, 1)
	assert.Zero(t, logs[0].Index)
}

func TestHeaderTellsNoTransactionsFromUnlisted(t *testing.T) {
	for value, want := range map[string][]chain.Hash{
		"": nil, "[]": {}, "[" + word(0) + "]": {{}}, `[{"hash":` + word(0) + "}]": {{}},
	} {
		header, err := ParseHeader(edited(t, headerJSON(1), "transactions", value))
		require.NoError(t, err)
		assert.Equal(t, want, header.Transactions, value)
	}
}

func TestOddTransactions(t *testing.T) {
	from := chain.Address{0xab}
	got, err := parse(fmt.Appendf(nil, `{"transactions":[
		{"hash":%[1]s,"type":"0x7e","from":%[2]q,"to":%[2]q,"value":"0x0100000000000000000","nonce":"0x10000000000000005","gas":21000,"input":"0x01"},
		{"hash":%[1]s,"type":"TxTypeFeeDelegated","to":null},
		{"hash":%[1]s,"to":"0x","transactionIndex":"0x9"}]}`, word(0), from), (*decoder).transactions)
	require.NoError(t, err)
	assert.Equal(t, []chain.Transaction{
		{Type: 0x7e, From: from, To: &from, Value: &uint256.Int{0, 16}, Nonce: 5, Gas: 21000, Input: []byte{1}},
		{Index: 1, Type: 0xff, Value: new(uint256.Int)},
		{Index: 9, Value: new(uint256.Int)},
	}, got)
}

// requireLogs compares with what go-ethereum reads from the same text.
func requireLogs(t *testing.T, text []byte, got []chain.Log) {
	var want []types.Log
	require.NoError(t, json.Unmarshal(text, &want))
	require.Len(t, got, len(want))
	for i, l := range got {
		require.Equal(t, want[i], types.Log{
			Address: l.Address, Topics: l.Topics(), Data: l.Data, BlockNumber: l.BlockNumber, TxHash: l.TxHash,
			TxIndex: uint(l.TxIndex), BlockHash: l.BlockHash, BlockTimestamp: l.BlockTime, Index: uint(l.Index),
		})
	}
}

func requireReceipts(t *testing.T, text []byte) {
	var want []struct {
		Type, CumulativeGasUsed, GasUsed, TransactionIndex hexutil.Uint64
		Status, DepositNonce, DepositReceiptVersion        *hexutil.Uint64
		BlockHash, TransactionHash                         chain.Hash
		EffectiveGasPrice                                  *uint256.Int
		Root                                               hexutil.Bytes
		Logs                                               json.RawMessage
	}
	require.NoError(t, json.Unmarshal(withoutNulls(text), &want))
	got, err := ParseReceipts(text)
	require.NoError(t, err)
	require.Len(t, got, len(want))
	for i, w := range want {
		requireLogs(t, w.Logs, got[i].Logs)
		require.Equal(t, chain.Receipt{
			Type: uint8(w.Type), Status: uint64(*cmp.Or(w.Status, new(hexutil.Uint64))), LacksStatus: w.Status == nil,
			PostState:         append([]byte(nil), w.Root...),
			CumulativeGasUsed: uint64(w.CumulativeGasUsed), GasUsed: uint64(w.GasUsed), EffectiveGasPrice: w.EffectiveGasPrice,
			BlockHash: w.BlockHash, TxHash: w.TransactionHash, TxIndex: uint32(w.TransactionIndex), Logs: got[i].Logs,
			DepositNonce: (*uint64)(w.DepositNonce), DepositReceiptVersion: (*uint64)(w.DepositReceiptVersion),
		}, got[i])
	}
}

// withoutNulls hides the null fields, which hexutil rejects.
func withoutNulls(text []byte) []byte {
	return []byte(strings.NewReplacer(`":null`, `-":0`, `": null`, `-":0`).Replace(string(text)))
}

func requireHeader(t *testing.T, text []byte) {
	var want struct {
		Number, Timestamp              hexutil.Uint64
		Hash, ParentHash, ReceiptsRoot chain.Hash
		LogsBloom                      chain.Bloom
		Transactions                   []chain.Hash
	}
	require.NoError(t, json.Unmarshal(text, &want))
	got, err := ParseHeader(text)
	require.NoError(t, err)
	require.Equal(t, chain.Header{
		Number: uint64(want.Number), Time: uint64(want.Timestamp), Hash: want.Hash, Parent: want.ParentHash,
		ReceiptsRoot: want.ReceiptsRoot, Bloom: want.LogsBloom, Transactions: want.Transactions,
	}, got)
}

func TestRealChains(t *testing.T) {
	for _, block := range realdata.Blocks(t) {
		requireHeader(t, block.Header)
		requireReceipts(t, block.Receipts)
	}
	for _, run := range realdata.Runs(t) {
		for _, entry := range run.Entries {
			requireHeader(t, entry.Header)
			if string(entry.Logs) != "null" {
				logs, err := ParseLogs(entry.Logs)
				require.NoError(t, err)
				requireLogs(t, entry.Logs, logs)
			}
		}
	}
	paths, err := filepath.Glob(filepath.Join(realdata.Dir(t), "receipts-only/*/*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		var file struct{ Receipts json.RawMessage }
		require.NoError(t, json.Unmarshal(realdata.Read(t, strings.TrimPrefix(path, realdata.Dir(t))), &file))
		requireReceipts(t, file.Receipts)
	}
}

func TestLogsEqualGoEthereums(t *testing.T) {
	text := []byte(logsJSON(250))
	logs, err := ParseLogs(text)
	require.NoError(t, err)
	requireLogs(t, text, logs)
}

func TestStreamMayBreakAnywhere(t *testing.T) {
	want, err := ParseLogs([]byte(logsJSON(2)))
	require.NoError(t, err)
	odd := strings.NewReplacer(":", " :\n", ",", " , ", "{", `{ "a\"\\":[1.5e3,{"}":"\"]"}],"b":null,`, `"0x6553f100"`, "1700000000")
	for _, text := range []string{logsJSON(2), odd.Replace(logsJSON(2))} {
		for cut := range len(text) {
			d, release := streamDecoder(io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:])))
			var got []chain.Log
			require.NoError(t, d.logs(&got), cut)
			require.Equal(t, want, got, cut)
			release()
			_, err := ParseLogs([]byte(text[:cut]))
			require.Error(t, err, cut)
		}
	}
}

func TestValueLongerThanTheWindow(t *testing.T) {
	want := bytes.Repeat([]byte{1, 2, 3}, windowSize)
	var got []byte
	client := serve(t, fixed(200, fmt.Sprintf(`{"result":"0x%x","id":1}`, want)))
	require.NoError(t, client.Do(t.Context(), Code(chain.Address{}, AtLatest, &got)))
	assert.Equal(t, want, got)
}

func receiptsJSON(n int) string {
	receipt := fmt.Sprintf(`{"blockHash":%s,"transactionHash":%s,"transactionIndex":"0x1","type":"0x2","status":"0x1",`+
		`"cumulativeGasUsed":"0x5208","effectiveGasPrice":"0x7","logsBloom":"0x%0512x","logs":%s}`, word(0), word(1), 0, logsJSON(3))
	return "[" + strings.Repeat(receipt+",", n-1) + receipt + "]"
}

// fuzzParser requires the same outcome from a whole text and from a stream that trickles.
func fuzzParser[T any](f *testing.F, decode func(*decoder, *T) error, seed string) {
	f.Add([]byte(seed))
	f.Add([]byte(seed[:len(seed)/2]))
	f.Add([]byte(strings.ReplaceAll(seed, `"0x1"`, "1")))
	f.Add([]byte(strings.NewReplacer(":", " :\n", ",", " , ", "{", `{ "a\"\\":[1.5e3,{"}":"\"]"}],`).Replace(seed)))
	f.Fuzz(func(t *testing.T, text []byte) {
		var whole, streamed T
		wholeErr := decode(bytesDecoder(text), &whole)
		d, release := streamDecoder(iotest.OneByteReader(bytes.NewReader(text)))
		defer release()
		require.Equal(t, wholeErr == nil, decode(d, &streamed) == nil)
		if wholeErr == nil {
			require.Equal(t, whole, streamed)
		}
	})
}

func FuzzLogs(f *testing.F)     { fuzzParser(f, (*decoder).logs, logsJSON(2)) }
func FuzzHeader(f *testing.F)   { fuzzParser(f, (*decoder).header, headerJSON(1)) }
func FuzzReceipts(f *testing.F) { fuzzParser(f, (*decoder).receipts, receiptsJSON(1)) }
func FuzzTransactions(f *testing.F) {
	fuzzParser(f, (*decoder).transactions, `{"transactions":[{"hash":`+word(1)+`,"value":"0x1","nonce":"0x1","to":"0x"}]}`)
}

func FuzzHex(f *testing.F) {
	f.Add([]byte("00ff7aBc9d"))
	f.Add([]byte("0123456g"))
	f.Fuzz(func(t *testing.T, digits []byte) {
		want, wantErr := hexutil.Decode("0x" + string(digits))
		got := make([]byte, len(digits)/2)
		require.Equal(t, wantErr == nil, unhex(got, digits) == nil)
		if wantErr == nil {
			require.Equal(t, want, got)
		}
	})
}

// BenchmarkLogs takes the whole path of an answer but the socket. A nanosecond a log is a millisecond a million.
func BenchmarkLogs(b *testing.B) {
	const count = 10_000
	text := []byte(request{ID: 1}.result(logsJSON(count)))
	client, err := New(Config{URL: "http://node.test"})
	require.NoError(b, err)
	client.http.Transport = canned(text)
	var logs []chain.Log
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		require.NoError(b, client.Do(b.Context(), anyLogs(&logs)))
	}
	require.Len(b, logs, count)
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/log")
}

type canned []byte

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(c))}, nil
}

func benchmarkParser[T any](b *testing.B, parse func([]byte) (T, error), text []byte) {
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		_, err := parse(text)
		require.NoError(b, err)
	}
}

func BenchmarkReceipts(b *testing.B) { benchmarkParser(b, ParseReceipts, []byte(receiptsJSON(200))) }

func BenchmarkHeader(b *testing.B) {
	hashes := "[" + strings.Repeat(word(1)+",", 199) + word(2) + "]"
	benchmarkParser(b, ParseHeader, []byte(strings.Replace(headerJSON(1), "[]", hashes, 1)))
}
