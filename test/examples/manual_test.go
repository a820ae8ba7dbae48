package examples_test

import (
	"bufio"
	"context"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// find returns the first group of each match, of which there must be some.
func find(t *testing.T, pattern, text string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	require.NotEmpty(t, found, pattern)
	return found
}

func blocks(t *testing.T, language, text string) []string {
	t.Helper()
	return find(t, "(?sm)^```"+language+"\n(.*?)^```$", text)
}

// readAll joins the repository's files that match any of the patterns.
func readAll(t *testing.T, patterns ...string) string {
	var all strings.Builder
	for _, pattern := range patterns {
		paths, _ := fs.Glob(os.DirFS("../.."), pattern)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			if !strings.HasSuffix(path, "_test.go") {
				all.WriteString(read(t, path))
			}
		}
	}
	return all.String()
}

func TestTheReadmesManifestAnswersTheManualsQueries(t *testing.T) {
	t.Parallel()
	token := common.HexToAddress("0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913")
	wallet := common.HexToAddress("0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045")
	c := chainAt(t, 8453, 2797221)
	c.MineLogs(fakechain.Transfer(token, alice, wallet, 123456789))
	c.MineEmpty(20)
	ix := harness.New(t, "")
	secret := "---\n{apiVersion: v1, kind: Secret, metadata: {name: base-rpc}, stringData: {url: '" + c.Endpoint().URL() + "'}}\n"
	require.NoError(t, os.WriteFile(ix.File, []byte(blocks(t, "yaml", read(t, "README.md"))[0]+secret), 0o600))
	ix.Once()
	ix.Start()
	ix.AwaitCondition("Ready", "Indexing")

	conn, err := ix.DB.Acquire(t.Context())
	require.NoError(t, err)
	defer conn.Release()
	for _, sql := range blocks(t, "sql", read(t, "docs/schema.md")) {
		answers, err := conn.Conn().PgConn().Exec(t.Context(), sql).ReadAll()
		require.NoError(t, err, sql)
		rows := answers[len(answers)-1].Rows
		require.Len(t, rows, 1, sql)
		assert.Contains(t, rows[0], []byte("123456789"), sql)
	}
	// These have no rows without traces and pools.
	for _, sql := range blocks(t, "sql", readAll(t, "docs/operations.md", "docs/pools.md")) {
		_, err := conn.Exec(t.Context(), strings.ReplaceAll(sql, "0x…", "0x00"))
		assert.NoError(t, err, sql)
	}

	for _, path := range find(t, `(?m)^curl .*'localhost:8080(/.*)'`, readAll(t, "docs/api.md", "docs/feed.md")) {
		ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+ix.Address("listen")+path, nil)
		require.NoError(t, err)
		reply, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		for lines := bufio.NewScanner(reply.Body); !strings.Contains(lines.Text(), "123456789"); {
			require.True(t, lines.Scan(), "%s lacks the transfer: %s", path, reply.Status)
		}
		require.NoError(t, reply.Body.Close())
		cancel()
	}
}

func TestTheQueriesOfTheABIPage(t *testing.T) {
	t.Parallel()
	w, odd := fakechain.Word, common.BytesToHash(common.RightPadBytes([]byte("a\x00b"), 32))
	c := fakechain.New(t)
	c.MineLogs(
		fakechain.Event(alice, fakechain.Words(w(32), w(1), w(7)), fakechain.Topic("OrderFulfilled((uint256)[])")),
		fakechain.Event(bob, fakechain.Words(w(64), w(128), w(3), odd, w(1), w(32), w(32), w(3), odd), fakechain.Topic("Listed(string,(string)[])")))
	c.MineEmpty(200)
	ix := harness.New(t, `chainId: %d
		endpoints: [{name: main, url: %q}]
		contracts:
		- {name: seaport, addresses: [%q], abi: {signatures: ["OrderFulfilled((uint256 amount)[] consideration)"]}}
		- {name: registry, addresses: [%q], abi: {signatures: ["Listed(string name, (string label)[] items)"]}}`, c.ID(), c.Endpoint().URL(), alice, bob)
	ix.Once()
	var rows []string
	for _, sql := range blocks(t, "sql", read(t, "docs/abi.md")) {
		rows = append(rows, ix.Rows(sql)...)
	}
	assert.Equal(t, []string{"7", `\x610062|\x610062`}, rows)
}

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	t.Parallel()
	shell := strings.Join(blocks(t, "sh", readAll(t, "README.md", "docs/*.md")), "")
	for _, line := range find(t, `(?m)^(?:bin/)?chainindexer ([^#|\n]+)`, strings.ReplaceAll(shell, "\\\n", "")) {
		words := strings.Fields(line)
		help, err := harness.Run(t, words[0], "--help")
		require.NoError(t, err, line)
		require.Contains(t, help, "Usage: chainindexer "+words[0])
		for _, word := range words {
			if flag, _, _ := strings.Cut(word, "="); len(flag) > 1 && flag[0] == '-' {
				assert.Regexp(t, " "+flag+`[,=\s]`, help, line)
			}
		}
	}
}

func TestOperationsExplainsEveryReason(t *testing.T) {
	const word = `"((?:[A-Z][a-z]+)+)"`
	code := readAll(t, "api/v1alpha1/*.go", "controllers/status.go", "indexer/*.go", "indexer/ingest/*.go", "indexer/pools/*.go", "indexer/signals/*.go")
	lines := strings.Join(find(t, `(?m)^([^/\n]*(?:[rR]eason|\bcondition\().*)$`, code), "\n")
	reasons := append(find(t, word, lines), find(t, word, readAll(t, "indexer/probe/result.go", "indexer/pools/status.go"))...)
	require.Greater(t, len(reasons), 30)
	_, troubleshooting, _ := strings.Cut(read(t, "docs/operations.md"), "\n## Troubleshooting")
	for _, reason := range reasons {
		assert.True(t, strings.Contains(troubleshooting, "`"+reason+"`"), "it lacks %s", reason)
	}
}
