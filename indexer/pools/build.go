package pools

import (
	"context"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// archiveHour is an hour that is being built.
type archiveHour struct {
	start       time.Time
	open, close chain.Header
	// dexes are those whose logs reach back to it.
	dexes map[*plan.Contract]*plan.Dex
	// pools include the admitted ones. above are those that hold their floor.
	pools, admitted, above []*dex.Pool
	buckets                []*dex.Bucket
	lackedState            bool
}

func (h *archiveHour) blocks() chain.Range {
	return chain.Range{From: h.open.Number + 1, To: h.close.Number}
}

func (a *archiver) build(ctx context.Context, h *archiveHour, l *store.Ledger) (err error) {
	names := []string{}
	h.dexes = map[*plan.Contract]*plan.Dex{}
	for _, d := range a.plan.Dexes {
		if l.Account(d.Events).Wanted.From <= h.blocks().From {
			if h.dexes[d.Events], names = d, append(names, d.Name); d.Keys != nil {
				h.dexes[d.Keys] = d
			}
		}
	}
	// An hour that is built again includes the pools that have been dropped since.
	const own = `dex = ANY ($2) AND (tracked AND since <= $1 OR pool IN (SELECT pool FROM @._archive_rows WHERE hour = $1))`
	if h.pools, err = a.DB.pools(ctx, own, h.start, names); err != nil {
		return err
	}
	h.pools = keep(h.pools, a.inSpec)
	s, states, strangers, err := a.read(ctx, h)
	if err != nil {
		return err
	}
	if h.admitted, err = a.admit(ctx, h.close, strangers, h.pools, states); err != nil {
		return err
	}
	if len(h.admitted) > 0 {
		h.pools = append(h.pools, h.admitted...)
		if s, states, _, err = a.read(ctx, h); err != nil {
			return err
		}
	}
	prices := a.Reader.Prices(h.pools, states)
	h.buckets, h.above = s.buckets(h.pools, prices), a.aboveFloor(h.pools, states, prices)
	pools := byID(h.pools)
	for _, b := range h.buckets {
		if !b.FeeExact {
			continue
		}
		h.lackedState = false // only for some, such as those that were admitted after it had gone
		if err := s.of(pools[b.Pool]).Reconcile(); err != nil {
			b.FeeExact = false
			a.Log.Warn("a pool's stored logs contradict its state, so its hour feeds no signal; `chainindexer verify` repairs lost logs",
				"pool", b.Pool, "from", h.blocks().From, "to", h.blocks().To, "error", err)
		}
	}
	return nil
}

// read returns all that is known of the hour's pools, the states that price them, and the other pools that had events.
func (a *archiver) read(ctx context.Context, h *archiveHour) (s span, pricing dex.States, strangers map[dex.ID]*plan.Dex, err error) {
	s.start = h.start
	for states, at := range map[*dex.States]chain.Header{&s.open: h.open, &s.close: h.close} {
		if *states, err = a.reading(ctx, at, h.pools); a.givesUp(err) {
			h.lackedState = true
		} else if err != nil {
			return s, nil, nil, err
		}
	}
	if s.before, err = a.DB.hourBefore(ctx, h.start, s.open, h.pools); err != nil {
		return s, nil, nil, err
	}
	if s.events, strangers, err = a.storedEvents(ctx, h); err != nil {
		return s, nil, nil, err
	}
	pricing, err = a.pricing(ctx, s, h.pools)
	return s, pricing, strangers, err
}

func (a *archiver) storedEvents(ctx context.Context, h *archiveHour) (map[dex.ID][]dex.Event, map[dex.ID]*plan.Dex, error) {
	events, strangers, pools := map[dex.ID][]dex.Event{}, map[dex.ID]*plan.Dex{}, byID(h.pools)
	err := a.Store.Logs(ctx, a.plan.Contracts(), h.blocks(), func(c *plan.Contract, l *chain.Log) {
		e, ok := dex.Decode(l)
		switch d, p := h.dexes[c], pools[e.Pool]; {
		case !ok || d == nil:
		case p != nil && p.Address == l.Address:
			events[e.Pool] = append(events[e.Pool], e)
		case p == nil && d.Open && strangers[e.Pool] == nil && d.Stores(l.Address, a.Store.Children()):
			strangers[e.Pool] = d
		}
	})
	putInOrder(events)
	return events, strangers, err
}

// hourBefore returns the rows of the hour before one, unless every pool has its opening state.
func (db DB) hourBefore(ctx context.Context, hour time.Time, open dex.States, pools []*dex.Pool) (map[dex.ID]*dex.Bucket, error) {
	if !slices.ContainsFunc(pools, func(p *dex.Pool) bool { return open[p.ID] == nil }) {
		return nil, nil
	}
	rows, err := db.buckets(ctx, allHours+` WHERE hour = $1`, hour.Add(-time.Hour))
	before := map[dex.ID]*dex.Bucket{}
	for id, hours := range rows {
		before[id] = hours[0]
	}
	return before, err
}

// save puts the hour in the archive, in place of an earlier build or of its snapshot.
func (a *archiver) save(ctx context.Context, h *archiveHour) error {
	var compared *Comparison
	return a.write(ctx, func(tx DB) (err error) {
		if err := tx.track(ctx, h.admitted, false, h.start); err != nil {
			return err
		}
		if err := tx.renew(ctx, h.above, h.start); err != nil {
			return err
		}
		err = tx.exec(ctx, `
			WITH earlier AS (DELETE FROM @._archive_rows WHERE hour = $1 AND pool = ANY ($7))
			INSERT INTO @._archive_hours VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (hour) DO UPDATE SET first_block = $2, last_block = $3, last_hash = $4, exact = $5, change_id = $6, stale = false`,
			h.start, h.blocks().From, h.close.Number, h.close.Hash[:], !h.lackedState, a.change, rawIDs(idsOf(h.pools)))
		if err != nil {
			return err
		}
		if err := tx.copyBuckets(ctx, "_archive_rows", h.buckets); err != nil {
			return err
		}
		compared, err = tx.retireSnapshot(ctx, h)
		return err
	}, func() {
		if !h.lackedState {
			a.refusals = 0
		}
		a.Metrics.ArchivedHours.WithLabelValues(map[bool]string{false: "exact", true: "estimated"}[h.lackedState]).Inc()
		switch hour := h.start.Format(time.RFC3339); {
		case compared == nil:
		case len(compared.Differences) == 0:
			a.Log.Info("head hours match the finalized archive", "hour", hour, "pools", compared.Pools)
		default:
			a.Metrics.DifferingRows.Add(float64(len(compared.Differences)))
			a.Log.Warn("head hours differ from the finalized archive", "hour", hour, "pools", compared.Pools,
				"differing", len(compared.Differences), "first", compared.Differences[0])
		}
	})
}
