package store

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/pg"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// Settings are the parts of the spec, beside the plan, that the schema reflects.
type Settings struct {
	Preset chain.Preset
	// Confirmations is the depth at which rows are confirmed; nil means when they are final.
	Confirmations *int32
	Readers       []string
	// URLDigests has a digest of each endpoint's URL, by name.
	URLDigests map[string]string
	// Latest has, by name, the blocks at which contracts with `startBlock: latest` start from now on.
	Latest map[string]uint64
	// Sinks, if not nil, are what retention waits for.
	Sinks Sinks
}

// Apply makes the schema fit a plan, while nothing else is writing. A contract whose tables must be decoded anew is
// left Rebuilding, with its views as they were. After a SpecError nothing has changed.
func (s *Store) Apply(ctx context.Context, p *plan.Plan, settings Settings) error {
	previous, previousSettings := s.plan, s.settings
	s.plan, s.settings = p, settings
	err := s.transact(ctx, func(t *tx) error {
		return t.commit(ctx, func(l *Ledger) error {
			l.setEndpoints(settings.URLDigests)
			if err := t.openAccounts(ctx, l); err != nil {
				return err
			}
			var ready, rebuilding []*plan.Contract
			for _, c := range p.Contracts {
				a := l.Account(c)
				if a.Rebuilding = len(a.staleTables(c)) > 0; a.Rebuilding {
					rebuilding = append(rebuilding, c)
				} else {
					ready = append(ready, c)
				}
			}
			if err := t.install(ctx, l, ready); err != nil || len(rebuilding) == 0 {
				return err
			}
			return t.rehearse(ctx, l, rebuilding)
		})
	})
	if err != nil {
		s.plan, s.settings = previous, previousSettings
	}
	// A name that is taken, a role or a right that is missing, a limit of the server: trying again does not help.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && (refusal.Code[:2] == "42" || refusal.Code[:2] == "54" || refusal.Code == outOfLocks) {
		return &SpecError{strings.TrimSpace("PostgreSQL refuses the spec: " + refusal.Message + ". " + refusal.Hint)}
	}
	return err
}

// Check returns the SpecError that Apply would, if it can tell. It changes nothing, and needs no lease.
func (s *Store) Check(ctx context.Context, p *plan.Plan, settings Settings) error {
	if refusal, ok := errors.AsType[*SpecError](s.tryOut(ctx, p, settings)); ok {
		return refusal
	}
	return nil
}

// Obstructed reports whether Apply would have to wait for a query on a view that it changes.
func (s *Store) Obstructed(ctx context.Context, p *plan.Plan, settings Settings) bool {
	var queried bool
	err := s.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_locks JOIN pg_class c ON c.oid = relation WHERE relnamespace = to_regnamespace($1) AND relkind = 'v')`,
		s.schema).Scan(&queried)
	return err == nil && queried && pg.HasCode(s.tryOut(ctx, p, settings), lockNotAvailable)
}

func (s *Store) tryOut(ctx context.Context, p *plan.Plan, settings Settings) error {
	trial := &Store{pool: s.pool, schema: s.schema, dry: true}
	if err := trial.Load(ctx); err != nil {
		return err
	}
	return trial.Apply(ctx, p, settings)
}

// install creates the tables that the contracts lack, empty, and publishes them.
func (t *tx) install(ctx context.Context, l *Ledger, contracts []*plan.Contract) error {
	created, err := t.createTables(ctx, l, contracts)
	if err != nil {
		return err
	}
	return t.publish(ctx, l, contracts, created)
}

// rehearse tries the swap that will end a rebuild, and undoes it, so that an edit which cannot be carried through is
// refused while the spec before it can stay in force. It does not wait for users' queries.
func (t *tx) rehearse(ctx context.Context, l *Ledger, contracts []*plan.Contract) error {
	if _, err := t.Exec(ctx, `SAVEPOINT rehearsal; `+giveWay); err != nil {
		return err
	}
	trial := &tx{Conn: t.Conn, store: t.store}
	if err := trial.install(ctx, l.clone(), contracts); err != nil && !pg.HasCode(err, lockNotAvailable) {
		return err
	}
	_, err := t.Exec(ctx, `ROLLBACK TO SAVEPOINT rehearsal`)
	return err
}
