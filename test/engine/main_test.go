// Package engine_test runs the binary against nodes and PostgreSQL, and checks what users see.
package engine_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestStoresHistoryAndFollowsAReorg(t *testing.T) {
	t.Parallel()
	token, rng := fakechain.Address(1), rand.New(rand.NewPCG(1, 0))
	c := fakechain.New(t)
	c.MineBlocks(fakechain.RandomBlocks(rng, 100, token)...)
	ix := harness.Start(t, `
		chainId: 31337
		headDepth: 0
		pollInterval: 100ms
		endpoints: [{name: node, url: %q}]
		contracts: [{name: token, addresses: [%q], abi: {standard: erc20}}]`, c.Endpoint().URL(), token)
	ix.AwaitScanned(c.Head())
	require.Equal(t, harness.Transfers(c.Logs()), ix.Rows(harness.TransfersIn("token_transfer")))

	c.Reorg(3, fakechain.RandomBlocks(rng, 4, token)...)
	ix.AwaitScanned(c.Head())
	require.Equal(t, harness.Transfers(c.Logs()), ix.Rows(harness.TransfersIn("token_transfer")))
	ix.Stop()
}
