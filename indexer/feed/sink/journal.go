package sink

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// journal is a sink's row in the database.
type journal struct {
	store *store.Store
	table string

	// cursor is after the last record that has been acknowledged. It is empty for a new sink.
	cursor string
	// began is the spec's from, when the sink was new.
	began  string
	status v1alpha1.SinkStatus

	// saveAt is zero while the database has all.
	saveAt time.Time
	// ledAt is when the store was last known to be the writer.
	ledAt time.Time
}

func loadJournal(ctx context.Context, db *store.Store, schema string, spec *v1alpha1.Sink) (*journal, error) {
	j := &journal{store: db, table: pgx.Identifier{schema, "_sinks"}.Sanitize(), began: spec.From.String(), status: v1alpha1.SinkStatus{Name: spec.Name}}
	return j, db.Transact(ctx, func(conn *pgx.Conn) error {
		err := conn.QueryRow(ctx, `SELECT cursor, began, status FROM `+j.table+` WHERE name = $1`, spec.Name).Scan(&j.cursor, &j.began, &j.status)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		return err
	})
}

// advance moves the cursor, to be saved within a time.
func (j *journal) advance(cursor string, within time.Duration) {
	j.cursor = cursor
	if at := time.Now().Add(within); j.saveAt.IsZero() || at.Before(j.saveAt) {
		j.saveAt = at
	}
}

func (j *journal) save(ctx context.Context) error {
	start := time.Now()
	err := j.store.Transact(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `
			INSERT INTO `+j.table+` (name, cursor, began, status) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET cursor = $2, status = $4, updated_at = now()`, j.status.Name, j.cursor, j.began, j.status)
		return err
	})
	if err == nil {
		j.saveAt, j.ledAt = time.Time{}, start
	}
	return err
}

var errLeading = errors.New("this store is the writer")

// fence keeps a writer that was frozen, or cut off from the database, from sending what its successor has since retracted.
func (j *journal) fence(ctx context.Context) error {
	start := time.Now()
	if start.Sub(j.ledAt) < store.LeaseTerm/3 {
		return nil
	}
	if err := j.store.Transact(ctx, func(*pgx.Conn) error { return errLeading }); !errors.Is(err, errLeading) { // rolled back, so it writes nothing
		return err
	}
	j.ledAt = start
	return nil
}
