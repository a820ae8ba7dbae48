package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// universe is small enough to try every log in it against random streams.
type universe struct {
	*rand.Rand
	addresses []chain.Address
	topics    []chain.Hash
	logs      []chain.Log
	children  Children
}

var factories = []string{"a", "b", "c"}

func newUniverse(seed uint64) *universe {
	const blocks = 3
	u := &universe{Rand: rand.New(rand.NewPCG(seed, 0)), addresses: []chain.Address{{1}, {2}, {3}, {4}}, topics: []chain.Hash{{1}, {2}, {3}}}
	var grow func(l chain.Log)
	grow = func(l chain.Log) {
		if u.logs = append(u.logs, l); l.TopicCount < 3 {
			l.TopicCount++
			for _, l.Topic[l.TopicCount-1] = range u.topics {
				grow(l)
			}
		}
	}
	for _, address := range u.addresses {
		for block := range uint64(blocks) {
			grow(chain.Log{Address: address, BlockNumber: block})
		}
		for _, factory := range some(u, factories) {
			u.children.Add(Child{factory, address, u.Uint64N(blocks)})
		}
	}
	return u
}

func some[T any](u *universe, values []T) []T {
	return slices.DeleteFunc(slices.Clone(values), func(T) bool { return u.IntN(2) == 0 })
}

func (u *universe) streams(count int) (all []*Stream) {
	for range count {
		s := &Stream{Sources: Sources{Any: u.IntN(5) == 0}}
		if !s.Any {
			s.Addresses, s.Factories = some(u, u.addresses), some(u, some(u, factories))
		}
		for range 1 + u.IntN(3) {
			s.Patterns = append(s.Patterns, Pattern{some(u, u.topics), some(u, some(u, u.topics)), some(u, some(u, u.topics))})
		}
		s.Extras = some(u, some(u, []Extra{{Name: "fields"}, {Name: "call", Event: u.topics[0]}}))
		all = append(all, s)
	}
	return all
}

func (u *universe) selects(streams []*Stream, l *chain.Log) bool {
	return slices.ContainsFunc(streams, func(s *Stream) bool { return s.Matches(l, &u.children) })
}

func TestMinusLeavesOutOnlyWhatIsStored(t *testing.T) {
	for seed := range uint64(500) {
		u := newUniverse(seed)
		s, others := u.streams(1)[0], u.streams(1+u.IntN(3))
		rest := s.Minus(others...)
		for i := range u.logs {
			l := &u.logs[i]
			stored := slices.ContainsFunc(others, func(other *Stream) bool {
				return other.Matches(l, &u.children) && !slices.ContainsFunc(s.Extras, func(e Extra) bool {
					return (e.Event == chain.Hash{} || e.Event == l.Topic[0]) && !slices.Contains(other.Extras, e)
				})
			})
			if wanted, left := s.Matches(l, &u.children), u.selects(rest, l); left && !wanted || wanted && !stored && !left {
				require.Failf(t, "wrong difference", "seed %d: wanted %t, stored %t, left %t: %+v", seed, wanted, stored, left, l)
			}
		}
		require.Empty(t, s.Minus(append(others, s)...), "seed %d", seed)
	}
}

func TestBeyondKeepsWhatTheOtherLacks(t *testing.T) {
	for seed := range uint64(500) {
		u := newUniverse(seed)
		pair := u.streams(2)
		rest := pair[0].Beyond(pair[1])
		for i := range u.logs {
			l := &u.logs[i]
			if had, has := u.selects(pair[:1], l), rest.Matches(l, &u.children); has && !had || had && !has && !u.selects(pair[1:], l) {
				require.Failf(t, "wrong rest", "seed %d: had %t, has %t: %+v", seed, had, has, l)
			}
		}
	}
}

func TestFiltersSelectAllOfTheirStreams(t *testing.T) {
	for seed := range uint64(300) {
		u := newUniverse(seed)
		streams := u.streams(1 + u.IntN(3))
		streams = append(streams[1:], streams[0].Minus(u.streams(u.IntN(3))...)...)
		wanted := slices.DeleteFunc(slices.Clone(u.logs), func(l chain.Log) bool { return !u.selects(streams, &l) })
		require.Len(t, chain.Select(wanted, Filters(streams, &u.children)), len(wanted), "seed %d", seed)
		require.Len(t, chain.Select(wanted, Filters(streams, nil)), len(wanted), "seed %d", seed)
	}
}

func TestMayShareLogsNeverMissesAnOverlap(t *testing.T) {
	answers := map[bool]int{}
	for seed := range uint64(300) {
		u := newUniverse(seed)
		one, other := u.streams(1), u.streams(1+u.IntN(2))
		may := MayShareLogs([][]*Stream{one, other})
		answers[may]++
		shared := slices.ContainsFunc(u.logs, func(l chain.Log) bool { return u.selects(one, &l) && u.selects(other, &l) })
		require.True(t, may || !shared, "seed %d", seed)
	}
	require.Len(t, answers, 2)
}

func TestMinusIsTightForCommonEdits(t *testing.T) {
	a, b, x, y := chain.Address{1}, chain.Address{2}, chain.Hash{1}, chain.Hash{2}
	var children Children
	children.Add(Child{"narrow", a, 5}, Child{"wide", a, 5}, Child{"wide", b, 1})
	stream := func(s Sources, patterns ...Pattern) *Stream { return &Stream{Sources: s, Patterns: patterns} }
	at := func(addresses ...chain.Address) Sources { return Sources{Addresses: addresses} }
	for name, c := range map[string]struct {
		before, after *Stream
		want          chain.Filter
	}{
		"an address": {stream(at(a), Pattern{{x}}), stream(at(a, b), Pattern{{x}}), chain.Filter{Addresses: []chain.Address{b}, Topics: Pattern{{x}}}},
		"an event":   {stream(at(a), Pattern{{x}}), stream(at(a), Pattern{{x}}, Pattern{{y}}), chain.Filter{Addresses: []chain.Address{a}, Topics: Pattern{{y}}}},
		"a value":    {stream(Sources{Any: true}, Pattern{{x}, {x}}), stream(Sources{Any: true}, Pattern{{x}, {x, y}}), chain.Filter{Topics: Pattern{{x}, {y}}}},
		"a wider search": {
			stream(Sources{Factories: []string{"narrow"}}, Pattern{{x}}), stream(Sources{Factories: []string{"wide"}}, Pattern{{x}}),
			chain.Filter{Addresses: []chain.Address{b}, Topics: Pattern{{x}}},
		},
	} {
		require.Equal(t, fmt.Sprint([]chain.Filter{c.want}), fmt.Sprint(Filters(c.after.Minus(c.before), &children)), name)
	}
}
