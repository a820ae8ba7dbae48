package dex

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

const dynamicFee = 0x800000

// feeHook is a teller at an address whose last 14 bits ask for no callback.
var feeHook = common.HexToAddress("0xde00000000000000000000000000000000010000")

// FeeHook is the value for Options.Alloc that DynamicPool takes.
func FeeHook() types.GenesisAlloc { return types.GenesisAlloc{feeHook: {Code: tellerCode()}} }

// DynamicPool creates a pool on Uniswap v4 whose fee is 0 until SetFee.
func (m *Market) DynamicPool(base, quote Token, price float64) *Pool {
	return m.UniswapV4.Pool(base, quote, dynamicFee, price)
}

// SetFee has the hook of a DynamicPool set the providers' fee, in millionths.
func (p *Pool) SetFee(fee int) {
	m := p.Exchange.market
	m.send(house, feeHook, "forward(address,bytes)", p.Address, calldata("updateDynamicLPFee("+keyType+",uint24)", v4{}.key(p), fee))
}
