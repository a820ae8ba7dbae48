package pools

import (
	"context"
	"math/big"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/chainindexer/chainindexer/indexer/dex"
)

const bucketColumns = `pool, hour, swap_count, volume0, volume1, open_tick, close_tick, low_tick, high_tick, open_ratio, close_ratio, ` +
	`liquidity, balance0, balance1, fee_growth0, fee_growth1, fee_exact, price0_usd, price1_usd, volume_usd, fees_usd, value_locked_usd`

// allHours has each hour once, since its snapshot goes in the transaction that archives it.
const allHours = `(TABLE @._archive_rows UNION ALL TABLE @._head_rows) AS hours`

// bucketFields serves both to write bucketColumns and to scan them.
func bucketFields(b *dex.Bucket) []any {
	priced := b.PricesUSD != [2]float64{}
	return []any{
		&b.Pool, &b.Start, &b.SwapCount, &amount{&b.Volumes[0]}, &amount{&b.Volumes[1]},
		&b.OpenTick, &b.CloseTick, &b.LowTick, &b.HighTick, &b.OpenRatio, &b.CloseRatio,
		&amount{&b.Liquidity}, &amount{&b.Balances[0]}, &amount{&b.Balances[1]}, &amount{&b.FeeGrowth[0]}, &amount{&b.FeeGrowth[1]}, &b.FeeExact,
		&dollars{&b.PricesUSD[0], b.PricesUSD[0] > 0}, &dollars{&b.PricesUSD[1], b.PricesUSD[1] > 0},
		&dollars{&b.VolumeUSD, priced}, &dollars{&b.FeesUSD, priced}, &dollars{&b.ValueLocked, priced && b.Balances != [2]*big.Int{}},
	}
}

// amount is a numeric that is null for nil.
type amount struct{ value **big.Int }

// Amount writes and scans an integer as a numeric.
func Amount(value **big.Int) any { return &amount{value} }

func (a *amount) NumericValue() (pgtype.Numeric, error) {
	return pgtype.Numeric{Int: *a.value, Valid: *a.value != nil}, nil
}

func (a *amount) ScanNumeric(n pgtype.Numeric) error {
	if *a.value = n.Int; n.Exp > 0 {
		n.Int.Mul(n.Int, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n.Exp)), nil))
	}
	return nil
}

// dollars is a float8 that is null unless it is known.
type dollars struct {
	value *float64
	known bool
}

func (d *dollars) Float64Value() (pgtype.Float8, error) {
	return pgtype.Float8{Float64: *d.value, Valid: d.known}, nil
}

func (d *dollars) ScanFloat64(f pgtype.Float8) error {
	*d.value = f.Float64
	return nil
}

func (db DB) copyBuckets(ctx context.Context, table string, buckets []*dex.Bucket) error {
	_, err := db.CopyFrom(ctx, pgx.Identifier{db.Schema, table}, strings.Split(bucketColumns, ", "),
		pgx.CopyFromSlice(len(buckets), func(i int) ([]any, error) { return bucketFields(buckets[i]), nil }))
	return err
}

// buckets returns the rows of a relation by pool, oldest first.
func (db DB) buckets(ctx context.Context, relation string, args ...any) (map[dex.ID][]*dex.Bucket, error) {
	rows, _ := db.Query(ctx, db.SQL(`SELECT `+bucketColumns+` FROM `+relation+` ORDER BY hour`), args...)
	byPool := map[dex.ID][]*dex.Bucket{}
	var row dex.Bucket
	_, err := pgx.ForEachRow(rows, bucketFields(&row), func() error {
		row.Start = row.Start.UTC()
		byPool[row.Pool] = append(byPool[row.Pool], new(row))
		return nil
	})
	return byPool, err
}

// Archive returns the archive's rows for the hours from one up to, but without, another: of some pools or of all,
// oldest first.
func (db DB) Archive(ctx context.Context, from, to time.Time, only ...dex.ID) (map[dex.ID][]*dex.Bucket, error) {
	const hours = `@._archive_rows WHERE hour >= $1 AND hour < $2`
	if len(only) == 0 {
		return db.buckets(ctx, hours, from, to)
	}
	return db.buckets(ctx, hours+` AND pool = ANY ($3)`, from, to, rawIDs(only))
}

func rawIDs(ids []dex.ID) [][]byte {
	raw := make([][]byte, len(ids))
	for i, id := range ids {
		raw[i] = id.Bytes()
	}
	return raw
}

// ArchivedHours returns the start of the archive's first hour, and the end of the last up to which none is missing or
// waits to be built again. Both are zero while it is empty.
func (db DB) ArchivedHours(ctx context.Context) (from, to time.Time, err error) {
	var first, end pgtype.Timestamptz
	err = db.QueryRow(ctx, db.SQL(`
		SELECT min(hour), least(max(hour) + interval '1 hour', (SELECT min(hour) FROM @._archive_hours WHERE stale))
		FROM @._archive_hours`)).Scan(&first, &end)
	return first.Time.UTC(), end.Time.UTC(), err
}
