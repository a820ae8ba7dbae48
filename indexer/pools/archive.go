package pools

import (
	"context"
	"errors"
	"time"

	"github.com/ethereum/go-ethereum/common/lru"
	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// patience is how many refusals of state in unknown words are taken to mean that it is gone.
const patience = 8

// archiver builds the hours in order, and first those again whose logs have changed.
type archiver struct {
	*Keeper
	begun, retried bool
	firstHour      time.Time
	// soughtAt is the hour in which the listed pools were last looked for.
	soughtAt time.Time
	// done is the ledger for which there is nothing left to do, and change the last entry of the change log that was heeded.
	done     *store.Ledger
	change   int64
	refusals int

	boundaries lru.BasicLRU[int64, chain.Header]
	described  lru.BasicLRU[dex.ID, *dex.Pool]
	// present has states at the tip, for as long as one catch-up lasts.
	present dex.States
}

func newArchiver(k *Keeper) *archiver {
	return &archiver{
		Keeper: k, present: dex.States{},
		boundaries: lru.NewBasicLRU[int64, chain.Header](4), described: lru.NewBasicLRU[dex.ID, *dex.Pool](describedPools),
	}
}

func (a *archiver) step(ctx context.Context) error {
	for s := a.current(); s.ledger != nil && s.ledger != a.done; s = a.current() {
		if !a.begun {
			if err := a.Reader.Endpoints.AwaitReady(ctx); err != nil {
				return err
			}
			if err := a.begin(ctx, s); err != nil || !a.begun {
				return err
			}
		}
		if err := a.register(ctx, s); err != nil {
			return err
		}
		if err := a.heedChanges(ctx, s.ledger); err != nil {
			return err
		}
		if built, err := a.buildNext(ctx, s); err != nil {
			return err
		} else if !built {
			a.done = s.ledger
			clear(a.present)
			return nil
		}
		a.note("archive", nil)
	}
	return nil
}

// buildNext builds an hour, if the next is final and scanned. So is the block after it, or a reorg could add to it.
func (a *archiver) buildNext(ctx context.Context, s state) (built bool, err error) {
	if !a.retried {
		if err := a.retryEstimates(ctx); err != nil {
			return false, err
		}
		a.retried = true
	}
	hour := a.Progress().Archived
	if TimeOf(s.final).Before(hour.Add(time.Hour)) {
		if !s.surveyed && hour.After(a.firstHour) {
			a.update(func(s *state) { s.surveyed = true })
		}
		return false, nil
	}
	h := &archiveHour{start: hour}
	if h.close, err = a.boundary(ctx, hour.Add(time.Hour), s.final); err != nil {
		return false, err
	}
	for _, c := range a.plan.Contracts() {
		if account := s.ledger.Account(c); min(account.Scanned, account.Finalized) < int64(h.close.Number) {
			return false, nil
		}
	}
	if h.open, err = a.boundary(ctx, hour, s.final); err != nil {
		return false, err
	}
	if err := a.build(ctx, h, s.ledger); err != nil {
		return false, err
	}
	return true, a.save(ctx, h)
}

func (a *archiver) boundary(ctx context.Context, t time.Time, final chain.Header) (header chain.Header, err error) {
	header, known := a.boundaries.Get(t.Unix())
	if !known {
		if header, err = a.Reader.Boundary(ctx, t, final); err == nil {
			a.boundaries.Add(t.Unix(), header)
		}
	}
	return header, err
}

// heedChanges marks the hours whose logs have changed since they were built.
func (a *archiver) heedChanges(ctx context.Context, l *store.Ledger) error {
	var contracts []int32
	for _, c := range a.plan.Contracts() {
		contracts = append(contracts, l.Account(c).ID())
	}
	var newest int64
	var hours []time.Time
	// The block after an hour is part of it here, since a rewind to its last may move its end.
	err := a.DB.QueryRow(ctx, a.DB.SQL(`
		SELECT (SELECT max(id) FROM @._changes), ARRAY(
			SELECT DISTINCT hour FROM @._changes JOIN @._archive_hours ON last_block >= from_block - 1 AND first_block <= to_block
			WHERE id > $1 AND contracts && $2 AND NOT stale AND (last_block >= from_block OR kind = 'retract'))`), a.change, contracts).Scan(&newest, &hours)
	if err == nil && len(hours) > 0 {
		err = a.write(ctx, func(tx DB) error {
			return tx.exec(ctx, `UPDATE @._archive_hours SET stale = true WHERE hour = ANY ($1)`, hours)
		}, nil)
	}
	if err == nil {
		a.change = newest
	}
	return err
}

// retryEstimates has the recent hours that lacked their state built again, if an endpoint now has it.
func (a *archiver) retryEstimates(ctx context.Context) error {
	const estimated = `NOT exact AND hour >= $1`
	progress := a.Progress()
	since := progress.Archived.Add(-a.plan.History)
	var last chain.Header
	err := a.DB.QueryRow(ctx, a.DB.SQL(`SELECT last_block, last_hash FROM @._archive_hours WHERE `+estimated+` ORDER BY hour LIMIT 1`), since).
		Scan(&last.Number, &last.Hash)
	if errors.Is(err, pgx.ErrNoRows) || err == nil && len(progress.Pools) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := a.Reader.bareStates(ctx, last, progress.Pools[:1]); err != nil {
		return nil //nolint:nilerr // the estimates stand
	}
	return a.write(ctx, func(tx DB) error {
		return tx.exec(ctx, `UPDATE @._archive_hours SET stale = true WHERE `+estimated, since)
	}, nil)
}

// givesUp reports whether a read of old state failed for good.
func (a *archiver) givesUp(err error) bool {
	if !isFetchFailure(err) || errors.Is(err, context.Canceled) {
		return false
	}
	switch rpc.KindOf(err) {
	case rpc.Unknown, rpc.NotFound, rpc.BeyondHead:
		a.refusals++
		return a.refusals >= patience
	default:
		return lacksState(err)
	}
}
