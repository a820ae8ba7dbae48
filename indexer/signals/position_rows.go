package signals

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

const positionColumns = `opened_block, opened_tx, opened_index, tx_hash, opened_at, wallet, pool, owner, tick_lower, tick_upper, salt, nft, fleeting, ` +
	`opened_liquidity, opened_usd, value_locked_usd, collects, liquidity, capital_usd, deposited, withdrawn, fees, close_ratio, closed_at, result`

// positionFields serves both to write positionColumns and to scan them.
func positionFields(p *dex.Position) []any {
	m := &p.Opening
	return []any{
		&m.Block, &m.TxIndex, &m.Index, &m.TxHash, (*unixTime)(&m.Time), &m.Wallet, &m.Pool, &m.Owner, &m.Range.Lower, &m.Range.Upper, &m.Salt, &m.NFT, &m.Fleeting,
		pools.Amount(&m.Liquidity), &p.OpenedUSD, &p.ValueLocked, &p.Collects, pools.Amount(&p.Liquidity), &p.CapitalUSD,
		&p.Deposited, &p.Withdrawn, &p.Fees, &p.CloseRatio, &p.Closed, &p.Result,
	}
}

// unixTime is a timestamptz.
type unixTime uint64

func (t *unixTime) TimestamptzValue() (pgtype.Timestamptz, error) {
	return pgtype.Timestamptz{Time: time.Unix(int64(*t), 0), Valid: true}, nil
}

func (t *unixTime) ScanTimestamptz(v pgtype.Timestamptz) error {
	*t = unixTime(v.Time.Unix())
	return nil
}

func loadPositions(ctx context.Context, db pools.DB, condition string, args ...any) ([]*dex.Position, error) {
	rows, _ := db.Query(ctx, db.SQL(`SELECT `+positionColumns+` FROM @._positions WHERE `+condition+` ORDER BY 1, 2, 3`), args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*dex.Position, error) {
		p := &dex.Position{}
		return p, row.Scan(positionFields(p)...)
	})
}

func savePositions(ctx context.Context, tx pools.DB, changed map[*dex.Position]bool) error {
	var blocks, transactions, indexes []uint64
	var kept [][]any
	for p, keep := range changed {
		m := &p.Opening
		if blocks, transactions, indexes = append(blocks, m.Block), append(transactions, uint64(m.TxIndex)), append(indexes, m.Index); keep {
			kept = append(kept, positionFields(p))
		}
	}
	_, err := tx.Exec(ctx, tx.SQL(`
		DELETE FROM @._positions WHERE (opened_block, opened_tx, opened_index) IN (SELECT * FROM unnest($1::bigint[], $2::integer[], $3::bigint[]))`),
		blocks, transactions, indexes)
	if err == nil {
		_, err = tx.CopyFrom(ctx, pgx.Identifier{tx.Schema, "_positions"}, strings.Split(positionColumns, ", "), pgx.CopyFromRows(kept))
	}
	return err
}
