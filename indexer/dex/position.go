package dex

import (
	"math/big"
	"time"
)

// Position is liquidity from its opening on. Amounts are in smallest units.
type Position struct {
	// Opening is its first move. OpenedUSD is what that was worth, and ValueLocked what the pool held before.
	Opening                Move
	OpenedUSD, ValueLocked float64
	// Collects says that its fees are what Collect events paid beyond what it withdrew. Otherwise they follow from the
	// swaps: Uniswap v4 logs no amounts, and a Collect without an NFT may include fees from before the opening.
	Collects bool

	Liquidity *big.Int
	// CapitalUSD sums what its deposits were worth.
	CapitalUSD                 float64
	Deposited, Withdrawn, Fees [2]float64
	// CloseRatio is the price at its last change of liquidity.
	CloseRatio float64
	// Once it is Closed, Result is the share by which it did better than holding its deposits.
	Closed *time.Time
	Result *float64
}

// NewPosition returns the position that a move opens, before that move, valued at an earlier hour's close.
func NewPosition(p *Pool, m *Move, before *Bucket) *Position {
	return &Position{
		Opening: *m, OpenedUSD: depositUSD(p, m, before), ValueLocked: before.ValueLocked,
		Collects: m.NFT && !p.IsV4(), Liquidity: new(big.Int),
	}
}

func depositUSD(p *Pool, m *Move, at *Bucket) (usd float64) {
	for side, amount := range m.Range.Amounts(at.CloseRatio) {
		usd += p.Tokens[side].Whole(amount*Float(m.Liquidity)) * at.PricesUSD[side]
	}
	return usd
}

// Book follows a pool's positions through an hour.
type Book struct {
	Pool *Pool
	// Before is the hour before, which values the deposits.
	Before *Bucket
	// Admits chooses the new positions that are followed.
	Admits func(*Position) bool
	// Tick and Ratio are the pool's price as of the last move.
	Tick  int32
	Ratio float64
	Open  map[PositionKey]*Position
	// Changed has the positions that moves have changed, with false for one that cannot be followed after all.
	Changed map[*Position]bool
}

// Apply takes the pool's next move.
func (b *Book) Apply(m *Move) {
	if m.SqrtPrice != nil {
		ratio := ratioOf(m.SqrtPrice)
		if m.Kind == Swap {
			b.payFees(m, ratio)
		}
		b.Tick, b.Ratio = m.Tick, ratio
		return
	}
	p := b.Open[m.Key()]
	if p == nil && m.Opens {
		if opened := NewPosition(b.Pool, m, b.Before); b.Admits(opened) {
			p, b.Open[m.Key()] = opened, opened
		}
	}
	switch {
	case p == nil:
		return
	case m.Kind == Modify:
		b.modify(p, m)
	case p.Collects:
		p.Fees = [2]float64{p.Fees[0] - Float(m.Amounts[0]), p.Fees[1] - Float(m.Amounts[1])}
	}
	// Less than none shows that it had liquidity before the move that was taken for its opening.
	if b.Changed[p] = p.Liquidity.Sign() >= 0; !b.Changed[p] || p.close(m) {
		delete(b.Open, m.Key())
	}
}

func (b *Book) modify(p *Position, m *Move) {
	p.Liquidity, p.CloseRatio = new(big.Int).Add(p.Liquidity, m.Liquidity), b.Ratio
	if m.Liquidity.Sign() > 0 {
		p.CapitalUSD += depositUSD(b.Pool, m, b.Before)
	}
	for side, amount := range m.Range.Amounts(b.Ratio) {
		if amount *= Float(m.Liquidity); m.Amounts[side] != nil {
			amount = Float(m.Amounts[side])
		}
		if amount > 0 {
			p.Deposited[side] += amount
		} else if p.Withdrawn[side] -= amount; p.Collects {
			p.Fees[side] += amount
		}
	}
}

// payFees needs no other position's liquidity: a swap pays its fee on what it puts into each one.
func (b *Book) payFees(m *Move, ratio float64) {
	side := 0
	if ratio > b.Ratio {
		side = 1
	}
	fee, providers := b.Pool.feeOf(&m.Event, side)
	rate := fee / max(1e6-fee, 1) * providers
	for key, p := range b.Open {
		if r := key.Range; !p.Collects && r.Lower <= max(b.Tick, m.Tick) && min(b.Tick, m.Tick) < r.Upper {
			p.Fees[side] += Float(p.Liquidity) * (r.Amounts(ratio)[side] - r.Amounts(b.Ratio)[side]) * rate
			b.Changed[p] = true
		}
	}
}

// close sets the result, if a move has left neither liquidity nor tokens to collect.
func (p *Position) close(m *Move) bool {
	const rounding = 1e-12
	owed := p.Fees[0] < -rounding*p.Withdrawn[0] || p.Fees[1] < -rounding*p.Withdrawn[1]
	if p.Liquidity.Sign() > 0 || p.Collects && (m.Kind != Collect || owed) {
		return false
	}
	p.Closed = new(time.Unix(int64(m.Time), 0))
	p.Result = new((worth(p.Withdrawn, p.CloseRatio)+worth(p.Fees, p.CloseRatio))/worth(p.Deposited, p.CloseRatio) - 1)
	return true
}

// Fall returns the share by which balances are worth less than earlier ones, both at one price.
func Fall(before, after [2]float64, ratio float64) float64 {
	return 1 - worth(after, ratio)/worth(before, ratio)
}
