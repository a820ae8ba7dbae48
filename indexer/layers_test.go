package indexer

import (
	"go/build"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachPackageImportsOnlyThoseAboveIt(t *testing.T) {
	layers := []string{"chain", "metrics", "verify", "decode", "plan", "rpc", "probe", "fetch", "store", "ingest", "query", "feed", "dex", "pools", "signals", "server", "."}
	for i, layer := range layers {
		if _, err := os.Stat(layer); err != nil {
			continue
		}
		pkg, err := build.ImportDir(layer, 0)
		require.NoError(t, err)
		for _, path := range pkg.Imports {
			assert.NotRegexp(t, `client-go|controller-runtime|chainindexer/(controllers|manifest|cmd)`, path, layer)
			if _, name, ours := strings.Cut(path, "chainindexer/indexer/"); ours {
				name, _, _ = strings.Cut(name, "/")
				assert.True(t, slices.Contains(layers[:i], name), "%s imports %s", layer, name)
			}
		}
	}
}
