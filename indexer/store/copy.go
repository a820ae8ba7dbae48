package store

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
)

const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
	// pageSize is the capacity of the buffers that rows are written to. They are reused, and so leave no garbage.
	pageSize = 256 << 10
)

var pages = sync.Pool{New: func() any { return new(make([]byte, 0, pageSize)) }}

// load is the rows of one transaction in the binary format of COPY, by table.
type load struct {
	tables map[string]*rows
	open   []*rows
	// rows counts the decoded rows, and misfits the logs that fit no event, by contract.
	rows, misfits map[string]int
}

type rows struct {
	full net.Buffers
	page []byte
}

func newLoad() *load {
	return &load{tables: map[string]*rows{}, rows: map[string]int{}, misfits: map[string]int{}}
}

// buffer returns where to append a table's rows.
func (ld *load) buffer(table string) *[]byte {
	r := ld.tables[table]
	if r == nil {
		r = &rows{}
		ld.tables[table], ld.open = r, append(ld.open, r)
	}
	return &r.page
}

// shelve swaps the buffers that are filling up for empty pages. A table with few rows never takes a page.
func (ld *load) shelve() {
	for _, r := range ld.open {
		if len(r.page) > max(cap(r.page)*3/4, pageSize/32) {
			r.full, r.page = append(r.full, r.page), (*pages.Get().(*[]byte))[:0]
		}
	}
}

// flush copies the rows in, table by table in one order so that transactions cannot deadlock, and empties the buffers.
func (ld *load) flush(ctx context.Context, t *tx) error {
	for _, table := range slices.Sorted(maps.Keys(ld.tables)) {
		r := ld.tables[table]
		if len(r.full)+len(r.page) == 0 {
			continue
		}
		data := slices.Concat(net.Buffers{[]byte(copyHeader)}, r.full, net.Buffers{r.page, []byte(copyTrailer)})
		if _, err := t.Conn.Conn().PgConn().CopyFrom(ctx, &data, t.store.sql("COPY @.%s FROM STDIN (FORMAT binary)", table)); err != nil {
			return fmt.Errorf("copy rows into %s: %w", table, err)
		}
		recycle(r.full...)
		r.full, r.page = nil, r.page[:0]
	}
	return nil
}

func (ld *load) release() {
	for _, r := range ld.open {
		recycle(append(r.full, r.page)...)
	}
}

func recycle(buffers ...[]byte) {
	for _, buf := range buffers {
		if cap(buf) == pageSize {
			pages.Put(&buf)
		}
	}
}
