package signals

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// pull judges liquidity_pull.
type pull struct{ *v1alpha1.LiquidityPull }

// pullFigures has balances in whole tokens. Drop is at Price, which is the newest exact row's.
type pullFigures struct {
	Drop                float64   `json:"drop"`
	Threshold           float64   `json:"threshold"`
	Price               float64   `json:"price"`
	Balance0            float64   `json:"balance0"`
	Balance1            float64   `json:"balance1"`
	BaselineHour        time.Time `json:"baseline_hour"`
	BaselinePrice       float64   `json:"baseline_price"`
	BaselineBalance0    float64   `json:"baseline_balance0"`
	BaselineBalance1    float64   `json:"baseline_balance1"`
	DropAtBaselinePrice float64   `json:"drop_at_baseline_price"`
	ValueLocked         float64   `json:"value_locked_usd"`
	readAt
}

func (*pullFigures) confirms(finding) bool { return true }

func (c pull) baselines(_ *dex.Pool, rows []*dex.Bucket, at time.Time) []*dex.Bucket {
	return closesAbove(rows, at, c.Hours, c.Floor())
}

// judge wants the drop at the baseline's own price as well. After a crash, a pool is left with the token that fell, and
// at the new price that looks like a pull. But a pool buys below the price that it had and sells above it, so at that
// price swaps can only add to its worth.
func (c pull) judge(p *dex.Pool, rows []*dex.Bucket, r reading) (found finding) {
	threshold, worst := float64(c.MinDropPercent)/100, 0.
	for _, row := range c.baselines(p, rows, r.at) {
		before, ratio := closeOf(row), newestRatio(p, rows)
		drop, own := dex.Fall(before.balances, r.balances, ratio), dex.Fall(before.balances, r.balances, before.ratio)
		if drop >= max(threshold, worst) && own >= threshold {
			worst, found = drop, &pullFigures{
				Drop: drop, Threshold: threshold, Price: p.Price(ratio),
				Balance0: p.Tokens[0].Whole(r.balances[0]), Balance1: p.Tokens[1].Whole(r.balances[1]),
				BaselineHour: row.Start, BaselinePrice: p.Price(before.ratio), DropAtBaselinePrice: own, ValueLocked: row.ValueLocked,
				BaselineBalance0: p.Tokens[0].Whole(before.balances[0]), BaselineBalance1: p.Tokens[1].Whole(before.balances[1]),
			}
		}
	}
	return found
}

// newestRatio goes by the last exact row's dollar prices or, since a pull may leave a token without one, by the pool's own.
func newestRatio(p *dex.Pool, rows []*dex.Bucket) float64 {
	for !weighed(rows[len(rows)-1]) { // a baseline is among them
		rows = rows[:len(rows)-1]
	}
	row := rows[len(rows)-1]
	if usd := row.PricesUSD; usd[0] > 0 && usd[1] > 0 {
		return usd[0] / usd[1] / p.Price(1)
	}
	return row.CloseRatio
}

func (c pull) backstop() Rule {
	return Rule{
		Kind: LiquidityPull, Category: v1alpha1.Risk, Confirm: c.lasted,
		Judge: func(w *pools.Window) (any, error) { return judgeClose(c, w.Pool, w.Hours), nil },
	}
}

// afterCloseSQL selects an address's logs in the block after an hour, and in the minute after it, which has
// fewer than 1,000 blocks on any known chain.
const afterCloseSQL = `
	WITH next AS (SELECT last_block + 1 FROM @._archive_hours WHERE hour = $1)
	SELECT topics, data FROM @.raw_logs
	WHERE address = $2 AND block_number BETWEEN (TABLE next) AND (TABLE next) + 1000
	AND (block_number = (TABLE next) OR block_time <= $1 + interval '61 minutes')`

// lasted reports whether a drop at an hour's close stands with the liquidity that was added right after it.
func (c pull) lasted(ctx context.Context, db pools.DB, w *pools.Window) (bool, error) {
	r, l := closeOf(w.Last()), chain.Log{Address: w.Address}
	var topics [][]byte
	rows, _ := db.Query(ctx, db.SQL(afterCloseSQL), w.Last().Start, w.Address)
	_, err := pgx.ForEachRow(rows, []any{&topics, &l.Data}, func() error {
		l.TopicCount = uint8(len(topics))
		for i, topic := range topics {
			l.Topic[i] = chain.Hash(topic)
		}
		if e, ok := dex.Decode(&l); ok && e.Kind == dex.Modify && e.Pool == w.ID {
			for side, amount := range e.Range.Amounts(r.ratio) {
				r.balances[side] += amount * dex.Float(e.Liquidity)
			}
		}
		return nil
	})
	return c.judge(w.Pool, w.Hours, r) != nil, err
}
