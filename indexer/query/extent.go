package query

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Blocks is a range, with both ends included.
type Blocks struct {
	From int64 `json:"fromBlock"`
	To   int64 `json:"toBlock"`
}

func (b Blocks) within(other Blocks) Blocks {
	return Blocks{max(b.From, other.From), min(b.To, other.To)}
}

// extent says what a snapshot holds of some contracts.
type extent struct {
	version
	// steady says that the page before saw the same version, so that pages come faster than commits.
	steady bool
	latest Mark
	// top is the newest stored block, or -1.
	top int64
	// gaps are the blocks up to it that one of the contracts still lacks, in order.
	gaps []Blocks
	// keptFrom has the first block of each that retention has taken blocks from.
	keptFrom []int64
}

// A contract lacks the blocks above its checkpoint that are not stored, or are in doubt, or wait for their endpoint's
// audit. The follower's blocks do not wait for that: they are marked as not final, and are read again.
const extentSQL = `
	SELECT latest.id, latest.stamp, coalesce(top, -1), (
		SELECT range_agg(gap)
		FROM @._contracts c,
		LATERAL (
			SELECT range_agg(sound) AS sound, max(upper(v.blocks)) - 1 AS last
			FROM @._coverage v, unnest(CASE WHEN method <> 'Ranged' OR provisional THEN v.blocks
				ELSE v.blocks * coalesce((SELECT audited FROM @._audits a WHERE a.endpoint = v.endpoint), '{}') END) AS sound
			WHERE v.stream = c.applied_stream AND NOT doubted) AS stored,
		unnest(int8multirange(int8range(scanned_block + 1, greatest(scanned_block, least(applied_to, CASE WHEN active THEN top ELSE coalesce(last, -1) END)) + 1))
			- coalesce(sound, '{}')) AS gap
		WHERE coalesce(c.id = ANY ($1::integer[]), active) AND scanned_block < top),
		ARRAY(SELECT kept_from FROM @._contracts c WHERE coalesce(c.id = ANY ($1::integer[]), true) AND kept_from > applied_from)
	FROM @._state, (SELECT id, stamp FROM @._changes ORDER BY id DESC LIMIT 1) AS latest`

// guessExtent returns the extent that the page is likely to see, or nil. Reading one is a tenth of a page's cost, and a
// wrong guess costs the page again, so only a page that is quick makes one.
func (r *reading) guessExtent() *extent {
	if last := r.lastExtent.Load(); last != nil && last.steady && r.inIndexOrder() {
		return last
	}
	return nil
}

func (r *reading) rememberExtent(e extent) {
	last := r.lastExtent.Load()
	e.steady = last != nil && last.version == e.version
	r.lastExtent.Store(&e)
}

func (db *DB) queueExtent(c *connection, contracts []int32, e *extent) {
	c.queue(true, db.SQL(extentSQL), contracts).QueryRow(func(row pgx.Row) error {
		var gaps pgtype.Multirange[pgtype.Range[int64]]
		if err := row.Scan(&e.latest.ID, &e.latest.Stamp, &e.top, &gaps, &e.keptFrom); err != nil {
			return err
		}
		for _, gap := range gaps {
			e.gaps = append(e.gaps, Blocks{gap.Lower, gap.Upper - 1})
		}
		if e.top < 0 { // the indexer has not seen the chain yet
			e.gaps = []Blocks{{0, lastBlock}}
		}
		return nil
	})
}

// lastBlock is above all real ones, and exact in any reader of JSON.
const lastBlock = 1<<53 - 1

// whole returns the block through which nothing is lacking.
func (e *extent) whole() int64 {
	if len(e.gaps) > 0 {
		return e.gaps[0].From - 1
	}
	return e.top
}

// firstGap returns the first gap that a reader of some blocks comes to, or nil.
func (e *extent) firstGap(blocks Blocks, descending bool) (first *Blocks) {
	for _, gap := range e.gaps {
		if gap = gap.within(blocks); gap.From <= gap.To && (first == nil || descending) {
			first = &gap
		}
	}
	return first
}

// touchedSQL finds the blocks from $4 to $5 that the change log has touched since the entry $1, and whether it has that.
// Above $6, where the reader has no rows, the chain's growth and its reorgs count for nothing.
const touchedSQL = `
	SELECT EXISTS (SELECT FROM @._changes WHERE id = $1 AND stamp = $2), min(greatest(first, $4)), max(least(last, ceiling))
	FROM @._changes c,
	LATERAL (SELECT coalesce(min(b), from_block) AS first, coalesce(max(b), to_block) AS last FROM unnest(only_blocks) AS b) AS touched,
	LATERAL (SELECT CASE WHEN followed OR (SELECT kind = 'reorg' FROM @._reorgs r WHERE r.id = reorg_id) THEN $6::bigint ELSE $5::bigint END AS ceiling) AS seen
	WHERE c.id > $1 AND c.id < 9223372036854775807 AND coalesce(contracts && $3::integer[], true) AND only_blocks IS DISTINCT FROM '{}'
		AND greatest(first, $4) <= least(last, ceiling)`

// queueTouched sets verdict if a cursor cannot be used, since the blocks that it has passed have changed.
func (r *reading) queueTouched(c *connection, passed Blocks, newest int64, verdict *error) {
	c.queue(true, r.db.SQL(touchedSQL), r.after.Change, r.after.Stamp, r.sources, passed.From, passed.To, min(newest, passed.To)).QueryRow(func(row pgx.Row) error {
		var known bool
		var from, to *int64
		err := row.Scan(&known, &from, &to)
		switch {
		case !known:
			*verdict = ErrRestored
		case r.after.View != r.ID || from != nil && r.Rollup:
			*verdict = Conflict{}
		case from != nil:
			*verdict = Conflict{&Blocks{*from, *to}, r.Descending}
		}
		return err
	})
}

// Contract is a contract of the spec, and the blocks that it is to have.
type Contract struct {
	Name string `json:"name"`
	// Start is nil until `latest` has a number, and End if the contract has none.
	Start *int64 `json:"startBlock"`
	End   *int64 `json:"endBlock"`
}

// Contracts returns the spec's contracts, by name.
func (db *DB) Contracts(ctx context.Context) (contracts []Contract, err error) {
	err = db.inTurn(ctx, func(ctx context.Context, c *connection) error {
		rows, _ := c.conn.Query(ctx, db.SQL(`
			SELECT name, nullif(applied_from, $1), nullif(applied_to, $1) FROM @._contracts WHERE active AND name NOT LIKE 'factory:%%' ORDER BY name`), chain.Forever)
		contracts, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Contract])
		return err
	})
	return contracts, err
}
