// Package plan turns a spec into streams, which say what to fetch, and tables, which say where it goes.
package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
)

// FixedViews are the names that every schema uses.
var FixedViews = append([]string{
	"raw_logs", "erc20_transfers", "blocks", "indexer_checkpoints", "coverage", "changes", "reorgs", "removed_logs",
	"pools", "pool_hour", "head_hour", "head_pool_hour", "pool_metric", "opp_cursor",
}, signalViews...)

// Plan is a checked spec. It never changes.
type Plan struct {
	// Contracts has those of the spec and the discoveries of their factories, each after all that it depends on.
	Contracts []*Contract
	Rollups   []*Rollup
	// Pools is nil unless the spec has any. Their contracts are among the others.
	Pools *Pools

	byAddress map[chain.Address][]*Contract
	open      []*Contract // those that an address alone cannot rule out
}

// New checks a spec whose references have been resolved.
func New(spec *v1alpha1.ChainIndexerSpec) (*Plan, error) {
	b := &builder{specs: spec.Contracts}
	for i := range spec.Contracts {
		c, err := b.contract(&spec.Contracts[i])
		if err != nil {
			return nil, fmt.Errorf("contract %s: %w", spec.Contracts[i].Name, err)
		}
		b.contracts = append(b.contracts, c)
	}
	pools, err := b.pools(spec)
	if err != nil {
		return nil, fmt.Errorf("pools: %w", err)
	}
	p := &Plan{Contracts: b.contracts, Pools: pools, byAddress: map[chain.Address][]*Contract{}}
	slices.SortStableFunc(p.Contracts, func(x, y *Contract) int { return cmp.Compare(x.Depth, y.Depth) })
	for i, c := range p.Contracts {
		c.Index = i
		if c.Stream.Any || len(c.Stream.Factories) > 0 {
			p.open = append(p.open, c)
			continue
		}
		for _, address := range c.Stream.Addresses {
			p.byAddress[address] = append(p.byAddress[address], c)
		}
	}
	for i := range spec.Rollups {
		r, err := p.newRollup(&spec.Rollups[i])
		if err != nil {
			return nil, fmt.Errorf("rollup %s: %w", spec.Rollups[i].Name, err)
		}
		p.Rollups = append(p.Rollups, r)
	}
	return p, p.checkViewNames()
}

func (p *Plan) checkViewNames() error {
	owners := map[string]string{}
	for _, name := range FixedViews {
		owners[name] = "chainindexer itself"
	}
	claim := func(view, owner string) error {
		if other, taken := owners[view]; taken {
			return fmt.Errorf("%s and %s both need the view %s: rename one", owner, other, view)
		}
		owners[view] = owner
		return nil
	}
	for _, c := range p.Contracts {
		for _, t := range c.Tables {
			if err := claim(t.View, "contract "+c.Name); err != nil {
				return err
			}
		}
	}
	for _, r := range p.Rollups {
		if err := claim(r.View, "rollup "+r.View); err != nil {
			return err
		}
	}
	return nil
}

// Contract returns the contract of that name, or nil.
func (p *Plan) Contract(name string) *Contract { return named(p.Contracts, name) }

func named(contracts []*Contract, name string) *Contract {
	if i := slices.IndexFunc(contracts, func(c *Contract) bool { return c.Name == name }); i >= 0 {
		return contracts[i]
	}
	return nil
}

// Route appends the contracts whose streams select the log.
func (p *Plan) Route(to []*Contract, l *chain.Log, children *Children) []*Contract {
	for _, c := range p.byAddress[l.Address] {
		if c.Stream.fits(l) {
			to = append(to, c)
		}
	}
	for _, c := range p.open {
		if c.Stream.Matches(l, children) {
			to = append(to, c)
		}
	}
	return to
}

// Streams returns the stream of each contract.
func Streams(contracts []*Contract) []*Stream {
	streams := make([]*Stream, len(contracts))
	for i, c := range contracts {
		streams[i] = c.Stream
	}
	return streams
}
