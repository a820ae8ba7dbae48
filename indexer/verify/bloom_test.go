package verify_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/verify"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

func TestBloomSeesLostAndInventedLogs(t *testing.T) {
	b := mine(t, pair)
	assert.ErrorIs(t, verify.Bloom(ethereum, &b.header, b.logs()[:1]), verify.ErrBloomMismatch)
	assert.ErrorIs(t, verify.Bloom(ethereum, &b.header, append(b.logs(), chain.Log{Address: alice})), verify.ErrBloomMismatch)
	assert.ErrorIs(t, verify.Bloom(ethereum, &chain.Header{}, b.logs()), verify.ErrBloomMismatch)
}

func TestBloomTestAgreesWithGoEthereum(t *testing.T) {
	const seed = 3
	rng := rand.New(rand.NewPCG(seed, 0))
	tokens := []chain.Address{token, alice, bob, fakechain.Address(4), fakechain.Address(5)}
	c := fakechain.New(t)
	c.MineBlocks(fakechain.RandomBlocks(rng, 100, tokens...)...)
	logs, outcomes := c.Logs(), map[bool]int{}
	for range 50 {
		filters := make([]chain.Filter, rng.IntN(3))
		for i := range filters {
			filters[i].Addresses = chain.Sorted(tokens[rng.IntN(len(tokens)+1):])
			for range rng.IntN(3) {
				place := rng.IntN(3)
				filters[i].Topics[place] = chain.Sorted(append(filters[i].Topics[place], logs[rng.IntN(len(logs))].Topic[place]))
			}
		}
		test := verify.NewBloomTest(filters)
		for number := range c.Head().Number {
			bloom := c.Header(number).Bloom
			want := slices.ContainsFunc(filters, func(f chain.Filter) bool {
				return inBloom(bloom, f.Addresses) && inBloom(bloom, f.Topics[0]) && inBloom(bloom, f.Topics[1]) && inBloom(bloom, f.Topics[2])
			})
			require.Equal(t, want, test.MayMatch(&bloom), "seed %d, block %d, %v", seed, number, filters)
			outcomes[want]++
		}
	}
	assert.Greater(t, min(outcomes[true], outcomes[false]), 100)
}

func inBloom[T interface{ Bytes() []byte }](bloom chain.Bloom, values []T) bool {
	return len(values) == 0 || slices.ContainsFunc(values, func(v T) bool { return bloom.Test(v.Bytes()) })
}

func TestAVeryLongListMayMatchButTheRestOfItsFilterStillCounts(t *testing.T) {
	filter := chain.Filter{Addresses: make([]chain.Address, 50_000)}
	bloom := mine(t, pair).header.Bloom
	assert.True(t, verify.NewBloomTest([]chain.Filter{filter}).MayMatch(&bloom))
	filter.Topics[0] = []chain.Hash{fakechain.Topic("Other()")}
	assert.False(t, verify.NewBloomTest([]chain.Filter{filter}).MayMatch(&bloom))
}
