package manifest_test

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/manifest"
)

const (
	alice  = "0x00000000000000000000000000000000000a11ce"
	secret = "s3cret"

	minimal = `apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata: {name: my-chain.eu}
spec:
  chainId: 1
  endpoints:
    - name: main
      url: https://rpc.example/` + secret + `
  contracts:
    - name: token
      abi: {standard: erc20}
      addresses: ["` + alice + `"]
`

	referring = `apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata: {name: base, namespace: prod}
spec:
  chainId: 1
  endpoints:
    - name: main
      urlFrom: {secretKeyRef: {name: rpc, key: url}}
      wsURLFrom: {secretKeyRef: {name: rpc, key: ws}}
      headersFrom: {secretKeyRef: {name: rpc, key: headers}}
  database:
    host: pg:5433
    name: my db
    usernameFrom: {secretKeyRef: {name: pg, key: username}}
    passwordFrom: {secretKeyRef: {name: pg, key: password}}
    schema: elsewhere
  contracts:
    - name: token
      addresses: ["0x01"]
      addressesFrom: [{configMapKeyRef: {name: lists, key: tokens}}]
      abi: {configMapKeyRef: {name: lists, key: abi}}
      upgrades: [{fromBlock: 9, abi: {configMapKeyRef: {name: lists, key: abi}}}]
      where: [{arguments: [to], inFrom: [{configMapKeyRef: {name: lists, key: empty}}]}]
`
	rpcSecret = `---
apiVersion: v1
kind: Secret
metadata: {name: rpc}
stringData:
  url: |
    https://rpc.example/` + secret + `
  ws: "\uFEFFwss://rpc.example\r\n"
  headers: "authorization: Bearer a:b\r\n\r\nX-Team: one\nX-Team: two\n"
`
	pgSecret = `---
apiVersion: v1
kind: Secret
metadata: {name: pg, namespace: prod}
data: {username: YXBwCg==}
stringData: {password: " p@ss/:#?%\n"}
`
	lists = `---
apiVersion: v1
kind: ConfigMap
metadata: {name: lists}
data:
  abi: "[]"
  empty: "# nobody yet"
  tokens: "0x02, 0x03 # not 0x09\r\n\t0x04"
`
	everything = referring + rpcSecret + pgSecret + lists
)

func load(text string, options ...manifest.Option) (*v1alpha1.ChainIndexer, error) {
	return manifest.Load([]string{"-"}, strings.NewReader(text), options...)
}

func mustLoad(t *testing.T, text string) *v1alpha1.ChainIndexer {
	t.Helper()
	ci, err := load(text)
	require.NoError(t, err)
	return ci
}

func edit(text, from, to string) string { return strings.Replace(text, from, to, 1) }

func TestDefaultsLeaveThePresetsAlone(t *testing.T) {
	ci := mustLoad(t, minimal)
	assert.Equal(t, "default", ci.Namespace)
	assert.Equal(t, "my_chain_eu", ci.SchemaName())
	assert.Equal(t, v1alpha1.ReadByRange, ci.Spec.Endpoints[0].ReadBy)
	assert.Equal(t, v1alpha1.VerifySampled, ci.Spec.Verification.Mode)
	assert.Nil(t, ci.Spec.HeadDepth)
	assert.Nil(t, ci.Spec.Contracts[0].Indexes)
	assert.Equal(t, &[][]string{}, mustLoad(t, minimal+"      indexes: []").DeepCopy().Spec.Contracts[0].Indexes)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(minimal)
	require.NoError(t, err)
	want := mustLoad(t, minimal)
	for name, text := range map[string]string{
		"byte order mark":  "\uFEFF" + minimal,
		"joined files":     "\uFEFFkind: Namespace\n\uFEFF---\n\uFEFF" + minimal,
		"UTF-16":           utf16,
		"CRLF":             strings.ReplaceAll(minimal, "\n", "\r\n"),
		"unquoted address": strings.ReplaceAll(minimal, `"`, ""),
		"empty fields":     minimal + "      events:\n  headDepth:\n  verification:\n",
		"other documents":  "---\n# nothing\n---\nkind: Namespace\n---\n" + minimal + "---\n",
		"merge key":        edit(minimal, `addresses: ["`+alice+`"]`, "<<: {addresses: ["+alice+"]}"),
		"kubectl get": "kind: List\nitems:\n- " + strings.ReplaceAll(
			edit(minimal, "{name:", "{uid: x, generation: 3, name:")+"status: {headBlock: 7}", "\n", "\n  "),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, mustLoad(t, text)) })
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	const huge = "115792089237316195423570985008687907853269984665640564039457584007913129639935"
	contract := mustLoad(t, minimal+`      startBlock: 0100
      endBlock: 1_000
      allAddresses: no
      where: [{arguments: [value], in: [&a `+alice+`, *a, true, 007], min: -1, max: `+huge+`}]
      upgrades: [{fromBlock: 0x10, abi: {json: [{"type": "event", "name": "Ping", "anonymous": false}]}}]
`).Spec.Contracts[0]
	assert.Equal(t, 100, contract.StartBlock.IntValue())
	assert.EqualValues(t, 1000, *contract.EndBlock)
	assert.Equal(t, v1alpha1.Condition{Arguments: []string{"value"}, In: []string{alice, alice, "true", "007"}, Min: "-1", Max: huge}, contract.Where[0])
	assert.EqualValues(t, 16, contract.Upgrades[0].FromBlock)
	assert.JSONEq(t, `[{"type": "event", "name": "Ping", "anonymous": false}]`, contract.Upgrades[0].ABI.JSON)
}

func TestReferencesAreResolved(t *testing.T) {
	spec := mustLoad(t, everything).Spec
	assert.Equal(t, "https://rpc.example/"+secret, spec.Endpoints[0].URL)
	assert.Equal(t, "wss://rpc.example", spec.Endpoints[0].WSURL)
	assert.Equal(t, map[string][]string{"Authorization": {"Bearer a:b"}, "X-Team": {"one", "two"}}, spec.Endpoints[0].Headers)

	db, err := url.Parse(spec.Database.URL)
	require.NoError(t, err)
	assert.Equal(t, url.UserPassword("app", " p@ss/:#?%"), db.User)
	assert.Equal(t, "pg:5433/my db", db.Host+db.Path)

	contract := spec.Contracts[0]
	assert.Equal(t, []string{"0x01", "0x02", "0x03", "0x04"}, contract.Addresses)
	assert.Equal(t, "[]", contract.ABI.JSON)
	assert.Equal(t, "[]", contract.Upgrades[0].ABI.JSON)
	assert.Empty(t, contract.Where[0].In)
	assert.NotEmpty(t, contract.Where[0].InFrom, "an empty watchlist can be told from none")
}

func TestWatchlistSavedAsUTF16(t *testing.T) {
	list, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte("0x02\r\n0x03\r\n"))
	require.NoError(t, err)
	text := edit(everything, "  tokens:", "binaryData:\n  tokens: "+base64.StdEncoding.EncodeToString(list)+"\n#")
	assert.Equal(t, []string{"0x01", "0x02", "0x03"}, mustLoad(t, text).Spec.Contracts[0].Addresses)
}

func TestDatabaseURLStandsInForItsSecrets(t *testing.T) {
	ci, err := load(referring+rpcSecret+lists, manifest.WithDatabaseURL("postgres://local"))
	require.NoError(t, err)
	assert.Equal(t, &v1alpha1.Database{URL: "postgres://local", Schema: "elsewhere"}, ci.Spec.Database)
}

func TestFolderAsTheKubeletMountsIt(t *testing.T) {
	folder := t.TempDir()
	for path, text := range map[string]string{
		"..data/manifest.yaml":           referring + rpcSecret,
		"..data/configmaps/lists/abi":    "[]",
		"..data/configmaps/lists/empty":  "",
		"..data/configmaps/lists/tokens": "0x02 0x03 0x04",
		"pg.YML":                         pgSecret,
		"abi.json":                       "[]",
		"notes.txt":                      "{",
		".#manifest.yaml":                "{",
	} {
		path = filepath.Join(folder, path)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	for _, name := range []string{"manifest.yaml", "configmaps"} {
		require.NoError(t, os.Symlink("..data/"+name, filepath.Join(folder, name)))
	}
	ci, err := manifest.Load([]string{folder}, nil)
	require.NoError(t, err)
	assert.Equal(t, mustLoad(t, everything), ci)
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{minimal + "      startblock: 5", `standard input: line 13: unknown field "spec.contracts[0].startblock"; the fields there are abi, `},
		{edit(minimal, "{name:", "{namespce: x, name:"), `unknown field "metadata.namespce"`},
		{edit(minimal, "- name: main\n      url: https://rpc.example/"+secret, "- {name: main, url:https://rpc.example/"+secret+"}"), "put a space after the colon"},
		{minimal + "  chainId: 2", `"chainId" already defined`},
		{minimal + "      endBlock: 20.000", "line 13: spec.contracts[0].endBlock is 20.000"},
		{minimal + "      startBlock: 2.000", "without a dot"},
		{"kind: Namespace\n" + minimal, "between two objects goes a line ---"},
		{minimal + "\tx", "line 13"},
		{edit(minimal, "spec:", "spec: &a\n  <<: *a"), "contains itself"},
		{edit(minimal, "chainId: 1", "chainId: 99999999999999999999"), "spec.chainId"},
		{edit(minimal, "kind: ChainIndexer", "kind: Chainindexer"), `the kinds found are ["Chainindexer"]`},
		{edit(minimal, "v1alpha1", "v1"), "must be chainindexer.dev/v1alpha1"},
		{edit(minimal, "my-chain.eu", "My_Chain"), `metadata.name is "My_Chain"`},
		{minimal + "---\n" + minimal, "one process runs one ChainIndexer"},
		{edit(minimal, "https://", "wss://"), "a WebSocket goes in wsURL"},
		{edit(minimal, "url:", "urlFrom:"), "spec.endpoints[0].urlFrom must be of type object"},
		{referring, `spec.endpoints[0].urlFrom: Secret "rpc": not found`},
		{referring + rpcSecret + pgSecret, `spec.contracts[0].addressesFrom[0]: ConfigMap "lists": not found`},
		{edit(everything, "pg, namespace: prod", "pg, namespace: test"), `Secret "pg": not found`},
		{edit(everything, "key: ws}", "key: wss}"), `key "wss" of Secret "rpc": not found; its keys are ["headers" "url" "ws"]`},
		{edit(everything, "stringData:\n", "data:\n"), "plain text goes under stringData"},
		{edit(everything, "data: {username: YXBwCg==}", "data: "+secret), "must map each key"},
		{edit(everything, "X-Team: one", secret), "line 3 is not a header"},
		{edit(everything, `abi: "[]"`, `abi: ""`), `key "abi" of ConfigMap "lists": the value is empty`},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := load(c.text)
			require.ErrorContains(t, err, c.want)
			assert.NotContains(t, err.Error(), secret)
		})
	}
}
