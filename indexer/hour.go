package indexer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// HourReport is an hour that was taken and not stored.
type HourReport struct {
	*pools.Capture
	Hour time.Time
	Took time.Duration
	// Comparison is nil if the archive lacks the hour.
	Comparison *pools.Comparison
}

// TakeHour takes a finished hour of the tracked pools from the endpoints alone; a zero time stands for the last.
// It changes nothing in the database.
func (e *Engine) TakeHour(ctx context.Context, hour time.Time) (*HourReport, error) {
	s := e.current()
	if s.plan.Pools == nil {
		return nil, errors.New("the spec has no pools")
	}
	st, err := Connect(ctx, s.ci, store.WithConnections(1))
	if err != nil {
		return nil, err
	}
	defer st.Close()
	db := pools.Open(st, s.ci.SchemaName())
	tracked, err := db.Tracked(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read the pools, which `chainindexer run` finds: %s", store.Describe(err))
	} else if len(tracked) == 0 {
		return nil, errors.New("no pool is tracked yet: `chainindexer run` finds them")
	}

	var probing prober
	defer probing.stop()
	probing.watch(ctx, s.pool)
	if err := e.awaitHopeless(ctx, s.pool); err != nil {
		return nil, err
	}
	top, err := s.pool.Tip(ctx)
	if err == nil {
		top, err = s.pool.Header(ctx, top.Number-min(top.Number, s.config.HeadDepth))
	}
	if err != nil {
		return nil, err
	}
	last := time.Unix(int64(top.Time), 0).UTC().Truncate(time.Hour).Add(-time.Hour)
	if hour.IsZero() {
		hour = last
	} else if hour.After(last) {
		return nil, fmt.Errorf("that hour has not ended; the last that has is %s", last.Format(time.RFC3339))
	}

	report, start := &HourReport{Hour: hour.UTC()}, time.Now()
	if report.Capture, err = s.poolReader().Capture(ctx, hour, hour.Add(time.Hour), top, tracked); err != nil {
		return nil, err
	}
	report.Took = time.Since(start)
	if report.Comparison, err = db.Compare(ctx, hour, report.Capture); err != nil {
		return nil, errors.New(store.Describe(err))
	}
	return report, nil
}
