package rpc

import (
	"encoding/binary"
	"io"
	"math"
	"strconv"
	"sync"

	"github.com/holiman/uint256"
)

const (
	windowSize   = 128 << 10
	smallestSlab = 1 << 10
	largestSlab  = 256 << 10
)

// formatError describes a bad answer without quoting it.
type formatError string

func (e formatError) Error() string { return string(e) }

const (
	errHex      = formatError("a value is not hex of the right length")
	errQuantity = formatError("a number is malformed or too large")
)

// decoder reads the values of Ethereum's JSON-RPC.
type decoder struct {
	scanner
	slab []byte // byte strings are carved from it, and keep it alive
	// Neighbouring logs mostly share these.
	address, blockHash, topic0 lastValue
}

var windows = sync.Pool{New: func() any { return new([windowSize]byte) }}

// streamDecoder must be released after use.
func streamDecoder(source io.Reader) (d *decoder, release func()) {
	window, _ := windows.Get().(*[windowSize]byte)
	return &decoder{scanner: scanner{source: source, window: window[:0]}}, func() { windows.Put(window) }
}

func bytesDecoder(text []byte) *decoder { return &decoder{scanner: scanner{window: text}} }

// parse decodes a whole JSON text.
func parse[T any](text []byte, decode func(*decoder, *T) error) (T, error) {
	var out, none T
	d := bytesDecoder(text)
	if err := decode(d, &out); err != nil {
		return none, err
	}
	if d.peek() != 0 {
		return none, formatError("more follows the JSON value")
	}
	return out, nil
}

// hexPairs maps two hex digits, read as a little-endian word, to 0x100 plus their byte, and all else to 0.
// The entries in use fit a few cache lines.
var hexPairs = func() (table [1 << 16]uint16) {
	const digits = "0123456789abcdef0123456789ABCDEF"
	for i, high := range digits {
		for j, low := range digits {
			table[high|low<<8] = uint16(0x100 | i%16<<4 | j%16)
		}
	}
	return table
}()

// unhex fills out from exactly twice as many digits.
func unhex(out, digits []byte) error {
	if len(digits) != 2*len(out) {
		return errHex
	}
	valid := uint16(0x100)
	for ; len(out) >= 4 && len(digits) >= 8; out, digits = out[4:], digits[8:] {
		word := binary.LittleEndian.Uint64(digits)
		a, b, c, d := hexPairs[uint16(word)], hexPairs[uint16(word>>16)], hexPairs[uint16(word>>32)], hexPairs[word>>48]
		out[0], out[1], out[2], out[3] = byte(a), byte(b), byte(c), byte(d)
		valid &= a & b & c & d
	}
	for i := range out {
		pair := hexPairs[binary.LittleEndian.Uint16(digits[2*i:])]
		out[i] = byte(pair)
		valid &= pair
	}
	if valid == 0 {
		return errHex
	}
	return nil
}

// digits returns what follows the 0x of a string. It is valid until the next read.
func (d *decoder) digits() ([]byte, error) {
	text, err := d.plain()
	if err != nil {
		return nil, err
	}
	if len(text) < 2 || text[0] != '0' || text[1] != 'x' {
		return nil, errHex
	}
	return text[2:], nil
}

// fixed reads exactly len(out) bytes.
func (d *decoder) fixed(out []byte) error {
	digits, err := d.digits()
	if err != nil {
		return err
	}
	return unhex(out, digits)
}

// fixedOrEmpty is fixed, but takes "0x" for zeros.
func (d *decoder) fixedOrEmpty(out []byte) error {
	digits, err := d.digits()
	if err != nil || len(digits) == 0 {
		return err
	}
	return unhex(out, digits)
}

// lastValue remembers a hash or an address in both forms.
type lastValue struct {
	size   int
	digits [64]byte
	value  [32]byte
}

// repeated is fixed for a value that is likely to be the same as last time.
func (d *decoder) repeated(out []byte, last *lastValue) error {
	digits, err := d.digits()
	if err != nil {
		return err
	}
	if last.size > 0 && string(digits) == string(last.digits[:last.size]) {
		copy(out, last.value[:])
		return nil
	}
	if err := unhex(out, digits); err != nil {
		return err
	}
	last.size = copy(last.digits[:], digits)
	copy(last.value[:], out)
	return nil
}

func (d *decoder) bytes(out *[]byte) error {
	digits, err := d.digits()
	if err != nil {
		return err
	}
	size := len(digits) / 2
	if d.slab == nil || cap(d.slab)-len(d.slab) < size {
		d.slab = make([]byte, 0, max(size, smallestSlab, min(2*cap(d.slab), largestSlab)))
	}
	start, end := len(d.slab), len(d.slab)+size
	*out, d.slab = d.slab[start:end:end], d.slab[:end]
	return unhex(*out, digits)
}

// quantity reads a number in hex, or a plain JSON number.
func (d *decoder) quantity(out *uint64) error {
	if d.peek() != '"' {
		text, err := d.raw()
		if err == nil {
			*out, err = strconv.ParseUint(string(text), 10, 64)
		}
		if err != nil {
			return errQuantity
		}
		return nil
	}
	digits, err := d.digits()
	if err != nil {
		return err
	}
	if len(digits) == 0 {
		return errQuantity
	}
	var number uint64
	for _, digit := range digits {
		pair := hexPairs['0'|uint16(digit)<<8]
		if pair == 0 || number>>60 != 0 {
			return errQuantity
		}
		number = number<<4 | uint64(pair&0xf)
	}
	*out = number
	return nil
}

func (d *decoder) index(out *uint32) error {
	var number uint64
	if err := d.quantity(&number); err != nil {
		return err
	}
	if number > math.MaxUint32 {
		return errQuantity
	}
	*out = uint32(number)
	return nil
}

// amount reads a quantity of up to 256 bits.
func (d *decoder) amount(out **uint256.Int) error {
	if d.peek() != '"' {
		number, err := d.raw()
		if *out = new(uint256.Int); err != nil || (*out).SetFromDecimal(string(number)) != nil {
			return errQuantity
		}
		return nil
	}
	digits, err := d.digits()
	if err != nil {
		return err
	}
	var value [32]byte
	padded := []byte("0000000000000000000000000000000000000000000000000000000000000000")
	if len(digits) > len(padded) {
		return errQuantity
	}
	copy(padded[len(padded)-len(digits):], digits)
	err = unhex(value[:], padded)
	*out = new(uint256.Int).SetBytes32(value[:])
	return err
}
