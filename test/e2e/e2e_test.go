//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
	exact := func(t *testing.T) { awaitRows(t, database.String(), "mixed", devnetTransfers(node)) }

	t.Run("an honest endpoint is used and a clamping one is not", func(t *testing.T) {
		await(t, "mixed", ready)
		status := await(t, "mixed", backfilled)
		require.Len(t, status.Endpoints, 2)
		assert.True(t, status.Endpoints[0].Ready)
		assert.False(t, status.Endpoints[1].Ready)
		assert.Equal(t, "FailOpen", status.Endpoints[1].Reason)
		assert.Equal(t, node.Head().Number.Int64(), status.IndexedBlock)
		exact(t)
	})

	t.Run("rows are served only with the generated token", func(t *testing.T) {
		const path = "/v1/events/token/transfer?limit=1"
		for _, wrong := range []string{"", generatedToken(t, "stranded")} {
			code, _ := callAPI(t, "mixed", path, wrong)
			assert.Equal(t, http.StatusUnauthorized, code)
		}
		code, body := callAPI(t, "mixed", path, generatedToken(t, "mixed"))
		assert.Equal(t, http.StatusOK, code)
		assert.Contains(t, body, `"block_number"`)
	})

	t.Run("with only a clamping endpoint no pod starts, and describe says what to do", func(t *testing.T) {
		await(t, "clamped", condition(v1alpha1.ConditionReady, metav1.ConditionFalse, "FailOpen"))
		assert.Empty(t, kubectl(t, "get", "deployments,pods", "--selector", "app.kubernetes.io/instance=clamped", "--output", "name"))
		described := kubectl(t, "describe", "chainindexer", "clamped")
		assert.Contains(t, described, "readBy: Block")
		assert.Regexp(t, `Warning +FailOpen`, described)
	})

	t.Run("an unreachable database is named in status", func(t *testing.T) {
		await(t, "stranded", condition(v1alpha1.ConditionDatabaseReady, metav1.ConditionFalse, "connection refused"))
		await(t, "stranded", condition(v1alpha1.ConditionReady, metav1.ConditionFalse, "connection refused"))
	})

	t.Run("rows follow a reorg and a rollout", func(t *testing.T) {
		kubectl(t, "delete", "chainindexer", "clamped", "stranded")
		require.NoError(t, node.Fork(5))
		exact(t)

		before := podsOf(t, "mixed", "indexer")
		patch(t, "mixed", "{confirmations: 3}")
		require.NoError(t, node.Trade(10))
		await(t, "mixed", ready)
		assert.NotSubset(t, podsOf(t, "mixed", "indexer"), before, "Ready waits for the new pod to take over")
		require.NoError(t, node.Trade(10))
		exact(t)
	})

	t.Run("another operator takes over, and an edit that the database refuses leaves the pod running", func(t *testing.T) {
		leader := func(t require.TestingT) string {
			pod, _, _ := strings.Cut(kubectl(t, "get", "lease", "operator."+v1alpha1.GroupVersion.Group, "--output", "jsonpath={.spec.holderIdentity}"), "_")
			return pod
		}
		first, pods := leader(t), podsOf(t, "mixed", "indexer")
		kubectl(t, "delete", "pod", first)
		require.EventuallyWithT(t, func(t *assert.CollectT) { assert.NotContains(t, []string{first, ""}, leader(t)) }, patience, tick)

		patch(t, "mixed", "{database: {readers: [nobody_at_all]}}")
		await(t, "mixed", condition(v1alpha1.ConditionStalled, metav1.ConditionTrue, "nobody_at_all"))
		require.NoError(t, node.Trade(10))
		exact(t)
		assert.Subset(t, podsOf(t, "mixed", "indexer"), pods)
		patch(t, "mixed", "{database: {readers: null}}")
		await(t, "mixed", ready)
	})

	t.Run("the kubectl plugin suspends, resumes and reports", func(t *testing.T) {
		plugin := installPlugin(t)
		plugin("suspend", "mixed")
		await(t, "mixed", condition(v1alpha1.ConditionReady, metav1.ConditionTrue, "suspended"))
		assert.Empty(t, podsOf(t, "mixed", "indexer"))
		require.NoError(t, node.Trade(10))

		plugin("resume", "mixed")
		await(t, "mixed", ready)
		assert.Contains(t, plugin("reconcile", "mixed"), "mixed: Indexing")
		assert.Regexp(t, `clamping +false +FailOpen`, plugin("status", "mixed"))
		exact(t)
	})

	t.Run("an upgrade, an uninstall, and deleting and applying the resource again lose nothing", func(t *testing.T) {
		pods, first := podsOf(t, "mixed", "indexer"), firstChange(t, database.String(), "mixed")
		helm(t, "upgrade", release, chart, "--wait", "--set", "indexer.resources.limits.memory=900Mi")
		require.NoError(t, node.Trade(10))
		require.EventuallyWithT(t, func(t *assert.CollectT) { assert.NotSubset(t, podsOf(t, "mixed", "indexer"), pods) }, patience, tick)
		await(t, "mixed", ready)
		exact(t)

		helm(t, "uninstall", release, "--wait")
		require.NoError(t, node.Trade(10))
		exact(t)

		kubectl(t, "delete", "chainindexer", "mixed", "--cascade=foreground")
		exact(t)
		require.NoError(t, node.Trade(10))
		// With Roles alone this time.
		helm(t, "install", release, chart, "--set", "watchNamespaces={"+namespace+"}")
		apply(t, indexer("mixed", "database", honest+", "+clamping))
		await(t, "mixed", backfilled)
		exact(t)
		assert.Equal(t, first, firstChange(t, database.String(), "mixed"), "it resumes, and does not start over")
	})

	t.Run("no secret shows", func(t *testing.T) {
		t.Log("\n" + kubectl(t, "get", "chainindexers", "--output", "wide"))
		password, _ := database.User.Password()
		assertHidden(t, "mixed", apiKey, password, generatedToken(t, "mixed"), node.HTTPURL(), clampingURL)
	})
}

// installPlugin returns what runs kubectl chainindexer.
func installPlugin(t *testing.T) func(args ...string) string {
	folder := t.TempDir()
	output, err := exec.Command("go", "build", "-ldflags", "-w", "-o", filepath.Join(folder, "kubectl-chainindexer"), "../../cmd/chainindexer").CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	return func(args ...string) string {
		output, err := exec.Command("kubectl", slices.Concat([]string{"chainindexer"}, args, []string{"-n", namespace})...).CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
}

func devnetTransfers(node *devnet.Node) (rows []string) {
	for _, log := range node.Logs(node.Tokens()[0]) {
		if log.Topics[0] == devnet.TransferTopic {
			rows = append(rows, transfer(log.BlockNumber, uint64(log.Index), log.BlockHash, log.TxHash, log.Topics[1], log.Topics[2], log.Data))
		}
	}
	return rows
}
