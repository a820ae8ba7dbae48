package feed

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chainindexer/chainindexer/indexer/query"
)

const maxViews = 1 << 16

var errCursor = query.Invalidf("cursor is not one that the feed gave out")

// place says what a reader holds: of each view, the rows from its first block through a position, as they were after
// an entry of the change log.
type place struct {
	// seen is the last entry of the newest snapshot that has been read.
	seen query.Mark
	// change is the last entry that has been dealt with, and within how far the next has.
	change int64
	within query.Position
	// open says that the reader takes each block as it is stored.
	open bool
	// early says that the reader may have been sent rows beyond the place that were not final. It outlasts a change to
	// the level finalized, until the place has passed earlyTo, which is 0 before that change.
	early   bool
	earlyTo int64
	views   map[int32]query.Position
}

// One number of a cursor holds two flags and, above them, earlyTo.
const (
	openFlag = 1 << iota
	earlyFlag
	earlyToUnit
)

// unstarted is before every position.
var unstarted = query.EndOf(-1)

// groups returns the views at each position, and those positions from the highest down.
func (p *place) groups() (map[query.Position][]int32, []query.Position) {
	groups := map[query.Position][]int32{}
	for _, id := range slices.Sorted(maps.Keys(p.views)) {
		groups[p.views[id]] = append(groups[p.views[id]], id)
	}
	return groups, slices.SortedFunc(maps.Keys(groups), func(a, b query.Position) int { return b.Compare(a) })
}

// cursors returns the cursor of the place with some views moved to a position or, without any, with within moved.
// The position comes last, so that a run of messages shares the work of encoding the rest.
func (p *place) cursors(moving []int32) func(query.Position) string {
	var head []byte
	put := func(numbers ...int64) {
		for _, n := range numbers {
			head = binary.AppendVarint(head, n)
		}
	}
	putViews := func(ids []int32) {
		for i := 0; i < len(ids); {
			first := i
			for i++; i < len(ids) && ids[i] == ids[i-1]+1; {
				i++
			}
			put(int64(i-first), int64(ids[first]))
		}
		put(0)
	}
	rest := place{views: maps.Clone(p.views)}
	for _, id := range moving {
		delete(rest.views, id)
	}
	groups, positions := rest.groups()
	flags := map[bool]int64{true: openFlag}[p.open] | map[bool]int64{true: earlyFlag}[p.early] | p.earlyTo*earlyToUnit
	put(p.seen.ID, int64(p.seen.Stamp), p.seen.ID-p.change, flags, int64(len(groups)))
	for _, at := range positions {
		putViews(groups[at])
		put(at.Block, at.Tx, at.Log)
	}
	putViews(moving)
	return func(at query.Position) string {
		whole := binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(head, at.Block), at.Tx), at.Log)
		return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(whole, crc32.ChecksumIEEE(whole)))
	}
}

func (p *place) String() string { return p.cursors(nil)(p.within) }

// floorSuffix ends a cursor with the reader's first block, which is all that tells apart readers at one place.
// It has a checksum of its own, since a wrong first block would skip rows in silence.
func floorSuffix(floor int64) string {
	digits := strconv.FormatInt(floor, 36)
	return "." + digits + "_" + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(digits))), 36)
}

func parseCursor(cursor string) (p place, floor int64, err error) {
	text, suffix, _ := strings.Cut(cursor, ".")
	data, _ := base64.RawURLEncoding.DecodeString(text)
	digits, _, _ := strings.Cut(suffix, "_")
	floor, _ = strconv.ParseInt(digits, 36, 63)
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) || floor < 0 || floorSuffix(floor) != "."+suffix {
		return p, 0, errCursor
	}
	data = data[:end]
	get := func(most int64) int64 {
		n, size := binary.Varint(data)
		if size <= 0 || n < -1 || n > most {
			err = errCursor
			return 0
		}
		data = data[size:]
		return n
	}
	const large = math.MaxInt64 / 2
	p.seen = query.Mark{ID: get(large), Stamp: int32(get(math.MaxInt32))}
	p.change = p.seen.ID - max(get(p.seen.ID), 0)
	flags := max(get(large), 0)
	p.open, p.early, p.earlyTo = flags&openFlag != 0, flags&earlyFlag != 0, flags/earlyToUnit
	p.within, p.views = unstarted, map[int32]query.Position{}
	room := int64(maxViews)
	for groups := get(maxViews); groups >= 0 && err == nil; groups-- {
		var ids []int32
		for count := get(room); count > 0; count = get(room) {
			first := get(math.MaxInt32 - count)
			for i := range count {
				ids = append(ids, int32(first+i))
			}
			room -= count
		}
		at := query.Position{Block: get(large), Tx: get(math.MaxInt32), Log: get(large)}
		for _, id := range ids {
			p.views[id] = at
		}
		if len(ids) == 0 {
			p.within = at
		}
	}
	return p, floor, err
}
