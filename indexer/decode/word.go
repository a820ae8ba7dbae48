package decode

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// word is 256 bits, w0 being the lowest. Unlike an array, a struct this small stays in registers.
type word struct{ w3, w2, w1, w0 uint64 }

func wordAt(b []byte) word {
	b = b[:wordSize]
	return word{
		binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:]),
		binary.BigEndian.Uint64(b[16:]), binary.BigEndian.Uint64(b[24:]),
	}
}

// bitsOutside returns the word that has every bit set but those from low up to, and excluding, high.
func bitsOutside(low, high int) word {
	limbs := [4]uint64{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}
	for bit := low; bit < high; bit++ {
		limbs[bit/64] &^= 1 << (bit % 64)
	}
	return word{limbs[3], limbs[2], limbs[1], limbs[0]}
}

func (w word) negated() word {
	var borrow uint64
	w.w0, borrow = bits.Sub64(0, w.w0, 0)
	w.w1, borrow = bits.Sub64(0, w.w1, borrow)
	w.w2, borrow = bits.Sub64(0, w.w2, borrow)
	w.w3, _ = bits.Sub64(0, w.w3, borrow)
	return w
}

func (t *abiType) isNegative(w word) bool { return t.signed && w.w3>>63 != 0 }

// holds reports whether the word is a value of the type. Masking stray bits off would store a value that nobody sent.
func (t *abiType) holds(w word) bool {
	var sign uint64
	if t.signed {
		sign = -(w.w3 >> 63)
	}
	return (w.w3^sign)&t.spare.w3|(w.w2^sign)&t.spare.w2|(w.w1^sign)&t.spare.w1|(w.w0^sign)&t.spare.w0 == 0
}
