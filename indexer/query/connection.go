package query

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/chainindexer/chainindexer/indexer/pg"
)

const (
	// feedConnections are kept from requests, so that slow ones cannot hold up the feed and the sinks.
	feedConnections = 2
	// MaxRequests is how many requests may be reading or waiting to.
	MaxRequests = 512
	// maxPrepared is how many statements one connection keeps plans for.
	maxPrepared = 128
)

// ErrBusy refuses a request that would wait too long.
var ErrBusy = fmt.Errorf("the database is busy with other requests, of which %d may wait: try again", MaxRequests)

// connection sends a request's statements in as few round trips as may be.
type connection struct {
	conn  *pgxpool.Conn
	batch *pgx.Batch
	// reusable are the queued statements whose plans are worth keeping.
	reusable []string
}

// inTurn runs work on one of the connections that requests may use, within Timeout.
func (db *DB) inTurn(ctx context.Context, work func(context.Context, *connection) error) error {
	defer db.requests.Add(-1)
	if db.requests.Add(1) > MaxRequests {
		return ErrBusy
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	select {
	case db.turns <- struct{}{}:
		defer func() { <-db.turns }()
	case <-ctx.Done():
		return ErrBusy
	}
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer pg.Release(ctx, conn)
	return work(ctx, &connection{conn: conn, batch: &pgx.Batch{}})
}

func (c *connection) queue(reusable bool, sql string, args ...any) *pgx.QueuedQuery {
	if reusable {
		c.reusable = append(c.reusable, sql)
	}
	return c.batch.Queue(sql, args...)
}

// begin starts a read-only snapshot in which statements walk indexes in order, by one plan for all values. Estimates
// would only mislead: an account that is rare in the whole may be busy where a page is, and the reverse.
func (db *DB) begin(c *connection, seen *version) {
	c.queue(true, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	c.queue(true, pg.InSchema(db.schema, beginSQL)).QueryRow(scanInto(&seen.commit, &seen.layout, nil, nil, nil, nil, nil))
}

// version tells what a snapshot sees: commit differs after each of the writer's, and layout when a view does.
type version struct {
	commit uint32
	layout string
}

var beginSQL = fmt.Sprintf(`
	SELECT xmin, layout,
		set_config('statement_timeout', '%d', true), set_config('jit', 'off', true), set_config('max_parallel_workers_per_gather', '0', true),
		set_config('enable_sort', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)
	FROM @._state`, Timeout.Milliseconds())

// planFreely leaves the statements that follow to the planner's estimates.
func (c *connection) planFreely() {
	c.queue(true, `SELECT set_config('enable_sort', 'on', true), set_config('plan_cache_mode', 'force_custom_plan', true)`)
}

func (c *connection) commit(ctx context.Context) error {
	c.queue(true, `COMMIT`)
	return c.send(ctx)
}

func (c *connection) send(ctx context.Context) error {
	if err := c.prepare(ctx); err != nil {
		return err
	}
	batch := c.batch
	c.batch, c.reusable = &pgx.Batch{}, nil
	return c.conn.SendBatch(ctx, batch).Close()
}

// prepare has the server keep the plans of the reusable statements, since planning a page costs more than reading it.
// That is state of a session, so it is left out behind a pooler, which makes up the process id that it announces.
func (c *connection) prepare(ctx context.Context) error {
	conn := c.conn.Conn()
	data := conn.PgConn().CustomData()
	prepared, known := data["prepared"].(map[string]bool)
	if !known {
		var pid uint32
		if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&pid); err != nil {
			return err
		}
		if pid == conn.PgConn().PID() {
			prepared = map[string]bool{}
		}
		data["prepared"] = prepared
	}
	for _, sql := range c.reusable {
		if prepared != nil && !prepared[sql] && len(prepared) < maxPrepared {
			if _, err := conn.Prepare(ctx, sql, sql); err != nil {
				return err
			}
			prepared[sql] = true
		}
	}
	return nil
}

func scanInto(fields ...any) func(pgx.Row) error {
	return func(row pgx.Row) error { return row.Scan(fields...) }
}
