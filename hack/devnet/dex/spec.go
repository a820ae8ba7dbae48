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
		`{name: %s, protocol: uniswap-v3, factory: %q}, `+
		`{name: %s, protocol: pancakeswap-v3, factory: %q}, `+
		`{name: %s, protocol: uniswap-v4, poolManager: %q}]}`,
		history, strings.Join(dollars, ", "),
		m.UniswapV3.Dex, m.UniswapV3.Address.Hex(), m.PancakeV3.Dex, m.PancakeV3.Address.Hex(), m.UniswapV4.Dex, m.UniswapV4.Address.Hex())
}

// PositionManagersSpec is the value for spec.signals.smartLp.positionManagers that goes with PoolsSpec.
func (m *Market) PositionManagersSpec() string {
	var managers []string
	for _, e := range m.Exchanges() {
		managers = append(managers, fmt.Sprintf("{dex: %s, address: %q}", e.Dex, e.PositionManager.Hex()))
	}
	return "[" + strings.Join(managers, ", ") + "]"
}
