package signals

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

var scoredOver = map[Kind]time.Duration{NetAPR: 7 * 24 * time.Hour, Burst: 24 * time.Hour}

// scoreDue returns the end of the hours on which a signal is scored, or nil. They are whole hours that begin no sooner
// than the signal, so that no fee counts which had been earned by then.
func (s *Signal) scoreDue() *time.Time {
	span, scored := scoredOver[s.Kind]
	if !scored {
		return nil
	}
	return new(s.AsOf.Add(time.Hour - 1).Truncate(time.Hour).Add(span))
}

// Score is what the suggested position earned against holding, as shares of what was held.
type Score struct {
	*Earnings
	// Unscored says why there are no earnings.
	Unscored string `json:"unscored,omitempty"`
}

// Earnings are the figures of a score.
type Earnings struct {
	Hours       int     `json:"hours"`
	FeeYield    float64 `json:"fee_yield"`
	Loss        float64 `json:"loss"`
	NetYield    float64 `json:"net_yield"`
	NetAPR      float64 `json:"net_apr"`
	TimeInRange float64 `json:"time_in_range"`
	FeeExact    bool    `json:"fee_exact"`
}

// score holds a suggested position through the archive's hours up to due.
func score(ctx context.Context, db pools.DB, kind Kind, pool dex.ID, position suggestion, due time.Time) (*Score, error) {
	span := scoredOver[kind]
	rows, err := db.Archive(ctx, due.Add(-span), due, pool)
	if err != nil {
		return nil, err
	}
	hours := rows[pool]
	if want := int(span.Hours()); len(hours) < want {
		return &Score{Unscored: fmt.Sprintf("the archive has %d of the pool's %d hours", len(hours), want)}, nil
	}
	r := dex.Backtest(dex.Range{Lower: position.TickLower, Upper: position.TickUpper}, hours)
	s := &Score{Earnings: &Earnings{len(hours), r.FeeYield, r.Loss, r.FeeYield - r.Loss, r.NetAPR, r.TimeInRange, r.FeeExact}}
	if _, err := json.Marshal(s); err != nil {
		s = &Score{Unscored: "the position's value is not a finite number"}
	}
	return s, nil
}

// scoreDue scores this resource's signals whose hours are all in the archive.
func (w *Watcher) scoreDue(ctx context.Context, archived time.Time) error {
	type unscored struct {
		ID      int64
		Kind    Kind
		Pool    dex.ID
		Figures suggestion
		Due     time.Time
	}
	rows, _ := w.DB.Query(ctx, w.DB.SQL(`
		SELECT id, kind, pool, figures, score_due FROM @._group_signals WHERE resource = $1 AND chain = $2 AND score IS NULL AND score_due <= $3`),
		w.Resource, w.ChainID, archived)
	due, err := pgx.CollectRows(rows, pgx.RowToStructByPos[unscored])
	if err != nil || len(due) == 0 {
		return err
	}
	batch := &pgx.Batch{}
	for _, s := range due {
		result, err := score(ctx, w.DB, s.Kind, s.Pool, s.Figures, s.Due)
		if err != nil {
			return err
		}
		batch.Queue(w.DB.SQL(`UPDATE @._group_signals SET score = $2 WHERE id = $1`), s.ID, result)
	}
	return w.Transact(ctx, func(tx pools.DB) error { return tx.SendBatch(ctx, batch).Close() })
}
