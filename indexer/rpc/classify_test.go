package rpc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

func TestRecordedRefusals(t *testing.T) {
	shared := os.Getenv("CHAININDEXER_SHARED")
	if shared == "" {
		t.Skip("CHAININDEXER_SHARED is unset")
	}
	lines, err := os.ReadFile(filepath.Join(shared, "provider-errors.jsonl"))
	require.NoError(t, err)
	require.NotEmpty(t, lines)
	kinds := map[string]Kind{
		"range": RangeTooWide, "results": TooManyResults, "auth": Auth, "timeout": Timeout, "rate": RateLimited,
		"unsupported": Unsupported, "beyond_head": BeyondHead, "pruned": Pruned,
	}
	for line := range bytes.Lines(lines) {
		var sample struct {
			Message, Kind, Note string
			Code, Data          any
			Status              int     `json:"http_status"`
			MaxRange            uint64  `json:"max_range"`
			MaxBatch            int     `json:"max_batch"`
			From                uint64  `json:"suggested_from"`
			To                  *uint64 `json:"suggested_to"`
		}
		require.NoError(t, json.Unmarshal(line, &sample))
		want, known := kinds[sample.Kind]
		require.True(t, known, sample.Kind)
		switch {
		case want == Unsupported && strings.Contains(strings.ToLower(sample.Message), "batch"):
			want = BatchTooLarge
		case strings.Contains(sample.Note, "split the address"):
			want = FilterTooLarge
		case strings.Contains(sample.Note, "cannot be classified"):
			want = Unknown
		}
		body, err := json.Marshal(map[string]any{
			"id": 1, "result": nil, "error": map[string]any{"code": sample.Code, "message": sample.Message, "data": sample.Data},
		})
		require.NoError(t, err)
		if strings.Contains(sample.Note, "plain-text") {
			body = []byte(sample.Message)
		}
		got := refusalOf(t, anyLogs(new([]chain.Log)), cmp.Or(sample.Status, http.StatusOK), string(body))

		assert.Equal(t, want.String(), got.Kind.String(), sample.Message)
		assert.Equal(t, sample.MaxRange, got.MaxRange, sample.Message)
		assert.Equal(t, sample.MaxBatch, got.maxBatch, sample.Message)
		var suggestion *chain.Range
		if sample.To != nil {
			suggestion = &chain.Range{From: sample.From, To: *sample.To}
		}
		assert.Equal(t, suggestion, got.Suggested, sample.Message)
	}
}

// refusalOf makes one exchange, with none of Do's retries.
func refusalOf(t *testing.T, call *Call, status int, body string) *Error {
	serve(t, fixed(status, body)).exchange(t.Context(), []*Call{call})
	require.NotNil(t, call.Err, body)
	return call.Err
}

func TestWordings(t *testing.T) {
	for message, want := range map[string]Error{
		"Block range exceeds the maximum of 2,500":         {Kind: RangeTooWide, MaxRange: 2500},
		"too many results, retry with the range 10-19":     {Kind: TooManyResults, Suggested: &chain.Range{From: 10, To: 19}},
		"too many results, retry with the range 19-10":     {Kind: TooManyResults},
		"too many addresses in the filter":                 {Kind: FilterTooLarge},
		"batch size limit is 20":                           {Kind: BatchTooLarge, maxBatch: 20},
		"15/second request limit reached":                  {Kind: RateLimited},
		"toBlock is greater than the latest block":         {Kind: BeyondHead},
		"missing trie node 12ab":                           {Kind: Pruned},
		"No state available for block 12":                  {Kind: Pruned},
		"finalized block not found":                        {Kind: NotFound},
		"Method not found":                                 {Kind: Unsupported},
		"the method eth_x does not exist/is not available": {Kind: Unsupported},
		"your API key has been revoked":                    {Kind: Auth},
		"upstream timed out":                               {Kind: Timeout},
		"internal error":                                   {Kind: Unknown},
		"execution reverted":                               {Kind: Unknown},
	} {
		want.message, want.status = message, http.StatusOK
		assert.Equal(t, &want, classify(refusal{method: MethodLogs, status: http.StatusOK, message: message}))
	}
}

func TestRevertReasonIsNotReadAsARefusal(t *testing.T) {
	for _, message := range []string{"execution reverted: rate limit", "invalid opcode: INVALID", "out of gas", "EVM error: OutOfGas"} {
		call := EthCall(chain.Address{}, nil, AtLatest, new([]byte))
		assert.Equal(t, Reverted, refusalOf(t, call, http.StatusOK, request{ID: 1}.refusal(message)).Kind, message)
	}
}

func TestPagesAreClassifiedButNeverShown(t *testing.T) {
	for _, page := range []struct {
		status int
		body   string
		want   Kind
	}{
		{502, "<html>private: rate limit</html>", Unreachable},
		{200, "<html>private</html>", Unreachable},
		{200, `{"private":true}`, Unreachable},
		{200, "", Unreachable},
		{404, "private page not found", Unreachable},
		{504, "private", Timeout},
		{429, "private", RateLimited},
		{401, `{"error":"private"}`, Auth},
		{403, `{"message":"private"}`, Auth},
		{413, "private", Unknown},
		{400, "private: block range too large", RangeTooWide},
	} {
		err := refusalOf(t, heights(1)[0], page.status, page.body)
		assert.Equal(t, page.want, err.Kind, page)
		assert.NotContains(t, err.Error(), "private")
	}
}

func FuzzClassify(f *testing.F) {
	f.Add(400, "up to a 99999999999999999999k block range should work: [0x5, 0x1]")
	f.Add(200, "maximum 10 calls in 1 batch")
	f.Fuzz(func(t *testing.T, status int, message string) {
		e := classify(refusal{status: status, message: message})
		require.False(t, e.Suggested != nil && e.Suggested.Empty())
		require.GreaterOrEqual(t, e.maxBatch, 0)
	})
}

func TestTheCodeForPrunedHistoryNeedsNoWords(t *testing.T) {
	assert.Equal(t, Pruned, classify(refusal{method: MethodLogs, status: http.StatusOK, code: 4444, message: "history has expired"}).Kind)
}
