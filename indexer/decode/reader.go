package decode

// maxRereads bounds how many times over the data may be read. An ordinary encoding is read once, and one that shares
// equal values a little more; without a bound, offsets that overlap at each level would multiply the work.
const maxRereads = 4

// reader follows the offsets in ABI-encoded data.
type reader struct {
	size int // of the data
	read int
}

// frame is where a value lies. A word, bytes or a string begin it. The heads of a tuple's or an array's parts
// begin it, and their offsets count from its start.
type frame struct {
	data  []byte
	heads int // in bytes, all within data
}

func newReader(data []byte, heads int) (reader, frame, bool) {
	return reader{size: len(data), read: heads}, frame{data, heads}, heads <= len(data)
}

// open finds the value whose head is at the given place in the frame.
func (r *reader) open(t *abiType, f frame, at int) (frame, bool) {
	if !t.dynamic {
		return frame{f.data[at:], t.headSize}, true
	}
	offset, ok := sizeAt(f.data[at:], len(f.data))
	if !ok || offset < f.heads {
		return frame{}, false
	}
	v := frame{f.data[offset:], t.bodySize}
	if t.bodySize == 0 { // its length is in the data
		length, ok := sizeAt(v.data, len(v.data)-wordSize)
		if !ok {
			return frame{}, false
		}
		v.data = v.data[wordSize:]
		r.read += wordSize
		if t.kind == kindArray {
			v.heads = length * t.element.headSize
		} else {
			v.data = v.data[:length] // the padding is not needed: early compilers left it out
			r.read += (length + wordSize - 1) / wordSize * wordSize
		}
	}
	r.read += v.heads
	return v, v.heads <= len(v.data) && r.read <= maxRereads*r.size
}

// sizeAt reads an offset or a length that may not exceed the limit.
func sizeAt(data []byte, limit int) (int, bool) {
	if len(data) < wordSize {
		return 0, false
	}
	w := wordAt(data)
	return int(w.w0), w.w3|w.w2|w.w1 == 0 && w.w0 <= uint64(limit)
}
