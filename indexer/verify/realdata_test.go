package verify_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/verify"
	"github.com/chainindexer/chainindexer/test/realdata"
)

func parse(t testing.TB, header, receipts json.RawMessage) *block {
	t.Helper()
	h, err := rpc.ParseHeader(header)
	require.NoError(t, err)
	parsed, err := rpc.ParseReceipts(receipts)
	require.NoError(t, err)
	return &block{h, parsed}
}

func TestRealBlocks(t *testing.T) {
	for _, recorded := range realdata.Blocks(t) {
		t.Run(fmt.Sprint(recorded.ChainID, "/", recorded.Number), func(t *testing.T) {
			t.Parallel()
			p, b := chain.PresetFor(recorded.ChainID), parse(t, recorded.Header, recorded.Receipts)
			if err := verify.Bloom(p, &b.header, b.logs()); recorded.BloomRecomputes {
				assert.NoError(t, err)
			} else {
				assert.ErrorIs(t, err, verify.ErrBloomMismatch)
				assert.True(t, p.UnusableBlooms)
			}
			if !recorded.RootRecomputes {
				assert.ErrorIs(t, b.check(p), verify.ErrRootMismatch)
				assert.True(t, p.UnusableRoots)
				return
			}
			require.NoError(t, b.check(p))
			requireDamageIsCaught(t, p, b)
		})
	}
}

var damaged = flag.Int("damaged", 100, "about how many logs of a block to damage; each costs the whole block's root")

var alterations = []func(*chain.Log){
	func(l *chain.Log) { l.Address[19]++ },
	func(l *chain.Log) { l.Topic[max(l.TopicCount, 1)-1][31]++; l.TopicCount = max(l.TopicCount, 1) },
	func(l *chain.Log) { l.TopicCount = (l.TopicCount + 1) % (chain.MaxTopics + 1) },
	func(l *chain.Log) {
		if l.Data = slices.Clone(l.Data); len(l.Data) == 0 {
			l.Data = append(l.Data, 0)
		}
		l.Data[len(l.Data)-1]++
	},
}

// requireDamageIsCaught alters and removes each log that the root covers, or in a large block a sample.
// It checks as for an unknown chain, so that it is the root that objects and not a gap in the indexes.
func requireDamageIsCaught(t *testing.T, p chain.Preset, b *block) {
	t.Helper()
	p.StrictPositions = false
	rng, count := rand.New(rand.NewPCG(b.header.Number, 0)), len(b.logs())
	for i := range b.receipts {
		r := &b.receipts[i]
		if p.IsSystemReceipt(&b.header, r) {
			continue
		}
		sound := r.Logs
		for j := range sound {
			if rng.IntN(count) >= *damaged/(1+count/2000) {
				continue
			}
			r.Logs = slices.Clone(sound)
			alterations[rng.IntN(len(alterations))](&r.Logs[j])
			require.ErrorIs(t, b.check(p), verify.ErrRootMismatch, "log %d of receipt %d altered", j, i)
			r.Logs = slices.Delete(r.Logs, j, j+1)
			require.ErrorIs(t, b.check(p), verify.ErrRootMismatch, "log %d of receipt %d removed", j, i)
		}
		r.Logs = sound
	}
}

func TestRealRunsRebuildTheirBlooms(t *testing.T) {
	withSystemLogs := 0
	for _, run := range realdata.Runs(t) {
		p := chain.PresetFor(run.ChainID)
		for _, entry := range run.Entries {
			if string(entry.Logs) == "null" {
				continue
			}
			h := &parse(t, entry.Header, []byte("[]")).header
			logs, err := rpc.ParseLogs(entry.Logs)
			require.NoError(t, err)
			logs, err = verify.Answer(&chain.Filter{}, chain.Block(h.Number), logs)
			require.NoError(t, err)
			assert.NoError(t, verify.Bloom(p, h, logs))
			if verify.Bloom(unknown, h, logs) != nil {
				withSystemLogs++
				assert.True(t, p.MayHideLogs(h.Number), h.Number)
			}
		}
	}
	assert.Equal(t, 4, withSystemLogs)
}

// Ethereum's block 18,500,000 has 157 receipts and 408 logs.
func BenchmarkRealBlock(b *testing.B) {
	blocks := realdata.Blocks(b)
	recorded := blocks[slices.IndexFunc(blocks, func(r realdata.Block) bool { return r.Number == 18_500_000 })]
	parsed := parse(b, recorded.Header, recorded.Receipts)
	for b.Loop() {
		require.NoError(b, parsed.check(ethereum))
	}
}
