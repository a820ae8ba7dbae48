package decode

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
)

const (
	maxScale = 80

	// A chunk is 16 decimal digits: four of the base-10,000 digits of PostgreSQL's numeric.
	chunkBase = 1e16
	maxChunks = 6

	numericNegative = 0x4000
)

// chunks is a magnitude in base chunkBase, the lowest first. A word needs five, and a decimal may need six.
type chunks [maxChunks]uint64

// split fills c with the magnitude of a number, and returns how many chunks it has: at least one.
func (c *chunks) split(w word, negative bool) int {
	if negative {
		w = w.negated()
	}
	n := 0
	for ; w.w3|w.w2|w.w1 != 0; n++ {
		var rest uint64
		if w.w3|w.w2 != 0 {
			w.w3, rest = w.w3/chunkBase, w.w3%chunkBase
			w.w2, rest = bits.Div64(rest, w.w2, chunkBase)
			w.w1, rest = bits.Div64(rest, w.w1, chunkBase)
		} else {
			w.w1, rest = w.w1/chunkBase, w.w1%chunkBase
		}
		w.w0, c[n] = bits.Div64(rest, w.w0, chunkBase)
	}
	if w.w0 < chunkBase {
		c[n] = w.w0
		return n + 1
	}
	c[n], c[n+1] = w.w0%chunkBase, w.w0/chunkBase
	return n + 2
}

// timesTen multiplies the first n chunks, and returns their new count.
func (c *chunks) timesTen(n int) int {
	var carry uint64
	for i := range n {
		product := c[i]*10 + carry
		c[i], carry = product%chunkBase, product/chunkBase
	}
	if carry == 0 {
		return n
	}
	c[n] = carry
	return n + 1
}

// numericDigits spreads a chunk over four 16-bit digits.
func numericDigits(chunk uint64) uint64 {
	high, low := uint32(chunk/1e8), uint32(chunk%1e8)
	return uint64(high/1e4)<<48 | uint64(high%1e4)<<32 | uint64(low/1e4)<<16 | uint64(low%1e4)
}

// appendNumeric appends a number as a field of type numeric.
func appendNumeric(buf []byte, t *abiType, w word) []byte {
	var c chunks
	negative := t.isNegative(w)
	n := c.split(w, negative)
	places := t.scale
	for ; places%4 != 0; places++ { // the point must fall between two digits
		n = c.timesTen(n)
	}
	top := numericDigits(c[n-1])
	zeros := bits.LeadingZeros64(top) / 16
	digits := 4*n - zeros

	header := uint64(digits)<<48 | uint64(uint16(digits-1-places/4))<<32 | uint64(t.scale)
	if negative {
		header |= numericNegative << 16
	}
	buf = binary.BigEndian.AppendUint32(buf, uint32(8+2*digits))
	buf = binary.BigEndian.AppendUint64(buf, header)
	buf = binary.BigEndian.AppendUint64(buf, top<<(16*zeros))
	buf = buf[:len(buf)-2*zeros]
	for i := n - 2; i >= 0; i-- {
		buf = binary.BigEndian.AppendUint64(buf, numericDigits(c[i]))
	}
	return buf
}

// appendDecimal appends a number as text.
func appendDecimal(buf []byte, t *abiType, w word) []byte {
	var c chunks
	negative := t.isNegative(w)
	n := c.split(w, negative)
	if negative {
		buf = append(buf, '-')
	}
	start := len(buf)
	buf = strconv.AppendUint(buf, c[n-1], 10)
	for i := n - 2; i >= 0; i-- {
		buf = binary.BigEndian.AppendUint64(buf, eightDigits(c[i]/1e8))
		buf = binary.BigEndian.AppendUint64(buf, eightDigits(c[i]%1e8))
	}
	if t.scale == 0 {
		return buf
	}
	for len(buf)-start <= t.scale {
		buf = slices.Insert(buf, start, '0')
	}
	return slices.Insert(buf, len(buf)-t.scale, '.')
}

// eightDigits spells a number below 10^8 in ASCII. Each step halves all the groups of digits at once.
func eightDigits(v uint64) uint64 {
	v = v/1e4<<32 | v%1e4
	hundreds := v * 10486 >> 20 & 0x0000007f_0000007f
	v = hundreds<<16 | (v - 100*hundreds)
	tens := v * 103 >> 10 & 0x000f_000f_000f_000f
	return tens<<8 | (v - 10*tens) | 0x3030_3030_3030_3030
}
