package query

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// narrowRollup bounds the first key of a page, since a rollup's view adds up all rows that a query could select before
// it gives the first. Each row of the rollup's table is a row of the view, so the bound leaves more than a page.
func (r *reading) narrowRollup(ctx context.Context, c *connection) error {
	if !r.Rollup || len(r.Key) == 0 {
		return nil
	}
	first, stored := r.Column(r.Key[0]), "c0"
	if r.Key[0] == r.Time {
		stored = "k"
	}
	from, to, direction := "gt", "lte", ""
	if r.Descending {
		from, to, direction = "lt", "gte", "DESC"
	}
	ahead := slices.Clone(r.tests)
	if r.key != nil {
		start := []string{r.key[0].(string)}
		ahead, r.tests = append(ahead, test{first, from, start}), append(r.tests, test{first, from + "e", start})
	}
	for i := range ahead {
		if ahead[i].column != first {
			return nil // it may leave out any number of rows
		}
		ahead[i].column = &Column{Type: first.Type, sql: stored}
	}
	condition, args := allOf(conditionsOf(ahead))
	c.planFreely()
	c.queue(false, r.db.SQL(`
		SELECT last::text FROM (
			SELECT %[1]s AS last FROM @._rollup_%[2]d WHERE (SELECT folded >= 0 FROM @._rollups WHERE number = %[2]d) AND %[3]s
			ORDER BY %[1]s %[4]s OFFSET %[5]d LIMIT 1) AS page`, stored, r.folded, condition, direction, r.Limit), args...).
		Query(func(rows pgx.Rows) error {
			var last string
			_, err := pgx.ForEachRow(rows, []any{&last}, func() error {
				r.tests = append(r.tests, test{first, to, []string{last}})
				return nil
			})
			return err
		})
	return c.send(ctx)
}
