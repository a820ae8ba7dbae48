package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// Overview is the part of the status that anyone can read from the schema, writer or not.
type Overview struct {
	Head, Top, Finalized int64
	Contracts            []v1alpha1.ContractStatus
	LastReorg            *v1alpha1.ReorgStatus
	Requests             []v1alpha1.RequestStatus
	Sinks                []v1alpha1.SinkStatus
}

// Overview reads how the schema stands, and how these requests do.
func (s *Store) Overview(ctx context.Context, requests []v1alpha1.Request) (o Overview, err error) {
	batch := &pgx.Batch{}
	batch.Queue(s.sql(`
		SELECT head, coalesce(top, 0), greatest(least(final, (SELECT min(finalized_block) FROM @._contracts WHERE active)), 0)
		FROM @._state`)).QueryRow(func(row pgx.Row) error { return row.Scan(&o.Head, &o.Top, &o.Finalized) })

	var c v1alpha1.ContractStatus
	forEach(batch, s.sql(`SELECT id, last_scanned_block, last_proven_block FROM @.indexer_checkpoints ORDER BY id`),
		[]any{&c.Name, &c.LastScannedBlock, &c.LastProvenBlock},
		func() error { o.Contracts = append(o.Contracts, c); return nil })

	var reorg v1alpha1.ReorgStatus
	forEach(batch, s.sql(`SELECT created_at, from_block - 1, depth FROM @.reorgs WHERE kind = 'reorg' ORDER BY id DESC LIMIT 1`),
		[]any{&reorg.Time.Time, &reorg.Ancestor, &reorg.Depth},
		func() error { o.LastReorg = &reorg; return nil })

	batch.Queue(s.sql(`SELECT jsonb_agg(status) FROM @._sinks`)).QueryRow(func(row pgx.Row) error { return row.Scan(&o.Sinks) })

	for _, r := range requests {
		o.Requests = append(o.Requests, v1alpha1.RequestStatus{Key: r.Key, Kind: r.Kind})
	}
	for i := range o.Requests {
		r := &o.Requests[i]
		batch.Queue(s.sql(`SELECT outcome, failed FROM @._requests WHERE key = $1 AND outcome IS NOT NULL`), r.Key).Query(func(rows pgx.Rows) error {
			_, err := pgx.ForEachRow(rows, []any{&r.Outcome, &r.Failed}, func() error { r.Done = true; return nil })
			return err
		})
	}
	err = s.pool.SendBatch(ctx, batch).Close()
	return o, err
}
