package dex

import (
	"fmt"
	"math"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
)

const (
	highestTick = 887272
	tickBase    = 1.0001
)

// spacings are the fees, in millionths, that every exchange here allows, and their tick spacings.
var spacings = map[int]int{100: 1, 500: 10, 2500: 50, 3000: 60, 10000: 200, dynamicFee: 60}

// Exchange is one DEX.
type Exchange struct {
	Name            string         // UniswapV3, PancakeV3 or UniswapV4
	Dex             string         // its name in PoolsSpec
	Address         common.Address // the factory, or v4's PoolManager
	PositionManager common.Address // the NFT
	LiquidityRouter common.Address // on v4, the owner of all positions without one

	market   *Market
	router   common.Address
	protocol protocol
}

// protocol is what differs between v3 and v4.
type protocol interface {
	create(p *Pool, sqrtPrice *big.Int)
	state(p *Pool) State
	swap(p *Pool, zeroForOne bool, amountIn, sqrtLimit *big.Int)
	tip(p *Pool, borrowed, given Amounts)
	setProtocolFee(p *Pool, fee0, fee1 int)
	open(p *Position, amounts Amounts) *action
	// remove also collects all that the position is owed, in the action that it returns.
	remove(p *Position, liquidity *big.Int) *action
}

// Pool trades Base against Quote. Its prices are in whole Quote for a whole Base, whichever is token 0.
type Pool struct {
	Exchange     *Exchange
	ID           string         // the address or v4's id, as lowercase hex
	Address      common.Address // where its logs come from
	Base, Quote  Token
	Tokens       [2]Token
	Fee, Spacing int
	// Wander keeps the price within Swing of Mid. They start as the opening price and 0.5%.
	Mid, Swing float64
}

// Amounts are in the smallest units of token 0 and token 1.
type Amounts [2]*big.Int

// State is a pool at the head.
type State struct {
	SqrtPriceX96, Liquidity *big.Int
	Tick                    int
	FeeGrowth               Amounts
}

// Pool creates a pool with no liquidity. fee is 100, 500, 2500, 3000 or 10000 millionths.
func (e *Exchange) Pool(base, quote Token, fee int, price float64) *Pool {
	p := &Pool{
		Exchange: e, Base: base, Quote: quote, Tokens: [2]Token{base, quote},
		Fee: fee, Spacing: spacings[fee], Mid: price, Swing: 0.005,
	}
	if base.Address.Cmp(quote.Address) > 0 {
		p.Tokens = [2]Token{quote, base}
	}
	e.protocol.create(p, p.sqrtPriceX96(price))
	e.market.moved[p] = price
	return p
}

func (p *Pool) String() string {
	return fmt.Sprintf("%s %s/%s %g%%", p.Exchange.Name, p.Base.Symbol, p.Quote.Symbol, float64(p.Fee)/1e4)
}

func (p *Pool) State() State { return p.Exchange.protocol.state(p) }

// Price is the head's, or where a queued Pool or SwapTo leaves it.
func (p *Pool) Price() float64 {
	if price, ok := p.Exchange.market.moved[p]; ok {
		return price
	}
	ratio := math.Pow(math.Ldexp(float(p.State().SqrtPriceX96), -96), 2)
	if !p.baseIsFirst() {
		ratio = 1 / ratio
	}
	return ratio * math.Pow10(p.Base.Decimals-p.Quote.Decimals)
}

// Worth values amounts in whole Quote, at Price.
func (p *Pool) Worth(amounts Amounts) float64 {
	if !p.baseIsFirst() {
		amounts = Amounts{amounts[1], amounts[0]}
	}
	return p.Base.Whole(amounts[0])*p.Price() + p.Quote.Whole(amounts[1])
}

// Swap sells so many whole tokens to the pool.
func (p *Pool) Swap(sold Token, amount float64) {
	zeroForOne, limit := sold == p.Tokens[0], power(159)
	if zeroForOne {
		limit = power(33)
	}
	p.Exchange.protocol.swap(p, zeroForOne, sold.Units(amount), limit)
}

// SwapTo makes the one swap that moves the price there.
func (p *Pool) SwapTo(price float64) {
	p.Exchange.protocol.swap(p, (price < p.Price()) == p.baseIsFirst(), power(110), p.sqrtPriceX96(price))
	p.Exchange.market.moved[p] = price
}

// Wander swaps to a random price within Swing of Mid.
func (p *Pool) Wander() { p.SwapTo(p.Mid * (1 + p.Swing*(2*p.Exchange.market.random.Float64()-1))) }

// Flash borrows so many whole Base and Quote from a v3 pool, and pays them back with its fee. v4 lends for nothing.
func (p *Pool) Flash(base, quote float64) {
	p.Exchange.protocol.tip(p, p.amounts(base, quote), p.amounts(0, 0))
}

// Donate gives so many whole Base and Quote to the liquidity in range. On v3 that is an overpaid flash loan.
func (p *Pool) Donate(base, quote float64) {
	p.Exchange.protocol.tip(p, p.amounts(0, 0), p.amounts(base, quote))
}

// SetProtocolFee sets the protocol's cut of token 0 and of token 1, in the exchange's own terms. 0 is none. Otherwise,
// Uniswap v3 takes 1/n of the fee, for n from 4 to 10; PancakeSwap n/10,000 of it, from 1,000 to 4,000; and
// Uniswap v4 n millionths of the input, up to 1,000.
func (p *Pool) SetProtocolFee(fee0, fee1 int) { p.Exchange.protocol.setProtocolFee(p, fee0, fee1) }

// WindFeeCounters brings both counters of a new pool of two tokens, which has no liquidity yet, so near 2^256 that they
// wrap once the price has gone up, and down, by travel (0.1 for 10%) in all. As anyone could, it does that by
// donating to a position of its own and taking the gift back. It leaves the protocol fee off.
func (p *Pool) WindFeeCounters(travel float64) {
	p.SetProtocolFee(0, 0)
	wind := func(liquidity *big.Int, gift Amounts) {
		sole := p.open(house, house, p.FullRange(), liquidity, true)
		p.Exchange.protocol.tip(p, p.amounts(0, 0), gift)
		sole.Close()
	}
	// A counter counts 2^-128 of a token for each unit of liquidity, and no gift may reach 2^127.
	for _, gift := range []*big.Int{power(126), power(126), power(126), ones(126)} {
		wind(common.Big1, Amounts{gift, gift})
	}
	root, fees := p.sqrtRatio(p.Price()), float64(p.Fee)/1e6*travel/2
	short := func(growth float64) *big.Int {
		return new(big.Int).Sub(power(90), integer(math.Ldexp(min(growth, 1), 90)))
	}
	wind(power(90), Amounts{short(fees / root), short(fees * root)})
}

func (p *Pool) baseIsFirst() bool { return p.Base == p.Tokens[0] }

func (p *Pool) amounts(base, quote float64) Amounts {
	if p.baseIsFirst() {
		return Amounts{p.Base.Units(base), p.Quote.Units(quote)}
	}
	return Amounts{p.Quote.Units(quote), p.Base.Units(base)}
}

// sqrtRatio is the root of a price in units of token 1 for a unit of token 0.
func (p *Pool) sqrtRatio(price float64) float64 {
	root := math.Sqrt(price * math.Pow10(p.Quote.Decimals-p.Base.Decimals))
	if p.baseIsFirst() {
		return root
	}
	return 1 / root
}

func (p *Pool) sqrtPriceX96(price float64) *big.Int {
	return integer(math.Ldexp(p.sqrtRatio(price), 96))
}
