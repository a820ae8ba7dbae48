package controllers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/manifest"
)

const valid = `apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata: {name: rules}
spec:
  chainId: 1
  endpoints: [{name: main, url: "https://rpc.example"}]
  contracts:
    - {name: token, addresses: ["` + token + `"], abi: {standard: erc20}}
`

// dryRun returns what the API server would store.
func dryRun(t *testing.T, text string) (*v1alpha1.ChainIndexer, error) {
	var object unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal([]byte(text), &object))
	object.SetNamespace("default")
	if err := admin.Create(t.Context(), &object, client.DryRunAll); err != nil {
		return nil, err
	}
	var ci v1alpha1.ChainIndexer
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &ci))
	return &ci, nil
}

func TestAPIServerAndLoadApplyTheSameRules(t *testing.T) {
	t.Parallel()
	const ref = "{secretKeyRef: {name: a, key: b}}"
	replace := func(from, to string) string { return strings.Replace(valid, from, to, 1) }
	spec := func(fields string) string { return valid + "  " + fields }
	contract := func(fields string) string { return replace("abi:", fields+", abi:") }
	addresses := `addresses: ["` + token + `"]`

	for _, c := range []struct{ text, refusal string }{
		{valid, ""},
		{spec("headDepth: 0\n  pollInterval: 1m0.5s\n  database: {schema: a_1, readers: [r]}"), ""},
		{contract("startBlock: latest, endBlock: 5, indexes: []"), ""},
		{contract("startBlock: 5, endBlock: 5, allAddresses: false, where: [{arguments: [a], in: [b]}]"), ""},
		{contract("factory: {contract: a, event: E, argument: b}"), ""},
		{replace(addresses, "allAddresses: true"), ""},
		{spec("suspend: true\n  replicas: 2\n  backfill: {workers: 3}\n  monitoring: {otlpEndpoint: 'http://collector:4318'}"), ""},
		{spec("podTemplate: {resources: {limits: {cpu: 2, memory: 2Gi}}, tolerations: [{key: a}], patch: {spec: {schedulerName: b}}}"), ""},

		{contract("startblock: 5"), `unknown field "spec.contracts[0].startblock"`},
		{replace("  chainId: 1\n", ""), "spec.chainId"},
		{replace("rules", strings.Repeat("a", 64)), "at most 63 characters"},
		{replace(`, url: "https://rpc.example"`, ""), "set exactly one of url and urlFrom"},
		{replace("url:", "urlFrom: "+ref+", url:"), "set exactly one of url and urlFrom"},
		{replace("url:", "wsURL: a, wsURLFrom: "+ref+", url:"), "set at most one of wsURL and wsURLFrom"},
		{replace("url:", "readBy: block, url:"), "spec.endpoints[0].readBy"},
		{replace("[{name: main", "[{name: main, url: a}, {name: main"), "Duplicate value"},
		{spec("replicas: 0"), "greater than or equal to 1"},
		{spec("monitoring: {otlpEndpoint: 'https://user:key@collector'}"), "without credentials"},
		{spec("podTemplate: {spec: {}}"), `unknown field "spec.podTemplate.spec"`},
		{spec("database: {sslMode: require, urlFrom: " + ref + "}"), "sslMode goes with host"},
		{spec("database: {host: pg, name: a, usernameFrom: " + ref + ", sslMode: disable, caFrom: " + ref + "}"), "caFrom implies"},
		{spec("headDepth: -1"), "greater than or equal to 0"},
		{spec("pollInterval: 2 seconds"), "such as 500ms or 2s"},
		{spec("pollInterval: 0s"), "such as 500ms or 2s"},
		{spec("pollInterval: 99999999999h"), "such as 500ms or 2s"},
		{spec("database: {host: pg}"), "set either urlFrom, or host with name"},
		{spec("database: {name: app, urlFrom: " + ref + "}"), "set either urlFrom, or host with name"},
		{spec("database: {schema: pg_temp}"), "not start with pg_"},
		{replace("name: token", "name: USDC"), "must start with a lower-case letter"},
		{replace(addresses+", ", ""), "say whose logs to index"},
		{contract("allAddresses: true"), "say whose logs to index"},
		{replace(addresses, "addresses: []"), "at least 1 items"},
		{contract("events: []"), "at least 1 items"},
		{contract("startBlock: 6, endBlock: 5"), "endBlock must not be below startBlock"},
		{contract("startBlock: earliest"), "must be latest, or a block number"},
		{contract("startBlock: 2147483648"), "must be latest, or a block number"},
		{replace("erc20", "erc20, json: '[]'"), "set exactly one of standard"},
		{contract("upgrades: [{fromBlock: 1, abi: {}}]"), "set exactly one of standard"},
		{contract("factories: [{event: E, argument: b}]"), "set exactly one of address and contract"},
		{contract("where: [{arguments: [a]}]"), "set at least one of in, inFrom, min and max"},
		{spec("rollups: [{name: A, values: [{name: a, aggregate: Sum}], from: [{contract: a, event: b}]}]"), "must start with a lower-case letter"},
	} {
		stored, serverErr := dryRun(t, c.text)
		loaded, loadErr := manifest.Load([]string{"-"}, strings.NewReader(c.text))
		if c.refusal != "" {
			assert.ErrorContains(t, serverErr, c.refusal, c.text)
			assert.ErrorContains(t, loadErr, c.refusal, c.text)
		} else if assert.NoError(t, serverErr, c.text) && assert.NoError(t, loadErr, c.text) {
			assert.Equal(t, stored.Spec, loaded.Spec)
		}
	}
}

func TestChainIDCannotChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	w.create()
	assert.EqualValues(t, -1, w.ci.Status.ObservedGeneration, "an empty status must not count as healthy")
	assert.Equal(t, kstatus.InProgressStatus, w.judge())
	before := w.ci.DeepCopy()
	w.ci.Spec.ChainID++
	assert.ErrorContains(t, admin.Patch(t.Context(), w.ci, client.MergeFrom(before)), "chainId cannot be changed")
}

func TestSamplesAreValid(t *testing.T) {
	t.Parallel()
	samples, err := filepath.Glob("../config/samples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, samples)
	withPools, err := filepath.Glob("../config/samples/pools/*.yaml")
	require.NoError(t, err)
	require.Len(t, withPools, len(samples), "each chain has both")
	for _, sample := range append(samples, withPools...) {
		text, err := os.ReadFile(sample)
		require.NoError(t, err)
		ci, err := dryRun(t, string(text))
		require.NoError(t, err, sample)
		_, err = plan.New(&ci.Spec)
		assert.NoError(t, err, sample)
	}
}
