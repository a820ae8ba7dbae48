package dex

import (
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
)

const (
	keyType   = "(address,address,uint24,int24,address)"
	poolsSlot = 6
)

// The PositionManager's actions.
const (
	decreaseLiquidity = 0x01
	mintPosition      = 0x02
	settlePair        = 0x0d
	takePair          = 0x11
	sweep             = 0x14
)

type v4 struct {
	*Market
	donateRouter common.Address
}

func (m *Market) deployUniswapV4() *Exchange {
	manager := m.deploy("PoolManager", wallets[house])
	m.send(house, manager, "setProtocolFeeController(address)", wallets[house])
	return &Exchange{
		Name: "UniswapV4", Dex: "uniswap4", Address: manager, market: m,
		protocol:        v4{m, m.deploy("PoolDonateTest", manager)},
		LiquidityRouter: m.deploy("PoolModifyLiquidityTest", manager),
		PositionManager: m.deploy("PositionManager", manager, permit2, 0, unused, unused),
		router:          m.deploy("PoolSwapTest", manager),
	}
}

func (v4) key(p *Pool) []any {
	var hooks common.Address
	if p.Fee == dynamicFee {
		hooks = feeHook
	}
	return []any{p.Tokens[0].Address, p.Tokens[1].Address, p.Fee, p.Spacing, hooks}
}

// paying sends along plenty of the native coin, if the pool trades it. The routers give back the rest.
func (v4) paying(p *Pool, sent *action) *action {
	if p.Tokens[0] == Native {
		sent.Value = power(110)
	}
	return sent
}

func (v v4) create(p *Pool, sqrtPrice *big.Int) {
	p.Address, p.ID = p.Exchange.Address, crypto.Keccak256Hash(encode(v.key(p))).Hex()
	v.send(house, p.Address, "initialize("+keyType+",uint160)", v.key(p), sqrtPrice)
}

func (v v4) state(p *Pool) State {
	const first = 2 // after the array's offset and length
	slots := v.read(p.Address, "extsload(bytes32,uint256)", crypto.Keccak256Hash(encode(common.HexToHash(p.ID), poolsSlot)), 4)
	slot0 := word(slots, first)
	return State{
		SqrtPriceX96: new(big.Int).And(slot0, ones(160)), Tick: int24(new(big.Int).Rsh(slot0, 160)),
		FeeGrowth: Amounts{word(slots, first+1), word(slots, first+2)}, Liquidity: word(slots, first+3),
	}
}

func (v v4) swap(p *Pool, zeroForOne bool, amountIn, sqrtLimit *big.Int) {
	v.paying(p, v.send(house, p.Exchange.router, "swap("+keyType+",(bool,int256,uint160),(bool,bool),bytes)",
		v.key(p), zeroForOne, new(big.Int).Neg(amountIn), sqrtLimit, false, false, noData))
}

func (v v4) tip(p *Pool, _, given Amounts) {
	v.fund(house, p.Tokens[:], v.donateRouter)
	v.paying(p, v.send(house, v.donateRouter, "donate("+keyType+",uint256,uint256,bytes)", v.key(p), given[0], given[1], noData))
}

func (v v4) setProtocolFee(p *Pool, fee0, fee1 int) {
	v.send(house, p.Address, "setProtocolFee("+keyType+",uint24)", v.key(p), fee1<<12|fee0)
}

func (v v4) open(p *Position, _ Amounts) *action {
	if p.direct {
		v.fund(p.payer, p.Pool.Tokens[:], p.Pool.Exchange.LiquidityRouter)
		return v.paying(p.Pool, v.modifyDirectly(p, p.Liquidity))
	}
	v.fund(p.payer, p.Pool.Tokens[:], permit2)
	tokens := p.Pool.Tokens
	for _, token := range tokens {
		v.send(p.payer, permit2, "approve(address,address,uint160,uint48)", token.Address, p.Pool.Exchange.PositionManager, ones(160), forever)
	}
	return v.paying(p.Pool, v.modify(p.payer, p, []byte{mintPosition, settlePair, sweep},
		encode(v.key(p.Pool), p.Lower, p.Upper, p.Liquidity, ones(128), ones(128), p.Owner(), noData),
		encode(tokens[0].Address, tokens[1].Address),
		encode(Native.Address, p.Owner())))
}

func (v v4) remove(p *Position, liquidity *big.Int) *action {
	if p.direct {
		return v.modifyDirectly(p, new(big.Int).Neg(liquidity))
	}
	return v.modify(p.Wallet, p, []byte{decreaseLiquidity, takePair},
		encode(p.TokenID, liquidity, 0, 0, noData),
		encode(p.Pool.Tokens[0].Address, p.Pool.Tokens[1].Address, p.Owner()))
}

func (v v4) modify(sender int, p *Position, actions []byte, parameters ...[]byte) *action {
	return v.send(sender, p.Pool.Exchange.PositionManager, "modifyLiquidities(bytes,uint256)", encode(actions, parameters), forever)
}

func (v v4) modifyDirectly(p *Position, change *big.Int) *action {
	return v.send(p.Wallet, p.Pool.Exchange.LiquidityRouter, "modifyLiquidity("+keyType+",(int24,int24,int256,bytes32),bytes)",
		v.key(p.Pool), p.Lower, p.Upper, change, p.salt, noData)
}
