// Package harness drives the chainindexer binary as a user does: with a manifest, commands, signals, HTTP and SQL.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

var binary string

// Main builds the binary, with the race detector if the tests have it, and runs them. TEST_BINARY names one that is built.
func Main(m *testing.M) {
	if binary = os.Getenv("TEST_BINARY"); binary != "" {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "chainindexer-test")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "chainindexer")
	args := []string{"build", "-o", binary, "-ldflags", "-w"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	code := 1
	if out, err := exec.Command("go", append(args, "github.com/chainindexer/chainindexer/cmd/chainindexer")...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build the binary: %v\n%s", err, out)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// Command prepares a run of the binary that ends with the test.
func Command(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Env = append(os.Environ(), "DATABASE_URL=", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	return cmd
}

// Run runs the binary to its end, and returns all that it printed.
func Run(t testing.TB, args ...string) (string, error) {
	out, err := Command(t, args...).CombinedOutput()
	return string(out), err
}
