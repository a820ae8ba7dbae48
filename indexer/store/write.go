package store

import (
	"context"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// Batch is a span of blocks to store for some contracts.
type Batch struct {
	chain.Span
	Contracts []*plan.Contract
	// Scopes has, for each contract, the streams that the span is whole for. If nil, those are the contracts' own.
	Scopes [][]*plan.Stream
	// Basis is the ledger from before the fetch.
	Basis *Ledger
	// Head is the tip above the span when the follower stores it, which makes the span provisional; 0 for final blocks.
	Head uint64
	// TraceID, if any, is recorded in the change log.
	TraceID string

	// Outcome is set by Write.
	Outcome Outcome
}

// Outcome is what storing a batch came to.
type Outcome struct {
	// Added and Removed count logs; Repaired counts those of both that were in blocks stored before.
	Added, Removed, Repaired int
	// Disputed lists the blocks where a range answer lacks a stored log. If there are any, nothing was written:
	// only a read by block can say who is right.
	Disputed []uint64
	// Lost names, for each endpoint whose range answers are now shown to have been wrong, one such block.
	Lost map[string]uint64
}

// Counts are decoded rows, and logs that fit none of their contract's events, by contract.
type Counts struct{ Rows, Misfits map[string]int }

// target is a contract within a batch.
type target struct {
	decoder
	contract *plan.Contract
	account  *Account
	blocks   chain.Range
	scope    []*plan.Stream
	changed  bool
}

// write is a batch on its way into the database.
type write struct {
	*Batch
	targets  []*target
	added    []entry
	removed  []entry
	children []plan.Child
	// surprises has, for each discovery whose stored blocks changed, the lowest of them.
	surprises map[string]uint64
	// repair is its id among the reorgs, if it changes stored blocks.
	repair int64
}

// Write stores batches that do not overlap, in one transaction. Where blocks are stored already it changes only
// what differs, so that storing a span twice changes nothing, and storing it from a better source repairs it.
func (s *Store) Write(ctx context.Context, batches ...*Batch) (Counts, error) {
	basis := s.Ledger()
	ld := newLoad()
	defer ld.release()
	var writes []*write
	for _, batch := range batches {
		w, err := s.prepare(ctx, basis, batch)
		if err != nil {
			return Counts{}, err
		}
		if len(batch.Outcome.Disputed) == 0 {
			s.encode(ld, w)
			writes = append(writes, w)
		}
	}
	return Counts{ld.rows, ld.misfits}, s.transact(ctx, func(t *tx) error {
		var headers []chain.Header
		var children []plan.Child
		reload := false
		for _, w := range writes {
			if err := t.remove(ctx, w); err != nil {
				return err
			}
			headers, children = append(headers, w.headersToKeep()...), append(children, w.children...)
			reload = reload || len(w.surprises) > 0 && len(w.removed) > 0
		}
		if err := ld.flush(ctx, t); err != nil {
			return err
		}
		t.saveHeaders(headers...)
		t.committed = func() { s.children.Add(children...) }
		return t.commit(ctx, func(l *Ledger) error {
			if slices.ContainsFunc(writes, func(w *write) bool { return w.stale(basis, l) }) {
				return ErrStale
			}
			for _, w := range writes {
				w.enter(t, l)
			}
			if !reload {
				return nil
			}
			all, err := s.readChildren(ctx, t)
			t.committed = func() { s.children.Reset(all) }
			return err
		})
	})
}

func (s *Store) prepare(ctx context.Context, l *Ledger, batch *Batch) (*write, error) {
	batch.Outcome = Outcome{}
	w := s.route(l, batch)
	taken, err := s.compare(ctx, w)
	if err != nil {
		return nil, err
	}
	// Logs that share a position are told apart by their index.
	for i := range w.added {
		e := &w.added[i]
		for len(taken) > 0 && taken[e.position()] {
			e.index += repeatStep
		}
		if i+1 < len(w.added) && e.log.ComparePosition(w.added[i+1].log) == 0 {
			taken[e.position()] = true
		}
		e.to.changed = true
	}
	batch.Outcome.Added, batch.Outcome.Removed = len(w.added), len(w.removed)
	return w, nil
}

// route gives each log to the contracts that want it.
func (s *Store) route(l *Ledger, batch *Batch) *write {
	w := &write{Batch: batch, added: make([]entry, 0, len(batch.Logs))}
	byIndex := make([]*target, len(s.plan.Contracts))
	for i, c := range batch.Contracts {
		a := l.Account(c)
		to := &target{contract: c, account: a, blocks: batch.Within(a.Wanted), scope: []*plan.Stream{c.Stream}}
		if batch.Scopes != nil {
			to.scope = batch.Scopes[i]
		}
		if !to.blocks.Empty() {
			w.targets, byIndex[c.Index] = append(w.targets, to), to
		}
	}
	var matched []*plan.Contract
	for i := range batch.Logs {
		log := &batch.Logs[i]
		matched = s.plan.Route(matched[:0], log, &s.children)
		for _, c := range matched {
			if to := byIndex[c.Index]; to != nil && to.blocks.Has(log.BlockNumber) {
				w.added = append(w.added, entry{log, log.Index, to})
			}
		}
	}
	return w
}

func (s *Store) encode(ld *load, w *write) {
	if len(w.added) == 0 {
		return
	}
	for _, to := range w.targets {
		if !to.changed {
			continue
		}
		to.decoder = decoder{contract: to.account.id, tables: to.contract.Tables}
		for _, table := range to.tables {
			number := to.account.tables[table.View].number
			_, sealed := s.sealed.Load(number)
			to.buffers = append(to.buffers, ld.buffer(eventTable(number, w.Head == 0 && !sealed)))
		}
	}
	written := 0
	for _, e := range w.added {
		if written += packedSize(e.log); written > pageSize/16 {
			written = 0
			ld.shelve()
		}
		e.to.decode(e.log, e.index)
		if e.to.contract.Announces == nil {
			continue
		}
		for _, address := range e.to.contract.Announces(e.log) {
			buf := ld.buffer("_children")
			*buf = appendBytes(appendPosition(*buf, 5, e.to.account.id, e.index, e.log), address[:])
			w.children = append(w.children, plan.Child{Discovery: e.to.contract.Name, Address: address, Block: e.log.BlockNumber})
		}
	}
	raw := ld.buffer("_logs")
	for rest := w.added; len(rest) > 0; {
		*raw, rest = appendPack(*raw, rest, w.Headers)
		ld.shelve()
	}
	for _, to := range w.targets {
		if to.rows+to.misfits > 0 {
			ld.rows[to.contract.Name] += to.rows
			ld.misfits[to.contract.Name] += to.misfits
		}
	}
}

// stale reports whether a commit since the write was prepared, or since it was fetched, has made it wrong.
func (w *write) stale(prepared, now *Ledger) bool {
	return slices.ContainsFunc(w.targets, func(to *target) bool {
		if reliant := to.contract.Depth > 0 || len(to.account.streams) > 1; reliant && w.Basis.setbacks != now.setbacks {
			return true
		}
		before, after := prepared.Account(to.contract), now.Account(to.contract)
		return before != after && !slices.Equal(before.Extent().Within(to.blocks), after.Extent().Within(to.blocks))
	})
}

// enter records the write in the ledger and the change log.
func (w *write) enter(t *tx, l *Ledger) {
	cover := Cover{Endpoint: w.Endpoint, Method: w.Method, Provisional: w.Head > 0}
	cover.Doubted = w.Method == chain.Ranged && l.audits[w.Endpoint].MissingLogs != ""
	unproven := cover
	unproven.Method = chain.Whole
	added, amends, enriches := change{Range: w.Range, followed: w.Head > 0, traceID: w.TraceID}, false, false
	for _, to := range w.targets {
		a := l.edit(to.contract.Name)
		if to.changed || a.Blocks(Any).Within(to.blocks).Len() < to.blocks.Len() {
			added.accounts, amends = append(added.accounts, a), amends || a.Extent().Overlaps(to.blocks)
			enriches = enriches || a.lackingExtras().Overlaps(to.blocks)
		}
		a.cover(cover, to.blocks)
		if len(w.Unproven) > 0 {
			a.cover(unproven, w.Unproven.Within(to.blocks)...)
		}
	}
	if w.Head > 0 && w.To > l.Top.Number {
		l.Head, l.Top = w.Head, BlockOf(chain.FindHeader(w.Headers, w.To))
	}
	for discovery, block := range w.surprises {
		l.doubtChildren(discovery, block)
	}
	if len(w.removed) > 0 {
		t.logChange(change{Range: w.Range, accounts: added.accounts, reorg: w.repair, traceID: w.TraceID})
	}
	if amends && !enriches { // rows that gain fields are sent again
		added.blocks, added.indexes = make([]uint64, len(w.added)), make([]uint64, len(w.added))
		for i, e := range w.added {
			added.blocks[i], added.indexes[i] = e.log.BlockNumber, e.index
		}
	}
	t.logChange(added)
}

// doubtChildren takes back what was stored for a discovery's children from a block on, since they are not who we thought.
func (l *Ledger) doubtChildren(discovery string, block uint64) {
	l.setbacks++
	for name := range l.accounts {
		a := l.edit(name)
		a.relabel(chain.Ranges{chain.Onward(block)}, func(v *Cover) {
			v.Doubted = v.Doubted || slices.Contains(a.streams[v.stream].Factories, discovery)
		})
	}
}

// headersToKeep are all that the follower read, for finding forks, and else the last, for the checkpoint.
func (w *write) headersToKeep() []chain.Header {
	if w.Head > 0 {
		return w.Headers
	}
	if last := chain.FindHeader(w.Headers, w.To); last != nil {
		return []chain.Header{*last}
	}
	return nil
}

func (t *tx) saveHeaders(headers ...chain.Header) {
	if len(headers) == 0 {
		return
	}
	var numbers []uint64
	var times []time.Time
	var hashes, parents [][]byte
	for i := range headers {
		h := &headers[i]
		numbers, times = append(numbers, h.Number), append(times, time.Unix(int64(min(h.Time, lastSecond)), 0))
		hashes, parents = append(hashes, h.Hash[:]), append(parents, h.Parent[:])
	}
	// A stored header stands until a rollback removes it: replacing it would hide a fork.
	t.queue(`INSERT INTO @._headers SELECT * FROM unnest($1::bigint[], $2::timestamptz[], $3::bytea[], $4::bytea[]) ON CONFLICT DO NOTHING`,
		numbers, times, hashes, parents)
}
