package ingest

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

const (
	// extrasAtOnce bounds the calls of one pass, and blocksAtOnce the whole blocks that are in memory.
	extrasAtOnce = 2000
	blocksAtOnce = 8
)

// enrichSome is enrich, but takes the contracts whose extras cannot be read out of the batch, and says why in left.
func (in *Ingester) enrichSome(ctx context.Context, batch *store.Batch) (left, err error) {
	if left = in.enrich(ctx, batch); !unread(ctx, left) {
		return nil, left
	}
	if len(batch.Contracts) == 1 {
		batch.Contracts = nil
		return left, nil
	}
	var kept []*plan.Contract
	left = nil
	for _, c := range batch.Contracts {
		err := in.enrich(ctx, &store.Batch{Span: batch.Span, Basis: batch.Basis, Contracts: []*plan.Contract{c}})
		switch {
		case err == nil:
			kept = append(kept, c)
		case unread(ctx, err):
			left = err
		default:
			return nil, err
		}
	}
	batch.Contracts = kept
	return left, nil
}

// enrich reads and stores the transaction fields and call results that a batch's logs need and the store lacks.
func (in *Ingester) enrich(ctx context.Context, batch *store.Batch) error {
	wanted := map[store.Extra]*decode.Function{}
	for _, c := range batch.Contracts {
		if len(c.Stream.Extras) == 0 {
			continue
		}
		blocks := batch.Basis.Account(c).Wanted
		for i := range batch.Logs {
			if l := &batch.Logs[i]; blocks.Has(l.BlockNumber) && c.Stream.Matches(l, in.store.Children()) {
				addExtras(wanted, c, l)
			}
		}
	}
	all := slices.SortedFunc(maps.Keys(wanted), func(a, b store.Extra) int { return int(a.Block.Number - b.Block.Number) })
	for part := range slices.Chunk(all, extrasAtOnce) {
		lacking, err := in.store.Lacking(ctx, part)
		if err != nil {
			return err
		}
		if len(lacking) == 0 {
			continue
		}
		var extras store.Extras
		from := func(choose func(store.Extra) bool) []store.Extra {
			return slices.DeleteFunc(slices.Clone(lacking), func(e store.Extra) bool { return !choose(e) })
		}
		if extras.Transactions, err = byBlock(ctx, in, from(sourceIs(plan.Transactions)), rpc.Transactions, func(tx *chain.Transaction) chain.Hash { return tx.Hash }); err != nil {
			return err
		}
		if extras.Receipts, err = in.receipts(ctx, from(sourceIs(plan.Receipts))); err != nil {
			return err
		}
		if extras.Results, err = in.call(ctx, from(func(e store.Extra) bool { return wanted[e] != nil }), wanted); err != nil {
			return err
		}
		if err := in.store.SaveExtras(ctx, extras); err != nil {
			return err
		}
	}
	return nil
}

func sourceIs(source string) func(store.Extra) bool {
	return func(e store.Extra) bool { return e.Source == source }
}

func addExtras(wanted map[store.Extra]*decode.Function, c *plan.Contract, l *chain.Log) {
	block := store.Block{Number: l.BlockNumber, Hash: l.BlockHash}
	if l.TxHash != (chain.Hash{}) { // a system log has no transaction
		for _, field := range c.Fields {
			wanted[store.Extra{Source: field.Source, Block: block, TxHash: l.TxHash}] = nil
		}
	}
	for _, table := range c.Tables {
		if !table.Claims(l) {
			continue
		}
		for _, call := range table.Calls {
			for _, target := range call.Targets(l) {
				extra := store.Extra{Source: call.Function.Signature, Block: block, Address: target}
				if call.Once {
					extra.Block = store.Block{}
				}
				wanted[extra] = call.Function
			}
		}
	}
}

// byBlock reads the transactions or receipts of whole blocks, which nodes serve even where they have dropped their
// index of transaction hashes, and keeps the wanted ones. One that its block does not list is left out.
func byBlock[T any](ctx context.Context, in *Ingester, wanted []store.Extra, ask func(chain.Hash, *[]T) *rpc.Call, hashOf func(*T) chain.Hash) (map[store.Extra]*T, error) {
	byTx := map[store.Block]map[chain.Hash]store.Extra{}
	var blocks []store.Block
	for _, e := range wanted {
		if byTx[e.Block] == nil {
			byTx[e.Block], blocks = map[chain.Hash]store.Extra{}, append(blocks, e.Block)
		}
		byTx[e.Block][e.TxHash] = e
	}
	found := map[store.Extra]*T{}
	for part := range slices.Chunk(blocks, blocksAtOnce) {
		answers, calls := make([][]T, len(part)), make([]*rpc.Call, len(part))
		for i, block := range part {
			calls[i] = ask(block.Hash, &answers[i])
		}
		what := func(block store.Block) string {
			return "the " + wanted[0].Source + " of " + chain.Block(block.Number).String()
		}
		lease, metered := in.blockMemory.open(ctx, 0)
		err := in.pool.Do(metered, what(part[0]), calls...)
		for i := 0; i < len(part) && err == nil; i++ {
			// take keeps what is wanted of the answer, and returns what is still missing.
			take := func() []chain.Hash {
				for _, item := range answers[i] {
					if e, ok := byTx[part[i]][hashOf(&item)]; ok {
						found[e] = &item
						delete(byTx[part[i]], e.TxHash)
					}
				}
				return slices.Collect(maps.Keys(byTx[part[i]]))
			}
			if len(take()) > 0 {
				err = in.pool.Complete(metered, what(part[i]), part[i].Hash, calls[i], take)
			}
		}
		if lease.close(); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (in *Ingester) receipts(ctx context.Context, wanted []store.Extra) (map[store.Extra]*chain.Receipt, error) {
	found, err := byBlock(ctx, in, wanted, rpc.Receipts, func(r *chain.Receipt) chain.Hash { return r.TxHash })
	// Not every endpoint that withholds the method says so in words that we know.
	if refusal, ok := errors.AsType[*rpc.Error](err); !ok || !refusal.Refused() {
		return found, err
	}
	found = map[store.Extra]*chain.Receipt{}
	var calls []*rpc.Call
	for _, e := range wanted {
		found[e] = &chain.Receipt{}
		calls = append(calls, rpc.Receipt(e.TxHash, found[e]))
	}
	if err := in.pool.Do(ctx, "receipts", calls...); err != nil {
		return nil, err
	}
	for e, receipt := range found {
		if receipt.BlockHash != e.Block.Hash { // the transaction has moved in a reorg
			return nil, store.ErrStale
		}
	}
	return found, nil
}

func (in *Ingester) call(ctx context.Context, wanted []store.Extra, functions map[store.Extra]*decode.Function) (map[store.Extra]*string, error) {
	outputs, calls := make([][]byte, len(wanted)), make([]*rpc.Call, len(wanted))
	// At a block that the node must have, since one that lags would find no contract and answer with nothing.
	top := rpc.AtNumber(max(in.store.Ledger().Top.Number, in.Report().Tip))
	for i, e := range wanted {
		at := rpc.AtHash(e.Block.Hash)
		if e.Block == (store.Block{}) {
			at = top
		}
		calls[i] = rpc.EthCall(e.Address, functions[e].Calldata, at, &outputs[i])
	}
	if err := in.pool.Do(ctx, "the contracts' state, which for old blocks takes an archive node", calls...); err != nil {
		return nil, err
	}
	results := map[store.Extra]*string{}
	for i, e := range wanted {
		if text, ok := functions[e].Text(outputs[i]); ok {
			results[e] = &text
		} else {
			results[e] = nil
		}
	}
	return results, nil
}
