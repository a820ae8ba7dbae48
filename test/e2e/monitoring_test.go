//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/test/chart/stack"
	"github.com/chainindexer/chainindexer/test/pgtest"
)

const monitoredResource = `apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata: {name: %s}
spec:
  chainId: %d
  headDepth: 0
  replicas: 2
  backfill: {workers: 1}
  monitoring: {otlpEndpoint: "http://%s"}
  endpoints:
    - name: main
      urlFrom: {secretKeyRef: {name: monitored, key: %s}}
      wsURLFrom: {secretKeyRef: {name: monitored, key: refusing}}
  database: {urlFrom: {secretKeyRef: {name: monitored, key: database}}}
  contracts:
    - {name: token, addresses: ["%s"], abi: {standard: erc20}, events: [Transfer], startBlock: 1}
  # For their series: a sink that is refused, and a DEX without pools.
  sinks: [{name: refused, nats: {urlFrom: {secretKeyRef: {name: monitored, key: broker}}, subject: events}}]
  pools: {history: 1h, dexes: [{name: dex, protocol: uniswap-v3, factory: "0x00000000000000000000000000000000000fac70", minValueLocked: 0}]}
`

var metricName = regexp.MustCompile(`\b(up|(chainindexer|process|controller_runtime)_\w+)\b`)

func TestMonitoring(t *testing.T) {
	node, err := devnet.Start(devnet.Options{Host: hostIP(t), Seed: 2})
	require.NoError(t, err)
	t.Cleanup(func() { node.Close() })
	require.NoError(t, node.Trade(150))
	database, err := url.Parse(pgtest.URL(t))
	require.NoError(t, err)
	toDatabase := listen(t)
	go forward(toDatabase, database.Host)
	withheld, releaseHistory := context.WithCancel(t.Context())
	defer releaseHistory()
	honest := serve(t, withholdHistory(withheld, t, node))
	collectorAddress := unusedAddress(t)
	collector := stack.StartCollector(t, collectorAddress)

	install(t)
	chart, err := run("", "helm", "template", release, "../../charts/chainindexer",
		"--set=serviceMonitor.enabled=true,serviceMonitor.interval=1s,prometheusRule.enabled=true")
	require.NoError(t, err)
	prometheus := stack.StartPrometheus(t, unusedAddress(t), chart)
	awaitSeries := func(t *testing.T, query string) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			var data struct{ Result []any }
			prometheus.Get(t, "query", url.Values{"query": {query}}, &data)
			assert.NotEmpty(t, data.Result)
		}, 45*time.Second, tick, query)
	}

	kubectl(t, "create", "secret", "generic", "monitored", "--from-literal=broker=nats://"+unusedAddress(t),
		"--from-literal=honest="+honest+"?key="+apiKey,
		"--from-literal=clamping="+serve(t, devnet.Clamping(node))+"?key="+apiKey,
		"--from-literal=refusing=ws"+strings.TrimPrefix(serve(t, http.NotFoundHandler()), "http")+"?key="+apiKey,
		"--from-literal=database="+withHost(*database, toDatabase))
	for name, key := range map[string]string{"watched": "honest", "podless": "clamping"} {
		apply(t, fmt.Sprintf(monitoredResource, name, devnet.ChainID, collectorAddress, key, node.Tokens()[0].Hex()))
	}
	// A worker would end within moments, so history is held back until one has been scraped.
	awaitSeries(t, `up{job="chainindexer-worker", chainindexer="watched"} == 1`)
	releaseHistory()
	await(t, "watched", condition(v1alpha1.ConditionBackfilled, metav1.ConditionTrue, ""))
	require.NoError(t, node.Mine(devnet.Transfer(node.Tokens()[0], 0, devnet.Traders()[1], big.NewInt(1))))

	t.Run("every pod is scraped under its resource's name", func(t *testing.T) {
		awaitSeries(t, `count(up{job="chainindexer-operator"} == 1) == 2`)
		awaitSeries(t, `count(up{job="chainindexer-indexer", chainindexer="watched"} == 1) == 2`)
		awaitSeries(t, `sum(chainindexer_leader{chainindexer="watched"}) == 1`)
		awaitSeries(t, `chainindexer_rpc_calls_total{endpoint="main", exported_endpoint=""}`)
		awaitSeries(t, fmt.Sprintf(`chainindexer_indexed_block{chainindexer="watched"} == %d`, node.Head().Number))
	})

	t.Run("every query of the dashboard finds series", func(t *testing.T) {
		var dashboard struct {
			Panels []struct{ Targets []struct{ Expr string } }
		}
		content, err := os.ReadFile("../../charts/chainindexer/files/dashboard.json")
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(content, &dashboard))
		require.NotEmpty(t, dashboard.Panels)
		variables := strings.NewReplacer("$namespace", namespace, "$chainindexer", "watched", "$__rate_interval", "1m")
		for _, panel := range dashboard.Panels {
			for _, target := range panel.Targets {
				awaitSeries(t, variables.Replace(target.Expr))
			}
		}
	})

	t.Run("every alert names series that exist, and a resource without a pod raises one", func(t *testing.T) {
		var rules struct {
			Groups []struct {
				Rules []struct{ Name, Query, Health, LastError string }
			}
		}
		prometheus.Get(t, "rules", nil, &rules)
		require.Len(t, rules.Groups, 1)
		for _, rule := range rules.Groups[0].Rules {
			assert.Equal(t, "ok", rule.Health, "%s: %s", rule.Name, rule.LastError)
			names := metricName.FindAllString(rule.Query, -1)
			require.NotEmpty(t, names, rule.Name)
			for _, name := range names {
				awaitSeries(t, name)
			}
		}
		awaitSeries(t, `ALERTS{alertname="ChainIndexerNoReadyEndpoint", chainindexer="podless", namespace="`+namespace+`"}`)
		awaitSeries(t, `chainindexer_subscription_disconnects_total{chainindexer="watched", endpoint="main"} > 0`)
	})

	t.Run("the manual lists every metric", func(t *testing.T) {
		pages, err := filepath.Glob("../../docs/*.md")
		require.NoError(t, err)
		var manual []byte
		for _, name := range pages {
			page, err := os.ReadFile(name)
			require.NoError(t, err)
			manual = append(manual, page...)
		}
		var metrics map[string]any
		prometheus.Get(t, "metadata", nil, &metrics)
		require.Contains(t, metrics, "chainindexer_head_block")
		for name := range metrics {
			if short, ours := strings.CutPrefix(name, "chainindexer_"); ours {
				assert.True(t, strings.Contains(string(manual), "`"+short+"`"), name)
			}
		}
	})

	t.Run("a transaction's hash leads to its trace", func(t *testing.T) {
		logs := node.Logs(node.Tokens()[0])
		conn, err := pgx.Connect(t.Context(), database.String())
		require.NoError(t, err)
		defer conn.Close(t.Context())
		first := logs[slices.IndexFunc(logs, func(log types.Log) bool { return log.Topics[0] == devnet.TransferTopic })]
		var ofHistory string
		require.NoError(t, conn.QueryRow(t.Context(), `
			SELECT c.trace_id FROM watched.changes c
			JOIN watched.raw_logs l ON l.block_number BETWEEN c.from_block AND c.to_block
			WHERE l.tx_hash = watched.bytes($1) AND c.trace_id IS NOT NULL
			ORDER BY c.id DESC LIMIT 1`, first.TxHash.Hex()).Scan(&ofHistory))

		require.EventuallyWithT(t, func(t *assert.CollectT) {
			traces := collector.Traces(t)
			assert.Subset(t, traces[ofHistory].Names, []string{"fetch", "commit"})
			var ofHead stack.Trace
			for _, trace := range traces {
				if strings.Contains(trace.Attributes, logs[len(logs)-1].TxHash.Hex()) {
					ofHead = trace
				}
			}
			assert.Subset(t, ofHead.Names, []string{"fetch", "commit"})
		}, patience, tick)
	})

	t.Run("no metric or span holds a secret", func(t *testing.T) {
		var series []map[string]string
		prometheus.Get(t, "series", url.Values{"match[]": {`{__name__=~".+"}`}}, &series)
		password, _ := database.User.Password()
		for what, text := range map[string]string{"metrics": fmt.Sprint(series), "spans": collector.Received(t)} {
			require.Contains(t, text, "watched", what)
			for _, secret := range []string{apiKey, password, strings.TrimPrefix(honest, "http://")} {
				assert.False(t, strings.Contains(text, secret), "the %s hold %s", what, secret)
			}
		}
	})
}

// withholdHistory serves the node, but answers no request for the token's first logs until ctx ends.
func withholdHistory(ctx context.Context, t *testing.T, node *devnet.Node) http.Handler {
	target, err := url.Parse(node.HTTPURL())
	require.NoError(t, err)
	proxy, token := httputil.NewSingleHostReverseProxy(target), strings.ToLower(node.Tokens()[0].Hex())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the node refuses one that is cut short
		if bytes.Contains(body, []byte(`"fromBlock":"0x1"`)) && bytes.Contains(body, []byte(token)) {
			<-ctx.Done()
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	})
}

func unusedAddress(t *testing.T) string {
	listener := listen(t)
	defer listener.Close()
	return listener.Addr().String()
}
