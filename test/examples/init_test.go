package examples_test

import (
	"fmt"
	"math/big"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/manifest"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

const transferEvent = "Transfer(address indexed from, address indexed to, uint256 value)"

// initialize runs init, which must succeed, and returns its manifest, the spec in it and what it said beside.
func initialize(t *testing.T, url string, address chain.Address, flags ...string) (text string, spec v1alpha1.ChainIndexerSpec, notes string) {
	t.Helper()
	var stderr strings.Builder
	cmd := harness.Command(t, append([]string{"init", "--rpc", url, "--address", address.Hex()}, flags...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	require.NotContains(t, stderr.String(), fakechain.Secret)
	resource, _, _ := strings.Cut(string(out), "\n---\n")
	require.NotContains(t, resource, fakechain.Secret)
	ci, err := manifest.Load([]string{"-"}, strings.NewReader(string(out)))
	require.NoError(t, err, string(out))
	return string(out), ci.Spec, stderr.String()
}

// withToken returns an endpoint of a short chain on which every address has code.
func withToken(t *testing.T, faults ...func(*fakechain.Faults)) *fakechain.Endpoint {
	c := fakechain.New(t, fakechain.ChainID(1))
	c.MineEmpty(60)
	c.OnGetCode(func(chain.Header, chain.Address) ([]byte, error) { return []byte{1}, nil })
	return c.Endpoint(faults...)
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

func TestInitThenRunOnGoEthereum(t *testing.T) {
	t.Parallel()
	node, err := devnet.Start(devnet.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, node.Close()) })
	node.SetFinalityDepth(2)
	require.NoError(t, node.Trade(12))
	emitter, err := node.DeployEmitter()
	require.NoError(t, err)
	deployed := node.Head().Number.Uint64()
	for value := range uint64(5) { // the last is in the tip
		topics := []chain.Hash{devnet.TransferTopic, fakechain.AddressWord(alice), fakechain.AddressWord(bob)}
		require.NoError(t, node.Mine(devnet.Emit(emitter, topics, fakechain.Words(fakechain.Word(value)))))
	}
	clamping := httptest.NewServer(devnet.Clamping(node))
	t.Cleanup(clamping.Close)

	for name, test := range map[string]struct {
		url     string
		address chain.Address
		abi     []string
		want    []string
	}{
		"a later contract": {node.HTTPURL(), emitter, []string{"--event", transferEvent}, []string{fmt.Sprintf("startBlock: %d\n", deployed)}},
		"a node that fails open": {
			clamping.URL, node.Tokens()[0], []string{"--standard", "erc20"}, []string{"startBlock: 1\n", "readBy: Block\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ix := harness.New(t, "")
			ix.File = filepath.Join(t.TempDir(), "new.yaml")
			out, err := harness.Run(t, append([]string{"init", "--rpc", test.url, "--address", test.address.Hex(), "--name", "Test", "-o", ix.File}, test.abi...)...)
			require.NoError(t, err, out)
			info, err := os.Stat(ix.File)
			require.NoError(t, err)
			assert.EqualValues(t, 0o600, info.Mode())
			text, err := os.ReadFile(ix.File)
			require.NoError(t, err)
			for _, line := range test.want {
				assert.Contains(t, string(text), line)
			}

			ix.Once()
			var want []string
			for _, l := range node.Logs(test.address) {
				if l.Topics[0] == devnet.TransferTopic {
					want = append(want, row(l.BlockNumber, l.Index, l.TxHash, chain.Address(l.Topics[2][12:]), new(big.Int).SetBytes(l.Data)))
				}
			}
			require.NotEmpty(t, want)
			assert.Equal(t, want, ix.Rows(`SELECT block_number, log_index, hex(tx_hash), hex("to"), value FROM test_transfer ORDER BY 1, 2`))
		})
	}
}

func TestInitKeepsOnlyTheEventsOfAnArtifact(t *testing.T) {
	t.Parallel()
	const artifact = `{"bytecode": "0xfeedface", "abi": [
		{"type": "function", "name": "withdraw", "inputs": []},
		{"type": "event", "name": "Ping", "inputs": []},
		{"type": "event", "name": "transfer", "anonymous": true, "inputs": [{"type": "string", "indexed": true}, {"name": "to", "type": "address"}]},
		{"type": "event", "name": "Filled", "inputs": [{"name": "id", "type": "bytes32", "indexed": true}, {"name": "legs", "type": "tuple[2][]",
			"components": [{"name": "memo", "type": "string"}, {"name": "pair", "type": "tuple", "components": [{"type": "address"}, {"type": "bool"}]}]}]}]}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(artifact) // as PowerShell saves it
	require.NoError(t, err)
	_, spec, _ := initialize(t, withToken(t).URL(), usdc, "--abi", tempFile(t, utf16))

	signatures := spec.Contracts[0].ABI.Signatures
	assert.Equal(t, []string{
		"event Filled(bytes32 indexed id, (string memo, (address, bool) pair)[2][] legs)",
		"event Ping()",
		"event transfer(string indexed, address to) anonymous",
	}, signatures)
	given, err := decode.Load(decode.Source{JSON: artifact})
	require.NoError(t, err)
	kept, err := decode.Load(decode.Source{Signatures: signatures})
	require.NoError(t, err)
	for i, event := range given.Events {
		assert.Equal(t, event.Layout, kept.Events[i].Layout)
		assert.Equal(t, event.Columns, kept.Events[i].Columns)
	}
}

func TestInitCarriesTheEndpointOver(t *testing.T) {
	t.Parallel()
	url := withToken(t).URL() + `?a="b"&c=\d`
	text, spec, _ := initialize(t, url, usdc, "--standard", "erc20", "--name", "no",
		"-H", "X-Key: "+fakechain.Secret, "-H", `X-Note: "a" # b`, "--max-requests-per-second", "5000")
	assert.EqualValues(t, 1, spec.ChainID)
	assert.Nil(t, spec.HeadDepth)
	assert.Equal(t, "no", spec.Contracts[0].Name)
	endpoint := spec.Endpoints[0]
	assert.Equal(t, url, endpoint.URL)
	assert.Equal(t, map[string][]string{"X-Key": {fakechain.Secret}, "X-Note": {`"a" # b`}}, endpoint.Headers)
	assert.Contains(t, text, "maxRequestsPerSecond: 5000\n")
	assert.NotContains(t, text, "readBy")

	forKubernetes := strings.Replace(text, "# database:", "database:", 1) +
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: postgres-app}, stringData: {uri: 'postgres://db/chain'}}"
	ci, err := manifest.Load([]string{"-"}, strings.NewReader(forKubernetes))
	require.NoError(t, err)
	assert.Equal(t, "postgres://db/chain", ci.Spec.Database.URL)
}

func TestInitFollowsALocalForkToItsTip(t *testing.T) {
	t.Parallel()
	text, _, notes := initialize(t, withToken(t, func(f *fakechain.Faults) { f.Clamp = true }).URL(), usdc, "--standard", "erc20")
	for _, setting := range []string{"readBy: Block", "headDepth: 0"} {
		assert.Contains(t, text, setting+"\n")
		assert.Contains(t, notes, setting)
	}
}

func TestInitRefuses(t *testing.T) {
	t.Parallel()
	empty := fakechain.New(t)
	empty.MineEmpty(60)
	url, taken := withToken(t).URL(), tempFile(t, "mine")
	for want, flags := range map[string][]string{
		"there is no contract at " + usdc.Hex() + " on chain 31337": {"--standard", "erc20", "--rpc", empty.Endpoint().URL()},

		"Unreachable":                 {"--standard", "erc20", "--rpc", withToken(t, func(f *fakechain.Faults) { f.Down = true }).URL()},
		"http://":                     {"--standard", "erc20", "--rpc", empty.Endpoint().WSURL()},
		"checksum":                    {"--standard", "erc20", "--address", strings.Replace(usdc.Hex(), "A", "a", 1)},
		"init overwrites nothing":     {"--standard", "erc20", "-o", taken},
		"must start with a letter":    {"--standard", "erc20", "--name", "a: b"},
		"pg_":                         {"--standard", "erc20", "--name", "pg_token"},
		"both need the view raw_logs": {"--event", "Logs()", "--name", "raw"},
		"the standards are":           {"--standard", "erc21"},
		"is a function":               {"--event", "transfer(address,uint256)"},
		"is empty":                    {"--abi", tempFile(t, "")},
		"the ABI has no events":       {"--abi", tempFile(t, "[]")},
		"can't be used together":      {"--standard", "erc20", "--event", transferEvent},
		"missing flags":               {},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "new.yaml")
			out, err := harness.Run(t, append([]string{"init", "--rpc", url, "--address", usdc.Hex(), "-o", file}, flags...)...)
			require.Error(t, err)
			assert.Contains(t, out, want)
			assert.NotContains(t, out, fakechain.Secret)
			assert.NoFileExists(t, file)
			content, err := os.ReadFile(taken)
			require.NoError(t, err)
			assert.Equal(t, "mine", string(content))
		})
	}
}
