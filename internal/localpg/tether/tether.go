// Package tether runs programs that cannot outlive their caller.
package tether

import (
	"context"
	"os/exec"
	"syscall"
)

// script becomes the program, and leaves a watcher that interrupts it when standard input closes. The kernel closes
// that pipe however the caller dies.
const script = `exec 9<&0 </dev/null; (read -r _ <&9; kill -INT 0) & exec "$@" 9<&-`

// Command is like exec.CommandContext, but the program gets SIGINT when ctx ends or this process dies. It has a
// process group of its own, so Ctrl-C reaches only the caller, who decides what stops first.
func Command(ctx context.Context, program string, args ...string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", script, "sh", program}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	cmd.Cancel = stdin.Close
	return cmd, nil
}
