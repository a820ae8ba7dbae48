package fakechain

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

type reply struct {
	status int
	header http.Header
	body   []byte
}

func post(t testing.TB, e *Endpoint, message string) reply {
	t.Helper()
	res, err := http.Post(e.URL(), "application/json", strings.NewReader(message))
	require.NoError(t, err)
	defer res.Body.Close()
	body := bytes.NewBuffer(make([]byte, 0, res.ContentLength+bytes.MinRead))
	_, err = body.ReadFrom(res.Body)
	require.NoError(t, err)
	return reply{res.StatusCode, res.Header, body.Bytes()}
}

func call(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":[%s]}`, method, params)
}

func getLogs(from, to int) string {
	return call("eth_getLogs", fmt.Sprintf(`{"fromBlock":"%#x","toBlock":"%#x"}`, from, to))
}

func batch(calls ...string) string { return "[" + strings.Join(calls, ",") + "]" }

var head = call("eth_blockNumber", "")

// tenBlocks has one log in each of the blocks 1 to 10.
func tenBlocks(t *testing.T) *Chain {
	c := New(t)
	for i := range uint64(10) {
		c.MineLogs(Transfer(token, alice, bob, i))
	}
	return c
}

func TestEachFaultChangesItsAnswer(t *testing.T) {
	c := tenBlocks(t)
	e := c.Endpoint()
	finalized, receipts := call("eth_getBlockByNumber", `"finalized",false`), call("eth_getBlockReceipts", `"0x3"`)
	receipt := call("eth_getTransactionReceipt", `"`+c.Header(3).Transactions[0].Hex()+`"`)
	twoAddresses := call("eth_getLogs", `{"address":["`+token.Hex()+`","`+bob.Hex()+`"]}`)
	const aLog = `"logIndex"`
	for name, test := range map[string]struct {
		faults          Faults
		message, wanted string
		times           int
	}{
		"finality":          {Faults{FinalityDepth: 3}, finalized, `"number":"0x7"`, 1},
		"no finalized tag":  {Faults{NoFinalizedTag: true}, finalized, "finalized block not found", 1},
		"chain id":          {Faults{ChainID: 5}, call("eth_chainId", ""), `"0x5"`, 1},
		"clamp":             {Faults{Clamp: true}, getLogs(9, 60), aLog, 2},
		"range":             {Faults{MaxRange: 4}, batch(getLogs(1, 4), getLogs(1, 5)), "block range: 4", 1},
		"results":           {Faults{MaxResults: 4}, batch(getLogs(1, 4), getLogs(1, 5)), "more than 4 results", 1},
		"batch":             {Faults{MaxBatch: 1}, batch(head, head), "batch too large", 1},
		"addresses":         {Faults{MaxAddresses: 1}, twoAddresses, "too many addresses", 1},
		"needs an address":  {Faults{NeedsAddress: true}, batch(twoAddresses, getLogs(1, 2)), "specify an address", 1},
		"vague":             {Faults{MaxRange: 4, Refusal: Vague}, batch(getLogs(1, 5), getLogs(10, 11)), Vague.Message, 2},
		"null":              {Faults{Null: true}, batch(head, getLogs(1, 2)), `"result":null`, 2},
		"lag":               {Faults{Lag: 3}, head, `"0x7"`, 1},
		"lag by hash":       {Faults{Lag: 3}, call("eth_getLogs", `{"blockHash":"`+c.Header(8).Hash.Hex()+`"}`), "unknown block", 1},
		"cut":               {Faults{CutAt: 3}, getLogs(1, 10), aLog, 3},
		"hide":              {Faults{Hide: func(l *chain.Log) bool { return l.BlockNumber == 3 }}, batch(getLogs(1, 4), receipts), aLog, 4},
		"repeat":            {Faults{Repeat: true}, getLogs(1, 2), aLog, 4},
		"removed":           {Faults{Removed: true}, getLogs(1, 2), `"removed":true`, 2},
		"number timestamps": {Faults{Timestamps: NumberTimestamps}, getLogs(1, 1), `"blockTimestamp":1700000012`, 1},
		"zero timestamps":   {Faults{Timestamps: ZeroTimestamps}, receipts, `"blockTimestamp":"0x0"`, 1},
		"no timestamps":     {Faults{Timestamps: NoTimestamps}, getLogs(1, 1), "blockTimestamp", 0},
		"pruned":            {Faults{PrunedBelow: 4}, batch(getLogs(1, 4), receipts, receipt), aLog, 1},
		"no block receipts": {Faults{NoBlockReceipts: true}, batch(receipts, receipt), "does not exist", 1},
		"no receipts":       {Faults{NoReceipts: true}, batch(receipts, receipt), "does not exist", 2},
	} {
		e.Set(func(f *Faults) { *f = test.faults })
		body := post(t, e, test.message).body
		assert.True(t, json.Valid(body), name)
		assert.Equal(t, test.times, bytes.Count(body, []byte(test.wanted)), "%s: %s", name, body)
		e.Heal()
		assert.NotEqual(t, test.times, bytes.Count(post(t, e, test.message).body, []byte(test.wanted)), "%s, healed", name)
	}
}

func TestSharesMixGoodAndBadAnswers(t *testing.T) {
	c := tenBlocks(t)
	c.Reorg(2, make([]Block, 5)...)
	for name, fault := range map[string]func(*Faults){
		"flaky": func(f *Faults) { f.Flaky = 0.3 },
		"lag":   func(f *Faults) { f.Lag, f.LagShare = 1, 0.3 },
		"stuck": func(f *Faults) { f.Stuck = 0.3 },
	} {
		e, good := c.Endpoint(fault), 0
		for range 200 {
			good += bytes.Count(post(t, e, head).body, []byte(`"result":"0xd"}`))
		}
		assert.InDelta(t, 140, good, 20, name)
	}
}

func TestAStuckNodeServesTheAbandonedBranch(t *testing.T) {
	c := tenBlocks(t)
	abandoned := c.Logs()
	tip := c.Reorg(2, make([]Block, 2)...)
	client := dial(t, c.Endpoint(func(f *Faults) { f.Stuck = 1 }).URL())
	logs, err := client.FilterLogs(t.Context(), between(1, 10))
	require.NoError(t, err)
	assert.Equal(t, abandoned, ours(logs))
	_, err = client.HeaderByHash(t.Context(), tip.Hash)
	assert.ErrorContains(t, err, "not found")
}

func TestRateLimit(t *testing.T) {
	e := New(t).Endpoint(func(f *Faults) { f.RateLimit, f.RetryAfter = 1, 2*time.Second })
	got := post(t, e, head)
	assert.Equal(t, http.StatusOK, got.status)
	for tries := 0; got.status == http.StatusOK && tries < 100; tries++ {
		got = post(t, e, head)
	}
	assert.Equal(t, http.StatusTooManyRequests, got.status)
	assert.Equal(t, "2", got.header.Get("Retry-After"))
}

func TestDownSlowAndWrongKey(t *testing.T) {
	e := New(t).Endpoint(func(f *Faults) { f.Down = true })
	client := dial(t, e.URL())
	_, err := client.BlockNumber(t.Context())
	assert.ErrorContains(t, err, "EOF")

	e.Heal()
	_, err = client.BlockNumber(t.Context())
	assert.NoError(t, err)
	_, err = dial(t, strings.TrimSuffix(e.URL(), Secret)).BlockNumber(t.Context())
	assert.ErrorContains(t, err, "401")

	e.Set(func(f *Faults) { f.Latency = time.Hour })
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = client.BlockNumber(ctx)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestHookAndCounts(t *testing.T) {
	e := tenBlocks(t).Endpoint(func(f *Faults) {
		f.Hook = func(c *Call) *Answer {
			switch c.Method {
			case "eth_blockNumber":
				return &Answer{Result: "[" + c.Usual().Result + "]"}
			case "eth_chainId":
				return &Answer{Error: &Error{Code: 7, Message: "no", Status: http.StatusForbidden}}
			}
			return nil
		}
	})
	got := post(t, e, batch(head, call("eth_chainId", ""), getLogs(0, 0)))
	assert.Equal(t, http.StatusForbidden, got.status)
	assert.JSONEq(t, `[{"jsonrpc":"2.0","id":1,"result":["0xa"]}, {"jsonrpc":"2.0","id":1,"error":{"code":7,"message":"no"}},
		{"jsonrpc":"2.0","id":1,"result":[]}]`, string(got.body))

	assert.Equal(t, [2]int{3, 1}, [2]int{e.Count(), e.Count("eth_getLogs")})
	assert.Equal(t, []LogQuery{{Range: chain.Block(0)}}, e.LogQueries())
	e.ResetCounts()
	assert.Zero(t, e.Count()+len(e.LogQueries()))
}

func TestNewHeads(t *testing.T) {
	c := New(t)
	e := c.Endpoint()
	client, heads := dial(t, e.WSURL()), make(chan *types.Header)
	subscription, err := client.SubscribeNewHead(t.Context(), heads)
	require.NoError(t, err)

	c.MineEmpty(2)
	assert.Equal(t, c.Header(1).Hash, (<-heads).Hash())
	assert.Equal(t, c.Header(2).Hash, (<-heads).Hash())
	fork := c.Reorg(2, Block{})
	assert.Equal(t, fork.Hash, (<-heads).Hash())

	e.Set(func(f *Faults) { f.SilentSocket = true })
	c.MineEmpty(1)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = client.BlockNumber(ctx)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	select {
	case <-heads:
		t.Error("a silent socket announced a block")
	case err := <-subscription.Err():
		t.Fatal("a silent socket closed:", err)
	default:
	}

	e.Set(func(f *Faults) { f.Down = true })
	assert.Error(t, <-subscription.Err())
}
