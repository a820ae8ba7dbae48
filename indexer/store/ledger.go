package store

import (
	"maps"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// Block is a block by number and hash.
type Block struct {
	Number uint64
	Hash   chain.Hash
}

// BlockOf returns the header's block.
func BlockOf(h *chain.Header) Block { return Block{h.Number, h.Hash} }

// Ledger is the writer's copy of what the schema holds. A commit publishes a new one; none changes after that.
type Ledger struct {
	// Started says that Top and Final are set.
	Started bool
	// Head is the tip that confirmations are counted from, Top the newest stored block, and Final the newest final one.
	Head       uint64
	Top, Final Block
	// Violation says how finality was violated, until a rewind.
	Violation string

	audits   map[string]Audit
	accounts map[string]*Account
	// setbacks counts the times that stored blocks came into doubt, which fetches under way may have relied on.
	setbacks int
	// version is the transaction that last wrote _state.
	version  int64
	outdated chan struct{}
}

// Audit is how far an endpoint's range answers can be trusted.
type Audit struct {
	URLDigest string
	// Audited are the blocks that the sample vouches for.
	Audited chain.Ranges
	// Samples counts the blocks with logs in which the endpoint was right.
	Samples int64
	// MissingLogs is the evidence that the endpoint loses logs, or empty.
	MissingLogs string
}

// Outdated is closed when there is a newer ledger.
func (l *Ledger) Outdated() <-chan struct{} { return l.outdated }

// Audit returns what is known of an endpoint.
func (l *Ledger) Audit(endpoint string) Audit { return l.audits[endpoint] }

// Account returns the state of a contract of the plan.
func (l *Ledger) Account(c *plan.Contract) *Account { return l.accounts[c.Name] }

// Readable returns the blocks that may be fetched for a contract now: those that it wants and, for a factory's
// children, that discovery has passed.
func (l *Ledger) Readable(c *plan.Contract) chain.Ranges {
	a := l.Account(c)
	if a.Rebuilding {
		return nil
	}
	discovered := l.Discovered(c)
	if discovered < 0 {
		return nil
	}
	return chain.RangesOf(a.Wanted.Within(chain.Range{To: uint64(discovered)}))
}

// Discovered returns the block up to which all of the contract's addresses are known.
func (l *Ledger) Discovered(c *plan.Contract) int64 {
	discovered := int64(chain.Forever)
	for _, name := range c.Stream.Factories {
		discovered = min(discovered, l.accounts[name].Scanned)
	}
	return discovered
}

// Needs returns what must be fetched to store a contract in the first blocks of r, and how many blocks that holds for:
// its stream, less what its earlier streams have stored there for good.
func (l *Ledger) Needs(c *plan.Contract, r chain.Range) ([]*plan.Stream, chain.Range) {
	a := l.Account(c)
	if len(a.streams) == 1 || a.Blocks(Any).Overlaps(r) {
		return []*plan.Stream{c.Stream}, r
	}
	var stored []*plan.Stream
	for _, id := range slices.Sorted(maps.Keys(a.streams)) {
		settled := l.checked(a, func(v Cover) bool { return v.stream == id && !v.Provisional }).Within(r)
		switch {
		case len(settled) == 0:
		case settled[0].From == r.From:
			stored, r.To = append(stored, a.streams[id]), settled[0].To
		default:
			r.To = settled[0].From - 1
		}
	}
	return c.Stream.Minus(stored...), r
}

// checked returns the blocks under the chosen covers, of any stream, that count as scanned.
func (l *Ledger) checked(a *Account, choose func(Cover) bool) chain.Ranges {
	var all []chain.Range
	for cover, blocks := range a.covers {
		if cover.Doubted || !choose(cover) {
			continue
		}
		if cover.Method == chain.Ranged {
			blocks = blocks.Within(l.audits[cover.Endpoint].Audited...)
		}
		all = append(all, blocks...)
	}
	return chain.RangesOf(all...)
}

func (l *Ledger) clone() *Ledger {
	next := *l
	next.audits, next.accounts, next.outdated = maps.Clone(l.audits), maps.Clone(l.accounts), make(chan struct{})
	return &next
}

// edit replaces an account of an unpublished ledger with a copy that may be changed.
func (l *Ledger) edit(name string) *Account {
	a := *l.accounts[name]
	a.covers = maps.Clone(a.covers)
	l.accounts[name] = &a
	return &a
}

// refresh derives the checkpoints, each contract after those that it depends on.
func (l *Ledger) refresh(previous *Ledger, p *plan.Plan, awaited func(*plan.Contract) bool) {
	moved := l.Final != previous.Final || l.Top != previous.Top || !maps.EqualFunc(l.audits, previous.audits, Audit.equal)
	for _, c := range p.Contracts {
		a := l.Account(c)
		if a == nil || !moved && a == previous.accounts[c.Name] && c.Depth == 0 && c.Retention == 0 {
			continue
		}
		a = l.edit(c.Name)
		old := previous.accounts[c.Name]
		begun := old != nil && old.Finalized >= 0
		l.retain(c, a, begun && awaited(c))
		a.Checkpoint = l.checkpoint(a, l.Discovered(c))
	}
	for name, a := range l.accounts {
		if a.active || a == previous.accounts[name] {
			continue
		}
		// A contract that has left the spec stands still, unless a rollback or an audit takes blocks from it.
		limit := int64(l.Top.Number)
		if doubted := a.Blocks(func(v Cover) bool { return v.Doubted }); len(doubted) > 0 {
			limit = min(limit, int64(doubted[0].From)-1)
		}
		a.Checkpoint = Checkpoint{min(a.Scanned, limit), min(a.Proven, limit), min(a.Finalized, int64(l.Final.Number))}
	}
}

func (l *Ledger) checkpoint(a *Account, discovered int64) Checkpoint {
	if a.Unresolved() || !l.Started {
		return Checkpoint{-1, -1, -1}
	}
	through := func(blocks chain.Ranges) int64 {
		if a.Rebuilding {
			blocks = nil
		}
		return min(int64(blocks.FirstMissing(a.Wanted.From))-1, int64(min(a.Wanted.To, l.Top.Number)), discovered)
	}
	point := Checkpoint{
		Scanned:   through(l.checked(a, func(v Cover) bool { return v.stream == a.selection.stream })),
		Proven:    through(a.Blocks(func(v Cover) bool { return v.Method == chain.Proven && !v.Doubted })),
		Finalized: int64(l.Final.Number),
	}
	open := a.stored(func(v Cover) bool { return v.Provisional }).Within(a.Wanted).
		Minus(a.Blocks(func(v Cover) bool { return !v.Provisional })...)
	if len(open) > 0 {
		point.Finalized = min(point.Finalized, int64(open[0].From)-1)
	}
	return point
}

func (a Audit) equal(b Audit) bool {
	return a.URLDigest == b.URLDigest && a.Samples == b.Samples && a.MissingLogs == b.MissingLogs && slices.Equal(a.Audited, b.Audited)
}
