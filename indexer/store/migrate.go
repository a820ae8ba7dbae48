package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/tern/v2/migrate"

	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/migrations"
)

// Migrate brings the schema up to date, and checks that it belongs to this owner and chain.
func (s *Store) Migrate(ctx context.Context, owner string, chainID uint64) error {
	// tern's session lock is taken and released inside this one transaction, which a pooler keeps on one connection.
	// Under a stricter isolation, it would not see the work of the migration that it has waited for.
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		var supported, exists bool
		err := tx.QueryRow(ctx, `
			SELECT current_setting('server_version_num')::int >= 150000 AND getdatabaseencoding() = 'UTF8'
			FROM pg_advisory_xact_lock(hashtext('chainindexer migration'), hashtext($1))`, s.schema).Scan(&supported)
		if err != nil {
			return err
		}
		if !supported {
			return &SpecError{"the database must be PostgreSQL 15 or newer, with the encoding UTF8"}
		}
		// CREATE SCHEMA IF NOT EXISTS would need the right to create one even where it exists.
		if err := tx.QueryRow(ctx, `SELECT to_regnamespace($1) IS NOT NULL`, s.schema).Scan(&exists); err != nil {
			return err
		}
		if !exists {
			if _, err := tx.Exec(ctx, "CREATE SCHEMA "+s.schema); err != nil {
				return fmt.Errorf("create the schema %s: %w", s.schema, err)
			}
		}
		if err := pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error { return s.runMigrations(ctx, savepoint.Conn()) }); err != nil {
			// tern cannot unlock after a statement has failed. Behind a pooler its lock would outlive us, and hold up
			// every indexer of the database.
			_, _ = tx.Exec(ctx, `SELECT pg_advisory_unlock_all()`)
			return fmt.Errorf("migrate the schema %s: %w", s.schema, err)
		}
		return s.claim(ctx, tx, owner, chainID)
	})
}

func (s *Store) runMigrations(ctx context.Context, conn *pgx.Conn) error {
	m, err := migrate.NewMigratorEx(ctx, conn, s.sql("@._version"), &migrate.MigratorOptions{DisableTx: true})
	if err != nil {
		return err
	}
	m.Data = map[string]any{"schema": s.schema, "stringBytes": decode.StringBytesSQL}
	if err := m.LoadMigrations(migrations.Files); err != nil {
		return err
	}
	err = m.Migrate(ctx)
	if _, newer := errors.AsType[migrate.BadVersionError](err); newer {
		return &SpecError{"a newer version of chainindexer has migrated it: upgrade this one"}
	}
	return err
}

// claim ties a new schema to its owner. The chain id may still be corrected while no block has been stored.
func (s *Store) claim(ctx context.Context, tx pgx.Tx, owner string, chainID uint64) error {
	var hasOwner string
	var hasChain uint64
	batch := &pgx.Batch{}
	batch.Queue(s.sql(`INSERT INTO @._state (owner, chain_id) SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM @._state)`), owner, chainID)
	batch.Queue(s.sql(`UPDATE @._state SET chain_id = $2 WHERE owner = $1 AND chain_id <> $2 AND top IS NULL`), owner, chainID)
	batch.Queue(s.sql(`SELECT owner, chain_id FROM @._state`)).QueryRow(func(row pgx.Row) error { return row.Scan(&hasOwner, &hasChain) })
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	if hasOwner != owner || hasChain != chainID {
		return &SpecError{fmt.Sprintf("the schema %s belongs to %s on chain %d, not to %s on chain %d: set database.schema to another name",
			s.schema, hasOwner, hasChain, owner, chainID)}
	}
	return nil
}
