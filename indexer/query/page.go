package query

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sort"
	"strconv"
)

// The limits on a page. One that reaches MaxPageBytes ends there.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
	MaxPageBytes = 4 << 20
)

// Request asks for a page.
type Request struct {
	// Resource is a view's name, or a path.
	Resource   string
	Filter     Filter
	Cursor     string
	Limit      int
	Descending bool
	// SkipGaps goes on past blocks that are not stored yet.
	SkipGaps bool
}

// Page is a run of rows, from one snapshot.
type Page struct {
	Resource *Resource
	*Rows
	// Next is the cursor of the next page, and empty on the last.
	Next string
	// Whole is the block through which no row is missing, and Top the newest one stored. Each is -1 at first.
	Whole, Top int64
	// Gap is the next blocks of the request that are not stored yet, or nil. Waiting says that the page ends at them.
	Gap     *Blocks
	Waiting bool

	cursor   cursor
	seal     uint32
	keptFrom []int64
}

// CursorAt returns the cursor that goes on after a row.
func (p *Page) CursorAt(row int) string { return p.cursorAfter(p.keyAt(row)) }

func (p *Page) cursorAfter(key []string) string {
	c := p.cursor
	c.Key, c.Expired = key, expiredAt(p.keptFrom, key)
	return c.encode(p.seal)
}

func (p *Page) keyAt(row int) []string {
	key := make([]string, len(p.Resource.Key))
	for i, name := range p.Resource.Key {
		key[i] = Plain(p.Value(row, p.Resource.Place(name)))
	}
	return key
}

var errStale = errors.New("the views have changed during the request: try again")

// Page reads a page, as a rule in one round trip. Its errors are Invalid, NotFound, Conflict, Expired, ErrRestored,
// ErrBusy, or those of the database.
func (db *DB) Page(ctx context.Context, request Request) (page *Page, err error) {
	known := db.catalog.Load()
	if known != nil {
		page, err = db.page(ctx, known, request)
	}
	for known == nil || err != nil && !errors.Is(err, ErrBusy) && !TimedOut(err) {
		now, failure := db.Catalog(ctx) // the fault may lie in what was known
		if failure != nil {
			return nil, failure
		}
		if now == known {
			break
		}
		known = now
		page, err = db.page(ctx, known, request)
	}
	return page, err
}

// reading is a request, checked against a catalog.
type reading struct {
	Request
	*Resource
	db    *DB
	tests []test
	// after is nil on a first page, and key is its Key as PostgreSQL reads it.
	after *cursor
	key   []any
	// blocks are those that the filter leaves, and ahead those of them that the cursor has not passed.
	blocks, ahead Blocks
	// namedFrom is the first block that the filter allows by number, whatever its times.
	namedFrom int64
}

func (db *DB) page(ctx context.Context, catalog *Catalog, request Request) (*Page, error) {
	resource, implied, err := catalog.Find(request.Resource)
	if err != nil {
		return nil, err
	}
	for name := range implied {
		if request.Filter[name] != nil {
			return nil, Repeated(name)
		}
	}
	if implied != nil {
		maps.Copy(implied, request.Filter)
		request.Filter = implied
	}
	r := &reading{Request: request, Resource: resource, db: db}
	page := &Page{Resource: resource, seal: seal(resource.Name, &request)}
	if r.tests, err = request.Filter.tests(resource.Relation); err != nil {
		return nil, err
	}
	if request.Cursor != "" {
		if r.after, err = parseCursor(request.Cursor, page.seal); err != nil {
			return nil, err
		}
		if err := r.readKey(); err != nil {
			return nil, err
		}
	}
	guess := r.guessExtent()
	stored, more, err := r.read(ctx, page, guess)
	if guess != nil && err == nil && stored.version != guess.version {
		page.Release()
		stored, more, err = r.read(ctx, page, nil)
	}
	switch {
	case err != nil:
		return nil, err
	case !db.current(catalog, stored.layout):
		return nil, errStale
	}
	if r.stored && r.Block != "" {
		page.keptFrom = stored.keptFrom
	}
	if err := r.checkKept(page.keptFrom); err != nil {
		page.Release()
		return nil, err
	}
	r.finish(page, &stored, more)
	return page, nil
}

// read fills a page from one snapshot. With a guess, all of the extent but its version is the guess's.
func (r *reading) read(ctx context.Context, page *Page, guess *extent) (stored extent, more bool, err error) {
	var verdict error
	err = r.db.inTurn(ctx, func(ctx context.Context, c *connection) error {
		if guess != nil {
			stored = *guess
		}
		r.db.begin(c, &stored.version)
		if err := r.findBlocks(ctx, c); err != nil {
			return err
		}
		if guess == nil {
			r.db.queueExtent(c, r.sources, &stored)
		}
		switch {
		case r.Name == signalsView:
			r.queueSignalMarks(c, &stored.latest, &verdict)
		case r.after == nil:
		case guess == nil || r.after.View != r.ID || guess.latest != Mark{r.after.Change, r.after.Stamp}:
			passed, newest := r.passed()
			r.queueTouched(c, passed, newest, &verdict)
		}
		if err := r.narrowRollup(ctx, c); err != nil {
			return err
		}
		r.queueRows(c, page, &more)
		return c.commit(ctx)
	})
	if err == nil && guess == nil {
		r.rememberExtent(stored)
	}
	return stored, more, cmp.Or(err, verdict)
}

func (r *reading) readKey() error {
	if r.after.Key == nil || r.after.View != r.ID { // the latter is refused once a restore has been ruled out
		return nil
	}
	if len(r.after.Key) != len(r.Key) {
		return errCursor
	}
	for i, name := range r.Key {
		value, err := r.Column(name).literal(r.after.Key[i])
		if err != nil {
			return errCursor
		}
		r.key = append(r.key, value)
	}
	return nil
}

// blockOf returns the block of a row of a resource that has blocks, whose key starts with that.
func blockOf(key []string) int64 {
	block, _ := strconv.ParseInt(key[0], 10, 64)
	return block
}

// passed returns the blocks that the cursor's reader takes to be done with, and the newest that it may have rows of.
func (r *reading) passed() (blocks Blocks, newest int64) {
	switch {
	case r.key == nil || !r.stored:
		return Blocks{0, -1}, -1
	case r.Rollup:
		return Blocks{0, r.after.Top}, r.after.Top
	case r.Descending:
		return r.blocks.within(Blocks{blockOf(r.after.Key), r.after.Top}), r.after.Newest
	}
	return Blocks{r.blocks.From, blockOf(r.after.Key)}, lastBlock
}

// finish cuts the page short of the first gap, and gives it its cursor.
func (r *reading) finish(p *Page, stored *extent, more bool) {
	p.Whole, p.Top = stored.whole(), stored.top
	if r.stored {
		p.Gap = stored.firstGap(r.ahead, r.Descending)
	}
	if p.Gap != nil && !r.SkipGaps {
		before := sort.Search(p.Len(), func(i int) bool {
			if r.Rollup {
				return true // any of its figures may lack the gap's rows
			}
			block := blockOf(p.keyAt(i))
			return r.Descending && block <= p.Gap.To || !r.Descending && block >= p.Gap.From
		})
		p.Waiting = before < p.Len() || !more
		p.truncate(before)
	}
	p.cursor = cursor{View: r.ID, Change: stored.latest.ID, Stamp: stored.latest.Stamp, Top: stored.top}
	switch {
	case r.key != nil:
		if p.cursor.Key, p.cursor.Newest = r.after.Key, r.after.Newest; !r.Rollup {
			p.cursor.Top = r.after.Top
		}
	case r.Block != "" && p.Len() > 0:
		p.cursor.Newest = blockOf(p.keyAt(0))
	}
	switch {
	case !more && !p.Waiting:
	case p.Len() > 0:
		p.Next = p.CursorAt(p.Len() - 1)
	default:
		p.Next = p.cursorAfter(p.cursor.Key)
	}
}
