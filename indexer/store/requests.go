package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/pg"
)

const undefinedTable = "42P01"

// The kinds of request.
const (
	Verify  = v1alpha1.RequestVerify
	Rewind  = v1alpha1.RequestRewind
	Rebuild = v1alpha1.RequestRebuild
	Drop    = v1alpha1.RequestDrop
	Reprobe = v1alpha1.RequestReprobe
)

// Request is something that a user asks of the chain's writer.
type Request struct {
	ID   int64  `json:"-"`
	Kind string `json:"kind"`
	// Name is a contract or an endpoint.
	Name string  `json:"name,omitempty"`
	From uint64  `json:"from,omitempty"`
	To   *uint64 `json:"to,omitempty"`
}

// Submit queues a request.
func (s *Store) Submit(ctx context.Context, r Request) (id int64, err error) {
	err = s.pool.QueryRow(ctx, s.sql(`INSERT INTO @._requests (request) VALUES ($1) RETURNING id`), r).Scan(&id)
	if pg.HasCode(err, undefinedTable) {
		return 0, fmt.Errorf("no indexer has run in the schema %s", s.schema)
	}
	return id, err
}

// SubmitOnce queues those of the annotations' requests that the schema has never had.
func (s *Store) SubmitOnce(ctx context.Context, requests []v1alpha1.Request) error {
	for _, r := range requests {
		_, err := s.pool.Exec(ctx, s.sql(`INSERT INTO @._requests (key, request) VALUES ($1, $2) ON CONFLICT DO NOTHING`),
			r.Key, Request{Kind: r.Kind, Name: r.Name, From: r.From, To: r.To})
		if err != nil {
			return err
		}
	}
	return nil
}

// Pending returns the requests that have no answer, oldest first.
func (s *Store) Pending(ctx context.Context) ([]Request, error) {
	rows, _ := s.pool.Query(ctx, s.sql(`SELECT request, id FROM @._requests WHERE outcome IS NULL ORDER BY id`))
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (r Request, err error) {
		var id int64
		err = row.Scan(&r, &id)
		r.ID = id
		return r, err
	})
}

// Answer records how a request ended.
func (s *Store) Answer(ctx context.Context, id int64, outcome string, failed bool) error {
	_, err := s.pool.Exec(ctx, s.sql(`UPDATE @._requests SET outcome = $2, failed = $3 WHERE id = $1`), id, outcome, failed)
	return err
}

// Progress says how a request stands.
type Progress struct {
	Done    bool
	Outcome string
	// Attended says that a writer is running.
	Attended bool
}

// Progress returns how a request stands, or the reason why it failed as an error.
func (s *Store) Progress(ctx context.Context, id int64) (p Progress, err error) {
	var failed bool
	err = s.pool.QueryRow(ctx, s.sql(`
		SELECT outcome IS NOT NULL, coalesce(outcome, ''), failed, (SELECT expires > now() FROM @._lease)
		FROM @._requests WHERE id = $1`), id).Scan(&p.Done, &p.Outcome, &failed, &p.Attended)
	if failed {
		return p, errors.New(p.Outcome)
	}
	return p, err
}
