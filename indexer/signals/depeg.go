package signals

import (
	"cmp"
	"fmt"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// depeg judges the kind of that name.
type depeg struct {
	*v1alpha1.Depeg
	// pegged has each pair in both orders.
	pegged map[[2]chain.Address]bool
}

type depegFigures struct {
	Deviation   float64 `json:"deviation"`
	Threshold   float64 `json:"threshold"`
	Price       float64 `json:"price"`
	FirstPrice  float64 `json:"first_price"`
	ValueLocked float64 `json:"value_locked_usd"`
	readAt
}

func (f *depegFigures) confirms(first finding) bool {
	earlier, ok := first.(*depegFigures)
	if ok {
		f.FirstPrice = earlier.Price
	}
	return ok && (f.Price > 1) == (f.FirstPrice > 1)
}

func newDepeg(spec *v1alpha1.Depeg, p *plan.Pools) (depeg, error) {
	d := depeg{spec, map[[2]chain.Address]bool{}}
	for _, a := range p.Stablecoins {
		for _, b := range p.Stablecoins {
			d.pegged[[2]chain.Address{a, b}] = true
		}
	}
	for _, pair := range spec.Pairs {
		token, tokenErr := decode.ParseAddress(pair.Token)
		peg, pegErr := decode.ParseAddress(pair.Peg)
		if err := cmp.Or(tokenErr, pegErr); err != nil {
			return d, err
		}
		if token == peg {
			return d, fmt.Errorf("%s is pegged to itself", token)
		}
		d.pegged[[2]chain.Address{token, peg}], d.pegged[[2]chain.Address{peg, token}] = true, true
	}
	return d, nil
}

func (d depeg) baselines(p *dex.Pool, rows []*dex.Bucket, at time.Time) []*dex.Bucket {
	a, b := p.Tokens[0], p.Tokens[1]
	if !d.pegged[[2]chain.Address{a.Address, b.Address}] || a.Decimals == dex.NoDecimals || b.Decimals == dex.NoDecimals {
		return nil
	}
	return closesAbove(rows, at, priceHours, d.Floor())
}

// judge wants the floor to be held still, since the price of a pool that has been emptied can be moved for nothing.
func (d depeg) judge(p *dex.Pool, rows []*dex.Bucket, r reading) finding {
	if rows = d.baselines(p, rows, r.at); len(rows) == 0 {
		return nil
	}
	f := &depegFigures{Threshold: float64(d.MinDeviationBps) / 1e4, Price: p.Price(r.ratio)}
	for side, token := range p.Tokens {
		f.ValueLocked += token.Whole(r.balances[side]) * rows[len(rows)-1].PricesUSD[side]
	}
	if f.Deviation = max(f.Price, 1/f.Price) - 1; f.Deviation < f.Threshold || f.ValueLocked < d.Floor() {
		return nil
	}
	return f
}

func (d depeg) backstop() Rule {
	return Rule{Kind: Depeg, Category: v1alpha1.Risk, Judge: func(w *pools.Window) (any, error) {
		if f := judgeClose(d, w.Pool, w.Hours); f != nil && f.confirms(judgeClose(d, w.Pool, w.Hours[:len(w.Hours)-1])) {
			return f, nil
		}
		return nil, nil
	}}
}
