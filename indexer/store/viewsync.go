package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/chainindexer/chainindexer/indexer/pg"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

const (
	dependentObjects = "2BP01"
	lockNotAvailable = "55P03"
	outOfLocks       = "53200"
	// emptied is the digest of a view whose event or rollup has left the spec.
	emptied = "emptied"
)

type knownView struct {
	Name     string
	Contract int32
	Digest   string
}

// syncViews creates and replaces the views that the ledger calls for, and touches no other.
func (t *tx) syncViews(ctx context.Context, l *Ledger) error {
	s := t.store
	rows, _ := t.Query(ctx, s.sql(`
		SELECT name, coalesce(contract, 0), digest FROM @._views WHERE to_regclass($1 || '.' || quote_ident(name)) IS NOT NULL`), s.schema)
	list, err := pgx.CollectRows(rows, pgx.RowToStructByPos[knownView])
	if err != nil {
		return err
	}
	known := map[string]knownView{}
	for _, v := range list {
		known[v.Name] = v
	}

	views := []view{s.rawLogsView(l), s.erc20View(l)}
	var gone []string
	for _, c := range s.plan.Contracts {
		if a := l.Account(c); !a.Rebuilding {
			for _, table := range c.Tables {
				views = append(views, s.eventView(c, a, table))
			}
			first := len(gone)
			for _, v := range list {
				if _, wanted := a.tables[v.Name]; v.Contract == a.id && !wanted && v.Digest != emptied {
					gone = append(gone, v.Name)
				}
			}
			t.logEnded(c.Name, gone[first:])
		}
	}
	rollups, goneRollups, obsolete, err := t.syncRollups(ctx, l)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(gone, goneRollups) {
		if _, exists := known[name]; !exists {
			continue
		}
		if err := t.emptyView(ctx, name); err != nil {
			return err
		}
		known[name] = knownView{Name: name, Digest: emptied}
	}

	var statements []string
	for _, v := range slices.Concat(views, rollups) {
		old, exists := known[v.name]
		digest := plan.Digest(v.query)
		switch {
		case !exists:
			statements = append(statements, s.sql(`CREATE VIEW @.%s AS %s`, pg.Quote(v.name), v.query))
		case old.Digest == digest:
			continue
		case old.Contract != v.contract && old.Digest != emptied:
			return &SpecError{fmt.Sprintf("the view %s belongs to a contract or rollup that was in the spec before: drop that, or choose another name", v.name)}
		default:
			if err := t.replaceView(ctx, v); err != nil {
				return err
			}
		}
		statements = append(statements, s.sql(`
			DELETE FROM @._views WHERE name = %[1]s; INSERT INTO @._views VALUES (%[1]s, nullif(%d, 0), %s)`,
			literal(v.name), v.contract, literal(digest)))
		known[v.name] = knownView{}
	}
	if err := t.run(ctx, append(statements, obsolete...)); err != nil {
		return err
	}
	t.queue(`UPDATE @._state SET layout = gen_random_uuid()`)
	return t.grantReaders(ctx, slices.Concat(plan.FixedViews, slices.Collect(maps.Keys(known))))
}

type viewColumn struct{ Name, Type string }

func (t *tx) columnsOf(ctx context.Context, name string) ([]viewColumn, error) {
	rows, _ := t.Query(ctx, `
		SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 ORDER BY attnum`,
		t.store.sql("@.%s", pg.Quote(name)))
	return pgx.CollectRows(rows, pgx.RowToStructByPos[viewColumn])
}

// emptyView hides a view's rows, and keeps its columns, its grants and the views built on it.
func (t *tx) emptyView(ctx context.Context, name string) error {
	columns, err := t.columnsOf(ctx, name)
	if err != nil {
		return err
	}
	var nulls []string
	for _, c := range columns {
		nulls = append(nulls, fmt.Sprintf("NULL::%s AS %s", c.Type, pg.Quote(c.Name)))
	}
	return t.run(ctx, []string{
		t.store.sql(`CREATE OR REPLACE VIEW @.%s AS SELECT %s WHERE false`, pg.Quote(name), strings.Join(nulls, ", ")),
		t.store.sql(`UPDATE @._views SET digest = %s WHERE name = %s`, literal(emptied), literal(name)),
	})
}

// replaceView changes a view in place where PostgreSQL allows that, and else makes it anew with the same grants.
func (t *tx) replaceView(ctx context.Context, v view) error {
	s, name := t.store, t.store.sql("@.%s", pg.Quote(v.name))
	if _, err := t.Exec(ctx, s.sql(`CREATE VIEW @._next AS %s`, v.query)); err != nil {
		return err
	}
	next, err := t.columnsOf(ctx, "_next")
	if err != nil {
		return err
	}
	old, err := t.columnsOf(ctx, v.name)
	if err != nil {
		return err
	}
	statements, inPlace := []string{s.sql(`DROP VIEW @._next`)}, len(old) <= len(next)
	for i := 0; inPlace && i < len(old); i++ {
		if old[i] == next[i] {
			continue
		}
		reused := func(columns []viewColumn, name string) bool {
			return slices.ContainsFunc(columns, func(c viewColumn) bool { return c.Name == name })
		}
		inPlace = old[i].Type == next[i].Type && slices.Contains(v.arguments, next[i].Name) && !reused(old, next[i].Name) && !reused(next, old[i].Name)
		statements = append(statements, fmt.Sprintf(`ALTER VIEW %s RENAME %s TO %s`, name, pg.Quote(old[i].Name), pg.Quote(next[i].Name)))
	}
	create := fmt.Sprintf(`CREATE OR REPLACE VIEW %s AS %s`, name, v.query)
	if inPlace {
		return t.run(ctx, append(statements, create))
	}
	var kept []string
	for _, column := range next {
		kept = append(kept, column.Name)
	}
	rows, _ := t.Query(ctx, `
		SELECT format('GRANT %s %s ON %s TO %s%s', privilege_type, columns, $1::text, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
			CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
		FROM (
			SELECT '' AS columns, relacl AS acl FROM pg_class WHERE oid = to_regclass($1)
			UNION ALL
			SELECT format('(%I)', attname), attacl FROM pg_attribute WHERE attrelid = to_regclass($1) AND attname = ANY ($2)
		) AS granted, aclexplode(acl)`, name, kept)
	grants, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	err = t.run(ctx, append([]string{statements[0], "DROP VIEW " + name, create}, grants...))
	return explainDependents(err, "the columns of "+v.name+" have changed")
}

// explainDependents turns PostgreSQL's refusal to drop a view that others need into advice.
func explainDependents(err error, why string) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == dependentObjects {
		return &SpecError{fmt.Sprintf("%s, but %s: drop what depends on it, and try again", why, strings.ReplaceAll(refusal.Detail, "\n", "; "))}
	}
	return err
}

// grantReaders lets the spec's readers select from the views, and takes that from roles that have left the list.
func (t *tx) grantReaders(ctx context.Context, views []string) error {
	s := t.store
	var former []string
	// GRANT reads "public" as every role, even in quotes.
	err := t.QueryRow(ctx, s.sql(`
		SELECT ARRAY(SELECT reader FROM unnest(readers) AS reader WHERE reader = 'public' OR reader IN (SELECT rolname FROM pg_roles))
		FROM @._state`)).Scan(&former)
	if err != nil {
		return err
	}
	for i, name := range views {
		views[i] = s.sql("@.%s", pg.Quote(name))
	}
	var statements []string
	for _, role := range former {
		if !slices.Contains(s.settings.Readers, role) {
			statements = append(statements, fmt.Sprintf(`REVOKE SELECT ON %s FROM %s`, strings.Join(views, ", "), pg.Quote(role)))
		}
	}
	for _, role := range s.settings.Readers {
		statements = append(statements, fmt.Sprintf(`GRANT USAGE ON SCHEMA %s TO %[3]s; GRANT SELECT ON %[2]s TO %[3]s`, s.schema, strings.Join(views, ", "), pg.Quote(role)))
	}
	t.queue(`UPDATE @._state SET readers = coalesce($1::text[], '{}')`, s.settings.Readers)
	return t.run(ctx, statements)
}
