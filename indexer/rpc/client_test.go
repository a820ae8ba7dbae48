package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

func TestBadConfigurationIsNotQuoted(t *testing.T) {
	for _, config := range []Config{
		{URL: "hunter2"}, {URL: "ws://host/hunter2"}, {URL: "http://host/%zzhunter2"}, {URL: "http:///hunter2"},
		{URL: "http://host/hunter2\n"}, {URL: "http://host", WSURL: "http://host/hunter2"},
		{URL: "http://host", Headers: http.Header{"Key": {"hunter2\n"}}},
	} {
		_, err := New(config)
		require.Error(t, err, config)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestEchoedSecretsAreRemoved(t *testing.T) {
	echo := "denied PATHKEY querykey pa ss alice headerkey tenant.node.test https://elsewhere.test/x\n" + strings.Repeat("z", 999)
	client := serve(t, fixed(200, request{ID: 1}.refusal(echo)), func(c *Config) {
		c.URL = "http://alice:pa%20ss@tenant.node.test/v2/a=1,key=pathkey?token=querykey"
		c.Headers = http.Header{"authorization": {"Bearer headerkey"}}
	})
	call := heights(1)[0]
	err := client.Do(t.Context(), call)
	assert.Regexp(t, `^endpoint main: eth_blockNumber: refused: "denied( \*\*\*){7}\\nz{100,240}"$`, err.Error())
	assert.Equal(t, "endpoint main: eth_blockNumber: refused", call.Err.Summary())
}

func TestNetworkErrorsNameNoAddress(t *testing.T) {
	closed := httptest.NewServer(honest)
	closed.Close()
	untrusted := httptest.NewTLSServer(honest)
	defer untrusted.Close()
	for url, want := range map[string]string{closed.URL: "connection refused", untrusted.URL: "the TLS certificate is not trusted"} {
		client, err := New(Config{Name: "main", URL: url + "/key"})
		require.NoError(t, err)
		err = client.Do(t.Context(), heights(1)...)
		require.EqualError(t, err, "endpoint main: eth_blockNumber: unreachable: "+want)
		assert.Equal(t, Unreachable, KindOf(fmt.Errorf("wrapped: %w", err)))
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			honest(w, r)
			return
		}
		http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
	})
	require.ErrorContains(t, client.Do(t.Context(), heights(1)...), "redirects are not followed")
}

func TestParameters(t *testing.T) {
	hash, address := chain.Hash{1}, chain.Address{}
	names := strings.NewReplacer("HASH", hash.Hex(), "ADDRESS", address.Hex())
	holes := chain.Filter{Addresses: []chain.Address{}, Topics: [4][]chain.Hash{{}, {hash}, {}}}
	for want, call := range map[string]*Call{
		`[]`:                                    ChainID(nil),
		`["0xff",false]`:                        HeaderByNumber(255, nil),
		`["HASH",true]`:                         Transactions(hash, nil),
		`[{"fromBlock":"0x0","toBlock":"0x9"}]`: anyLogs(nil),
		`[{"blockHash":"HASH","topics":[null,["HASH"]]}]`:       BlockLogs(holes, hash, nil),
		`[{"blockHash":"HASH","address":["ADDRESS"]}]`:          BlockLogs(chain.Filter{Addresses: []chain.Address{address}}, hash, nil),
		`[{"to":"ADDRESS","data":"0x01"},{"blockHash":"HASH"}]`: EthCall(address, []byte{1}, AtHash(hash), nil),
		`["ADDRESS","0x10"]`:                                    Code(address, AtNumber(16), nil),
	} {
		assert.JSONEq(t, names.Replace(want), string(call.params))
	}
}

func TestRepliesAreMatchedInAnyOrder(t *testing.T) {
	results := []string{logsJSON(3), headerJSON(5), headerJSON(6), "null", `"0x7"`}
	for _, form := range []string{`{"id":%[1]d,"result":%[2]s}`, `{"result":%[2]s,"error":null,"id":%[1]d}`, `{ "result" : %[2]s , "id" : "%[1]d" }`} {
		client := serve(t, node(func(_ http.ResponseWriter, calls []request) string {
			slices.Reverse(calls)
			return each(calls, func(r request) string { return fmt.Sprintf(form, r.ID, results[r.ID-1]) })
		}))
		var (
			logs            []chain.Log
			five, six, none chain.Header
			head            uint64
		)
		calls := []*Call{anyLogs(&logs), HeaderByNumber(5, &five), HeaderByNumber(6, &six), HeaderByNumber(8, &none), BlockNumber(&head)}
		for range 2 {
			err := client.Do(t.Context(), calls...)
			require.Same(t, calls[3].Err, err)
			assert.Equal(t, NotFound, KindOf(err))
			assert.Len(t, logs, 3)
			assert.Equal(t, []uint64{5, 6, 7}, []uint64{five.Number, six.Number, head})
		}
	}
}

func TestDamagedAnswersLeaveNoLogs(t *testing.T) {
	first, second := request{ID: 1}.result(logsJSON(3)), request{ID: 2}.result(`"0x7"`)
	for name, body := range map[string]string{
		"cut":             "[" + first[:len(first)-1],
		"missing":         "[" + second + "]",
		"empty":           "[]",
		"no result":       `[{"jsonrpc":"2.0","id":1},` + second + "]",
		"another's id":    `[{"result":` + logsJSON(3) + `,"id":2}]`,
		"unknown id":      `[{"result":` + logsJSON(3) + `,"id":9},` + second + "]",
		"incomplete log":  "[" + strings.Replace(first, `"logIndex":"0x2",`, "", 1) + "," + second + "]",
		"error after all": "[" + first[:len(first)-1] + `,"error":{"message":"timeout"}},` + second + "]",
	} {
		logs := make([]chain.Log, 1)
		call := anyLogs(&logs)
		require.Error(t, serve(t, fixed(200, body)).Do(t.Context(), call, heights(1)[0]), name)
		require.NotNil(t, call.Err, name)
		assert.Empty(t, logs, name)
	}
}

func TestMeterAndSizeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		body := request{ID: 1}.result(logsJSON(3000))
		client := serve(t, fixed(200, body))
		logs := make([]chain.Log, 1, 3000)
		storage := &logs[0]

		var total, reports int
		slow := WithMeter(t.Context(), func(bytes int) error {
			total, reports = total+bytes, reports+1
			time.Sleep(2 * silenceLimit)
			return nil
		})
		require.NoError(t, client.Do(slow, anyLogs(&logs)))
		assert.Len(t, logs, 3000)
		assert.Same(t, storage, &logs[0])
		assert.Equal(t, len(body), total)
		assert.GreaterOrEqual(t, reports, len(body)/(meterEvery+windowSize))

		full := errors.New("full")
		require.ErrorIs(t, client.Do(WithMeter(t.Context(), func(int) error { return full }), anyLogs(&logs)), full)
		assert.Empty(t, logs)

		require.NoError(t, client.Do(WithSizeLimit(t.Context(), len(body)), anyLogs(&logs)))
		assert.Equal(t, TooManyResults, KindOf(client.Do(WithSizeLimit(t.Context(), len(body)/2), anyLogs(&logs))))
	})
}

func TestTimeoutCountsSilenceOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		trickle := func(gap time.Duration) *Client {
			return serve(t, func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				for part := range slices.Chunk([]byte(seven(request{ID: 1})), 8) {
					_, _ = w.Write(part)
					_ = http.NewResponseController(w).Flush()
					select {
					case <-time.After(gap):
					case <-r.Context().Done():
						return
					}
				}
			})
		}
		require.NoError(t, trickle(silenceLimit-time.Second).Do(t.Context(), heights(1)...))
		assert.Equal(t, Timeout, KindOf(trickle(time.Hour).Do(t.Context(), heights(1)...)))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		call := heights(1)[0]
		assert.Equal(t, context.DeadlineExceeded, trickle(time.Hour).Do(ctx, call))
		assert.Equal(t, Canceled, call.Err.Kind)
	})
}

func TestBudgets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		own, audit := NewBudget(100), NewBudget(0)
		var sent atomic.Int64
		client := serve(t, honest, func(c *Config) { c.Budget, c.Observe = own, func(string, *Error) { sent.Add(1) } })
		spent := func(b *Budget) int64 {
			_, calls := b.Spent()
			return calls
		}
		own.Restore(time.Now().Add(-24*time.Hour), 99)
		own.Restore(time.Now(), 80)
		own.Reserve(10.5 / (24 * 60 * 60)) // the fake clock starts at midnight
		ctx := WithBudget(t.Context(), audit)

		require.NoError(t, client.Do(ctx, heights(10)...))
		assert.Equal(t, BudgetSpent, KindOf(client.Do(ctx, heights(1)...)))
		require.NoError(t, client.Do(WithPriority(t.Context()), heights(10)...))
		assert.Equal(t, BudgetSpent, KindOf(client.Do(WithPriority(t.Context()), heights(1)...)))
		assert.Equal(t, []int64{100, 10, 20}, []int64{spent(own), spent(audit), sent.Load()})

		time.Sleep(24 * time.Hour)
		require.NoError(t, client.Do(ctx, heights(1)...))
		assert.EqualValues(t, 1, spent(own))

		own.Reserve(1)
		require.NoError(t, client.Do(ctx, heights(9)...), "a tenth is always left")
		assert.Equal(t, BudgetSpent, KindOf(client.Do(ctx, heights(1)...)))
		time.Sleep(24*time.Hour - 20*time.Second)
		require.NoError(t, client.Do(ctx, heights(70)...), "the reserve shrinks with the day")
		assert.Equal(t, BudgetSpent, KindOf(client.Do(ctx, heights(1)...)))
	})
}
