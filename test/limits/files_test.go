package limits_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// manifest lacks the end of its last contract.
func manifest(t *testing.T) string {
	endpoint := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(endpoint.Close)
	return `apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata: {name: test}
spec:
  chainId: 1
  endpoints: [{name: main, url: "` + endpoint.URL + `"}]
  contracts:
    - name: token
      allAddresses: true
      `
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestManifests(t *testing.T) {
	t.Parallel()
	multiplying := "&a0 [x,x,x,x,x,x,x,x,x]"
	for i := range 20 {
		multiplying += fmt.Sprintf(", &a%d [%s]", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	start := manifest(t)
	for name, c := range map[string]struct{ ending, want string }{
		"aliases that multiply": {"abi: {json: [" + multiplying + "]}", "with its aliases followed"},
		"aliases of long text":  {"events: [&a " + strings.Repeat("x", 1<<18) + strings.Repeat(", *a", 500) + "]", "with its aliases followed"},
		"nesting":               {"abi: {json: " + nested(300) + "}", "nests more than 256 deep"},
		"far deeper nesting":    {"abi: {json: " + nested(100_000) + "}", "exceeded max depth"},
		"tiny values":           {"events: [" + strings.Repeat("x,", 2_000_000) + "]", "more than 1000000 of the marks"},
		"many keys":             {"abi: {" + numbered("k%d: 1,", 3000) + "}", "more than 2048 keys"},
		"repeated keys":         {"abi: {" + strings.Repeat("k: 1,", 2000) + "}", `"k" already defined`},
		"unknown keys":          {"abi: {" + numbered("k%d: 1,", 2000) + "}", `unknown field "spec.contracts[0].abi.k0"`},
		"items of a wrong type": {"addresses: [" + strings.Repeat("[],", 30_000) + "]", "addresses[0] must be one value"},
		"too many items":        {"transactionFields: [" + numbered("f%d,", 30_000) + "]", "at most 16 items"},
	} {
		t.Run(name, func(t *testing.T) {
			requireRefusal(t, c.want, strings.NewReader(start+c.ending), "run", "-f", "-", "--data-dir", t.TempDir())
		})
	}
	t.Run("no end", func(t *testing.T) {
		requireRefusal(t, "more than 32 MiB", endless(start, "# more\n"), "run", "-f", "-", "--data-dir", t.TempDir())
	})
}

func TestABIs(t *testing.T) {
	t.Parallel()
	event := func(inputs string) string { return `{"type":"event","name":"E","inputs":[` + inputs + `]}` }
	for name, c := range map[string]struct{ abi, want string }{
		"size":          {strings.Repeat("x", 33<<20), "more than 32 MiB"},
		"wrappers":      {strings.Repeat(`{"abi":`, 100) + "[]" + strings.Repeat("}", 100), "outer 12 levels"},
		"nested JSON":   {strings.Repeat("[", 100_000), "exceeded max depth"},
		"tiny inputs":   {event(strings.Repeat("{},", 300_000) + "{}"), "more than 250000 commas"},
		"events":        {"[" + numbered(`"E%d()",`, 3000) + `"F()"]`, "more than 2048 events"},
		"nested tuples": {`["E` + strings.Repeat("(", 5000) + "bool" + strings.Repeat(")", 5000) + `"]`, "more than 16 deep"},
		"a huge array":  {event(`{"type":"bool[99999][99999]"}`), "takes more than"},
		"open comments": {`["E(` + strings.Repeat("/* ", 20_000) + `"]`, `expected a type, found "/* `},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			abis := filepath.Join(folder, "configmaps", "abis")
			require.NoError(t, os.MkdirAll(abis, 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(abis, "abi"), []byte(c.abi), 0o600))
			text := manifest(t) + "abi: {configMapKeyRef: {name: abis, key: abi}}"
			requireRefusal(t, c.want, strings.NewReader(text), "run", "-f", "-", "-f", folder, "--data-dir", t.TempDir())
		})
	}
}
