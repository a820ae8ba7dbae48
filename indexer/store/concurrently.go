package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// setTimeouts sets those that the server has for the session. A null brings back the role's own.
const setTimeouts = `
	SELECT set_config(name, %s, false) FROM unnest('{statement_timeout, lock_timeout, transaction_timeout}'::text[]) AS name
	WHERE current_setting(name, true) IS NOT NULL`

// runConcurrently runs CREATE or DROP INDEX CONCURRENTLY free of the role's timeouts, which would cut it short at every
// try. It takes no transaction, and so no SET LOCAL. The three statements go out together instead: a pooler keeps a
// client on its server connection while answers are due, and closes that if the client leaves before.
func (s *Store) runConcurrently(ctx context.Context, statement string) error {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	pipeline := conn.Conn().PgConn().StartPipeline(ctx)
	for _, sql := range []string{fmt.Sprintf(setTimeouts, "'0'"), statement, fmt.Sprintf(setTimeouts, "NULL")} {
		pipeline.SendQueryParams(sql, nil, nil, nil, nil)
		pipeline.SendPipelineSync()
	}
	if err = pipeline.Flush(); err == nil {
		err = readAll(pipeline)
	}
	return cmp.Or(err, pipeline.Close())
}

// readAll returns the first error among a pipeline's results.
func readAll(pipeline *pgconn.Pipeline) error {
	for {
		result, err := pipeline.GetResults()
		if reader, ok := result.(*pgconn.ResultReader); ok && err == nil {
			_, err = reader.Close()
		}
		if result == nil || err != nil {
			return err
		}
	}
}
