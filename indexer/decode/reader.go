package decode

// maxRereads bounds how many times over the data may be read. An ordinary encoding is read once, and one that shares
// equal values a little more; without a bound, offsets that overlap at each level would multiply the work.
const maxRereads = 4

// reader follows the offsets in ABI-encoded data.
type reader struct {
	size int // of the data
	read int
}

// frame is a sequence of values: their heads come first, and their offsets count from its start.
type frame struct {
	data  []byte
	heads int // in bytes, all within data
}

// value is where a value lies. For a word, bytes or a string, data begins with the content.
type value struct {
	frame
	count int // of an array's elements
}

func newReader(data []byte, heads int) (reader, frame, bool) {
	return reader{size: len(data), read: heads}, frame{data, heads}, heads <= len(data)
}

// open finds the value whose head is at the given place in the frame.
func (r *reader) open(t *abiType, f frame, at int) (value, bool) {
	if !t.dynamic {
		return value{frame{f.data[at:], t.bodySize}, t.length}, true
	}
	return r.follow(t, f, at)
}

func (r *reader) follow(t *abiType, f frame, at int) (value, bool) {
	offset, ok := sizeAt(f.data[at:], len(f.data))
	if !ok || offset < f.heads {
		return value{}, false
	}
	v := value{frame{f.data[offset:], t.bodySize}, t.length}
	if t.bodySize == 0 { // its length is in the data
		if v.count, ok = sizeAt(v.data, len(v.data)-wordSize); !ok {
			return value{}, false
		}
		v.data = v.data[wordSize:]
		r.read += wordSize
		if t.kind == kindArray {
			v.heads = v.count * t.element.headSize
		} else {
			v.data = v.data[:v.count] // the padding is not needed: early compilers left it out
			r.read += (v.count + wordSize - 1) / wordSize * wordSize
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
