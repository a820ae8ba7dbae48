//go:build e2e

package e2e

import (
	"fmt"
	"math/big"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/test/pgtest"
)

const (
	apiKey   = "n0t-for-the-l0gs"
	honest   = "{name: honest, urlFrom: {secretKeyRef: {name: urls, key: honest}}, wsURLFrom: {secretKeyRef: {name: urls, key: ws}}}"
	clamping = "{name: clamping, urlFrom: {secretKeyRef: {name: urls, key: clamping}}}"
)

// indexer takes its addresses from a ConfigMap, so that the pod's whole volume is put to use.
func indexer(name, databaseKey, endpoints string) string {
	return fmt.Sprintf(`apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata: {name: %s}
spec:
  chainId: %d
  headDepth: 0
  endpoints: [%s]
  database: {urlFrom: {secretKeyRef: {name: urls, key: %s}}}
  contracts:
    - name: token
      addressesFrom: [{configMapKeyRef: {name: tokens, key: all}}]
      abi: {standard: erc20}
      events: [Transfer]
      startBlock: 1
`, name, devnet.ChainID, endpoints, databaseKey)
}

func TestFromApplyToRows(t *testing.T) {
	node, err := devnet.Start(devnet.Options{Host: hostIP(t), Seed: 1})
	require.NoError(t, err)
	t.Cleanup(func() { node.Close() })
	require.NoError(t, node.Trade(150))

	database, err := url.Parse(pgtest.URL(t))
	require.NoError(t, err)
	open, closed := listen(t), listen(t)
	go forward(open, database.Host)
	clampingURL := serve(t, devnet.Clamping(node))
	closed.Close()

	install(t)
	kubectl(t, "create", "configmap", "tokens", "--from-literal=all="+node.Tokens()[0].Hex())
	kubectl(t, "create", "secret", "generic", "urls",
		"--from-literal=honest="+node.HTTPURL()+"?key="+apiKey,
		"--from-literal=ws="+node.WSURL()+"?key="+apiKey,
		"--from-literal=clamping="+clampingURL+"?key="+apiKey,
		"--from-literal=database="+withHost(*database, open),
		"--from-literal=nowhere="+withHost(*database, closed))
	apply(t, indexer("mixed", "database", honest+", "+clamping))
	apply(t, indexer("clamped", "database", clamping))
	apply(t, indexer("stranded", "nowhere", honest))

	t.Run("an honest endpoint is used and a clamping one is not", func(t *testing.T) {
		await(t, "mixed", condition(v1alpha1.ConditionReady, metav1.ConditionTrue, ""))
		status := await(t, "mixed", condition(v1alpha1.ConditionBackfilled, metav1.ConditionTrue, ""))
		require.Len(t, status.Endpoints, 2)
		assert.True(t, status.Endpoints[0].Ready)
		assert.False(t, status.Endpoints[1].Ready)
		assert.Equal(t, "FailOpen", status.Endpoints[1].Reason)
		assert.Equal(t, node.Head().Number.Int64(), status.IndexedBlock)
		awaitRows(t, node, database.String())
	})

	t.Run("with only a clamping endpoint no pod starts, and describe says what to do", func(t *testing.T) {
		await(t, "clamped", condition(v1alpha1.ConditionReady, metav1.ConditionFalse, "FailOpen"))
		assert.Empty(t, podsOf(t, "clamped"))
		described := kubectl(t, "describe", "chainindexer", "clamped")
		assert.Contains(t, described, "readBy: Block")
		assert.Regexp(t, `Warning +FailOpen`, described)
	})

	t.Run("an unreachable database is named in status", func(t *testing.T) {
		await(t, "stranded", condition(v1alpha1.ConditionDatabaseReady, metav1.ConditionFalse, "connection refused"))
		await(t, "stranded", condition(v1alpha1.ConditionReady, metav1.ConditionFalse, "connection refused"))
	})

	t.Run("rows follow a reorg and a rollout", func(t *testing.T) {
		require.NoError(t, node.Fork(5))
		awaitRows(t, node, database.String())

		before := podsOf(t, "mixed")
		kubectl(t, "patch", "chainindexer", "mixed", "--type=merge", `--patch={"spec": {"confirmations": 3}}`)
		require.NoError(t, node.Trade(10))
		require.EventuallyWithT(t, func(t *assert.CollectT) { assert.NotSubset(t, podsOf(t, "mixed"), before) }, patience, tick)
		await(t, "mixed", condition(v1alpha1.ConditionReady, metav1.ConditionTrue, ""))
		require.NoError(t, node.Trade(10))
		awaitRows(t, node, database.String())
	})

	t.Run("no secret shows", func(t *testing.T) {
		t.Log("\n" + kubectl(t, "get", "chainindexers", "--output", "wide"))
		logged := logs()
		require.Contains(t, logged, "[pod/mixed-indexer-")
		shown := logged + kubectl(t, "get", "chainindexers,deployments,pods,events", "--output", "yaml")
		password, _ := database.User.Password()
		assert.NotContains(t, shown, apiKey)
		assert.NotContains(t, shown, password)
	})
}

func awaitRows(t *testing.T, node *devnet.Node, databaseURL string) {
	t.Helper()
	var want []string
	for _, log := range node.Logs(node.Tokens()[0]) {
		if log.Topics[0] == devnet.TransferTopic {
			want = append(want, fmt.Sprintf("%d %x %d %x %x %x %s", log.BlockNumber, log.BlockHash, log.Index, log.TxHash,
				log.Topics[1][12:], log.Topics[2][12:], new(big.Int).SetBytes(log.Data)))
		}
	}
	require.NotEmpty(t, want)

	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		rows, _ := conn.Query(t.Context(), `
			SELECT concat_ws(' ', block_number, encode(block_hash, 'hex'), log_index, encode(tx_hash, 'hex'),
				encode(from_address, 'hex'), encode(to_address, 'hex'), amount)
			FROM mixed.erc20_transfers ORDER BY block_number, log_index`)
		got, err := pgx.CollectRows(rows, pgx.RowTo[string])
		require.NoError(c, err)
		assert.Equal(c, want, got)
	}, patience, tick)
}
