package dex

import (
	"math/big"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
)

func TestExchanges(t *testing.T) {
	m, err := Start(devnet.Options{})
	require.NoError(t, err)
	defer m.Close()
	weth, usdc := m.Token("WETH", 18), m.Token("USDC", 6)

	for _, exchange := range m.Exchanges() {
		t.Run(exchange.Name+" pays positions their share", func(t *testing.T) {
			pool := exchange.Pool(weth, usdc, 3000, 2000)
			pool.SetProtocolFee(0, 0)
			minted, direct := pool.Open(1, pool.Around(0.2), 3e6), pool.OpenDirectly(2, pool.Around(0.2), 1e6)
			require.NoError(t, m.Mine())
			assert.InEpsilon(t, 2000, pool.Price(), 1e-9)
			assert.InEpsilon(t, 3e6, pool.Worth(minted.Deposited), 1e-6)
			assert.InEpsilon(t, 1e6, pool.Worth(direct.Deposited), 1e-6)
			assert.Equal(t, new(big.Int).Add(minted.Liquidity, direct.Liquidity), pool.State().Liquidity)

			pool.Swap(usdc, 10_000)
			pool.Donate(0, 10)
			pool.SwapTo(2100)
			minted.GiveTo(3)
			require.NoError(t, m.Mine())
			assert.InEpsilon(t, 2100, pool.Price(), 1e-9)
			owner := m.read(exchange.PositionManager, "ownerOf(uint256)", minted.TokenID)
			assert.Equal(t, devnet.Traders()[3], common.BytesToAddress(owner))

			require.NoError(t, m.Reorg(1))
			assert.InEpsilon(t, 2000, pool.Price(), 1e-9)
			minted.Wallet = 1
			pool.Swap(usdc, 10_000)
			pool.Donate(0, 10)
			minted.Collect()
			direct.Collect()
			require.NoError(t, m.Mine())
			assert.InEpsilon(t, 30, pool.Worth(minted.Fees), 1e-5)
			assert.InEpsilon(t, 10, pool.Worth(direct.Fees), 1e-5)

			minted.Remove(0.5)
			direct.Close()
			require.NoError(t, m.Mine())
			assert.InEpsilon(t, 1.5e6, pool.Worth(minted.Withdrawn), 0.01)
			assert.Equal(t, minted.Liquidity, pool.State().Liquidity)
		})

		t.Run(exchange.Name+" wraps its fee counters", func(t *testing.T) {
			pool := exchange.Pool(usdc, weth, 500, 1./2000)
			pool.WindFeeCounters(0.02)
			pool.Open(1, pool.FullRange(), 1000)
			require.NoError(t, m.Mine())
			for _, bits := range []func(assert.TestingT, any, any, ...any) bool{assert.Equal, assert.Greater} {
				pool.SwapTo(pool.Mid * 1.015)
				pool.SwapTo(pool.Mid)
				require.NoError(t, m.Mine())
				for _, growth := range pool.State().FeeGrowth {
					bits(t, 256, growth.BitLen())
				}
			}
		})
	}

	t.Run("a flash loan pays its fee, less the protocol's", func(t *testing.T) {
		for exchange, quarter := range map[*Exchange]int{m.UniswapV3: 4, m.PancakeV3: 2500} {
			pool := exchange.Pool(weth, usdc, 10000, 2000)
			position := pool.Open(1, pool.Around(0.2), 1e6)
			require.NoError(t, m.Mine())
			pool.SetProtocolFee(quarter, quarter)
			pool.Flash(1, 2000)
			position.Collect()
			require.NoError(t, m.Mine())
			assert.InEpsilon(t, 30, pool.Worth(position.Fees), 1e-5)
		}
	})

	t.Run("v4 trades the native coin for a day", func(t *testing.T) {
		pool := m.UniswapV4.Pool(Native, usdc, 500, 2000)
		pool.Open(1, pool.Around(0.2), 1e6)
		pool.OpenDirectly(1, pool.Around(0.2), 1e6)
		pool.Donate(1, 1)
		end := m.Now().Add(24 * time.Hour)
		require.NoError(t, m.Trade(time.Hour, end, pool))
		assert.Equal(t, end, m.Now())
		assert.InEpsilon(t, 2000, pool.Price(), pool.Swing)
	})

	t.Run("a revert is an error", func(t *testing.T) {
		m.UniswapV3.Pool(weth, usdc, 100, 2000).Swap(weth, 1)
		assert.ErrorContains(t, m.Mine(), "reverted: exactInputSingle")
	})

	t.Run("Multicall3 is there", func(t *testing.T) {
		assert.Equal(t, m.Head().Number, word(m.read(Multicall3, "getBlockNumber()"), 0))
	})
}
