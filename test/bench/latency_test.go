//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// until returns how long it takes until a query has a row.
func until(b *testing.B, ix *harness.Indexer, sql string, args ...any) time.Duration {
	start := time.Now()
	for {
		if rows, err := ix.Query(sql, args...); err == nil && len(rows) > 0 {
			return time.Since(start)
		}
		require.Less(b, time.Since(start), time.Minute)
		time.Sleep(time.Millisecond)
	}
}

// nextBlock mines a block, and returns how long it takes until it can be queried.
func nextBlock(b *testing.B, ix *harness.Indexer, c *fakechain.Chain, w world) time.Duration {
	mine(c, 1, func(int) int { return 100 }, func() fakechain.Log { return w.transfer(fakechain.Address(0)) })
	return until(b, ix, `SELECT 1 FROM token0_transfer WHERE block_number = $1 LIMIT 1`, c.Head().Number)
}

func BenchmarkHead(b *testing.B) {
	c, w := dense(b, 10_000, 1), newWorld()
	ix := fresh(b, c.Endpoint(), tokens(1, ""))
	ix.Start()
	ix.AwaitScanned(c.Head())
	var times []time.Duration
	for range 40 {
		time.Sleep(100 * time.Millisecond)
		times = append(times, nextBlock(b, ix, c, w))
	}
	reportSpread(b, times)
}

// BenchmarkTenMillion is ten times the history of BenchmarkDense.
func BenchmarkTenMillion(b *testing.B) {
	c, w := dense(b, 10*million, 1), newWorld()
	e := c.Endpoint()
	b.Run("plain", func(b *testing.B) { load(b, fresh(b, e, tokens(1, noIndexes)), c, e, "token0_transfer", 10*million) })

	ix := fresh(b, e, tokens(1, ""))
	ix.Start()
	first := until(b, ix, `SELECT 1 FROM token0_transfer LIMIT 1`)
	var times []time.Duration
	for ix.Status().Contracts[0].StoredBlocks < int64(c.Head().Number) {
		time.Sleep(100 * time.Millisecond)
		times = append(times, nextBlock(b, ix, c, w))
	}
	ix.Stop()
	ix.Once()
	b.Run("first-row", func(b *testing.B) { reportSpread(b, []time.Duration{first}) })
	b.Run("head-during-backfill", func(b *testing.B) { reportSpread(b, times) })

	times = nil
	for range 5 {
		ix.Start()
		times = append(times, nextBlock(b, ix, c, w))
		ix.Kill()
	}
	b.Run("restart", func(b *testing.B) { reportSpread(b, times) })

	const newest = " ORDER BY block_number DESC, tx_index DESC, log_index DESC LIMIT 100"
	for _, query := range []struct {
		name  string
		where func(row []string) string
	}{
		{"block-range", func(row []string) string {
			return fmt.Sprintf("WHERE block_number BETWEEN %[1]s AND %[1]s + 9", row[0])
		}},
		{"time-range", func(row []string) string {
			return fmt.Sprintf("WHERE block_time >= '%[1]s' AND block_time < '%[1]s'::timestamptz + '2 minutes'", row[1])
		}},
		{"transaction", func(row []string) string { return fmt.Sprintf("WHERE tx_hash = bytes('%s')", row[2]) }},
		{"argument", func(row []string) string { return fmt.Sprintf(`WHERE "to" = bytes('%s')`, row[3]) + newest }},
		{"newest", func([]string) string { return newest }},
	} {
		b.Run("query-"+query.name, func(b *testing.B) {
			var times []time.Duration
			for range 100 {
				row := make([]string, 4)
				require.NoError(b, ix.DB.QueryRow(b.Context(), `
					SELECT block_number::text, block_time::text, hex(tx_hash), hex("to") FROM token0_transfer WHERE block_number = $1 LIMIT 1`,
					1+w.IntN(100_000)).Scan(&row[0], &row[1], &row[2], &row[3]))
				sql, start := "SELECT * FROM token0_transfer "+query.where(row), time.Now()
				require.NotEmpty(b, ix.Rows(sql))
				times = append(times, time.Since(start))
				require.NotContains(b, fmt.Sprint(ix.Rows("EXPLAIN "+sql)), "Seq Scan on _events_1_history")
			}
			reportSpread(b, times)
		})
	}
}
