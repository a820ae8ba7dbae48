//go:build install

// Package install_test takes what `make dist` wrote, and a clone, as a user would.
package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	checkout = "../.."
	release  = checkout + "/dist/release"
)

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", cmd, &stderr)
	return strings.TrimSpace(string(out))
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	return output(t, cmd)
}

// publicDir is a folder that every user may enter, which t.TempDir is not.
func publicDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "chainindexer-install")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o755))
	return dir
}

func released(t *testing.T, pattern string) []string {
	files, err := filepath.Glob(filepath.Join(release, pattern))
	require.NoError(t, err)
	require.NotEmpty(t, files, "make dist wrote no %s", pattern)
	return files
}

func fromRelease(t *testing.T) (binary string) {
	dir := publicDir(t)
	run(t, "", "tar", "-xzf", released(t, "*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")[0], "-C", dir)
	return filepath.Join(dir, "chainindexer")
}

// fromClone leaves nothing of the clone for the binary to lean on.
func fromClone(t *testing.T) (binary string) {
	origin, err := filepath.Abs(checkout)
	require.NoError(t, err)
	clone, dir := t.TempDir(), publicDir(t)
	run(t, "", "git", "clone", "--quiet", "file://"+origin, clone)
	// With these two settings it shares the release's compiled packages.
	t.Setenv("CGO_ENABLED", "0")
	t.Setenv("GOBIN", dir)
	run(t, clone, "go", "install", "-trimpath", "-buildvcs=true", "./cmd/chainindexer")
	require.NoError(t, os.RemoveAll(clone))
	return filepath.Join(dir, "chainindexer")
}

func TestEveryFileHasItsChecksum(t *testing.T) {
	checked := run(t, release, "shasum", "-a", "256", "--check", "checksums.txt")
	assert.Equal(t, len(released(t, "*"))-1, strings.Count(checked, ": OK"))
}

func TestTheBareCRDIsTheCharts(t *testing.T) {
	assert.Equal(t, run(t, "", "tar", "-xzOf", released(t, "*.tgz")[0], "chainindexer/files/crd.yaml"), run(t, release, "cat", "crd.yaml"))
}

func TestOneVersion(t *testing.T) {
	version := strings.TrimPrefix(run(t, "", fromRelease(t), "version"), "chainindexer ")
	require.Regexp(t, `^v\d+\.\d+\.\d+`, version)
	assert.Len(t, released(t, "chainindexer_"+version+"_*"), len(released(t, "chainindexer_*")))

	chart := released(t, "chainindexer-"+version[1:]+".tgz")[0]
	assert.Contains(t, run(t, "", "tar", "-xzOf", chart, "chainindexer/Chart.yaml"), "appVersion: "+version+"\n")
	assert.Contains(t, run(t, "", "tar", "-xzOf", chart, "chainindexer/values.yaml"), "tag: "+version+"\n")

	manifest, err := os.ReadFile(released(t, "install.yaml")[0])
	require.NoError(t, err)
	images := regexp.MustCompile(`image: "(.+)"(?s:.*)"--image=(.+)"`).FindStringSubmatch(string(manifest))
	require.NotNil(t, images)
	assert.Equal(t, images[1], images[2], "the operator's image, and the indexers'")
	tag, err := name.NewTag(images[1])
	require.NoError(t, err)
	assert.Equal(t, version, tag.TagStr())

	for _, file := range released(t, "*.image.tar") {
		image, err := tarball.ImageFromPath(file, &tag)
		require.NoError(t, err)
		config, err := image.ConfigFile()
		require.NoError(t, err)
		unpack := exec.CommandContext(t.Context(), "tar", "-xOf", "-", "chainindexer")
		unpack.Stdin = mutate.Extract(image)
		archive := released(t, "*_linux_"+config.Architecture+".tar.gz")[0]
		assert.True(t, output(t, unpack) == run(t, "", "tar", "-xzOf", archive, "chainindexer"), "%s has another binary than %s", file, archive)
	}
}
