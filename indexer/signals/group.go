package signals

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/pg"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// sharedTables are those that a group has in common. Each is reached through the view of its name after _group.
var sharedTables = []string{"_signals", "_cooldowns", "_members"}

// groupSchema returns the schema of a resource's group, or "". No spec can name it, since it has a colon.
func groupSchema(ci *v1alpha1.ChainIndexer) string {
	if ci.Spec.Signals == nil || ci.Spec.Signals.Group == "" {
		return ""
	}
	return "signals:" + ci.Spec.Signals.Group + ":" + plan.Digest(cmp.Or(ci.Namespace, "default"))
}

// Join leads a resource's views to its group's tables, or back to its own. Its cooldowns and a copy of its signals go
// with it. tx must be the writer's.
func Join(ctx context.Context, tx pools.DB, ci *v1alpha1.ChainIndexer) error {
	var joined string
	err := tx.QueryRow(ctx, tx.SQL(`SELECT group_schema FROM @._signal_state`)).Scan(&joined)
	if schema := groupSchema(ci); err == nil && schema != joined {
		if err = move(ctx, tx, ci, joined, schema); denied(err) {
			return &store.SpecError{Message: fmt.Sprintf(
				"signals.group needs the schema %q, which this database role may not create or does not own: give the group's resources one role, with CREATE on the database", schema)}
		}
	}
	if err != nil {
		return err
	}
	text := `INSERT INTO @._group_members (chain, resource) VALUES ($1, $2) ON CONFLICT (chain, resource) DO UPDATE SET seen_at = now()`
	if ci.Spec.Pools == nil {
		text = leaveSQL
	}
	_, err = tx.Exec(ctx, tx.SQL(text), ci.Spec.ChainID, ci.Name)
	return err
}

const leaveSQL = `DELETE FROM @._group_members WHERE chain = $1 AND resource = $2`

var errForeignSchema = errors.New("the schema is another role's")

func denied(err error) bool {
	const insufficientPrivilege = "42501"
	return pg.HasCode(err, insufficientPrivilege) || errors.Is(err, errForeignSchema)
}

const carryCooldownsSQL = `
	INSERT INTO @._group_cooldowns AS last SELECT * FROM %s._cooldowns WHERE chain = $1
	ON CONFLICT (chain, kind, pool, rule, wallet) DO UPDATE SET as_of = greatest(last.as_of, excluded.as_of)`

const signalColumns = `stamp, resource, chain, kind, category, rule, wallet, pool, dex, pair, as_of, source, figures, created_at, score_due, score`

// carrySignalsSQL gives ids below all others, so that nothing old is pushed as news. The originals stay, since the
// cursors of the former group may rest on them. A resource that comes back finds some of its own already here.
const carrySignalsSQL = `
	INSERT INTO @._group_signals (id, ` + signalColumns + `)
	SELECT (SELECT min(id) FROM @._group_signals) - row_number() OVER (ORDER BY created_at DESC, id DESC), ` + signalColumns + `
	FROM %s._signals AS former WHERE chain = $1 AND resource = $2
	AND NOT EXISTS (SELECT FROM @._group_signals WHERE stamp = former.stamp AND created_at = former.created_at)`

func move(ctx context.Context, tx pools.DB, ci *v1alpha1.ChainIndexer, joined, schema string) error {
	former, home := pg.Quote(cmp.Or(joined, tx.Schema)), pg.Quote(cmp.Or(schema, tx.Schema))
	if schema != "" {
		if err := found(ctx, tx, schema); err != nil {
			return err
		}
	}
	batch := &pgx.Batch{}
	batch.Queue(tx.SQL(leaveSQL), ci.Spec.ChainID, ci.Name)
	batch.Queue(tx.SQL(`UPDATE @._signal_state SET group_schema = $1`), schema)
	for _, table := range sharedTables {
		batch.Queue(tx.SQL(fmt.Sprintf(`CREATE OR REPLACE VIEW @._group%s AS TABLE %s.%[1]s`, table, home)))
	}
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	if err := lockGroup(ctx, tx); err != nil { // after the views, which wait for their readers
		return err
	}
	batch = &pgx.Batch{}
	batch.Queue(tx.SQL(fmt.Sprintf(carryCooldownsSQL, former)), ci.Spec.ChainID)
	batch.Queue(tx.SQL(fmt.Sprintf(carrySignalsSQL, former)), ci.Spec.ChainID, ci.Name)
	return tx.SendBatch(ctx, batch).Close()
}

// found creates a group's schema and tables, unless another member has.
func found(ctx context.Context, tx pools.DB, schema string) error {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('chainindexer group'), hashtext($1))`, schema); err != nil {
		return err
	}
	var ours *bool
	var filled bool
	err := tx.QueryRow(ctx, `
		SELECT bool_and(pg_has_role(nspowner, 'USAGE')), count(c.oid) > 0
		FROM pg_namespace n LEFT JOIN pg_class c ON relnamespace = n.oid AND relname = '_signals' WHERE nspname = $1`, schema).Scan(&ours, &filled)
	name := pg.Quote(schema)
	var statements []string
	switch {
	case err != nil:
		return err
	case ours == nil:
		statements = append(statements, "CREATE SCHEMA "+name)
	case !*ours:
		return errForeignSchema
	case filled:
		return nil
	}
	for _, table := range sharedTables {
		statements = append(statements, fmt.Sprintf(`CREATE TABLE %s.%s (LIKE @.%[2]s INCLUDING ALL)`, name, table))
	}
	_, err = tx.Exec(ctx, tx.SQL(strings.Join(append(statements, `INSERT INTO `+name+`._signals (id) VALUES (0)`), ";\n")))
	return err
}

// reporter returns a step that tells the group how far this chain has got and, each hour, that it is still there.
func (w *Watcher) reporter() func(context.Context) error {
	var archived, judged time.Time
	reported := time.Now()
	return func(ctx context.Context) error {
		p := w.Progress()
		if p.Archived.Equal(archived) && p.Judged.Equal(judged) && time.Since(reported) < time.Hour {
			return nil
		}
		err := w.Transact(ctx, func(tx pools.DB) error {
			_, err := tx.Exec(ctx, tx.SQL(`
				INSERT INTO @._group_members (chain, resource, archived_until, judged_until) VALUES ($1, $2, $3, $4)
				ON CONFLICT (chain, resource) DO UPDATE SET archived_until = $3, judged_until = $4, seen_at = now()`),
				w.ChainID, w.Resource, zeronull.Timestamptz(p.Archived), zeronull.Timestamptz(p.Judged))
			return err
		})
		if err == nil {
			archived, judged, reported = p.Archived, p.Judged, time.Now()
		}
		return err
	}
}
