package pools

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
)

// describe fills in new pools from the tip, whose state any node has, and returns those that are pools.
func (a *archiver) describe(ctx context.Context, pools []*dex.Pool) ([]*dex.Pool, error) {
	pools, err := a.addKeys(ctx, pools)
	if err != nil || len(pools) == 0 {
		return nil, err
	}
	tip, err := a.Reader.Endpoints.Tip(ctx)
	if err != nil {
		return nil, err
	}
	var reads []*dex.Read
	isPool := map[*dex.Pool]func() bool{}
	for _, p := range pools {
		var own []*dex.Read
		own, isPool[p] = p.Describe()
		reads = append(reads, own...)
	}
	if err := a.Reader.Call(ctx, tip, reads); err != nil {
		return nil, err
	}
	pools, reads = keep(pools, func(p *dex.Pool) bool { return isPool[p]() }), nil

	tokens := map[chain.Address]*dex.Token{}
	var takers []func()
	for _, p := range pools {
		for _, token := range p.Tokens {
			if tokens[token.Address] == nil {
				own, take := token.Describe()
				tokens[token.Address], reads, takers = &token, append(reads, own...), append(takers, take)
			}
		}
	}
	if err := a.Reader.Call(ctx, tip, reads); err != nil {
		return nil, err
	}
	for _, take := range takers {
		take()
	}
	for _, p := range pools {
		p.Tokens = [2]dex.Token{*tokens[p.Tokens[0].Address], *tokens[p.Tokens[1].Address]}
	}
	return pools, nil
}

// addKeys gives the pools on Uniswap v4 what their Initialize says, and drops those that have none.
func (a *archiver) addKeys(ctx context.Context, pools []*dex.Pool) ([]*dex.Pool, error) {
	v4 := keep(pools, (*dex.Pool).IsV4)
	if len(v4) == 0 {
		return pools, nil
	}
	view := pgx.Identifier{a.Schema, a.plan.Dex(v4[0].Dex).Keys.Tables[0].View}.Sanitize()
	rows, _ := a.DB.Query(ctx, `SELECT id, currency0, currency1, fee, tick_spacing, hooks FROM `+view+` WHERE id = ANY ($1)`, rawIDs(idsOf(v4)))
	var key dex.Pool
	sought := byID(v4)
	_, err := pgx.ForEachRow(rows, []any{&key.ID, &key.Tokens[0].Address, &key.Tokens[1].Address, &key.Fee, &key.TickSpacing, &key.Hooks}, func() error {
		p := sought[key.ID]
		p.Tokens, p.Fee, p.TickSpacing, p.Hooks = key.Tokens, key.Fee, key.TickSpacing, key.Hooks
		return nil
	})
	return keep(pools, func(p *dex.Pool) bool { return !p.IsV4() || p.TickSpacing > 0 }), err
}
