package chain

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRange(t *testing.T) {
	r := Range{10, 19}
	assert.EqualValues(t, 10, r.Len())
	assert.Equal(t, Range{10, 12}, r.First(3))
	assert.Equal(t, Block(10), r.First(0))
	assert.Equal(t, r, r.First(Forever))
	assert.Equal(t, Range{15, 19}, r.Within(Onward(15)))
	assert.Zero(t, r.Within(Block(30)).Len())
	assert.Equal(t, "blocks 10 to 19", r.String())
	assert.Equal(t, "block 7", Block(7).String())
}

func TestRangesReachForever(t *testing.T) {
	s := RangesOf(Onward(100), Range{0, 9})
	assert.Equal(t, Ranges{{10, 99}}, RangesOf(Onward(0)).Minus(s...))
	assert.Equal(t, Ranges{Onward(0)}, s.Plus(Range{10, 99}))
	assert.EqualValues(t, Forever+1, s.FirstMissing(100))
	assert.Panics(t, func() { Ranges{{0, 9}}.At(10) })
}

// The model is a set of 64 blocks, one bit each, placed at both ends of the numbers.
func TestRangesAgreeWithABitSet(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		base := []uint64{0, Forever - 63}[seed%2]
		var set Ranges
		var model uint64
		for range 20 {
			operand := make([]Range, rng.IntN(4))
			for i := range operand {
				from := rng.Uint64N(64)
				operand[i] = Range{base + from, base + min(63, max(from+rng.Uint64N(24), 3)-3)} // some are empty
			}
			mask, previous, untouched := maskOf(base, operand), set, slices.Clone(set)
			for _, r := range operand {
				require.Equal(t, model&maskOf(base, []Range{r}) != 0, set.Overlaps(r), "seed %d: %v overlaps %v", seed, set, r)
			}
			switch rng.IntN(5) {
			case 0:
				set, model = set.Within(operand...), model&mask
			case 1:
				set, model = set.Minus(operand...), model&^mask
			default:
				set, model = set.Plus(operand...), model|mask
			}
			require.True(t, slices.Equal(untouched, previous), "seed %d: the receiver changed", seed)
			requireSet(t, seed, base, model, set)
		}
	}
}

func maskOf(base uint64, ranges []Range) (mask uint64) {
	for _, r := range ranges {
		for n := r.From; n <= r.To; n++ {
			mask |= 1 << (n - base)
		}
	}
	return mask
}

func requireSet(t *testing.T, seed, base, model uint64, set Ranges) {
	t.Helper()
	ok := maskOf(base, set) == model && set.Len() == uint64(bits.OnesCount64(model))
	for i, r := range set {
		ok = ok && !r.Empty() && (i == 0 || set[i-1].To+1 < r.From)
	}
	var rank uint64
	for bit := range uint64(64) {
		run := uint64(bits.TrailingZeros64(^(model >> bit)))
		ok = ok && set.Has(base+bit) == (run > 0) && set.FirstMissing(base+bit) == base+bit+run
		if run > 0 {
			ok = ok && set.At(rank) == base+bit
			rank++
		}
	}
	require.True(t, ok, "seed %d: %v is not %064b from %d", seed, set, model, base)
}
