// Package limits_test goes past the limits of docs/limits.md through the binary, which must refuse within caps on
// memory and CPU time.
package limits_test

import (
	"io"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// The caps leave room for the race detector, and stop a runaway long before it harms the machine.
const (
	cpuSeconds = "60"
	mostMemory = 2 << 30
)

// requireRefusal runs the binary, which must fail with a short message that has want in it.
func requireRefusal(t *testing.T, want string, stdin io.Reader, args ...string) {
	t.Helper()
	cmd := harness.Command(t, args...)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -t ` + cpuSeconds + ` && ulimit -d 4000000 && exec "$@"`, "sh"}, cmd.Args...)
	cmd.Stdin = stdin
	out, err := cmd.CombinedOutput()
	require.ErrorAs(t, err, new(*exec.ExitError))
	require.Less(t, len(out), 16<<10, "%.1000s", out)
	assert.Equal(t, 1, cmd.ProcessState.ExitCode())
	assert.Contains(t, string(out), want)

	memory := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		memory <<= 10
	}
	assert.Less(t, memory, int64(mostMemory))
	t.Logf("%d MB, %s of CPU", memory>>20, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
}

// endless is a text followed by another that repeats for ever.
func endless(start, repeated string) io.Reader {
	return io.MultiReader(strings.NewReader(start), &loop{text: strings.Repeat(repeated, 1+32<<10/len(repeated))})
}

type loop struct {
	text string
	at   int
}

func (l *loop) Read(p []byte) (int, error) {
	n := copy(p, l.text[l.at:])
	l.at = (l.at + n) % len(l.text)
	return n, nil
}
