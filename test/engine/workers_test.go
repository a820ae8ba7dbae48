package engine_test

import (
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestWorkersReadHistoryAndMayDie(t *testing.T) {
	t.Parallel()
	token := fakechain.Address(1)
	c := fakechain.New(t)
	c.MineBlocks(fakechain.RandomBlocks(rand.New(rand.NewPCG(5, 0)), 400, token)...)
	// Reads of the middle of the history hang until they are let go, so that it is known who has taken one.
	node := c.Endpoint()
	middle := node.Hold(getLogs, `"fromBlock":"0x(64|6e|78)".*"topics"`)
	ix := harness.Start(t, `
		chainId: 31337
		headDepth: 0
		logChunk: 10
		backfill: {workers: 2, concurrency: 1}
		endpoints: [{name: node, url: %q}]
		contracts: [{name: token, addresses: [%q], abi: {standard: erc20}}]`, node.URL(), token)
	ix.AwaitHeld(middle, 1)
	doomed, survivor := ix.Twin(), ix.Twin()
	doomed.Start("--worker")
	ix.AwaitHeld(middle, 2)
	survivor.Start("--worker")
	ix.AwaitHeld(middle, 3)
	doomed.Kill()
	middle.Release()

	ix.AwaitScanned(c.Head())
	require.Equal(t, harness.Transfers(c.Logs()), ix.Rows(harness.TransfersIn("token_transfer")))
	require.NoError(t, survivor.Wait(), "a worker leaves when the history is in")
	_, metrics := ix.Get("/metrics")
	value := func(series string) int {
		n, err := strconv.Atoi(regexp.MustCompile(regexp.QuoteMeta(series) + ` (\d+)\n`).FindStringSubmatch(metrics)[1])
		require.NoError(t, err)
		return n
	}
	require.GreaterOrEqual(t, value("chainindexer_worker_blocks_total"), 20, "the survivor's read, and the one that it took over")
	own := 0
	for _, match := range regexp.MustCompile(`chainindexer_rpc_calls_total\{.*\} (\d+)`).FindAllStringSubmatch(metrics, -1) {
		calls, _ := strconv.Atoi(match[1])
		own += calls
	}
	require.Greater(t, value(`chainindexer_budget_spent_calls{endpoint="node"}`), own+40, "the survivor's calls count against the one budget")
}

func TestATransactionLeadsToItsTrace(t *testing.T) {
	var mu sync.Mutex
	traces := map[string]string{}
	otlp := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request collector.ExportTraceServiceRequest
		if proto.Unmarshal(body, &request) != nil {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		for _, resource := range request.GetResourceSpans() {
			for _, scope := range resource.GetScopeSpans() {
				for _, span := range scope.GetSpans() {
					traces[hex.EncodeToString(span.GetTraceId())] += fmt.Sprintln("span", span.GetName(), span.GetAttributes(), span.GetStatus())
				}
			}
		}
	}))
	defer otlp.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", otlp.URL)

	token := fakechain.Address(1)
	c := fakechain.New(t)
	c.MineLogs(fakechain.Transfer(token, token, token, 1))
	c.MineEmpty(20)
	c.MineLogs(fakechain.Transfer(token, token, token, 2))
	ix := harness.New(t, `
		chainId: 31337
		headDepth: 0
		endpoints: [{name: node, url: %q}]
		contracts: [{name: token, addresses: [%q], abi: {standard: erc20}}]`, c.Endpoint().URL(), token)
	ix.Once()

	mu.Lock()
	defer mu.Unlock()
	for i, log := range c.Logs() {
		id := ix.Rows(`
			SELECT trace_id FROM changes JOIN token_transfer ON block_number BETWEEN from_block AND to_block
			WHERE tx_hash = bytes($1) AND kind = 'add' ORDER BY id DESC LIMIT 1`, log.TxHash.Hex())[0]
		require.Contains(t, traces[id], "span fetch")
		require.Contains(t, traces[id], "span commit")
		require.Equal(t, i == 1, strings.Contains(traces[id], log.TxHash.Hex()), "spans at the head name their transactions")
		require.NotContains(t, traces[id], fakechain.Secret)
	}
}
