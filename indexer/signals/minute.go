package signals

import (
	"context"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

const (
	// Two readings confirm each other when they are this far apart.
	leastApart, mostApart = time.Minute, 10 * time.Minute
	// freshTip is how far the tip may be behind the clock.
	freshTip = 2 * time.Minute
	// overdue is when a round begins by the clock, because the follower has brought no block for it.
	overdue = 90 * time.Second
	// roundLimit keeps a node that does not answer from holding up the next round.
	roundLimit = time.Minute
)

// skip is why a round gave no reading.
type skip string

const (
	staleArchive skip = "stale_archive"
	staleTip     skip = "stale_tip"
	noProgress   skip = "no_progress"
	reorged      skip = "reorg"
	unreadable   skip = "unreadable"
)

// minuteCheck keeps its last reading in memory only: after a restart, a risk that lasts is read twice again.
type minuteCheck struct {
	*Watcher
	risks []risk
	calls *rpc.Budget // which only counts

	last round
	// The next round is due at a time of the chain, or else at one of the clock, or else when a stale archive is fresh.
	due, dueByClock time.Time
	awaitsArchive   bool
}

type round struct {
	block chain.Header
	found map[suspect]finding
}

type suspect struct {
	kind Kind
	pool dex.ID
}

func (m *minuteCheck) step(ctx context.Context) error {
	progress, now := m.Progress(), m.Now()
	top, fresh := pools.TimeOf(progress.Top), m.Fresh(progress.Archived)
	if progress.Archived.IsZero() || top.Before(m.due) && now.Before(m.dueByClock) && (!m.awaitsArchive || !fresh) {
		return nil
	}
	if m.dueByClock.IsZero() {
		for _, reason := range []skip{staleArchive, staleTip, noProgress, reorged, unreadable} {
			m.Metrics.RiskSkips.WithLabelValues(string(reason)) // so that the first of each shows as an increase
		}
	}
	m.dueByClock, m.awaitsArchive = now.Add(overdue), !fresh
	skipped, err := staleArchive, error(nil)
	if fresh {
		skipped, err = m.read(ctx, progress)
		m.Metrics.RiskCalls.Add(float64(m.calls.Report()))
		m.Metrics.RiskBlock.Set(float64(m.last.block.Number))
	}
	m.due = slices.MaxFunc([]time.Time{top, pools.TimeOf(m.last.block)}, time.Time.Compare).Add(leastApart)
	if skipped == "" || ctx.Err() != nil {
		return err
	}
	m.Metrics.RiskSkips.WithLabelValues(string(skipped)).Inc()
	if err != nil {
		m.Log.Warn("the minute check skips a round", "reason", skipped, "error", err)
	}
	return nil
}

// read makes a round. An error that comes without a skip is the database's.
func (m *minuteCheck) read(ctx context.Context, progress pools.Progress) (skip, error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(rpc.WithBudget(ctx, m.calls), roundLimit)
	defer cancel()
	if err := m.Reader.Endpoints.AwaitReady(ctx); err != nil {
		return unreadable, err
	}
	block, skipped, err := m.block(ctx, progress.Top)
	if skipped != "" {
		return skipped, err
	}
	at := pools.TimeOf(block)
	rows, err := recentRows(ctx, m.DB, at, max(m.Spec.LiquidityPull.Hours, priceHours), progress.Archived)
	if err != nil {
		return "", err
	}
	watched := slices.DeleteFunc(slices.Clone(progress.Pools), func(p *dex.Pool) bool {
		return !slices.ContainsFunc(m.risks, func(r risk) bool { return len(r.baselines(p, rows[p.ID], at)) > 0 })
	})
	states, readErr := m.Reader.Follow(ctx, block, watched)
	next, confirmed := m.judge(block, watched, rows, states)
	numbers := []uint64{block.Number}
	if len(confirmed) > 0 {
		numbers = append(numbers, m.last.block.Number)
	}
	switch after, err := m.Reader.Endpoints.Headers(ctx, numbers...); {
	case err != nil:
		return unreadable, err
	case after[0].Hash != block.Hash:
		return reorged, nil
	case readErr != nil:
		return unreadable, readErr
	case len(confirmed) > 0 && after[1].Hash == m.last.block.Hash:
		if err := m.Transact(ctx, func(tx pools.DB) error { return m.Send(ctx, tx, confirmed...) }); err != nil {
			return "", err
		}
	}
	m.last = next
	m.Metrics.RiskSeconds.Observe(time.Since(began).Seconds())
	return "", nil
}

// block returns the one that is headDepth behind a fresh tip. That is top, unless the follower lags.
func (m *minuteCheck) block(ctx context.Context, top chain.Header) (chain.Header, skip, error) {
	tip, skipped, err := m.freshTip(ctx)
	switch {
	case skipped != "":
		return top, skipped, err
	case tip.Number <= top.Number+m.HeadDepth:
	case m.HeadDepth == 0:
		top = tip
	default:
		if top, err = m.Reader.Endpoints.Header(ctx, tip.Number-m.HeadDepth); err != nil {
			return top, unreadable, err
		}
	}
	if last := m.last.block; top.Number <= last.Number || pools.TimeOf(top).Sub(pools.TimeOf(last)) < leastApart {
		return top, noProgress, nil
	}
	return top, "", nil
}

func (w *Watcher) freshTip(ctx context.Context) (chain.Header, skip, error) {
	tip, err := w.Reader.Endpoints.Tip(ctx)
	if err != nil {
		return tip, unreadable, err
	}
	if w.Now().Sub(pools.TimeOf(tip)) > freshTip {
		return tip, staleTip, nil
	}
	return tip, "", nil
}

// judge returns what a block shows, and the signals for what the last reading showed too.
func (m *minuteCheck) judge(block chain.Header, watched []*dex.Pool, rows map[dex.ID][]*dex.Bucket, states dex.States) (next round, confirmed []Signal) {
	next, at := round{block, map[suspect]finding{}}, pools.TimeOf(block)
	for _, risk := range m.risks {
		kind := risk.backstop().Kind
		for _, p := range watched {
			s := states[p.ID]
			if !s.Initialized() || s.Balances[0] == nil || s.Balances[1] == nil {
				continue
			}
			f := risk.judge(p, rows[p.ID], reading{at, s.Ratio(), [2]float64{dex.Float(s.Balances[0]), dex.Float(s.Balances[1])}})
			if f == nil {
				continue
			}
			next.found[suspect{kind, p.ID}] = f
			if first := m.last.found[suspect{kind, p.ID}]; first != nil && at.Sub(pools.TimeOf(m.last.block)) <= mostApart && f.confirms(first) {
				f.setBlocks(m.last.block.Number, block.Number)
				confirmed = append(confirmed, Signal{Kind: kind, Category: v1alpha1.Risk, Pool: p, AsOf: at, Source: FromLive, Figures: f})
			}
		}
	}
	return next, confirmed
}
