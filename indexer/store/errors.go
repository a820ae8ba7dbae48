package store

import (
	"errors"
	"net"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

var (
	// ErrFenced means that another writer has taken the schema over, or that it is no longer as this one left it.
	ErrFenced = errors.New("another indexer has taken over this schema, or the database has lost its last commits")
	// ErrStale means that what a batch was fetched for has changed. Nothing was written, and a new fetch will do.
	ErrStale = errors.New("the ledger changed while the batch was fetched")
)

// SpecError is a spec that cannot be applied to this schema until someone acts.
type SpecError struct{ Message string }

func (e *SpecError) Error() string { return e.Message }

// Refused reports whether an error is the server's own answer, after which nothing has been committed.
func Refused(err error) bool {
	_, bySpec := errors.AsType[*SpecError](err)
	refusal, byServer := errors.AsType[*pgconn.PgError](err)
	return bySpec || byServer && refusal.SeverityUnlocalized == "ERROR"
}

// Describe words an error without the host and the user, which pgx and net put into theirs.
func Describe(err error) string {
	connect, connecting := errors.AsType[*pgconn.ConnectError](err)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && connecting {
		return refusal.Message
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the database's host name does not resolve"
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err.Error()
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "the database did not answer in time"
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return "the connection to the database broke"
	}
	if connecting {
		text := connect.Error()
		return text[strings.LastIndex(text, ": ")+2:]
	}
	return err.Error()
}
