package signals

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// smart is the settings of smart_lp.
type smart struct {
	*v1alpha1.SmartLP
	listed map[chain.Address]bool
	// dexes are those with position managers, and contracts have the logs of both.
	dexes     []string
	managers  []chain.Address
	contracts []*plan.Contract
}

func newSmart(spec *v1alpha1.SmartLP, p *plan.Plan) (*smart, error) {
	s := &smart{SmartLP: spec, listed: map[chain.Address]bool{}}
	for _, text := range spec.Wallets {
		wallet, err := decode.ParseAddress(text)
		if err != nil {
			return nil, err
		}
		s.listed[wallet] = true
	}
	for _, d := range p.Pools.Dexes {
		if c := p.Managers(d); c != nil {
			s.dexes, s.managers, s.contracts = append(s.dexes, d.Name), append(s.managers, c.Stream.Addresses...), append(s.contracts, d.Events, c)
		}
	}
	return s, nil
}

func (s *smart) follows(dex string) bool { return slices.Contains(s.dexes, dex) }

func (s *smart) admits(p *dex.Position) bool { return p.OpenedUSD >= float64(s.MinPositionValue) }

func (s *smart) contractIDs(l *store.Ledger) (ids []int32) {
	for _, c := range s.contracts {
		ids = append(ids, l.Account(c).ID())
	}
	return ids
}

func (s *smart) newTrail(all []*dex.Pool) *dex.Trail {
	t := &dex.Trail{Pools: map[dex.ID]*dex.Pool{}, Managers: s.managers}
	for _, p := range all {
		if s.follows(p.Dex) {
			t.Pools[p.ID] = p
		}
	}
	return t
}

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

type openingFigures struct {
	TickLower   int32      `json:"tick_lower"`
	TickUpper   int32      `json:"tick_upper"`
	PriceLower  float64    `json:"price_lower"`
	PriceUpper  float64    `json:"price_upper"`
	Liquidity   string     `json:"liquidity"`
	Value       float64    `json:"value_usd"`
	ValueLocked float64    `json:"value_locked_usd"`
	TokenID     string     `json:"token_id,omitempty"`
	Block       uint64     `json:"block"`
	TxHash      chain.Hash `json:"tx_hash"`
	Listed      bool       `json:"listed"`
	*standing
}

func (s *smart) signal(p *dex.Pool, position *dex.Position, ranked *standing, source pools.Source) Signal {
	m := &position.Opening
	f := openingFigures{
		TickLower: m.Range.Lower, TickUpper: m.Range.Upper, PriceLower: p.Price(dex.RatioAt(m.Range.Lower)), PriceUpper: p.Price(dex.RatioAt(m.Range.Upper)),
		Liquidity: m.Liquidity.String(), Value: position.OpenedUSD, ValueLocked: position.ValueLocked,
		Block: m.Block, TxHash: m.TxHash, Listed: s.listed[m.Wallet], standing: ranked,
	}
	if m.NFT {
		f.TokenID = m.Salt.Big().String()
	}
	return Signal{
		Kind: SmartLP, Category: v1alpha1.Opportunity, Pool: p, Wallet: &m.Wallet,
		AsOf: time.Unix(int64(m.Time), 0).UTC(), Source: source, Figures: f,
	}
}

// replaySmartLP returns, oldest first and with no regard to the cooldown, the smart_lp signals of a span of the archive.
// Each hour's openings meet the ranking as it stood when the hour began.
func replaySmartLP(ctx context.Context, db pools.DB, spec *v1alpha1.Signals, p *plan.Plan, from, to time.Time) (signals []Signal, err error) {
	s, err := newSmart(&spec.SmartLP, p)
	if err != nil {
		return nil, err
	}
	if len(s.contracts) == 0 {
		return nil, errors.New("smart_lp has no positions to replay: run the indexer with smartLp switched on and a position manager for a DEX")
	}
	var built string
	if err := db.QueryRow(ctx, db.SQL(`SELECT settings FROM @._position_state`)).Scan(&built); err != nil {
		return nil, err
	} else if built != s.settings() {
		return nil, errors.New("the stored positions were not built with this smartLp.minValueLocked, minPositionValue and positionManagers: run the indexer with them first")
	}
	all, err := db.Pools(ctx)
	if err != nil {
		return nil, err
	}
	byID := s.newTrail(all).Pools
	for hour := from.Truncate(time.Hour); hour.Before(to); hour = hour.Add(time.Hour) {
		opened, err := loadPositions(ctx, db, `
			opened_block BETWEEN (SELECT first_block FROM @._archive_hours WHERE hour = $1) AND (SELECT last_block FROM @._archive_hours WHERE hour = $1)
			AND opened_at >= $2 AND opened_at < $3 AND NOT fleeting`, hour, from, to)
		if err != nil {
			return nil, err
		}
		if len(opened) == 0 {
			continue
		}
		best, err := s.best(ctx, db, rankingSQL, hour, s.RankingDays, s.MinClosedPositions)
		if err != nil {
			return nil, err
		}
		for _, position := range opened {
			if m := &position.Opening; s.listed[m.Wallet] || best[m.Wallet] != nil {
				signals = append(signals, s.signal(byID[m.Pool], position, best[m.Wallet], pools.FromArchive))
			}
		}
	}
	return signals, nil
}
