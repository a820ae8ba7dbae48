package signals

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// smart is the settings of smart_lp.
type smart struct {
	*v1alpha1.SmartLP
	listed map[chain.Address]bool
	// dexes are those with position managers, and contracts have the logs of both.
	dexes     []string
	managers  []chain.Address
	contracts []*plan.Contract
}

func newSmart(spec *v1alpha1.SmartLP, p *plan.Plan) (*smart, error) {
	s := &smart{SmartLP: spec, listed: map[chain.Address]bool{}}
	for _, text := range spec.Wallets {
		wallet, err := decode.ParseAddress(text)
		if err != nil {
			return nil, err
		}
		s.listed[wallet] = true
	}
	for _, d := range p.Pools.Dexes {
		if c := p.Managers(d); c != nil {
			s.dexes, s.managers, s.contracts = append(s.dexes, d.Name), append(s.managers, c.Stream.Addresses...), append(s.contracts, d.Events, c)
		}
	}
	return s, nil
}

func (s *smart) follows(dex string) bool { return slices.Contains(s.dexes, dex) }

func (s *smart) admits(p *dex.Position) bool { return p.OpenedUSD >= float64(s.MinPositionValue) }

func (s *smart) contractIDs(l *store.Ledger) (ids []int32) {
	for _, c := range s.contracts {
		ids = append(ids, l.Account(c).ID())
	}
	return ids
}

func (s *smart) newTrail(all []*dex.Pool) *dex.Trail {
	t := &dex.Trail{Pools: map[dex.ID]*dex.Pool{}, Managers: s.managers}
	for _, p := range all {
		if s.follows(p.Dex) {
			t.Pools[p.ID] = p
		}
	}
	return t
}

type openingFigures struct {
	TickLower   int32      `json:"tick_lower"`
	TickUpper   int32      `json:"tick_upper"`
	PriceLower  float64    `json:"price_lower"`
	PriceUpper  float64    `json:"price_upper"`
	Liquidity   string     `json:"liquidity"`
	Value       float64    `json:"value_usd"`
	ValueLocked float64    `json:"value_locked_usd"`
	TokenID     string     `json:"token_id,omitempty"`
	Block       uint64     `json:"block"`
	TxHash      chain.Hash `json:"tx_hash"`
	Listed      bool       `json:"listed"`
	*standing
}

func (s *smart) signal(p *dex.Pool, position *dex.Position, ranked *standing, source pools.Source) Signal {
	m := &position.Opening
	f := openingFigures{
		TickLower: m.Range.Lower, TickUpper: m.Range.Upper, PriceLower: p.Price(dex.RatioAt(m.Range.Lower)), PriceUpper: p.Price(dex.RatioAt(m.Range.Upper)),
		Liquidity: m.Liquidity.String(), Value: position.OpenedUSD, ValueLocked: position.ValueLocked,
		Block: m.Block, TxHash: m.TxHash, Listed: s.listed[m.Wallet], standing: ranked,
	}
	if m.NFT {
		f.TokenID = m.Salt.Big().String()
	}
	return Signal{
		Kind: SmartLP, Category: v1alpha1.Opportunity, Pool: p, Wallet: &m.Wallet,
		AsOf: time.Unix(int64(m.Time), 0).UTC(), Source: source, Figures: f,
	}
}

// watchWallets is Run for smart_lp, whose last search for openings waits for the last ranking.
func (w *Watcher) watchWallets(ctx context.Context, caughtUp <-chan struct{}) error {
	s, err := newSmart(&w.Spec.SmartLP, w.Store.Plan())
	if err != nil {
		return err
	}
	for _, d := range w.Store.Plan().Pools.Dexes {
		if !s.Disabled && !s.follows(d.Name) {
			w.Log.Warn("smart_lp leaves out a DEX until signals.smartLp.positionManagers names its position manager", "dex", d.Name)
		}
	}
	if len(s.contracts) == 0 {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	ranked := make(chan struct{})
	group.Go(func() error {
		defer close(ranked)
		return w.Repeat(ctx, "positions", (&bookkeeper{Watcher: w, smart: s}).step, caughtUp)
	})
	group.Go(func() error { return w.Repeat(ctx, "openings", (&lookout{Watcher: w, smart: s}).step, ranked) })
	return group.Wait()
}
