package localpg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/cenkalti/backoff/v5"

	"github.com/chainindexer/chainindexer/internal/localpg/tether"
)

// The entries of a server's folder.
const (
	dataDir      = "data"
	newDataDir   = "data.new" // renamed once initdb is through, so that half a cluster is never started
	passwordFile = "password"
	portFile     = "port"
	logFile      = "postgres.log"
	callerLock   = "caller.lock"
	serverLock   = "server.lock"
)

// folder is a server's folder, held by this caller alone.
type folder struct {
	dir   string
	owner account
	// The caller holds one lock. PostgreSQL's processes inherit the other, which stays taken until the last has gone.
	caller, server *os.File
}

// openFolder refuses a folder that another caller holds, and waits for a server whose caller was killed to end.
func openFolder(ctx context.Context, dir string, owner account) (*folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f := &folder{dir: dir, owner: owner}
	var err error
	if f.caller, err = lock(f.path(callerLock)); err != nil {
		return nil, err
	}
	f.server, err = backoff.Retry(ctx, func() (*os.File, error) { return lock(f.path(serverLock)) },
		backoff.WithBackOff(backoff.NewConstantBackOff(pollInterval)), backoff.WithMaxElapsedTime(patience))
	if err != nil {
		_ = f.caller.Close()
		return nil, fmt.Errorf("wait for the previous server to end: %w", err)
	}
	return f, nil
}

func lock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("another process is using the folder: lock %s: %w", filepath.Base(path), err)
	}
	return file, nil
}

func (f *folder) close() {
	// A process that is being forked shares the descriptor for a moment, so closing alone may not unlock.
	_ = syscall.Flock(int(f.caller.Fd()), syscall.LOCK_UN)
	_ = f.caller.Close()
	_ = f.server.Close()
}

func (f *folder) path(names ...string) string {
	return filepath.Join(f.dir, filepath.Join(names...))
}

func (f *folder) read(names ...string) (string, error) {
	text, err := os.ReadFile(f.path(names...))
	return strings.TrimSpace(string(text)), err
}

func (f *folder) write(name, text string) error {
	file, err := os.OpenFile(f.path(name), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, text)
	return errors.Join(err, file.Sync(), file.Close())
}

// prepare makes the data ready to start, and returns the folder of the programs that fit it.
func (f *folder) prepare(ctx context.Context, durable bool) (string, error) {
	written, err := f.read(dataDir, "PG_VERSION")
	if errors.Is(err, fs.ErrNotExist) {
		programs, err := findPrograms(ctx, f.owner, anyVersion)
		if err != nil {
			return "", err
		}
		return programs, f.initialize(ctx, programs, durable)
	}
	if err != nil {
		return "", err
	}
	version, err := strconv.Atoi(written)
	if err != nil {
		return "", fmt.Errorf("read the data's version: %w", err)
	}
	// The lock shows that the last server is gone, whoever has its process id by now.
	if err := os.RemoveAll(f.path(dataDir, "postmaster.pid")); err != nil {
		return "", err
	}
	return findPrograms(ctx, f.owner, version)
}

func (f *folder) initialize(ctx context.Context, programs string, durable bool) error {
	if err := errors.Join(os.RemoveAll(f.path(newDataDir)), os.Mkdir(f.path(newDataDir), 0o700), f.write(passwordFile, rand.Text())); err != nil {
		return err
	}
	args := []string{"--username", superuser, "--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C"}
	if !durable {
		args = append(args, "--no-sync")
	}
	cmd, err := f.launch(ctx, filepath.Join(programs, "initdb"), args, map[string]string{"-D": newDataDir, "--pwfile": passwordFile})
	if err != nil {
		return err
	}
	if err := cmd.Wait(); err != nil {
		return f.failure("initdb", err)
	}
	return os.Rename(f.path(newDataDir), f.path(dataDir))
}

// launch starts a program that ends with ctx or with this process. Each of entries is a flag and what it points at.
func (f *folder) launch(ctx context.Context, program string, args []string, entries map[string]string) (*exec.Cmd, error) {
	log, err := os.OpenFile(f.path(logFile), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd, err := tether.Command(ctx, program, args...)
	if err != nil {
		return nil, err
	}
	f.owner.adopt(cmd)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles, cmd.WaitDelay = log, log, []*os.File{f.server}, patience
	for flag, name := range entries {
		file, err := os.Open(f.path(name))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if err := f.owner.handOver(cmd, flag, file); err != nil {
			return nil, err
		}
	}
	return cmd, cmd.Start()
}

// failure explains a program's end with the last lines that it logged.
func (f *folder) failure(program string, err error) error {
	log, _ := f.read(logFile)
	lines := strings.Split(log, "\n")
	return fmt.Errorf("%s: %w\n%s", program, err, strings.Join(lines[max(0, len(lines)-5):], "\n"))
}
