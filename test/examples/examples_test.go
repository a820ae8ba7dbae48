package examples_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

var (
	usdc = common.HexToAddress("0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48")
	weth = common.HexToAddress("0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2")

	nobody                 chain.Address
	alice, bob, carol, odd = fakechain.Address(1), fakechain.Address(2), fakechain.Address(3), fakechain.Address(4)
)

// row writes values as psql would.
func row(values ...any) string {
	columns := make([]string, len(values))
	for i, value := range values {
		if address, ok := value.(chain.Address); ok {
			value = strings.ToLower(address.Hex())
		}
		columns[i] = fmt.Sprint(value)
	}
	return strings.Join(columns, "|")
}

// answerTokenCalls has USDC and WETH answer symbol() and decimals(), and every other contract revert.
func answerTokenCalls(_ chain.Header, to chain.Address, input []byte) ([]byte, error) {
	token, known := map[chain.Address]struct {
		symbol   string
		decimals uint64
	}{usdc: {"USDC", 6}, weth: {"WETH", 18}}[to]
	switch {
	case known && bytes.HasPrefix(fakechain.Topic("symbol()").Bytes(), input):
		return slices.Concat(fakechain.Words(fakechain.Word(32), fakechain.Word(4)), common.RightPadBytes([]byte(token.symbol), 32)), nil
	case known && bytes.HasPrefix(fakechain.Topic("decimals()").Bytes(), input):
		return fakechain.Words(fakechain.Word(token.decimals)), nil
	}
	return nil, errors.New("no such function")
}

func TestTokenWithBalances(t *testing.T) {
	t.Parallel()
	c := chainAt(t, 1, 6082465)
	c.MineLogs(fakechain.Transfer(usdc, nobody, alice, 1000e6), fakechain.Transfer(weth, nobody, alice, 7e6))
	c.MineLogs(fakechain.Transfer(usdc, alice, bob, 250.5e6), fakechain.Transfer(usdc, alice, carol, 40e6))
	c.SetBlockSeconds(24 * 60 * 60)
	c.MineLogs(fakechain.Transfer(usdc, carol, nobody, 40e6))
	c.SetBlockSeconds(12)

	require.Equal(t, [][]string{
		{row(alice, "709.50"), row(bob, "250.50")},
		{"960.00"},
		{"2024-01-02|1|40.00", "2024-01-01|3|1290.50"},
	}, runExample(t, "A token with balances", c))
}

func TestNFTWithItsOwners(t *testing.T) {
	t.Parallel()
	move := func(from, to chain.Address, id uint64) fakechain.Log {
		return fakechain.Event(common.HexToAddress("0xBC4CA0EdA7647A8aB7C2061c2E118A18a936f13D"), nil,
			fakechain.TransferTopic, fakechain.AddressWord(from), fakechain.AddressWord(to), fakechain.Word(id))
	}
	c := chainAt(t, 1, 12287507)
	minted := c.MineLogs(move(nobody, alice, 41), move(nobody, alice, 42), move(nobody, alice, 43), move(nobody, bob, 44)).Number
	sold := c.MineLogs(move(alice, bob, 42), move(bob, carol, 42), move(bob, nobody, 44)).Number

	require.Equal(t, [][]string{
		{row(carol, sold)},
		{row(minted, nobody, alice), row(sold, alice, bob), row(sold, bob, carol)},
		{row(alice, 2), row(carol, 1)},
	}, runExample(t, "An NFT with its owners", c))
}

func TestAllUniswapV3Pools(t *testing.T) {
	t.Parallel()
	created := func(pool, token0, token1 chain.Address, fee uint64) fakechain.Log {
		return fakechain.Event(common.HexToAddress("0x1F98431c8aD98523631AE4a59f267346ea31F984"),
			fakechain.Words(fakechain.Word(10), fakechain.AddressWord(pool)), fakechain.Topic("PoolCreated(address,address,uint24,int24,address)"),
			fakechain.AddressWord(token0), fakechain.AddressWord(token1), fakechain.Word(fee))
	}
	swap := func(pool chain.Address, sqrtPrice int64) fakechain.Log {
		price, one := common.BigToHash(new(big.Int).Lsh(big.NewInt(sqrtPrice), 96)), fakechain.Word(1)
		return fakechain.Event(pool, fakechain.Words(one, one, price, one, one),
			fakechain.Topic("Swap(address,address,int256,int256,uint160,uint128,int24)"), fakechain.AddressWord(alice), fakechain.AddressWord(bob))
	}
	ether := common.HexToAddress("0x88e6A0c2dDD26FEEb64F039a2c41296FcB3f5640")
	oddPool, stranger := fakechain.Address(10), fakechain.Address(11)
	c := chainAt(t, 1, 12369621)
	c.OnCall(answerTokenCalls)
	c.MineLogs(created(ether, usdc, weth, 500), swap(ether, 10_000))
	c.MineLogs(created(oddPool, odd, weth, 3000))
	c.MineLogs(swap(ether, 25_000), swap(ether, 20_000), swap(oddPool, 1), swap(stranger, 1))

	require.Equal(t, [][]string{
		{row(ether, "USDC", "WETH", 500, 3), row(oddPool, "", "WETH", 3000, 1)},
		{"2500.00"}, // 10^12 / 20,000^2
	}, runExample(t, "All Uniswap v3 pools", c))
}

func TestWatchlist(t *testing.T) {
	t.Parallel()
	uniswap := common.HexToAddress("0x1a9C8182C09F50C8318d769245beA52c32BE35BC")
	ens := common.HexToAddress("0xFe89cc7aBB2C4183683ab71653C4cdc9B02D44b7")
	c := chainAt(t, 1, 21000000)
	c.OnCall(answerTokenCalls)
	nft := fakechain.Event(carol, nil, fakechain.TransferTopic, fakechain.AddressWord(bob), fakechain.AddressWord(ens), fakechain.Word(1))
	first := c.MineLogs(fakechain.Transfer(usdc, alice, ens, 100e6), fakechain.Transfer(usdc, alice, bob, 5e6), nft).Number
	second := c.MineLogs(
		fakechain.Transfer(usdc, ens, uniswap, 30e6), fakechain.Transfer(weth, ens, bob, 1.5e18), fakechain.Transfer(odd, bob, uniswap, 9)).Number

	require.Equal(t, [][]string{
		{
			row(second, bob, uniswap, "", ""), row(second, ens, bob, "WETH", 1.5),
			row(second, ens, uniswap, "USDC", 30), row(first, alice, ens, "USDC", 100),
		},
		{row(usdc, "USDC", "70000000"), row(weth, "WETH", "-1500000000000000000")},
	}, runExample(t, "A watchlist", c))
}
