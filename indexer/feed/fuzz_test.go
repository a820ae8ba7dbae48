package feed

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// FuzzCursor requires that a cursor gives back its place and its first block, and that one with a character changed
// or cut off gives the same or is refused.
func FuzzCursor(f *testing.F) {
	f.Add([]byte{1, 0, 2, 0, 3, 0, 7, 1}, uint32(900), uint32(7), uint32(2797221), true, uint8(3), byte('A'))
	f.Add([]byte{}, uint32(0), uint32(0), uint32(100), false, uint8(1), byte('7'))
	f.Fuzz(func(t *testing.T, views []byte, change, block, floor uint32, open bool, fromEnd uint8, typo byte) {
		want := place{
			seen:   query.Mark{ID: int64(change) + int64(fromEnd), Stamp: int32(change >> 1)},
			change: int64(change), open: open, early: typo%2 == 0, earlyTo: int64(floor),
			within: query.Position{Block: int64(block), Tx: 1, Log: 2}, views: map[int32]query.Position{},
		}
		for ; len(views) >= 2; views = views[2:] {
			want.views[int32(views[0])] = query.EndOf(int64(block)*int64(views[1]) - 1)
		}
		cursor := want.String() + floorSuffix(int64(floor))
		at := len(cursor) - 1 - int(fromEnd)%len(cursor)
		for _, text := range []string{cursor, cursor[:at], cursor[:at] + string(rune(typo)) + cursor[at+1:]} {
			got, gotFloor, err := parseCursor(text)
			if err == nil || text == cursor {
				require.NoError(t, err)
				require.Equal(t, want, got, text)
				require.EqualValues(t, floor, gotFloor, text)
			}
		}
	})
}

// FuzzForgedCursor requires that any bytes under a right checksum are refused, or are a place of bounded size.
func FuzzForgedCursor(f *testing.F) {
	f.Add([]byte{2, 2, 0, 2, 2, 4, 2, 0, 8, 8, 8, 0, 1, 1, 1})
	f.Add(append(binary.AppendVarint([]byte{2, 2, 0, 2, 0}, maxViews+1), 2, 0, 2, 2, 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		sealed := binary.BigEndian.AppendUint32(data[:len(data):len(data)], crc32.ChecksumIEEE(data))
		p, _, err := parseCursor(base64.RawURLEncoding.EncodeToString(sealed) + floorSuffix(0))
		if err != nil {
			require.ErrorIs(t, err, errCursor)
			return
		}
		require.LessOrEqual(t, len(p.views), maxViews)
		require.LessOrEqual(t, p.change, p.seen.ID)
		again, _, err := parseCursor(p.String() + floorSuffix(0))
		require.NoError(t, err)
		require.Equal(t, p, again)
	})
}
