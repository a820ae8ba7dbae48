package pools

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/chainindexer/chainindexer/indexer/pg"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// Conn is a pool, a connection or a transaction.
type Conn interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)
}

// DB is a connection to a resource's schema.
type DB struct {
	Conn
	// Schema is not quoted.
	Schema string
}

// Open reads through a store's connections.
func Open(s *store.Store, schema string) DB { return DB{s.Connections(), schema} }

// SQL puts the schema in place of each "@.".
func (db DB) SQL(text string) string {
	return pg.InSchema(pg.Quote(db.Schema), text)
}

func (db DB) exec(ctx context.Context, text string, args ...any) error {
	_, err := db.Exec(ctx, db.SQL(text), args...)
	return err
}

// Transact runs work in a transaction that commits only while this process is the writer.
func (k *Keeper) Transact(ctx context.Context, work func(tx DB) error) error {
	return k.Store.Transact(ctx, func(conn *pgx.Conn) error { return work(DB{conn, k.Schema}) })
}
