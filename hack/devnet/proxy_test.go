package devnet

import (
	"math/big"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startProxied(t *testing.T, options Options) (*Node, *Proxy, *ethclient.Client) {
	t.Helper()
	n, _ := start(t, options)
	proxy := NewProxy(n)
	t.Cleanup(proxy.Close)
	return n, proxy, dial(t, proxy.URL)
}

func readSupply(t *testing.T, n *Node, client *ethclient.Client, block uint64) error {
	t.Helper()
	_, err := client.CallContractAtHash(t.Context(), ethereum.CallMsg{To: &n.Tokens()[0], Data: calldata("totalSupply()")}, n.Header(block).Hash())
	return err
}

func TestBlocksShareATimestampBehindTheProxy(t *testing.T) {
	clock := filepath.Join(t.TempDir(), "clock")
	n, _, client := startProxied(t, Options{Genesis: time.Unix(1000, 0), BlocksPerSecond: 3, ClockFile: clock})
	at := time.Unix(9000, 0)
	block := Block{At: at, Calls: []Call{Approve(n.Tokens()[0], 0, Traders()[1], big.NewInt(1))}}
	require.NoError(t, n.Grow(0, block, block, block))
	assert.ErrorContains(t, n.Grow(0, block), "too early")
	assert.EqualValues(t, 1, n.LastBefore(at))
	assert.EqualValues(t, 4, n.LastBefore(at.Add(time.Second)))

	logs, err := client.FilterLogs(t.Context(), ethereum.FilterQuery{FromBlock: big.NewInt(2)})
	require.NoError(t, err)
	require.Len(t, logs, 3)
	for _, log := range logs {
		header, err := client.HeaderByHash(t.Context(), log.BlockHash)
		require.NoError(t, err)
		assert.EqualValues(t, 9000, header.Time)
		assert.EqualValues(t, 9000, log.BlockTimestamp)
	}
	text, err := os.ReadFile(clock)
	require.NoError(t, err)
	assert.Equal(t, "9000\n", string(text))
}

func TestAPrunedNodeKeeps128States(t *testing.T) {
	n, client := start(t, Options{Pruned: true})
	require.NoError(t, n.Trade(139))
	assert.NoError(t, readSupply(t, n, client, 13))
	assert.ErrorContains(t, readSupply(t, n, client, 12), "historical state")
}

func TestProxyFaults(t *testing.T) {
	n, proxy, client := startProxied(t, Options{})
	require.NoError(t, n.Trade(19))
	n.Finalize(10)
	tip := func(t *testing.T, tag rpc.BlockNumber) uint64 {
		header, err := client.HeaderByNumber(t.Context(), big.NewInt(tag.Int64()))
		require.NoError(t, err)
		return header.Number.Uint64()
	}

	t.Run("lags", func(t *testing.T) {
		proxy.Lag(3)
		defer proxy.Lag(0)
		assert.EqualValues(t, 17, tip(t, rpc.LatestBlockNumber))
		assert.EqualValues(t, 7, tip(t, rpc.FinalizedBlockNumber))
		_, err := client.HeaderByHash(t.Context(), n.Header(18).Hash())
		assert.ErrorIs(t, err, ethereum.NotFound)
		_, err = client.FilterLogs(t.Context(), ethereum.FilterQuery{ToBlock: big.NewInt(18)})
		assert.ErrorContains(t, err, "beyond current head")
		assert.NoError(t, readSupply(t, n, client, 17))
		assert.ErrorContains(t, readSupply(t, n, client, 18), "not found")
	})
	t.Run("stalls", func(t *testing.T) {
		proxy.Stall()
		defer proxy.Lag(0)
		require.NoError(t, n.Mine())
		head, err := client.BlockNumber(t.Context())
		require.NoError(t, err)
		assert.Equal(t, n.Head().Number.Uint64()-1, head)
	})
	t.Run("drops a log", func(t *testing.T) {
		all := n.Logs()
		proxy.DropLogs(func(log types.Log) bool { return log.BlockNumber == 1 && log.Index == 0 })
		defer proxy.DropLogs(nil)
		logs, err := client.FilterLogs(t.Context(), ethereum.FilterQuery{})
		require.NoError(t, err)
		assert.Equal(t, all[1:], logs)
	})
	t.Run("refuses state", func(t *testing.T) {
		proxy.RefuseState(func(block uint64) bool { return block == 5 })
		defer proxy.RefuseState(nil)
		assert.NoError(t, readSupply(t, n, client, 4))
		assert.ErrorContains(t, readSupply(t, n, client, 5), "historical state")
	})
	t.Run("forks ahead of a call, once", func(t *testing.T) {
		head, calls := n.Head().Number.Uint64(), proxy.Calls("eth_getBlockByNumber")
		done := proxy.Once(func(r Request) bool { return r.To >= head }, func() { assert.NoError(t, n.Fork(1)) })
		assert.EqualValues(t, 10, tip(t, rpc.FinalizedBlockNumber))
		assert.Equal(t, head, n.Head().Number.Uint64())
		assert.Equal(t, head+1, tip(t, rpc.LatestBlockNumber))
		assert.Equal(t, head+1, tip(t, rpc.LatestBlockNumber))
		assert.Equal(t, calls+3, proxy.Calls("eth_getBlockByNumber"))
		<-done
	})
	t.Run("remembers", func(t *testing.T) {
		proxy.Remember()
		head := tip(t, rpc.LatestBlockNumber)
		require.NoError(t, n.Mine())
		assert.Equal(t, head, tip(t, rpc.LatestBlockNumber))
	})
}
