// Package pgtest gives each test a PostgreSQL database of its own.
package pgtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/internal/localpg"
)

// URL creates an empty database, which is dropped when the test ends, and returns a superuser's URL for it.
//
// The tests of one binary share a server, and so its roles. TEST_DATABASE_URL, a postgres:// URL, names a server to
// use instead. Call URL outside any synctest bubble.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("TEST_DATABASE_URL")
	if server == "" {
		var err error
		server, err = serverURL()
		require.NoError(t, err)
	}
	database, err := url.Parse(server)
	require.NoError(t, err)

	name := "test_" + strings.ToLower(rand.Text())
	execute(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { execute(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	database.Path = name
	return database.String()
}

func execute(t testing.TB, server, sql string) {
	t.Helper()
	ctx := context.Background() // the test's own is cancelled before its cleanup
	conn, err := pgx.Connect(ctx, server)
	require.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	require.NoError(t, err)
}

var serverURL = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return "", err
	}
	if err := removeAfterExit(dir); err != nil {
		return "", err
	}
	server, err := localpg.Start(context.Background(), dir, "fsync=off", "full_page_writes=off", "max_connections=300")
	if err != nil {
		return "", err
	}
	return server.URL(), nil
})

// janitor waits for its standard input to close, gives the server ten seconds to end, and removes its folder.
const janitor = `read -r _
for _ in $(seq 100); do [ -e "$1/data/postmaster.pid" ] && sleep 0.1 || break; done
rm -rf "$1"`

// removeAfterExit leaves the job to another process, which needs no TestMain and outlives a panic or a kill.
func removeAfterExit(dir string) error {
	cmd := exec.Command("/bin/sh", "-c", janitor, "sh", dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // keeps the pipe from the garbage collector, which would close it
	return nil
}
