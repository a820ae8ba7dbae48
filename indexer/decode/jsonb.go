package decode

import (
	"encoding/hex"
	"strconv"
)

// jsonPrefix returns what goes before a tuple's i-th component.
func jsonPrefix(i int, name string, keyed bool) string {
	switch {
	case keyed && i == 0:
		return `{"` + name + `":`
	case keyed:
		return `,"` + name + `":`
	case i == 0:
		return "["
	}
	return ","
}

// appendJSON appends a value as JSON. Numbers are strings, since most readers of JSON would round them.
func (r *reader) appendJSON(buf []byte, t *abiType, v frame) ([]byte, bool) {
	ok := true
	switch t.kind {
	case kindTuple:
		for i := 0; ok && i < len(t.components); i++ {
			c := &t.components[i]
			buf, ok = r.appendJSONAt(append(buf, c.prefix...), c.typ, v, c.at)
		}
		if t.keyed {
			return append(buf, '}'), ok
		}
		return append(buf, ']'), ok
	case kindArray:
		buf = append(buf, '[')
		for at := 0; ok && at < v.heads; at += t.element.headSize {
			if at > 0 {
				buf = append(buf, ',')
			}
			buf, ok = r.appendJSONAt(buf, t.element, v, at)
		}
		return append(buf, ']'), ok
	case kindString:
		return append(appendString(append(buf, '"'), v.data, true), '"'), true
	default:
		return append(hex.AppendEncode(append(buf, `"0x`...), v.data), '"'), true
	}
}

// appendJSONAt appends the value whose head is at the given place in the frame.
func (r *reader) appendJSONAt(buf []byte, t *abiType, f frame, at int) ([]byte, bool) {
	if !t.isWord() {
		v, ok := r.open(t, f, at)
		if !ok {
			return buf, false
		}
		return r.appendJSON(buf, t, v)
	}
	w := wordAt(f.data[at:])
	switch t.kind {
	case kindBool:
		buf = strconv.AppendBool(buf, w.w0 != 0)
	case kindInteger, kindDecimal:
		buf = append(appendDecimal(append(buf, '"'), t, w), '"')
	default:
		buf = append(hex.AppendEncode(append(buf, `"0x`...), f.data[at+t.from:at+t.to]), '"')
	}
	return buf, t.holds(w)
}
