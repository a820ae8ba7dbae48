// Package pools tests the archive, the snapshots and the evaluator through the binary, on real DEX contracts.
package pools

import (
	"fmt"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/scene"
)

func TestMain(m *testing.M) { harness.Main(m) }

var hour = scene.Hour

// at is an hour's start in SQL.
func at(n int) string { return "'" + hour(n).Format(time.RFC3339) + "'" }

// market has a pool of WETH against USDC on each DEX, and nothing final until a test says so.
type market struct {
	*scene.Scene
	t          *testing.T
	weth, usdc dex.Token
	pools      []*dex.Pool
}

func newMarket(t *testing.T, options devnet.Options) *market {
	t.Helper()
	m := &market{Scene: scene.Start(t, options), t: t}
	m.weth, m.usdc = m.Token("WETH", 18), m.Token("USDC", 6)
	for _, exchange := range m.Exchanges() {
		p := exchange.Pool(m.weth, m.usdc, 3000, 2000)
		p.Open(1, p.Around(0.2), 2e6)
		m.pools = append(m.pools, p)
	}
	require.NoError(t, m.Mine())
	return m
}

// listed is a value for spec.pools that names the three.
func (m *market) listed() string {
	return fmt.Sprintf(`{stablecoins: ["%s"], dexes: [{name: uni, protocol: uniswap-v3, pools: ["%s"]}, {name: cake, protocol: pancakeswap-v3, pools: ["%s"]}, `+
		`{name: four, protocol: uniswap-v4, poolManager: "%s", pools: ["%s"]}]}`, m.usdc.Address, m.pools[0].ID, m.pools[1].ID, m.UniswapV4.Address, m.pools[2].ID)
}

const spec = `chainId: 1337
	endpoints: [{name: node, url: "%s"}]
	headDepth: 0
	pollInterval: 20ms
	pools: %s`

func (m *market) start(pools string) *harness.Indexer {
	ix := harness.New(m.t, spec, m.Proxy.URL, pools)
	ix.Start("--clock-file", m.Clock)
	return ix
}

// trade has each pool swap in a block every so often, and leaves the head just before the start of an hour.
func (m *market) trade(every time.Duration, until int) {
	require.NoError(m.t, m.Trade(every, hour(until).Add(-time.Second), m.pools...))
}

// pass mines the first block of an hour, which ends the one before.
func (m *market) pass(n int) { require.NoError(m.t, m.MineAt(hour(n))) }

// swaps returns the true Swap logs of a pool in an hour.
func (m *market) swaps(p *dex.Pool, n int) (swaps []types.Log) {
	event := map[*dex.Exchange]string{
		m.UniswapV3: "Swap(address,address,int256,int256,uint160,uint128,int24)",
		m.PancakeV3: "Swap(address,address,int256,int256,uint160,uint128,int24,uint128,uint128)",
		m.UniswapV4: "Swap(bytes32,address,int128,int128,uint160,uint128,int24,uint24)",
	}[p.Exchange]
	for _, l := range m.Logs(p.Address) {
		own := l.Topics[0] == crypto.Keccak256Hash([]byte(event)) && (p.Exchange != m.UniswapV4 || l.Topics[1].Hex() == p.ID)
		if own && m.Time(m.Header(l.BlockNumber)).Truncate(time.Hour).Equal(hour(n)) {
			swaps = append(swaps, l)
		}
	}
	return swaps
}

func (m *market) drop(lost types.Log) {
	m.Proxy.DropLogs(func(l types.Log) bool { return l.BlockNumber == lost.BlockNumber && l.Index == lost.Index })
}

// awaitArchive waits for all hours before one to be final.
func awaitArchive(ix *harness.Indexer, until int) {
	ix.AwaitRows(`SELECT bool_and(final) AND max(hour) = `+at(until-1)+` FROM pool_hour`, "t")
}

func (m *market) head() chain.Header {
	return chain.Header{Number: m.Head().Number.Uint64(), Hash: m.Head().Hash(), Time: uint64(m.Now().Unix())}
}
