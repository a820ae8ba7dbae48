package dex

import (
	"fmt"
	"strings"
	"time"
)

// PoolsSpec is a value for spec.pools, on one line, that finds the pools of all three exchanges by their factories.
func (m *Market) PoolsSpec(history time.Duration, stablecoins ...Token) string {
	var dollars []string
	for _, token := range stablecoins {
		dollars = append(dollars, fmt.Sprintf("%q", token.Address.Hex()))
	}
	return fmt.Sprintf(`{history: %s, stablecoins: [%s], dexes: [`+
		`{name: uniswap, protocol: uniswap-v3, factory: %q}, `+
		`{name: pancake, protocol: pancakeswap-v3, factory: %q}, `+
		`{name: uniswap4, protocol: uniswap-v4, poolManager: %q}]}`,
		history, strings.Join(dollars, ", "), m.UniswapV3.Address.Hex(), m.PancakeV3.Address.Hex(), m.UniswapV4.Address.Hex())
}
