// Package query reads a schema's views as JSON. REST, GraphQL, the feed and the sinks all go through it, and so agree.
package query

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/chainindexer/chainindexer/indexer/pg"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// Timeout is how long one statement may run, and one page may take.
const Timeout = 10 * time.Second

// DB reads one schema, over connections of its own, so that readers never keep the writer waiting for one.
type DB struct {
	pool    *pgxpool.Pool
	schema  string // quoted
	catalog atomic.Pointer[Catalog]
	plan    atomic.Pointer[plan.Plan]
	// turns has a place for each connection that requests may hold, and requests counts those that hold or await one.
	turns    chan struct{}
	requests atomic.Int32
}

// Open makes no connection until one is needed.
func Open(config *pgxpool.Config, schema string) (*DB, error) {
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	db := &DB{pool: pool, schema: pg.Quote(schema), turns: make(chan struct{}, max(config.MaxConns-feedConnections, 1))}
	db.plan.Store(&plan.Plan{})
	return db, err
}

// Close ends all connections.
func (db *DB) Close() { db.pool.Close() }

// SQL formats a statement, in whose text "@." stands for the schema.
func (db *DB) SQL(format string, args ...any) string {
	return pg.Format(db.schema, format, args...)
}

// Version differs after each commit of the writer. It is empty while the database fails.
func (db *DB) Version(ctx context.Context) (version string) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	_ = db.pool.QueryRow(ctx, db.SQL(`SELECT xmin::text FROM @._state`)).Scan(&version)
	return version
}

// Snapshot is a read-only transaction that sees the schema as of one commit.
type Snapshot struct {
	*pgxpool.Conn
	*DB
	// Latest is the change log's last entry.
	Latest  Mark
	Catalog *Catalog
}

// Read runs work on a snapshot.
func (db *DB) Read(ctx context.Context, work func(*Snapshot) error) error {
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer pg.Release(ctx, conn)
	s := &Snapshot{Conn: conn, DB: db}
	var layout string
	batch := &pgx.Batch{}
	batch.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	batch.Queue(db.SQL(`
		SELECT id, stamp, layout, set_config('statement_timeout', '%d', true), set_config('jit', 'off', true)
		FROM @._state, (SELECT id, stamp FROM @._changes ORDER BY id DESC LIMIT 1) AS latest`, Timeout.Milliseconds())).
		QueryRow(func(row pgx.Row) error { return row.Scan(&s.Latest.ID, &s.Latest.Stamp, &layout, nil, nil) })
	if err := conn.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	if s.Catalog = db.catalog.Load(); !db.current(s.Catalog, layout) {
		if s.Catalog, err = s.readCatalog(ctx, layout); err != nil {
			return err
		}
		db.catalog.Store(s.Catalog)
	}
	return work(s)
}
