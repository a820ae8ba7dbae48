// Package pg has what the writers and the readers of a schema share in speaking to PostgreSQL.
package pg

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Quote returns a name as an identifier.
func Quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// InSchema puts a quoted schema in place of each "@.".
func InSchema(schema, text string) string { return strings.ReplaceAll(text, "@.", schema+".") }

// Format is InSchema for a format. A "@." within an argument stays as it is.
func Format(schema, format string, args ...any) string {
	return fmt.Sprintf(InSchema(strings.ReplaceAll(schema, "%", "%%"), format), args...)
}

// HasCode reports whether an error is the server's, with this SQLSTATE.
func HasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == code
}

// Release ends a connection's transaction, if it has one, and gives it back.
func Release(ctx context.Context, conn *pgxpool.Conn) {
	if conn.Conn().PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = conn.Exec(ctx, "ROLLBACK") // if it fails, the pool closes the connection
	}
	conn.Release()
}
