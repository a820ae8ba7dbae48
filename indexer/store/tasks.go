package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// Workers read blocks for the writer and hand them over in _tasks, so that a chain keeps its one writer however many
// pods fetch for it. A setup is a digest of the spec; workers take only the tasks of their own.

// alive is the condition on a row of _workers that its worker has been heard from within a lease's term.
const alive = `seen > clock_timestamp() - interval '3 seconds'`

// Crew is the state of the workers and their tasks.
type Crew struct {
	Workers, Slots int
	// Results has the size of each result that has been delivered, by task.
	Results map[int64]int
}

// ResetTasks forgets the tasks of earlier writers.
func (s *Store) ResetTasks(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, s.sql(`DELETE FROM @._tasks; DELETE FROM @._workers WHERE NOT `+alive))
	return err
}

// Dismiss says whether a setup's workers may leave.
func (s *Store) Dismiss(ctx context.Context, setup string, leave bool) error {
	_, err := s.pool.Exec(ctx, s.sql(`UPDATE @._lease SET loaded = CASE WHEN $2 THEN $1 ELSE '' END WHERE `+unflushed), setup, leave)
	return err
}

// Crew returns how the workers of a setup stand.
func (s *Store) Crew(ctx context.Context, setup string) (crew Crew, err error) {
	err = s.pool.QueryRow(ctx, s.sql(`
		SELECT count(*), coalesce(sum(slots), 0),
			(SELECT coalesce(json_object_agg(id, length(result)), '{}') FROM @._tasks WHERE result IS NOT NULL)
		FROM @._workers WHERE setup = $1 AND `+alive), setup).Scan(&crew.Workers, &crew.Slots, &crew.Results)
	return crew, err
}

// Offer adds a task.
func (s *Store) Offer(ctx context.Context, setup string, task []byte) (id int64, err error) {
	err = s.pool.QueryRow(ctx, s.sql(`INSERT INTO @._tasks (setup, task) VALUES ($1, $2) RETURNING id`), setup, task).Scan(&id)
	return id, err
}

// Collect removes a task, and returns its result if it has one.
func (s *Store) Collect(ctx context.Context, id int64) (result []byte, err error) {
	err = s.pool.QueryRow(ctx, s.sql(`DELETE FROM @._tasks WHERE id = $1 RETURNING result`), id).Scan(&result)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return result, err
}

// Attend shows that a worker is alive, and reports whether it may leave.
func (s *Store) Attend(ctx context.Context, worker Holder, setup string, slots int) (dismissed bool, err error) {
	err = s.pool.QueryRow(ctx, s.sql(`
		INSERT INTO @._workers VALUES ($1, $2, $3, clock_timestamp()) ON CONFLICT (name) DO UPDATE SET seen = excluded.seen
		RETURNING (SELECT loaded = $2 FROM @._lease)`), worker, setup, slots).Scan(&dismissed)
	return dismissed, err
}

// Claim takes the oldest task that no living worker has, or returns the id 0.
func (s *Store) Claim(ctx context.Context, worker Holder, setup string) (id int64, task []byte, err error) {
	err = s.pool.QueryRow(ctx, s.sql(`
		UPDATE @._tasks SET worker = $1 WHERE id = (
			SELECT id FROM @._tasks t
			WHERE setup = $2 AND result IS NULL AND NOT EXISTS (SELECT FROM @._workers WHERE name = t.worker AND `+alive+`)
			ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING id, task`), worker, setup).Scan(&id, &task)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil, nil
	}
	return id, task, err
}

// Deliver hands over a task's result, unless another worker has taken the task over.
func (s *Store) Deliver(ctx context.Context, worker Holder, id int64, result []byte) error {
	_, err := s.pool.Exec(ctx, s.sql(`UPDATE @._tasks SET result = $2 WHERE id = $1 AND worker = $3`), id, result, worker)
	return err
}
