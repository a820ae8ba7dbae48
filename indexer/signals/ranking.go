package signals

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// standing is a wallet's place in the ranking.
type standing struct {
	Rank            int     `json:"rank"`
	Score           float64 `json:"wallet_score"`
	ClosedPositions int     `json:"closed_positions"`
	MeanResult      float64 `json:"mean_result"`
	GainUSD         float64 `json:"gain_usd"`
}

// rankingSQL ranks by the positions that were closed in the $2 days before $1, where a wallet has $3 of them.
//
// A gain counts only after an hour, which leaves out liquidity that is placed around a single swap. Positions that
// overlap in a pool are one bet, however it is split. The score is two standard errors below the mean.
const rankingSQL = `
	WITH closed AS (
		SELECT wallet, pool, opened_block, opened_tx, opened_index, capital_usd, least(result, 1) AS result,
			opened_at >= max(closed_at) OVER (PARTITION BY wallet, pool ORDER BY opened_block, opened_tx, opened_index ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS apart
		FROM @._positions
		WHERE closed_at < $1 AND closed_at >= $1 - $2::integer * interval '24 hours' AND (result < 0 OR closed_at >= opened_at + interval '1 hour')
	), numbered AS (
		SELECT *, count(*) FILTER (WHERE apart) OVER (PARTITION BY wallet, pool ORDER BY opened_block, opened_tx, opened_index) AS bet FROM closed
	), bets AS (
		SELECT wallet, sum(capital_usd * result) AS gain, sum(capital_usd * result) / sum(capital_usd) AS result FROM numbered GROUP BY wallet, pool, bet
	), wallets AS (
		SELECT wallet, avg(result) - 2 * stddev_samp(result) / sqrt(count(*)) AS score, count(*) AS positions, avg(result) AS mean, sum(gain) AS gain
		FROM bets GROUP BY wallet HAVING count(*) >= $3
	)
	SELECT wallet, row_number() OVER (ORDER BY score DESC, wallet) AS rank, score, positions, mean, gain FROM wallets WHERE score > 0 AND gain > 0`

// best returns the wallets of a ranking that are followed.
func (s *smart) best(ctx context.Context, db pools.DB, ranking string, args ...any) (map[chain.Address]*standing, error) {
	rows, _ := db.Query(ctx, db.SQL(ranking), args...)
	best := map[chain.Address]*standing{}
	var wallet chain.Address
	var row standing
	_, err := pgx.ForEachRow(rows, []any{&wallet, &row.Rank, &row.Score, &row.ClosedPositions, &row.MeanResult, &row.GainUSD}, func() error {
		if row.Rank <= int(*s.Top) {
			best[wallet] = new(row)
		}
		return nil
	})
	return best, err
}

// rank leaves the ranking as it is while the archive is catching up.
func (b *bookkeeper) rank(ctx context.Context, until time.Time) (err error) {
	if b.Fresh(until) {
		err = b.Transact(ctx, func(tx pools.DB) error {
			batch := &pgx.Batch{}
			batch.Queue(tx.SQL(`DELETE FROM @._wallets`))
			batch.Queue(tx.SQL(`INSERT INTO @._wallets `+rankingSQL), until, b.RankingDays, b.MinClosedPositions)
			batch.Queue(tx.SQL(`UPDATE @._position_state SET ranked_until = $1`), until)
			return tx.SendBatch(ctx, batch).Close()
		})
	}
	if err == nil {
		b.done = until
	}
	return err
}
