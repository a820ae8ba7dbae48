package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Pattern lists the topics allowed at each position; an empty list allows any.
type Pattern = [chain.MaxTopics][]chain.Hash

// Sources is a set of addresses.
type Sources struct {
	Any       bool            `json:"any,omitempty"`
	Addresses []chain.Address `json:"addresses,omitempty"`
	// Factories names discoveries, whose children belong to the set from the block that announces them.
	Factories []string `json:"factories,omitempty"`

	// except is set by Minus: children that are in one of these sets are left out.
	except []*Sources
}

// Stream is an immutable selection of logs: those of its sources that fit one of its patterns.
// An edit of the spec gives a contract a new stream, and what its earlier ones stored is not fetched again.
type Stream struct {
	Sources
	Patterns []Pattern `json:"patterns"`
	Extras   []Extra   `json:"extras,omitempty"`
}

// Extra names something that is read along with the logs of an event or, where that is zero, with any log.
type Extra struct {
	Name  string     `json:"name"`
	Event chain.Hash `json:"event,omitzero"`
}

// Digest is a short name for a value made of plain data.
func Digest(parts ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(parts); err != nil {
		panic(err) // only plain data is passed
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// Matches reports whether the stream selects the log.
func (s *Stream) Matches(l *chain.Log, children *Children) bool {
	return s.has(l.Address, l.BlockNumber, children) && s.fits(l)
}

func (s *Stream) fits(l *chain.Log) bool {
	for i := range s.Patterns {
		if f := (chain.Filter{Topics: s.Patterns[i]}); f.Matches(l) {
			return true
		}
	}
	return false
}

func (s *Sources) has(address chain.Address, block uint64, children *Children) bool {
	if _, listed := slices.BinarySearchFunc(s.Addresses, address, chain.Address.Cmp); listed || s.Any {
		return true
	}
	return slices.ContainsFunc(s.Factories, func(name string) bool { return children.created(name, address) <= block }) &&
		!s.excepts(address, block, children)
}

func (s *Sources) excepts(address chain.Address, block uint64, children *Children) bool {
	return slices.ContainsFunc(s.except, func(other *Sources) bool { return other.has(address, block, children) })
}

// childrenOf returns the children of one of its factories that it has in any block.
func (s *Sources) childrenOf(factory string, children *Children) []chain.Address {
	all := children.addresses(factory)
	if len(s.except) == 0 {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(child chain.Address) bool { return s.excepts(child, children.created(factory, child), children) })
}

func (s *Sources) empty() bool { return !s.Any && len(s.Addresses)+len(s.Factories) == 0 }

func (s *Sources) minus(other *Sources) Sources {
	if other.Any {
		return Sources{}
	}
	return Sources{
		Any:       s.Any,
		Addresses: without(s.Addresses, other.Addresses),
		Factories: slices.DeleteFunc(slices.Clone(s.Factories), func(name string) bool { return slices.Contains(other.Factories, name) }),
		except:    append(slices.Clip(s.except), other),
	}
}

// Minus returns streams that together select at least all that s does and none of the others do.
// It returns none exactly when it can tell that nothing is left.
func (s *Stream) Minus(others ...*Stream) []*Stream {
	if len(others) == 0 {
		return []*Stream{s}
	}
	var parts []*Stream
	for _, pattern := range s.Patterns {
		parts = append(parts, &Stream{Sources: s.Sources, Patterns: []Pattern{pattern}})
	}
	for _, other := range others {
		for _, taken := range other.Patterns {
			var next []*Stream
			for _, part := range parts {
				if s.readsMoreThan(other, part.Patterns[0]) {
					next = append(next, part)
				} else {
					next = append(next, part.cut(&other.Sources, taken)...)
				}
			}
			parts = next
		}
	}
	return slices.DeleteFunc(parts, func(part *Stream) bool { return part.empty() })
}

// Beyond returns a stream that selects no more than s, and all of it that the other lacks.
func (s *Stream) Beyond(other *Stream) *Stream {
	rest := &Stream{Extras: s.Extras}
	for _, part := range s.Minus(other) {
		rest.Any, rest.Patterns = part.Any || rest.Any, append(rest.Patterns, part.Patterns...)
		rest.Addresses = chain.Sorted(slices.Concat(rest.Addresses, part.Addresses))
		rest.Factories = slices.Compact(slices.Sorted(slices.Values(slices.Concat(rest.Factories, part.Factories))))
	}
	if len(rest.Patterns) > len(s.Patterns) {
		return s
	}
	return rest
}

// readsMoreThan reports whether the logs of a pattern come with an extra that they lack in the other stream.
func (s *Stream) readsMoreThan(other *Stream, pattern Pattern) bool {
	return slices.ContainsFunc(s.Extras, func(extra Extra) bool {
		applies := extra.Event == chain.Hash{} || len(pattern[0]) == 0 || slices.Contains(pattern[0], extra.Event)
		return applies && !slices.Contains(other.Extras, extra)
	})
}

// cut takes sources × taken out of a stream of one pattern, where the rest can be put as filters.
func (s *Stream) cut(sources *Sources, taken Pattern) []*Stream {
	pattern, uncovered := s.Patterns[0], -1
	for i := range pattern {
		if len(taken[i]) == 0 {
			continue
		}
		rest := without(pattern[i], taken[i])
		if len(rest) == len(pattern[i]) || len(rest) > 0 && uncovered >= 0 {
			return []*Stream{s}
		}
		if len(rest) > 0 {
			uncovered, pattern[i] = i, rest
		}
	}
	rest := s.minus(sources)
	if rest.Any || !s.Any && len(s.Factories) == 0 && len(rest.Addresses) == len(s.Addresses) {
		return []*Stream{s}
	}
	var parts []*Stream
	if !rest.empty() {
		parts = append(parts, &Stream{Sources: rest, Patterns: s.Patterns})
	}
	if uncovered >= 0 {
		parts = append(parts, &Stream{Sources: s.Sources, Patterns: []Pattern{pattern}})
	}
	return parts
}

// Feeding returns the part of the stream from which the table can get rows.
func (s *Stream) Feeding(t *Table) *Stream {
	part := &Stream{Sources: s.Sources}
	for _, pattern := range s.Patterns {
		if !t.Event.Anonymous {
			if len(pattern[0]) > 0 && !slices.Contains(pattern[0], t.Event.Topic0) {
				continue
			}
			pattern[0] = []chain.Hash{t.Event.Topic0}
		}
		part.Patterns = append(part.Patterns, pattern)
	}
	return part
}

// without returns the values of one sorted list that the other lacks.
func without[T chain.Word[T]](values, others []T) []T {
	var rest []T
	for _, value := range values {
		for len(others) > 0 && others[0].Cmp(value) < 0 {
			others = others[1:]
		}
		if len(others) == 0 || others[0] != value {
			rest = append(rest, value)
		}
	}
	return rest
}

// MayShareLogs reports whether one log could be selected in two of the groups.
func MayShareLogs(groups [][]*Stream) bool {
	events, addresses := map[chain.Hash]int{}, map[chain.Address]int{}
	var sharedEvent, sharedAddress bool
	for i, streams := range groups {
		for _, s := range streams {
			sharedAddress = claim(addresses, s.Addresses, i) || s.Any || len(s.Factories) > 0 || sharedAddress
			for _, pattern := range s.Patterns {
				sharedEvent = claim(events, pattern[0], i) || len(pattern[0]) == 0 || sharedEvent
			}
		}
	}
	return len(groups) > 1 && sharedEvent && sharedAddress
}

// claim records an owner for the keys, and reports whether any had another.
func claim[K comparable](owners map[K]int, keys []K, owner int) (contested bool) {
	for _, key := range keys {
		other, taken := owners[key]
		owners[key], contested = owner, contested || taken && other != owner
	}
	return contested
}
