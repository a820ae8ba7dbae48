// Package realdata loads recordings of real chains from $CHAININDEXER_SHARED/realdata.
// A test that calls it is skipped when that variable is unset.
package realdata

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Dir returns the folder of the recordings.
func Dir(t testing.TB) string {
	t.Helper()
	shared := os.Getenv("CHAININDEXER_SHARED")
	if shared == "" {
		t.Skip("CHAININDEXER_SHARED is not set")
	}
	return filepath.Join(shared, "realdata")
}

// Read returns the content of a file below Dir, uncompressed.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(Dir(t), path))
	require.NoError(t, err)
	if filepath.Ext(path) != ".gz" {
		return content
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(content))
	require.NoError(t, err, path)
	content, err = io.ReadAll(unzipped)
	require.NoError(t, err, path)
	return content
}

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := fs.Glob(os.DirFS(Dir(t)), pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, "no file matches %s", pattern)
	return paths
}

// BlockID names a block among those of all chains.
type BlockID struct{ ChainID, Number uint64 }

// Block is a header with all its receipts, as JSON-RPC results.
type Block struct {
	BlockID
	Path     string          // below Dir
	Header   json.RawMessage `json:"block"`
	Receipts json.RawMessage
	// RootRecomputes and BloomRecomputes are the README's findings, system receipts left out.
	RootRecomputes, BloomRecomputes bool
}

// Blocks returns every block that has receipts: those of blocks/ and converted/, and two that are put together
// from an export in expected/.
func Blocks(t testing.TB) []Block {
	t.Helper()
	readme := string(Read(t, "README.md"))
	var blocks []Block
	for _, path := range append(glob(t, "blocks/*/*.json.gz"), glob(t, "converted/*/*.json.gz")...) {
		b := Block{Path: path}
		require.NoError(t, json.Unmarshal(Read(t, path), &b), path)
		b.Number = parseUint(t, strings.TrimSuffix(filepath.Base(path), ".json.gz"))

		const bloomColumn, rootColumn = 4, 5 // counted from the one after the number
		_, row, found := strings.Cut(readme, fmt.Sprintf("(%d) | %d |", b.ChainID, b.Number))
		require.True(t, found, "the README has no row for %s", path)
		columns := strings.SplitN(row, "|", rootColumn+2)
		b.BloomRecomputes = !strings.Contains(columns[bloomColumn], "**no**")
		b.RootRecomputes = !strings.Contains(columns[rootColumn], "**no**")
		blocks = append(blocks, b)
	}
	return append(blocks, exportedBlocks(t)...)
}

// ByChain groups blocks by their chain's id.
func ByChain(blocks []Block) map[uint64][]Block {
	groups := map[uint64][]Block{}
	for _, b := range blocks {
		groups[b.ChainID] = append(groups[b.ChainID], b)
	}
	return groups
}

// Run is a stretch of blocks recorded at a chain's head, reorgs included.
type Run struct {
	ChainID uint64
	Path    string  // below Dir
	Entries []Entry `json:"blocks"` // in the order first served, so a block can come before its parent
}

// Entry is a header with all its logs, as JSON-RPC results. Logs is null where no answer was recorded.
type Entry struct {
	Header   json.RawMessage `json:"block"`
	Logs     json.RawMessage
	Orphaned bool
}

// Runs returns the runs of runs/.
func Runs(t testing.TB) []Run {
	t.Helper()
	var runs []Run
	for _, path := range glob(t, "runs/*/*.json.gz") {
		run := Run{Path: path}
		require.NoError(t, json.Unmarshal(Read(t, path), &run), path)
		runs = append(runs, run)
	}
	return runs
}

func parseUint(t testing.TB, decimal string) uint64 {
	t.Helper()
	n, err := strconv.ParseUint(decimal, 10, 64)
	require.NoError(t, err)
	return n
}

func readLines[T any](t testing.TB, path string) []T {
	t.Helper()
	var rows []T
	for line := range bytes.Lines(Read(t, path)) {
		var row T
		require.NoError(t, json.Unmarshal(line, &row), path)
		rows = append(rows, row)
	}
	return rows
}
