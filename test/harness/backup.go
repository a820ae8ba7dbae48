package harness

import (
	"context"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// Backup copies the database while no process runs, and returns a function that puts the copy back, once.
func (ix *Indexer) Backup() (restore func()) {
	server, err := url.Parse(ix.URL)
	require.NoError(ix.t, err)
	name := strings.TrimPrefix(server.Path, "/")
	server.Path = "postgres"
	run := func(statements ...string) {
		ctx := context.Background()
		ix.DB.Reset()
		conn, err := pgx.Connect(ctx, server.String())
		require.NoError(ix.t, err)
		defer conn.Close(ctx)
		for _, statement := range statements {
			_, err := conn.Exec(ctx, strings.ReplaceAll(statement, "@", name))
			require.NoError(ix.t, err)
		}
	}
	run("CREATE DATABASE @_copy TEMPLATE @")
	return func() { run("DROP DATABASE @ WITH (FORCE)", "ALTER DATABASE @_copy RENAME TO @") }
}
