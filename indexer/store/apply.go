package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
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
	trial := &Store{pool: s.pool, schema: s.schema, dry: true}
	err := trial.Load(ctx)
	if err == nil {
		err = trial.Apply(ctx, p, settings)
	}
	if refusal, ok := errors.AsType[*SpecError](err); ok {
		return refusal
	}
	return nil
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

// openAccounts gives each contract of the plan an account with its present selection, and retires the others.
func (t *tx) openAccounts(ctx context.Context, l *Ledger) error {
	s := t.store
	for name := range l.accounts {
		l.edit(name).active = false
	}
	batch := &pgx.Batch{}
	for _, c := range s.plan.Contracts {
		a := l.Account(c)
		if a == nil {
			a = &Account{covers: map[Cover]chain.Ranges{}, streams: map[int32]*plan.Stream{}}
			l.accounts[c.Name] = a
			batch.Queue(s.sql(`INSERT INTO @._contracts (name) VALUES ($1) RETURNING id`), c.Name).
				QueryRow(func(row pgx.Row) error { return row.Scan(&a.id) })
		}
		a.active, a.streams = true, maps.Clone(a.streams)
		if err := t.trimStreams(a, c.Stream); err != nil {
			return err
		}
		a.selectBlocks(c, s.settings.Latest)
		if a.selectStream(c.Stream) {
			continue
		}
		definition, err := json.Marshal(c.Stream)
		if err != nil {
			return err
		}
		batch.Queue(s.sql(`INSERT INTO @._streams (contract, definition) SELECT id, $2 FROM @._contracts WHERE name = $1 RETURNING id`), c.Name, definition).
			QueryRow(func(row pgx.Row) error {
				err := row.Scan(&a.selection.stream)
				a.streams[a.selection.stream] = c.Stream
				return err
			})
	}
	if err := t.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	for _, a := range l.accounts {
		t.queue(`UPDATE @._contracts SET active = $2, stream = $3, latest_block = $4, lookback = $5 WHERE id = $1`,
			a.id, a.active, a.selection.stream, a.latest, a.lookback)
	}
	t.queue(`UPDATE @._state SET confirmations = $1`, s.settings.Confirmations)
	return nil
}

// trimStreams takes out of a contract's earlier streams what its last one has stored for good, so that a long list
// which is edited often is kept twice, and not once for each edit.
func (t *tx) trimStreams(a *Account, next *plan.Stream) error {
	settled, keep := a.Blocks(func(v Cover) bool { return !v.Provisional && !v.Doubted }), plan.Digest(next)
	for id, stream := range a.streams {
		if id == a.selection.stream || id == a.applied.stream || len(a.stored(func(v Cover) bool { return v.stream == id }).Minus(settled...)) > 0 {
			continue
		}
		rest := stream.Beyond(a.streams[a.selection.stream])
		if digest := plan.Digest(stream); digest == keep || digest == plan.Digest(rest) {
			continue
		}
		definition, err := json.Marshal(rest)
		if err != nil {
			return err
		}
		a.streams[id] = rest
		t.queue(`UPDATE @._streams SET definition = $2 WHERE id = $1`, id, definition)
	}
	return nil
}

func (a *Account) selectBlocks(c *plan.Contract, latest map[string]uint64) {
	a.selection.blocks = c.Blocks
	if !c.FromLatest {
		a.latest = nil
		return
	}
	if block, known := latest[c.Name]; known {
		a.latest, a.lookback = &block, c.Lookback
	}
	if a.selection.blocks.From = chain.Forever; a.latest != nil {
		a.selection.blocks.From = *a.latest
	}
}

// selectStream reports whether the contract has had this stream before.
func (a *Account) selectStream(stream *plan.Stream) bool {
	digest := plan.Digest(stream)
	for id, known := range a.streams {
		if plan.Digest(known) == digest {
			a.selection.stream = id
			return true
		}
	}
	return false
}

func (a *Account) bindingOf(table *plan.Table) (binding, bool) {
	for _, bound := range a.tables {
		if bound.key == table.Key {
			return bound, true
		}
	}
	return binding{}, false
}

// staleTables returns the tables whose rows may differ from what the present selection makes of the raw logs.
func (a *Account) staleTables(c *plan.Contract) (stale []*plan.Table) {
	for _, table := range c.Tables {
		_, bound := a.bindingOf(table)
		if bound && a.applied == a.selection {
			continue
		}
		for id, stream := range a.streams {
			blocks, feeding := a.stored(func(v Cover) bool { return v.stream == id }), stream.Feeding(table)
			if len(blocks) == 0 || len(feeding.Patterns) == 0 {
				continue
			}
			allIn := func(sel selection) bool {
				return len(blocks.Minus(sel.blocks)) == 0 && len(feeding.Minus(a.streams[sel.stream])) == 0
			}
			if !bound || !allIn(a.applied) || !allIn(a.selection) {
				stale = append(stale, table)
				break
			}
		}
	}
	return stale
}

// createTables makes empty tables for the events that have none or a stale one; those that look alike share one, and so one COPY.
func (t *tx) createTables(ctx context.Context, l *Ledger, contracts []*plan.Contract) (map[*plan.Table]int32, error) {
	s := t.store
	created, byLayout := map[*plan.Table]int32{}, map[string]int32{}
	var statements []string
	for _, c := range contracts {
		a := l.Account(c)
		stale := a.staleTables(c)
		for _, table := range c.Tables {
			if _, bound := a.bindingOf(table); bound && !slices.Contains(stale, table) {
				continue
			}
			layout := table.Event.Layout
			number, shared := byLayout[layout]
			if !shared {
				if err := t.QueryRow(ctx, `SELECT nextval($1::text)`, s.sql("@._table_numbers")).Scan(&number); err != nil {
					return nil, err
				}
				byLayout[layout], statements = number, append(statements, s.tableSQL(number, table))
			}
			created[table] = number
			statements = append(statements, s.sql(`INSERT INTO @._tables (number, contract, key) VALUES (%d, %d, %s)`, number, a.id, literal(table.Key)))
		}
	}
	for name, index := range s.wantedIndexes(func(_ *plan.Contract, table *plan.Table) int32 { return created[table] }) {
		statements = append(statements, s.indexSQL("", name, index, false))
	}
	return created, t.run(ctx, statements)
}

// run sends statements that take no arguments in one round trip.
func (t *tx) run(ctx context.Context, statements []string) error {
	if len(statements) == 0 {
		return nil
	}
	_, err := t.Exec(ctx, strings.Join(statements, ";\n"))
	return err
}

// eventTable names an event's table, which takes the blocks that the follower stores and so always has its lookup
// indexes, or its child for the history, which gets them once it is loaded.
func eventTable(number int32, history bool) string {
	if history {
		return fmt.Sprintf("_events_%d_history", number)
	}
	return fmt.Sprintf("_events_%d", number)
}

// publishable lets rows be deleted from a table that has no primary key, once it is in a publication FOR ALL TABLES.
const publishable = "REPLICA IDENTITY FULL"

func (s *Store) tableSQL(number int32, table *plan.Table) string {
	var arguments strings.Builder
	for i, column := range table.Event.Columns {
		fmt.Fprintf(&arguments, ", a%d %s", i, column.SQLType)
	}
	return s.sql(`
		CREATE TABLE @.%[1]s (
			block_number bigint, log_index bigint, tx_index integer, contract integer,
			block_time timestamptz, block_hash bytea, tx_hash bytea, contract_address bytea%[3]s);
		CREATE TABLE @.%[2]s () INHERITS (@.%[1]s);
		ALTER TABLE @.%[1]s `+publishable+`; ALTER TABLE @.%[2]s `+publishable+`;
		CREATE INDEX %[4]s ON @.%[2]s (block_number)`, eventTable(number, false), eventTable(number, true), &arguments, loadingIndex(number))
}

// storedName is a column's name in an event table, where arguments go by their place so that renaming them is free.
func storedName(c plan.Column) string {
	if c.Argument < 0 {
		return c.Name
	}
	return fmt.Sprintf("a%d", c.Argument)
}

// publish points the views of the contracts at their tables, new or kept, and brings all other views up to date.
func (t *tx) publish(ctx context.Context, l *Ledger, contracts []*plan.Contract, created map[*plan.Table]int32) error {
	for _, c := range contracts {
		a, tables := l.edit(c.Name), map[string]binding{}
		for _, table := range c.Tables {
			number, isNew := created[table]
			if !isNew {
				kept, _ := a.bindingOf(table)
				number = kept.number
			}
			tables[table.View] = binding{number, table.Key, table == c.ERC20}
		}
		if !maps.Equal(tables, a.tables) {
			t.queue(`UPDATE @._tables SET view = NULL WHERE contract = $1 AND view IS NOT NULL`, a.id)
			for _, view := range slices.Sorted(maps.Keys(tables)) {
				t.queue(`UPDATE @._tables SET view = $3, erc20 = $4 WHERE number = $1 AND contract = $2`, tables[view].number, a.id, view, tables[view].erc20)
			}
		}
		if a.applied != a.selection {
			t.queue(`UPDATE @._contracts SET applied_stream = $2, applied_from = $3, applied_to = $4 WHERE id = $1`,
				a.id, a.selection.stream, a.selection.blocks.From, a.selection.blocks.To)
		}
		a.tables, a.applied, a.Rebuilding = tables, a.selection, false
	}
	return t.syncViews(ctx, l)
}
