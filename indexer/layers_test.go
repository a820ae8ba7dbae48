package indexer

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/chainindexer/chainindexer/"

// productPackages returns the folders that have Go code, but for those of tests and tools.
func productPackages(t *testing.T) (folders []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(".."), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case entry.IsDir() && (path == "test" || path == "hack" || entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !slices.Contains(folders, filepath.Dir(path)):
			folders = append(folders, filepath.Dir(path))
		}
		return nil
	}))
	return folders
}

func TestEachPackageImportsOnlyThoseAboveItInTheManual(t *testing.T) {
	page, err := os.ReadFile("../docs/architecture.md")
	require.NoError(t, err)
	var layers []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\|").FindAllSubmatch(page, -1) {
		layers = append(layers, string(row[1]))
	}
	require.ElementsMatch(t, productPackages(t), layers, "the table of packages")

	for i, layer := range layers {
		pkg, err := build.ImportDir(filepath.Join("..", layer), 0)
		require.NoError(t, err)
		for _, path := range pkg.Imports {
			if strings.HasPrefix(layer, "indexer") {
				assert.NotRegexp(t, `client-go|controller-runtime`, path, layer)
			}
			if name, ours := strings.CutPrefix(path, module); ours {
				assert.True(t, slices.Contains(layers[:i], name), "%s imports %s", layer, name)
			}
		}
	}
}
