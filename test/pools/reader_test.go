package pools

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/metrics"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/scene"
)

func TestReader(t *testing.T) {
	t.Parallel()
	m, ctx := newMarket(t, devnet.Options{BlocksPerSecond: 4}), t.Context()
	// Bursts within a second, and gaps of up to hours.
	for i := range 60 {
		require.NoError(t, m.MineAt(m.Now().Add(time.Duration((2-i%3)/2*(i*i*i%7000+1))*time.Second)))
	}
	m.FinalizeAll()
	ix := harness.New(t, spec, m.Proxy.URL, m.listed())
	ix.Once()
	tracked, err := pools.DB{Conn: ix.DB, Schema: "test"}.Tracked(ctx)
	require.NoError(t, err)
	require.Len(t, tracked, 3)

	preset := chain.PresetFor(devnet.ChainID)
	endpoints, err := fetch.New(preset, []v1alpha1.Endpoint{{Name: "node", URL: m.Proxy.URL}}, metrics.New(nil), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	var probing sync.WaitGroup
	defer probing.Wait()
	running, stop := context.WithCancel(ctx)
	defer stop()
	probing.Go(func() { endpoints.Run(running) })
	require.NoError(t, endpoints.AwaitReady(ctx))
	reader := pools.NewReader(endpoints, &plan.Pools{}, preset, preset.LogChunk)

	t.Run("finds the last block before any time", func(t *testing.T) {
		for number := uint64(1); number < m.head().Number; number += 2 {
			for _, when := range []time.Time{m.Time(m.Header(number)), m.Time(m.Header(number)).Add(time.Second)} {
				if when.After(scene.Genesis) && !when.After(m.Now()) {
					found, err := reader.Boundary(ctx, when, m.head())
					require.NoError(t, err)
					require.Equal(t, m.LastBefore(when), found.Number, when)
				}
			}
		}
	})
	t.Run("reads a thousand pools in nine calls", func(t *testing.T) {
		many := slices.Repeat(slices.DeleteFunc(slices.Clone(tracked), (*dex.Pool).IsV4), 500)
		before := m.Proxy.Calls("eth_call")
		_, err := reader.States(ctx, m.head(), many)
		require.NoError(t, err)
		assert.LessOrEqual(t, m.Proxy.Calls("eth_call")-before, 9)
	})
	t.Run("halves a call that runs out of gas", func(t *testing.T) {
		// A precompile burns all its gas on bad input, and 400 reads of it are more than the node allows a call.
		var reads []*dex.Read
		for range 400 {
			reads = append(reads, &dex.Read{To: chain.Address{19: 9}, Data: []byte{1}, Length: 1}, &dex.Read{To: m.usdc.Address, Data: dex.Calldata("decimals()"), Offset: 31, Length: 1})
		}
		require.Len(t, dex.Batches(reads), 1)
		before := m.Proxy.Calls("eth_call")
		require.NoError(t, reader.Call(ctx, m.head(), reads))
		assert.Greater(t, m.Proxy.Calls("eth_call")-before, 2)
		for pair := range slices.Chunk(reads, 2) {
			require.Equal(t, [][]byte{nil, {6}}, [][]byte{pair[0].Result, pair[1].Result})
		}
	})
	t.Run("follows v4's ticks by their logs, forwards, backwards and through a reorg", func(t *testing.T) {
		follows := func(at chain.Header, calls int) {
			t.Helper()
			want, err := reader.States(ctx, at, tracked)
			require.NoError(t, err)
			before := m.Proxy.Calls("eth_call")
			got, err := reader.Follow(ctx, at, tracked)
			require.NoError(t, err)
			assert.Equal(t, want, got)
			assert.Equal(t, calls, m.Proxy.Calls("eth_call")-before)
		}
		p, first := m.pools[2], m.head()
		follows(first, 3)
		position := p.Open(2, p.Between(2500, 3000), 1e6)
		require.NoError(t, m.Mine())
		follows(m.head(), 1)
		position.Remove(0.5)
		require.NoError(t, m.Mine())
		follows(m.head(), 1)
		follows(first, 1)
		orphan := m.head()
		require.NoError(t, m.Reorg(1))
		follows(m.head(), 3)
		_, err := reader.States(ctx, orphan, tracked)
		assert.ErrorContains(t, err, "not currently canonical")
	})
}
