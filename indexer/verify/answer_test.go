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

var ofToken = &chain.Filter{Addresses: []chain.Address{token}}

func TestAnswerUndoesShufflingAndRepeats(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		c := fakechain.New(t)
		c.MineBlocks(fakechain.RandomBlocks(rng, 20, token)...)
		c.Mine(fakechain.Tx{Logs: []fakechain.Log{transfer, fakechain.Transfer(token, alice, bob, 2).WithIndex(0)}})
		logs := c.Logs()
		for range rng.IntN(4) {
			logs = append(logs, logs[rng.IntN(len(logs))])
		}
		rng.Shuffle(rng.IntN(len(logs)), func(i, j int) { logs[i], logs[j] = logs[j], logs[i] })

		got, err := verify.Answer(ofToken, chain.Onward(0), logs)
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, c.Logs(), got, "seed %d", seed)
	}
}

func TestAnswerRefusesContradictions(t *testing.T) {
	c := fakechain.New(t)
	c.MineLogs(transfer, transfer, transfer)
	for cause, damage := range map[string]func(l []chain.Log){
		"block 2, expected block 1": func(l []chain.Log) { l[1].BlockNumber++ },
		"not asked for":             func(l []chain.Log) { l[2].Address = bob },
		"block hash":                func(l []chain.Log) { l[1] = l[0]; l[1].BlockHash[0]++ },
		"block time 5":              func(l []chain.Log) { l[1].BlockTime, l[2].BlockTime = 0, 5 },
	} {
		logs := c.Logs()
		damage(logs)
		_, err := verify.Answer(ofToken, chain.Block(1), logs)
		assert.ErrorIs(t, err, verify.ErrMalformed, cause)
		assert.ErrorContains(t, err, cause)
	}
}

func TestAnswerSharesATimeWithinItsBlockOnly(t *testing.T) {
	logs, err := verify.Answer(&chain.Filter{}, chain.Onward(0), []chain.Log{{}, {Index: 1, BlockTime: 9}, {BlockNumber: 1}})
	require.NoError(t, err)
	assert.Equal(t, []chain.Log{{BlockTime: 9}, {Index: 1, BlockTime: 9}, {BlockNumber: 1}}, logs)
}

func TestLooksCapped(t *testing.T) {
	var alarms []int
	for count := range 20_001 {
		if verify.LooksCapped(count) {
			alarms = append(alarms, count)
		}
	}
	assert.Subset(t, alarms, []int{100, 1000, 1024, 2000, 5000, 10_000, 20_000})
	assert.Equal(t, 100, slices.Min(alarms))
	assert.Less(t, len(alarms), 25)
}

func BenchmarkAnswerOf10000Logs(b *testing.B) {
	c := fakechain.New(b)
	c.MineBlocks(slices.Repeat([]fakechain.Block{{Txs: []fakechain.Tx{{Logs: slices.Repeat([]fakechain.Log{transfer}, 20)}}}}, 500)...)
	logs := c.Logs()
	for b.Loop() {
		if _, err := verify.Answer(ofToken, chain.Onward(0), logs); err != nil {
			b.Fatal(err)
		}
	}
}
