// Package examples_test runs the manual through the binary: its manifests, its queries and its commands.
package examples_test

import (
	"bytes"
	"encoding/json"
	"math/big"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/realdata"
)

func TestMain(m *testing.M) { harness.Main(m) }

// read returns a file of the repository.
func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile("../../" + path)
	require.NoError(t, err)
	return string(text)
}

// fenced returns the first block of a language under a heading of the examples.
func fenced(t *testing.T, heading, language string) string {
	t.Helper()
	match := regexp.MustCompile("(?sm)^#+ " + heading + "$.*?^```" + language + "\n(.*?)^```$").FindStringSubmatch(read(t, "docs/examples.md"))
	require.NotNil(t, match, "the page has no %s under %q", language, heading)
	return match[1]
}

// chainAt returns a chain that is empty up to 100 blocks past a height, early on 2024-01-01.
func chainAt(t *testing.T, id, height uint64) *fakechain.Chain {
	t.Helper()
	header, err := json.Marshal(&types.Header{
		Number: new(big.Int).SetUint64(height), Time: 1_704_067_200, Difficulty: new(big.Int), ReceiptHash: types.EmptyReceiptsHash,
	})
	require.NoError(t, err)
	header = append([]byte(`{"transactions":[],`), header[1:]...)
	block := realdata.Block{Header: header, Receipts: []byte("[]")}
	block.ChainID, block.Number = id, height
	return fakechain.Recorded(t, block)
}

// runExample indexes the chain with an example's manifest, changed in nothing but the URL, and returns the rows of
// each of its queries.
func runExample(t *testing.T, heading string, c *fakechain.Chain) (results [][]string) {
	t.Helper()
	c.MineEmpty(20) // past headDepth and finality
	secret := strings.Replace(fenced(t, "Examples", "yaml"), "https://ethereum.example.com/KEY", c.Endpoint().URL(), 1)
	require.NotContains(t, secret, "https://", "the page's URL has changed")
	ix := harness.New(t, "")
	require.NoError(t, os.WriteFile(ix.File, []byte(secret+"---\n"+fenced(t, heading, "yaml")), 0o600))
	ix.Once()

	conn, err := ix.DB.Acquire(t.Context())
	require.NoError(t, err)
	defer conn.Release()
	answers, err := conn.Conn().PgConn().Exec(t.Context(), fenced(t, heading, "sql")).ReadAll()
	require.NoError(t, err)
	for _, answer := range answers {
		if !answer.CommandTag.Select() {
			continue
		}
		var rows []string
		for _, row := range answer.Rows {
			rows = append(rows, string(bytes.Join(row, []byte("|"))))
		}
		results = append(results, rows)
	}
	return results
}
