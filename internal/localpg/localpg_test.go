package localpg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const callerDirVariable = "LOCALPG_TEST_CALLER_DIR"

// TestMain lets the test binary stand in for a caller that gets killed.
func TestMain(m *testing.M) {
	if dir := os.Getenv(callerDirVariable); dir != "" {
		server, err := Start(context.Background(), dir, "fsync=off")
		if err != nil {
			panic(err)
		}
		fmt.Println(server.URL())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	m.Run()
}

func start(t *testing.T, dir string, settings ...string) *Server {
	t.Helper()
	server, err := Start(t.Context(), dir, settings...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Stop() })
	return server
}

func query(t *testing.T, url, sql string) (answer string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	require.NoError(t, err)
	for _, row := range results[0].Rows {
		answer += string(row[0])
	}
	return answer
}

func TestServer(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "closed to 'others'", "pg")
	server := start(t, dir, "work_mem=7MB")
	firstURL := server.URL()
	query(t, firstURL, "CREATE TABLE kept AS SELECT 'é' AS word")
	assertKept := func(t *testing.T) {
		t.Helper()
		assert.Equal(t, "é", query(t, server.URL(), "TABLE kept"))
	}

	t.Run("is safe by default and takes settings", func(t *testing.T) {
		for name, want := range map[string]string{
			"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "server_encoding": "UTF8",
			"fsync": "on", "synchronous_commit": "on", "work_mem": "7MB",
		} {
			assert.Equal(t, want, query(t, firstURL, "SHOW "+name), name)
		}
		guess, err := url.Parse(firstURL)
		require.NoError(t, err)
		guess.User = url.UserPassword(superuser, "postgres")
		_, err = pgx.Connect(t.Context(), guess.String())
		assert.ErrorContains(t, err, "password authentication failed")
	})

	t.Run("refuses a second caller", func(t *testing.T) {
		_, err := Start(t.Context(), dir)
		assert.ErrorContains(t, err, "another process is using the folder")
		assertKept(t)
	})

	t.Run("restarts at the same URL", func(t *testing.T) {
		require.NoError(t, server.Restart(t.Context()))
		assert.Equal(t, firstURL, server.URL())
		assertKept(t)
	})

	t.Run("recovers from kill -9", func(t *testing.T) {
		pidFile, err := os.ReadFile(filepath.Join(dir, dataDir, "postmaster.pid"))
		require.NoError(t, err)
		pid, err := strconv.Atoi(strings.Fields(string(pidFile))[0])
		require.NoError(t, err)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		assert.ErrorContains(t, server.Stop(), "killed")
		require.NoError(t, server.Restart(t.Context()))
		assertKept(t)
	})

	t.Run("moves when its port is taken", func(t *testing.T) {
		require.NoError(t, server.Stop())
		squatter, err := net.Listen("tcp", hostOf(t, server.URL()))
		require.NoError(t, err)
		defer squatter.Close()
		require.NoError(t, server.Restart(t.Context()))
		assertKept(t)
	})

	t.Run("names a bad setting", func(t *testing.T) {
		require.NoError(t, server.Stop())
		_, err := Start(t.Context(), dir, "no_such_setting=1")
		assert.ErrorContains(t, err, `unrecognized configuration parameter "no_such_setting"`)
	})

	t.Run("names the version that the data needs", func(t *testing.T) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, dataDir, "PG_VERSION"), []byte("99\n"), 0o600))
		_, err := Start(t.Context(), dir)
		assert.ErrorContains(t, err, "apt-get install postgresql-99")
	})
}

func hostOf(t *testing.T, address string) string {
	t.Helper()
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	return parsed.Host
}

func TestServerEndsWithAKilledCaller(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, newDataDir, "left by an interrupted initdb"), 0o700))
	caller := exec.CommandContext(t.Context(), os.Args[0])
	caller.Env, caller.Stderr = append(os.Environ(), callerDirVariable+"="+dir), os.Stderr
	_, err := caller.StdinPipe()
	require.NoError(t, err)
	stdout, err := caller.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, caller.Start())
	var address string
	_, err = fmt.Fscanln(bufio.NewReader(stdout), &address)
	require.NoError(t, err)
	query(t, address, "CREATE TABLE kept AS SELECT 1")

	require.NoError(t, caller.Process.Kill())
	require.Error(t, caller.Wait())

	// The next start gets the folder only once every process of the first server has gone.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	server, err := Start(ctx, dir, "fsync=off")
	require.NoError(t, err)
	assert.Equal(t, "1", query(t, server.URL(), "TABLE kept"))
	assert.NoError(t, server.Stop())
}

// installFakes leaves only programs of the given versions to be found, and returns their folders.
func installFakes(t *testing.T, versions ...string) []string {
	t.Helper()
	places := usualPlaces
	usualPlaces = nil
	t.Cleanup(func() { usualPlaces = places })
	var dirs []string
	for _, version := range versions {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		require.NoError(t, err)
		script := "#!/bin/sh\necho 'postgres (PostgreSQL) " + version + "'\n"
		require.NoError(t, os.WriteFile(filepath.Join(dir, "postgres"), []byte(script), 0o700))
		dirs = append(dirs, dir)
	}
	t.Setenv("PATH", strings.Join(dirs, ":"))
	return dirs
}

func TestFindsTheNewestOrTheWantedVersion(t *testing.T) {
	dirs := installFakes(t, "15.2 (Debian 15.2-1)", "19beta1", "16.0")
	for want, dir := range map[int]string{anyVersion: dirs[1], 15: dirs[0], 16: dirs[2]} {
		found, err := findPrograms(t.Context(), account{}, want)
		require.NoError(t, err)
		assert.Equal(t, dir, found)
	}
}

func TestSaysHowToInstall(t *testing.T) {
	installFakes(t, "14.9")
	_, err := findPrograms(t.Context(), account{}, anyVersion)
	assert.ErrorContains(t, err, "apt-get install postgresql")
	assert.ErrorContains(t, err, "is version 14")
}

func TestNamesProgramsThatOnlyRootCanRun(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	installFakes(t, "18.0")
	_, err := Find(t.Context())
	assert.ErrorContains(t, err, "out of reach of the user nobody")
}
