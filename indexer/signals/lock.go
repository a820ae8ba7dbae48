package signals

import (
	"context"
	"time"

	"github.com/chainindexer/chainindexer/indexer/pools"
)

const (
	// frozenAfter is how long the server may wait for the holder of a group's lock.
	frozenAfter = `'5s'`
	lockPoll    = 10 * time.Millisecond
)

const tryLockSQL = `
	SELECT pg_try_advisory_xact_lock(hashtext('chainindexer signals'), stamp)
	FROM @._group_signals, set_config('idle_in_transaction_session_timeout', ` + frozenAfter + `, true) WHERE id = 0`

// evictSQL ends a holder that has frozen, or lost its network, part-way through a batch. The server counts that one as
// active, so the timeout does not reach it.
const evictSQL = `
	SELECT pg_terminate_backend(pid) FROM @._group_signals, pg_locks JOIN pg_stat_activity USING (pid)
	WHERE id = 0 AND locktype = 'advisory' AND granted AND (classid, objid, objsubid) = (hashtext('chainindexer signals')::oid, stamp::oid, 2)
	AND datname = current_database() AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval ` + frozenAfter + `;
	SELECT pg_stat_clear_snapshot()`

// lockGroup holds the group's lock until the transaction ends.
func lockGroup(ctx context.Context, tx pools.DB) error {
	for pause := lockPoll; ; pause = min(2*pause, 10*lockPoll) {
		var locked bool
		if err := tx.QueryRow(ctx, tx.SQL(tryLockSQL)).Scan(&locked); err != nil || locked {
			return err
		}
		if _, err := tx.Exec(ctx, tx.SQL(evictSQL)); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
