package dex

import (
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"
)

// unused stands for the wrapped coin and the NFT's picture, which no scenario needs.
var unused = common.Address{0xff}

// v3 is Uniswap v3 or PancakeSwap v3.
type v3 struct {
	*Market
	deployer     common.Address
	poolCodeHash []byte
}

func (m *Market) deployUniswapV3() *Exchange {
	factory := m.deploy("UniswapV3Factory")
	m.enableFees(factory, 100, 2500)
	return &Exchange{
		Name: "UniswapV3", Dex: "uniswap", Address: factory, market: m,
		protocol:        v3{m, factory, crypto.Keccak256(m.codes["UniswapV3Pool"])},
		PositionManager: m.deploy("UniswapV3Positions", factory, unused, unused),
		router:          m.deploy("UniswapV3Router", factory, unused),
	}
}

func (m *Market) deployPancakeV3() *Exchange {
	factory := m.deploy("PancakeV3Factory", pancakeDeployer)
	m.enableFees(factory, 3000)
	return &Exchange{
		Name: "PancakeV3", Dex: "pancake", Address: factory, market: m,
		protocol:        v3{m, pancakeDeployer, crypto.Keccak256(m.codes["PancakeV3Pool"])},
		PositionManager: m.deploy("PancakeV3Positions", pancakeDeployer, factory, unused, unused),
		router:          m.deploy("PancakeV3Router", pancakeDeployer, factory, unused),
	}
}

func (m *Market) enableFees(factory common.Address, fees ...int) {
	for _, fee := range fees {
		m.send(house, factory, "enableFeeAmount(uint24,int24)", fee, spacings[fee])
	}
}

func (v3) key(p *Pool) []any { return []any{p.Tokens[0].Address, p.Tokens[1].Address, p.Fee} }

func (v v3) create(p *Pool, sqrtPrice *big.Int) {
	p.Address = crypto.CreateAddress2(v.deployer, crypto.Keccak256Hash(encode(v.key(p))), v.poolCodeHash)
	p.ID = hexutil.Encode(p.Address[:])
	v.send(house, p.Exchange.PositionManager, "createAndInitializePoolIfNecessary(address,address,uint24,uint160)", v.key(p), sqrtPrice)
}

func (v v3) state(p *Pool) State {
	slot0 := v.read(p.Address, "slot0()")
	number := func(signature string) *big.Int { return word(v.read(p.Address, signature), 0) }
	return State{
		SqrtPriceX96: word(slot0, 0), Tick: int24(word(slot0, 1)), Liquidity: number("liquidity()"),
		FeeGrowth: Amounts{number("feeGrowthGlobal0X128()"), number("feeGrowthGlobal1X128()")},
	}
}

func (v v3) swap(p *Pool, zeroForOne bool, amountIn, sqrtLimit *big.Int) {
	in, out := p.Tokens[1].Address, p.Tokens[0].Address
	if zeroForOne {
		in, out = out, in
	}
	v.send(house, p.Exchange.router, "exactInputSingle((address,address,uint24,address,uint256,uint256,uint256,uint160))",
		in, out, p.Fee, wallets[house], forever, amountIn, 0, sqrtLimit)
}

func (v v3) tip(p *Pool, borrowed, given Amounts) {
	repaid := Amounts{new(big.Int).Add(borrowed[0], given[0]), new(big.Int).Add(borrowed[1], given[1])}
	v.throughTeller(house, p, repaid, "flash(address,uint256,uint256,bytes)", wallets[house], borrowed[0], borrowed[1])
}

// throughTeller calls a function of the pool whose last parameter is the callback's data.
func (v v3) throughTeller(wallet int, p *Pool, more Amounts, signature string, values ...any) *action {
	data := encode(p.Tokens[0].Address, p.Tokens[1].Address, more[0], more[1])
	sent := v.send(wallet, teller, "forward(address,bytes)", p.Address, calldata(signature, values, data))
	sent.name = signature
	return sent
}

func (v v3) setProtocolFee(p *Pool, fee0, fee1 int) {
	if v.deployer == pancakeDeployer {
		v.send(house, p.Address, "setFeeProtocol(uint32,uint32)", fee0, fee1)
	} else {
		v.send(house, p.Address, "setFeeProtocol(uint8,uint8)", fee0, fee1)
	}
}

func (v v3) open(p *Position, amounts Amounts) *action {
	if p.direct {
		return v.throughTeller(p.payer, p.Pool, p.Pool.amounts(0, 0), "mint(address,int24,int24,uint128,bytes)",
			p.Owner(), p.Lower, p.Upper, p.Liquidity)
	}
	manager := p.Pool.Exchange.PositionManager
	v.fund(p.payer, p.Pool.Tokens[:], manager)
	return v.send(p.payer, manager, "mint((address,address,uint24,int24,int24,uint256,uint256,uint256,uint256,address,uint256))",
		v.key(p.Pool), p.Lower, p.Upper, amounts[0], amounts[1], 0, 0, p.Owner(), forever)
}

func (v v3) remove(p *Position, liquidity *big.Int) *action {
	all := ones(128)
	if p.direct {
		v.send(p.Wallet, p.Pool.Address, "burn(int24,int24,uint128)", p.Lower, p.Upper, liquidity)
		return v.send(p.Wallet, p.Pool.Address, "collect(address,int24,int24,uint128,uint128)", p.Owner(), p.Lower, p.Upper, all, all)
	}
	var steps [][]byte
	if liquidity.Sign() > 0 {
		steps = append(steps, calldata("decreaseLiquidity((uint256,uint128,uint256,uint256,uint256))", p.TokenID, liquidity, 0, 0, forever))
	}
	steps = append(steps, calldata("collect((uint256,address,uint128,uint128))", p.TokenID, p.Owner(), all, all))
	return v.send(p.Wallet, p.Pool.Exchange.PositionManager, "multicall(bytes[])", steps)
}
