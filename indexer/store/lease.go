package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// LeaseTerm is how long a writer that has gone silent keeps its place.
const LeaseTerm = 3 * time.Second

// writeLock is the key of a shared lock that every writing transaction holds, so that a new writer can find and end them.
const writeLock = `hashtext('chainindexer write') & 2147483647, hashtext(%s) & 2147483647`

// unflushed is a condition that has its statement commit without waiting for the disk or a replica, either of which
// may take longer than a term. The fence does not rest on the lease, so a crash may lose that commit.
const unflushed = `set_config('synchronous_commit', 'off', true) = 'off'`

var processToken = rand.Text()

// Holder names a writer.
type Holder string

// NewHolder returns a name that no other writer has.
func NewHolder() Holder {
	host, _ := os.Hostname()
	return Holder(fmt.Sprintf("%q %d %s %s", host, os.Getpid(), processToken, rand.Text()))
}

// died reports whether the holder was a process on this machine that has ended, so that its term need not be waited out.
// A wrong guess does no harm, since the fence does not rest on it.
func (h Holder) died() bool {
	var host, token string
	var pid int
	if _, err := fmt.Sscanf(string(h), "%q %d %s", &host, &pid, &token); err != nil {
		return false
	}
	if here, _ := os.Hostname(); host != here {
		return false
	}
	return pid == os.Getpid() && token != processToken || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// TryLead takes the lease if it is free. It then fences the old writer out, and reads that writer's notes.
// The new writer must Load before it writes, and Renew meanwhile, since that may take longer than a term.
func (s *Store) TryLead(ctx context.Context, me Holder, notes any) (bool, error) {
	var holder Holder
	if err := s.lease.QueryRow(ctx, s.sql(`SELECT holder FROM @._lease`)).Scan(&holder); err != nil {
		return false, err
	}
	if !holder.died() {
		holder = me
	}
	err := s.lease.QueryRow(ctx, s.sql(`
		UPDATE @._lease SET holder = $1, expires = clock_timestamp() + $3
		WHERE (holder IN ($1, $2) OR expires < clock_timestamp()) AND `+unflushed+` RETURNING notes`), me, holder, LeaseTerm).Scan(notes)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	// Once before the new epoch, for a transaction that holds the row; once after, for one that began in between.
	evict := fmt.Sprintf(`
		SELECT pg_terminate_backend(pid) FROM pg_locks
		WHERE locktype = 'advisory' AND (classid::bigint, objid::bigint) = (`+writeLock+`)
		  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, literal(s.schema))
	if _, err := s.lease.Exec(ctx, evict); err != nil {
		return false, err
	}
	err = s.lease.QueryRow(ctx, s.sql(`
		UPDATE @._state SET epoch = epoch + 1 WHERE (SELECT holder FROM @._lease) = $1 RETURNING epoch`), me).Scan(&s.epoch)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	_, err = s.lease.Exec(ctx, evict)
	return err == nil, err
}

// Renew holds the lease for a further term, or gives it up with a term of 0, and leaves notes for the next writer.
func (s *Store) Renew(ctx context.Context, me Holder, term time.Duration, notes any) error {
	tag, err := s.lease.Exec(ctx, s.sql(`
		UPDATE @._lease SET expires = clock_timestamp() + $2, notes = $3 WHERE holder = $1 AND `+unflushed), me, term, notes)
	if err == nil && tag.RowsAffected() == 0 {
		return ErrFenced
	}
	return err
}
