package dex

import (
	"bytes"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
)

// FuzzDecode requires that no log panics, and that a log which fits a built-in ABI has the figures that go-ethereum reads.
func FuzzDecode(f *testing.F) {
	var events []*decode.Event
	for standard, names := range map[string][]string{
		"uniswap-v3-pool":         {"Initialize", "Swap", "Mint", "Burn", "Collect"},
		"uniswap-v4-pool-manager": {"Initialize", "Swap", "ModifyLiquidity"},
	} {
		loaded, err := decode.Load(decode.Source{Standard: standard})
		require.NoError(f, err)
		picked, err := loaded.Select(names)
		require.NoError(f, err)
		events = append(events, picked...)
	}
	var counting []byte
	for i := range 6 {
		counting = append(counting, chain.Hash{31: byte(i + 1)}.Bytes()...)
	}
	f.Add(counting)
	f.Add(append(bytes.Repeat([]byte{0xff}, 64), counting...))
	f.Add(counting[:70])
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, event := range events {
			log := &chain.Log{Data: data, Topic: [4]chain.Hash{event.Topic0}, TopicCount: 1}
			var oracle abi.Arguments
			for _, c := range event.Columns {
				typ, err := abi.NewType(c.Type, "", nil)
				require.NoError(t, err)
				oracle = append(oracle, abi.Argument{Name: c.Argument, Type: typ, Indexed: c.Topic >= 0})
				log.TopicCount = max(log.TopicCount, uint8(c.Topic+1))
			}
			got, ok := Decode(log)
			if _, err := event.AppendFields(nil, log); err != nil {
				continue
			}
			require.True(t, ok, event.Signature)
			want := map[string]any{}
			require.NoError(t, oracle.UnpackIntoMap(want, data))
			figures := map[string]*big.Int{
				"amount0": got.Amounts[0], "amount1": got.Amounts[1], "sqrtPriceX96": got.SqrtPrice, "tick": big.NewInt(int64(got.Tick)),
				"liquidity": got.Liquidity, "liquidityDelta": got.Liquidity, "amount": got.Liquidity,
			}
			outward := event.Name == "Burn" || event.Name == "Collect" || strings.HasPrefix(event.Signature, "Swap(bytes32")
			for name, value := range want {
				if figure, kept := figures[name]; kept {
					if outward && strings.HasPrefix(name, "amount") {
						figure = new(big.Int).Neg(figure)
					}
					require.Equal(t, fmt.Sprint(value), figure.String(), "%s of %s", name, event.Signature)
				}
			}
		}
	})
}
