package dex

import (
	"container/heap"
	"math"
	"math/big"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

const (
	// leastBacking is the fewest dollars on which a price may rest.
	leastBacking = 1000
	// A price beyond this, or below its inverse, is left out, since a row of such pools would overflow a float.
	highestPrice = 1e100
)

// Quote is a token's price, and how far it can be believed.
type Quote struct {
	// USD is the price of a whole token.
	USD float64
	// Backing is the dollars in the narrowest pool on the way from a stablecoin, counting only the side nearer to that.
	// Anyone can print a token and set its price, but not this.
	Backing float64
}

// Prices has a quote for each token that pools connect to a stablecoin.
type Prices map[chain.Address]Quote

// NewPrices prices each token along the best backed way from a stablecoin, which is worth a dollar.
func NewPrices(stablecoins []chain.Address, pools []*Pool, states States) Prices {
	prices, poolsOf, offers := Prices{}, map[chain.Address][]*Pool{}, &offers{}
	for _, p := range pools {
		for _, token := range p.Tokens {
			if states[p.ID].Initialized() {
				poolsOf[token.Address] = append(poolsOf[token.Address], p)
			}
			if token.Decimals != NoDecimals && slices.Contains(stablecoins, token.Address) {
				heap.Push(offers, offer{token.Address, Quote{1, math.Inf(1)}})
			}
		}
	}
	for offers.Len() > 0 {
		best, _ := heap.Pop(offers).(offer)
		if _, priced := prices[best.token]; priced {
			continue
		}
		prices[best.token] = best.Quote
		for _, p := range poolsOf[best.token] {
			if next := best.through(p, states[p.ID]); next.Backing >= leastBacking && max(next.USD, 1/next.USD) < highestPrice {
				heap.Push(offers, next)
			}
		}
	}
	return prices
}

type offer struct {
	token chain.Address
	Quote
}

// through quotes a pool's other token.
func (o offer) through(p *Pool, s *State) offer {
	side, price, root := 0, 1/p.Price(s.Ratio()), 1/math.Sqrt(s.Ratio())
	if p.Tokens[1].Address == o.token {
		side, price, root = 1, 1/price, 1/root
	}
	// With little liquidity in range, the price can be moved for nothing, whatever lies out of range.
	depth := min(Float(s.Balances[side]), Float(s.Liquidity)*root)
	return offer{p.Tokens[1-side].Address, Quote{o.USD * price, min(o.Backing, o.USD*p.Tokens[side].Whole(depth))}}
}

// offers is a heap, with the best backed first.
type offers []offer

func (o offers) Len() int           { return len(o) }
func (o offers) Less(i, j int) bool { return o[i].Backing > o[j].Backing }
func (o offers) Swap(i, j int)      { o[i], o[j] = o[j], o[i] }

func (o *offers) Push(x any) {
	next, _ := x.(offer)
	*o = append(*o, next)
}

func (o *offers) Pop() any {
	last := (*o)[len(*o)-1]
	*o = (*o)[:len(*o)-1]
	return last
}

// USD values an amount in a token's smallest unit. It is 0 for a token with no price.
func (prices Prices) USD(t Token, amount float64) float64 {
	return t.Whole(amount) * prices[t.Address].USD
}

// ValueLocked values a pool's balances, each at no more than its token's backing.
func (prices Prices) ValueLocked(p *Pool, balances [2]*big.Int) (usd float64) {
	for side, token := range p.Tokens {
		usd += min(prices.USD(token, Float(balances[side])), prices[token.Address].Backing)
	}
	return usd
}

// Value sets the dollar figures of a new bucket. Volume is that of the better backed token.
func (prices Prices) Value(p *Pool, b *Bucket) {
	quotes, side := [2]Quote{prices[p.Tokens[0].Address], prices[p.Tokens[1].Address]}, 0
	if quotes[1].Backing > quotes[0].Backing {
		side = 1
	}
	b.PricesUSD, b.ValueLocked = [2]float64{quotes[0].USD, quotes[1].USD}, prices.ValueLocked(p, b.Balances)
	b.VolumeUSD = prices.USD(p.Tokens[side], Float(b.Volumes[side]))
	b.FeesUSD = prices.USD(p.Tokens[0], b.fees[0]) + prices.USD(p.Tokens[1], b.fees[1])
}
