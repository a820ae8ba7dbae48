package rpc

import (
	"bytes"
	"io"
	"slices"

	"github.com/go-faster/jx"
)

const errSyntax = formatError("the answer is cut or malformed")

// largestValue bounds the window. A log with half as many bytes of data would cost over 500 million gas.
const largestValue = 32 << 20

// scanner walks the objects, arrays and plain strings of a JSON stream through a window, and hands every
// other value to jx. That takes half the time of jx's own streaming, which allocates each key and looks at
// each hex digit.
type scanner struct {
	source io.Reader // nil once the window holds the rest
	window []byte
	at     int
	key    []byte
	// unbounded lifts largestValue, and overlong says that a value has passed it.
	unbounded, overlong bool
}

// fill reads until the unread part has doubled, so that a long value is not scanned again and again.
// It reports whether anything was added.
func (s *scanner) fill() bool {
	if s.source == nil {
		return false
	}
	if s.overlong = len(s.window)-s.at > largestValue && !s.unbounded; s.overlong {
		s.source = nil
		return false
	}
	unread := copy(s.window, s.window[s.at:])
	s.window, s.at = slices.Grow(s.window[:unread], unread+1), 0
	n, err := io.ReadAtLeast(s.source, s.window[unread:cap(s.window)], unread+1)
	if s.window = s.window[:unread+n]; err != nil {
		s.source = nil
	}
	return n > 0
}

// peek returns the first byte of the next token, or 0 at the end.
func (s *scanner) peek() byte {
	if s.at < len(s.window) && s.window[s.at] > ' ' {
		return s.window[s.at]
	}
	return s.skipSpace()
}

func (s *scanner) skipSpace() byte {
	for ; s.at < len(s.window) || s.fill(); s.at++ {
		if c := s.window[s.at]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// isAt is a quicker way to a yes than peek, which is too large to be inlined.
func (s *scanner) isAt(c byte) bool { return s.at < len(s.window) && s.window[s.at] == c }

func (s *scanner) take(c byte) bool {
	if !s.isAt(c) && s.peek() != c {
		return false
	}
	s.at++
	return true
}

// raw checks the next value and returns its text. Like all that a scanner returns, it lasts until the next read.
func (s *scanner) raw() ([]byte, error) {
	s.peek()
	for {
		rest := s.window[s.at:]
		for _, literal := range [...]string{"false", "null"} {
			if len(rest) >= len(literal) && string(rest[:len(literal)]) == literal {
				s.at += len(literal)
				return rest[:len(literal)], nil
			}
		}
		value, err := jx.DecodeBytes(rest).Raw()
		// A number at the window's end may go on.
		if err == nil && (len(value) < len(rest) || s.source == nil) {
			s.at += len(value)
			return value, nil
		}
		if s.source == nil {
			return nil, errSyntax
		}
		s.fill()
	}
}

func (s *scanner) skip() error {
	_, err := s.raw()
	return err
}

// plain returns the inside of a string with its escapes as they are. Keys and hex have none.
func (s *scanner) plain() ([]byte, error) {
	if !s.isAt('"') && s.skipSpace() != '"' {
		return nil, errSyntax
	}
	inside := s.window[s.at+1:]
	if end := bytes.IndexByte(inside, '"'); end == 0 || end > 0 && inside[end-1] != '\\' {
		s.at += end + 2
		return inside[:end], nil
	}
	quoted, err := s.raw()
	if err != nil {
		return nil, err
	}
	return quoted[1 : len(quoted)-1], nil
}

// array calls read for each element.
func (s *scanner) array(read func() error) error {
	if !s.take('[') {
		return errSyntax
	}
	for first := true; !s.take(']'); first = false {
		if !first && !s.take(',') {
			return errSyntax
		}
		if err := read(); err != nil {
			return err
		}
	}
	return nil
}

// object calls read for the value of each key.
func (s *scanner) object(read func(key []byte) error) error { return s.members(read, false) }

// fields is object, but a null is as good as a missing key.
func (s *scanner) fields(read func(key []byte) error) error { return s.members(read, true) }

func (s *scanner) members(read func(key []byte) error, skipNulls bool) (err error) {
	if !s.take('{') {
		return errSyntax
	}
	for first := true; err == nil; first = false {
		var key []byte
		if !first {
			key = s.tightKey()
		}
		if key == nil {
			if s.take('}') {
				return nil
			}
			if key, err = s.spacedKey(first); err != nil {
				return errSyntax
			}
		}
		if skipNulls && s.window[s.at] == 'n' {
			err = s.skip()
		} else {
			err = read(key)
		}
	}
	return err
}

// tightKey passes ,"key": in one step if it lies in the window with no space, as nearly all do. Else it returns nil.
func (s *scanner) tightKey() []byte {
	const longest = 32
	w := s.window[s.at:]
	if len(w) < longest+3 || w[0] != ',' || w[1] != '"' {
		return nil
	}
	end := 2 + bytes.IndexByte(w[2:longest], '"')
	if end <= 2 || w[end-1] == '\\' || w[end+1] != ':' || w[end+2] <= ' ' {
		return nil
	}
	s.at += end + 2
	return w[2:end]
}

// spacedKey passes any key, up to the first byte of its value.
func (s *scanner) spacedKey(first bool) ([]byte, error) {
	if !first && !s.take(',') {
		return nil, errSyntax
	}
	key, err := s.plain()
	s.key = append(s.key[:0], key...) // finding the value may move the window
	if err != nil || !s.take(':') || s.peek() == 0 {
		return nil, errSyntax
	}
	return s.key, nil
}
