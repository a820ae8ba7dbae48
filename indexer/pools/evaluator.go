package pools

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// channel is notified with each hour's metrics.
const channel = "lpsignal_metrics"

var errCursorMoved = errors.New("opp_cursor is not where it was")

// evaluate judges the hours that are ready, in order.
func (k *Keeper) evaluate(ctx context.Context, judge Judge) error {
	for s := k.current(); s.ledger != nil && s.source(s.Judged) != "" && !k.awaitsArchive(s); s = k.current() {
		if err := k.judgeHour(ctx, s.Judged, judge); err != nil {
			return err
		}
		k.note("evaluator", nil)
	}
	return nil
}

// awaitsArchive reports whether the next hour could send its signals but for an archive that is still catching up on
// final blocks, as after a start. An hour is judged once, so to go ahead would lose them.
func (k *Keeper) awaitsArchive(s state) bool {
	oldest := k.now().Add(-freshFor)
	return s.Archived.Before(oldest) && !s.Judged.Add(time.Hour).Before(oldest) && !TimeOf(s.final).Before(s.Archived.Add(time.Hour))
}

// source returns where an hour can be judged from, if anywhere.
func (s *state) source(hour time.Time) Source {
	switch {
	case hour.Before(s.Archived):
		return FromArchive
	case slices.ContainsFunc(s.snapshots, hour.Equal):
		return FromHead
	}
	return ""
}

func (k *Keeper) judgeHour(ctx context.Context, hour time.Time, judge Judge) error {
	start := time.Now()
	var source Source
	return k.write(ctx, func(tx DB) error {
		err := tx.QueryRow(ctx, tx.SQL(`
			UPDATE @._opp_cursor SET hour = $1, updated_at = clock_timestamp(),
				source = CASE WHEN EXISTS (SELECT FROM @._head_hours WHERE hour = $1) THEN 'head' ELSE 'archive' END
			WHERE coalesce(hour + interval '1 hour', first_hour) = $1 RETURNING source`), hour).Scan(&source)
		if errors.Is(err, pgx.ErrNoRows) {
			return errCursorMoved
		} else if err != nil {
			return err
		}
		v, err := tx.view(ctx, hour, source)
		if err != nil {
			return err
		}
		if err := tx.saveMetrics(ctx, v); err != nil {
			return err
		}
		if v.MaySend = k.Fresh(v.AsOf); judge != nil {
			if err := judge(ctx, tx, v); err != nil {
				return err
			}
		}
		payload, err := json.Marshal(map[string]any{"chain": k.ChainID, "asOf": v.AsOf, "source": source})
		if err != nil {
			return err
		}
		return tx.exec(ctx, `SELECT pg_notify($1, $2)`, channel, string(payload))
	}, func() {
		k.Metrics.JudgedHours.WithLabelValues(string(source)).Inc()
		k.Metrics.JudgeSeconds.Observe(time.Since(start).Seconds())
	})
}

func (db DB) saveMetrics(ctx context.Context, v *View) error {
	var rows [][]any
	for _, w := range v.Windows {
		for _, m := range w.Metrics {
			rows = append(rows, []any{
				w.ID, v.Hour, m.Width, string(v.Source), m.Lower, m.Upper, m.Fees[0], m.Fees[1], m.FeeYield, m.Loss, m.TimeInRange, m.NetAPR, m.FeeExact,
			})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	_, err := db.CopyFrom(ctx, pgx.Identifier{db.Schema, "_pool_metrics"}, []string{
		"pool", "hour", "range_bps", "source", "tick_lower", "tick_upper", "fees0", "fees1", "fee_yield", "loss", "time_in_range", "net_apr", "fee_exact",
	}, pgx.CopyFromRows(rows))
	return err
}
