package query

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// The buckets of one answer.
const (
	DefaultBuckets = 60
	MaxBuckets     = 500
)

// One answer counts at most so many entries of an index, and the logs of so many blocks.
const (
	countedEntries = 120_000
	openedBlocks   = 4096
)

// Activity is logs over time.
type Activity struct {
	Items []Bucket `json:"items"`
	// Seconds is the length of each bucket.
	Seconds int64 `json:"bucketSeconds"`
	Whole   int64 `json:"wholeThrough"`
	Top     int64 `json:"indexedBlock"`
}

// Bucket is the logs from a time on.
type Bucket struct {
	Time  time.Time `json:"time"`
	Count int64     `json:"count"`
	// Estimated says that the bucket has too many logs to count, and the first ones stand for all.
	Estimated bool `json:"estimated"`
}

// bucketsSQL divides the time from $1 to $2 into buckets of $3 seconds.
const bucketsSQL = `
	generate_series($1::timestamptz, $2::timestamptz, $3::bigint * interval '1 second') AS start,
	LATERAL (SELECT least(start + $3 * interval '1 second', $2 + interval '1 second') AS stop) AS bucket`

// eventActivitySQL goes by blocks, since history has no index on time while it loads.
const eventActivitySQL = `
	SELECT start, CASE WHEN found < $4 THEN found ELSE greatest(found, round(found * (last - first + 1) / (reached - first + 0.5)))::bigint END, found = $4
	FROM ` + bucketsSQL + `,
	LATERAL (SELECT
		(SELECT block_number FROM @._logs WHERE block_time >= start AND block_time < stop ORDER BY block_time, block_number LIMIT 1) AS first,
		(SELECT block_number FROM @._logs WHERE block_time >= start AND block_time < stop ORDER BY block_time DESC, block_number DESC LIMIT 1) AS last
		OFFSET 0) AS blocks,
	LATERAL (SELECT count(*) AS found, max(block_number) AS reached
		FROM (SELECT block_number FROM %s WHERE block_number BETWEEN first AND last ORDER BY block_number LIMIT $4) AS e) AS counted`

const logActivitySQL = `
	SELECT start, round(coalesce(opened.logs::float8 * counted.blocks / opened.blocks, 0) * CASE WHEN counted.blocks < $5 THEN 1
			ELSE (extract(epoch FROM (SELECT max(block_time) FROM @._logs WHERE block_time < stop) - first) + 1) / (extract(epoch FROM last - first) + 1) END)::bigint,
		counted.blocks > opened.blocks
	FROM ` + bucketsSQL + `,
	LATERAL (SELECT count(*) AS blocks, sum(cardinality(logs)) AS logs
		FROM (SELECT logs FROM @._logs WHERE block_time >= start AND block_time < stop ORDER BY block_time LIMIT $4) AS l) AS opened,
	LATERAL (SELECT count(*) AS blocks, min(block_time) AS first, max(block_time) AS last
		FROM (SELECT block_time FROM @._logs WHERE block_time >= start AND block_time < stop ORDER BY block_time LIMIT $5) AS l) AS counted`

// Activity divides a span of time into at most so many buckets. An end that is nil is that of the stored logs.
// It counts the events of a view or, if that is nil, all logs. The work is bounded, however many there are.
func (db *DB) Activity(ctx context.Context, view *Relation, from, to *time.Time, buckets int) (*Activity, error) {
	a := &Activity{Items: []Bucket{}}
	sql, limits, sources := db.SQL(logActivitySQL), []any{openedBlocks / buckets, countedEntries / buckets}, []int32(nil)
	if view != nil {
		sql, limits, sources = db.SQL(eventActivitySQL, view.qualified), limits[1:], view.sources
	}
	return a, db.inTurn(ctx, func(ctx context.Context, c *connection) error {
		var stored extent
		db.begin(c, new(version))
		db.queueExtent(c, sources, &stored)
		c.queue(true, db.SQL(`SELECT coalesce($1, min(block_time)), coalesce($2, max(block_time)) FROM @._logs`), from, to).QueryRow(scanInto(&from, &to))
		if err := c.send(ctx); err != nil {
			return err
		}
		if a.Whole, a.Top = stored.whole(), stored.top; from != nil && to != nil && !to.Before(*from) {
			a.Seconds = (to.Unix()-from.Unix())/int64(buckets) + 1
			c.queue(true, sql, append([]any{from, to, a.Seconds}, limits...)...).Query(func(rows pgx.Rows) error {
				var b Bucket
				_, err := pgx.ForEachRow(rows, []any{&b.Time, &b.Count, &b.Estimated}, func() error {
					a.Items = append(a.Items, Bucket{b.Time.UTC(), b.Count, b.Estimated})
					return nil
				})
				return err
			})
		}
		return c.commit(ctx)
	})
}
