// Package stack runs a real Prometheus and a real OpenTelemetry Collector for a test. Both must be on PATH.
package stack

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

type fields = map[string]any

// startProgram runs a server until the test ends, and shows its output if the test fails.
func startProgram(t *testing.T, program string, args ...string) {
	var output strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	require.NoError(t, cmd.Start(), "make e2e-tools installs it")
	t.Cleanup(func() {
		_ = cmd.Wait() // it was killed
		if t.Failed() {
			t.Log(program, output.String())
		}
	})
}

func writeYAML(t *testing.T, value any) string {
	content, err := yaml.Marshal(value)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}
