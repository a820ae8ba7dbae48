package pools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// freshFor is how far behind an hour or the archive may be for a signal to be sent.
const freshFor = 2 * time.Hour

// Progress is how far the keeper has got. All of its times are the chain's, and zero until they are known.
type Progress struct {
	// Top is the block headDepth behind the tip, as far as the follower has got. It has a number, a hash and a time.
	Top chain.Header
	// Archived is the end of the hours that the archive has without a gap, and Judged that of the last judged one.
	// Before there is any, each is the start of the first hour.
	Archived, Judged time.Time
	// Pools are those that are tracked.
	Pools []*dex.Pool
	// Outdated is closed when any of this changes.
	Outdated <-chan struct{}
}

// state is what the loops share, so that looking for work costs no query.
type state struct {
	Progress
	// ledger is the one that Top and final are of.
	ledger *store.Ledger
	final  chain.Header
	// built is the end of the archive's last hour, which may wait to be built again.
	built     time.Time
	snapshots []time.Time
	// registered says that the listed pools have been looked for, and unknown has those that were not found.
	// surveyed says that the archive has caught up once, and so has met the others.
	registered, surveyed bool
	unknown              []dex.ID
	quality              quality
}

// Progress returns how far the keeper has got.
func (k *Keeper) Progress() Progress { return k.current().Progress }

func (k *Keeper) current() state {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.state
}

func (k *Keeper) update(change func(*state)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change(&k.state)
	close(k.outdated)
	k.outdated = make(chan struct{})
	k.state.Outdated = k.outdated
}

// now is the later of the top block's time and the clock's, so that neither a stalled node nor a slow clock makes
// old figures look fresh.
func (k *Keeper) now() time.Time {
	return slices.MaxFunc([]time.Time{TimeOf(k.Progress().Top), k.Now()}, time.Time.Compare)
}

// Fresh reports whether something that was true at a time of the chain may still be sent: neither that time nor the
// archive is more than 2 hours behind the later of the top block and the clock.
func (k *Keeper) Fresh(asOf time.Time) bool {
	oldest := k.now().Add(-freshFor)
	return !asOf.Before(oldest) && !k.Progress().Archived.Before(oldest)
}

// Overdue returns how long ago the hour that starts at a time ended, and 0 if it has not or the time is zero.
func (k *Keeper) Overdue(hour time.Time) time.Duration {
	if hour.IsZero() {
		return 0
	}
	return max(0, k.now().Sub(hour.Add(time.Hour)))
}

// watchLedger publishes the ledger's top and final block with their times.
func (k *Keeper) watchLedger(ctx context.Context) error {
	l, s := k.Store.Ledger(), k.current()
	if !l.Started || l == s.ledger {
		return nil
	}
	for header, block := range map[*chain.Header]store.Block{&s.Top: l.Top, &s.final: l.Final} {
		if header.Hash == block.Hash {
			continue
		}
		var err error
		if *header, err = k.Store.Header(ctx, block); errors.Is(err, pgx.ErrNoRows) {
			return nil // a newer ledger is about to wake us
		} else if err != nil {
			return err
		}
	}
	k.update(func(next *state) { next.ledger, next.Top, next.final = l, s.Top, s.final })
	return nil
}

// refresh reads the state from the database. The caller holds k.writing.
func (k *Keeper) refresh(ctx context.Context) error {
	var first, judged, built pgtype.Timestamptz
	var snapshots []time.Time
	err := k.DB.QueryRow(ctx, k.DB.SQL(`
		SELECT first_hour, hour + interval '1 hour', (SELECT max(hour) + interval '1 hour' FROM @._archive_hours), ARRAY(SELECT hour FROM @._head_hours)
		FROM @._opp_cursor`)).Scan(&first, &judged, &built, &snapshots)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	_, archived, archiveErr := k.DB.ArchivedHours(ctx)
	pools, poolsErr := k.DB.Tracked(ctx)
	quality, qualityErr := k.DB.quality(ctx)
	if err := cmp.Or(err, archiveErr, poolsErr, qualityErr); err != nil {
		return err
	}
	orFirst := func(t time.Time) time.Time {
		if t.IsZero() {
			t = first.Time
		}
		return t.UTC()
	}
	k.update(func(s *state) {
		s.Archived, s.Judged, s.built = orFirst(archived), orFirst(judged.Time), orFirst(built.Time)
		s.Pools, s.snapshots, s.quality = pools, snapshots, quality
	})
	return nil
}
