package dex

import (
	"math"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/chainindexer/chainindexer/hack/devnet"
)

var increaseTopic = crypto.Keccak256Hash([]byte("IncreaseLiquidity(uint256,uint128,uint256,uint256)"))

// Range is a position's ticks.
type Range struct{ Lower, Upper int }

// Position is liquidity in a pool. Its figures are filled in as its calls are mined, from the tokens' Transfer logs,
// so they leave out the Native coin.
type Position struct {
	Pool *Pool
	Range
	Wallet    int      // its owner's place in devnet.Traders
	TokenID   *big.Int // nil without an NFT
	Opened    *big.Int // the liquidity that it began with
	Liquidity *big.Int // and what is left
	Deposited Amounts
	Fees      Amounts // what Collect got
	Withdrawn Amounts // what Remove and Close got, which includes the fees not collected before

	payer  int
	direct bool
	salt   int
}

// FullRange is the widest range.
func (p *Pool) FullRange() Range {
	edge := highestTick / p.Spacing * p.Spacing
	return Range{-edge, edge}
}

// Between is the narrowest range that holds two prices.
func (p *Pool) Between(low, high float64) Range {
	step := func(price float64) float64 {
		return 2 * math.Log(p.sqrtRatio(price)) / math.Log(tickBase) / float64(p.Spacing)
	}
	a, b := step(low), step(high)
	return Range{int(math.Floor(min(a, b))) * p.Spacing, int(math.Ceil(max(a, b))) * p.Spacing}
}

// Around is the range within width (0.05 for 5%) of Price.
func (p *Pool) Around(width float64) Range {
	return p.Between(p.Price()*(1-width), p.Price()*(1+width))
}

// Open has a wallet mint the position manager's NFT, with tokens that are worth so many whole Quote. It must be mined
// before anything else is done with it.
func (p *Pool) Open(wallet int, r Range, worth float64) *Position {
	return p.OpenFor(wallet, wallet, r, worth)
}

// OpenFor is Open by a payer who has the NFT minted to another wallet.
func (p *Pool) OpenFor(payer, wallet int, r Range, worth float64) *Position {
	return p.open(payer, wallet, r, p.liquidityWorth(r, worth), false)
}

// OpenDirectly is Open with no position manager and no NFT. On v3 the pool knows the wallet as the owner, and one
// wallet's positions in the same range are one. On v4 it knows only the LiquidityRouter.
func (p *Pool) OpenDirectly(wallet int, r Range, worth float64) *Position {
	return p.open(wallet, wallet, r, p.liquidityWorth(r, worth), true)
}

func (p *Pool) open(payer, wallet int, r Range, liquidity *big.Int, direct bool) *Position {
	p.Exchange.market.salts++
	position := &Position{
		Pool: p, Range: r, Wallet: wallet, payer: payer, Liquidity: liquidity, direct: direct, salt: p.Exchange.market.salts,
		Deposited: p.amounts(0, 0), Fees: p.amounts(0, 0), Withdrawn: p.amounts(0, 0),
	}
	p.Exchange.protocol.open(position, p.holdings(r, float(liquidity))).mined = func(receipt *types.Receipt) {
		p.addTransfers(position.Deposited, receipt)
		for _, log := range receipt.Logs {
			switch {
			case log.Address != p.Exchange.PositionManager:
			case log.Topics[0] == devnet.TransferTopic:
				position.TokenID = log.Topics[3].Big()
			case log.Topics[0] == increaseTopic:
				position.Liquidity = word(log.Data, 0)
			}
		}
		position.Opened = position.Liquidity
	}
	return position
}

// Collect takes the fees that the position has earned.
func (p *Position) Collect() { p.remove(new(big.Int), p.Fees) }

// Remove takes out a share (0.5 for half) of what is left, and the fees.
func (p *Position) Remove(share float64) { p.remove(integer(share*float(p.Liquidity)), p.Withdrawn) }

// Close takes out everything.
func (p *Position) Close() { p.remove(p.Liquidity, p.Withdrawn) }

// GiveTo hands the NFT to another wallet.
func (p *Position) GiveTo(wallet int) {
	e := p.Pool.Exchange
	e.market.send(p.Wallet, e.PositionManager, "transferFrom(address,address,uint256)", p.Owner(), wallets[wallet], p.TokenID)
	p.Wallet = wallet
}

func (p *Position) Owner() common.Address { return wallets[p.Wallet] }

func (p *Position) remove(liquidity *big.Int, total Amounts) {
	p.Pool.Exchange.protocol.remove(p, liquidity).mined = func(receipt *types.Receipt) { p.Pool.addTransfers(total, receipt) }
	p.Liquidity = new(big.Int).Sub(p.Liquidity, liquidity)
}

func (p *Pool) addTransfers(total Amounts, receipt *types.Receipt) {
	for _, log := range receipt.Logs {
		for i, token := range p.Tokens {
			if log.Address == token.Address && log.Topics[0] == devnet.TransferTopic {
				total[i].Add(total[i], word(log.Data, 0))
			}
		}
	}
}

// holdings are the tokens behind some liquidity at Price.
func (p *Pool) holdings(r Range, liquidity float64) Amounts {
	lower, upper := math.Pow(tickBase, float64(r.Lower)/2), math.Pow(tickBase, float64(r.Upper)/2)
	root := min(max(p.sqrtRatio(p.Price()), lower), upper)
	return Amounts{integer(liquidity * (1/root - 1/upper)), integer(liquidity * (root - lower))}
}

func (p *Pool) liquidityWorth(r Range, worth float64) *big.Int {
	const sample = 1e40 // so large that rounding to whole units is nothing
	return integer(sample * worth / p.Worth(p.holdings(r, sample)))
}
