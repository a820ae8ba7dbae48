package store

import (
	"context"
	"math"
)

// changesKept is how long an entry of the change log stays at least, however short the retention.
const changesKept = "7 days"

// trimChanges deletes the oldest entries of the change log, with their retracted rows, as far as retention has taken all
// their blocks from all their contracts. It keeps the last that could go, since cursors name it, and what sinks need.
// Discoveries have no retention, and no reader.
func (t *tx) trimChanges(ctx context.Context) (err error) {
	needed := int64(math.MaxInt64)
	if sinks := t.store.settings.Sinks; sinks != nil {
		if needed, err = sinks.FirstChange(ctx); err != nil {
			return err
		}
	}
	_, err = t.Exec(ctx, t.store.sql(`
		WITH live AS (
			SELECT id FROM @._changes c
			WHERE id > $1 OR created_at > now() - $2::interval OR EXISTS (
				SELECT FROM @._contracts k WHERE k.id = ANY (c.contracts) AND k.kept_from <= c.to_block AND k.name NOT LIKE 'factory:%%')
			ORDER BY id LIMIT 1),
		gone AS (
			DELETE FROM @._changes WHERE id < (SELECT max(id) FROM @._changes WHERE id < coalesce((SELECT id FROM live), $1))
			RETURNING reorg_id)
		DELETE FROM @._retracted
		WHERE view = ANY (ARRAY(SELECT id FROM @._views)) AND reorg_id = ANY (ARRAY(SELECT reorg_id FROM gone WHERE reorg_id IS NOT NULL))`),
		needed, changesKept)
	return err
}
