package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/chainindexer/chainindexer/indexer/pg"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// findBlocks narrows the blocks by the filter and the cursor. A time becomes the nearest stored block that lies outside
// it, since the indexes that give the order have no times.
func (r *reading) findBlocks(ctx context.Context, c *connection) error {
	r.blocks = Blocks{0, lastBlock}
	narrow := func(block int64, below, above, outside bool) {
		step := map[bool]int64{true: 1}[outside]
		if block = min(block, lastBlock); below {
			r.blocks.From = max(r.blocks.From, block+step)
		}
		if above {
			r.blocks.To = min(r.blocks.To, block-step)
		}
	}
	asked := false
	nearest := func(sql, time string, below bool) {
		asked = true
		c.queue(true, r.db.SQL(`SELECT block_number FROM @._logs WHERE %s LIMIT 1`, sql), time).Query(func(rows pgx.Rows) error {
			var block int64
			_, err := pgx.ForEachRow(rows, []any{&block}, func() error { narrow(block, below, !below, true); return nil })
			return err
		})
	}
	for _, t := range r.tests {
		switch below, above := t.bounds(); {
		case r.Block == "":
		case t.column.Name == r.Block:
			narrow(blockOf(t.values), below, above, t.operator == "gt" || t.operator == "lt")
		case t.column.Name == r.Time:
			if below {
				nearest(`block_time < $1 ORDER BY block_time DESC`, t.values[0], true)
			}
			if above {
				nearest(`block_time > $1 ORDER BY block_time`, t.values[0], false)
			}
		}
	}
	if r.namedFrom = r.blocks.From; asked {
		if err := c.send(ctx); err != nil {
			return err
		}
	}
	if r.ahead = r.blocks; r.key != nil && r.Block != "" {
		narrowed := Blocks{blockOf(r.after.Key), lastBlock}
		if r.Descending {
			narrowed = Blocks{0, narrowed.From}
		}
		r.ahead = r.blocks.within(narrowed)
	}
	return nil
}

// inIndexOrder reports whether one index has just the rows that the filter selects, in the order of their blocks.
func (r *reading) inIndexOrder() bool {
	if r.Block == "" {
		return false
	}
	var tested []string
	for _, t := range r.tests {
		switch name := t.column.Name; {
		case name == "confirmed" || name == "finalized":
		case (name == r.Block || name == r.Time) && len(t.values) == 1:
		case t.operator == "eq" && len(t.values) == 1:
			tested = append(tested, name)
		default:
			return false
		}
	}
	return tested == nil || r.Table != nil && slices.ContainsFunc(r.Table.Indexes, func(index []plan.Column) bool {
		return len(index) == len(tested) && !slices.ContainsFunc(index, func(c plan.Column) bool {
			return c.Unbounded || c.Name == "tx_hash" || !slices.Contains(tested, c.Name)
		})
	})
}

// reachedByAll keeps the confirmed or finalized logs of all contracts to the blocks where each has that level. A reader
// would otherwise page past those of a contract whose blocks are still being read again.
func (r *reading) reachedByAll() (where []Condition) {
	const finalized = `(SELECT min(finalized_block) FROM @._contracts WHERE active)`
	levels := map[string]string{"finalized": finalized, "confirmed": `coalesce((SELECT head - confirmations FROM @._state), ` + finalized + `)`}
	for _, t := range r.tests {
		last, isLevel := levels[t.column.Name]
		if isLevel && r.stored && r.sources == nil && slices.Contains(t.values, "true") == (t.operator == "eq") && len(t.values) == 1 {
			where = append(where, Condition{SQL: "e.block_number <= " + r.db.SQL(last)})
		}
	}
	return where
}

// statement selects one row more than the page holds.
func (r *reading) statement() (sql string, args []any) {
	direction, beyond := "", ">"
	if r.Descending {
		direction, beyond = " DESC", "<"
	}
	var key, order, places []string
	for _, name := range r.Key {
		column := r.Column(name)
		key, order, places = append(key, column.sql), append(order, column.sql+direction), append(places, "?::"+column.Type)
	}
	var where []Condition
	if r.Block != "" {
		where = append(where, Condition{"e.block_number BETWEEN ? AND ?", []any{r.ahead.From, r.ahead.To}})
	}
	for _, t := range r.tests {
		if below, above := t.bounds(); t.column.Name != r.Block || !below && !above { // else it is in the blocks ahead
			where = append(where, t.condition())
		}
	}
	if where = append(where, r.reachedByAll()...); r.key != nil {
		where = append(where, Condition{fmt.Sprintf("(%s) %s (%s)", strings.Join(key, ", "), beyond, strings.Join(places, ", ")), r.key})
	}
	test, args := allOf(where)
	from := r.qualified + " e WHERE " + test
	if r.driver != "" {
		order[0] = "b.block_number" + direction
		from = r.db.SQL(`
			(SELECT DISTINCT block_number FROM `+r.driver+` AS stored WHERE block_number BETWEEN $1 AND $2 ORDER BY block_number%s) b,
			LATERAL (SELECT * FROM %s AND e.block_number = b.block_number OFFSET 0) e`, direction, from)
	}
	if len(order) > 0 {
		from += " ORDER BY " + strings.Join(order, ", ")
	}
	return fmt.Sprintf("SELECT %s FROM %s LIMIT $%d", r.selectList, from, len(args)+1), append(args, r.Limit+1)
}

// queueRows fills a page, and sets more if rows follow it.
func (r *reading) queueRows(c *connection, p *Page, more *bool) {
	ordered := r.driver != "" || r.inIndexOrder()
	if !ordered {
		c.planFreely()
	}
	sql, args := r.statement()
	c.queue(ordered && r.driver == "", sql, args...).Query(func(rows pgx.Rows) error {
		if err := rows.Err(); err != nil { // pgx then panics if asked for the columns
			return err
		}
		p.Rows, *more = readRows(rows, r.Limit)
		return nil
	})
}

// TimedOut reports whether a query was ended for taking longer than Timeout.
func TimedOut(err error) bool {
	const queryCanceled = "57014"
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return pg.HasCode(err, queryCanceled) || !connecting && errors.Is(err, context.DeadlineExceeded)
}
