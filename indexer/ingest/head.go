package ingest

import (
	"cmp"
	"context"
	"errors"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/store"
	"github.com/chainindexer/chainindexer/indexer/verify"
)

// headBlocks is the most blocks that the follower reads by block for one commit.
const headBlocks = 64

// read stores the first blocks of a range above the final block.
func (f *follower) read(ctx context.Context, contracts []*plan.Contract, r chain.Range, tip chain.Header) error {
	filters := plan.Filters(plan.Streams(contracts), nil)
	by := func(read func(context.Context) (chain.Span, error)) (err error) {
		var span chain.Span
		ctx, end := startSpan(ctx, "follow")
		defer func() { end(&span, err) }()
		fetching, fetched := startSpan(ctx, "fetch")
		span, err = read(fetching)
		if fetched(&span, err); err != nil {
			return err
		}
		return f.commit(ctx, contracts, span, tip)
	}
	if f.fast() && r.Len() > 1 && f.pool.ServesRanges() {
		err := by(func(ctx context.Context) (chain.Span, error) { return f.readRange(ctx, filters, r) })
		if errors.Is(err, fetch.ErrFork) || !errors.Is(err, errDisputed) && !passing(err) {
			return err
		}
	}
	return by(func(ctx context.Context) (chain.Span, error) {
		return f.readBlocks(ctx, filters, r.First(headBlocks), tip)
	})
}

func (f *follower) readRange(ctx context.Context, filters []chain.Filter, r chain.Range) (chain.Span, error) {
	top := f.store.Ledger().Top
	answer, err := f.pool.Range(ctx, fetch.Query{
		Range: r.First(cmp.Or(f.LogChunk, f.Preset.LogChunk)), Filters: filters, Top: &chain.Header{Number: top.Number, Hash: top.Hash},
	})
	span := answer.Span
	if err != nil || span.Method != chain.Ranged {
		return span, err
	}
	f.untimed = len(span.Headers) > 1
	// A node can serve a header before its logs. If the bloom hints at some that did not come, the receipts decide.
	anchor := span.Headers[len(span.Headers)-1:]
	if n := len(span.Logs); n > 0 && span.Logs[n-1].BlockNumber == span.To || !verify.NewBloomTest(filters).MayMatch(&anchor[0].Bloom) {
		return span, nil
	}
	last, err := f.pool.Blocks(ctx, filters, anchor)
	if err == nil && len(last.Logs) > 0 {
		err = errDisputed
	}
	return span, err
}

func (f *follower) readBlocks(ctx context.Context, filters []chain.Filter, r chain.Range, tip chain.Header) (chain.Span, error) {
	// What is read must hang on a stored block: from below when it extends the top, and else from above.
	link := f.store.Ledger().Top
	extends := r.From > link.Number
	if !extends {
		var err error
		if link, _, err = f.store.BlockAtOrBelow(ctx, r.To); err != nil {
			return chain.Span{}, err
		}
		if r.Has(link.Number) {
			r.To = link.Number
		}
	}
	headers, err := f.pool.Branch(ctx, r, &tip)
	if err != nil {
		return chain.Span{}, err
	}
	if extends && headers[0].Parent != link.Hash || r.To == link.Number && headers[len(headers)-1].Hash != link.Hash {
		return chain.Span{}, &fetch.Failure{What: r.String(), Err: fetch.ErrFork}
	}
	return f.pool.Blocks(ctx, filters, headers)
}

// errDisputed means that a range answer lacks a log which we have reason to expect.
var errDisputed = errors.New("the range answer is disputed")

// commit stores a span for the factories first, so that their new children's logs in it are found. A contract whose
// extras cannot be read, as when the node has dropped the state for its calls, is left a gap and holds up no other.
func (f *follower) commit(ctx context.Context, contracts []*plan.Contract, span chain.Span, tip chain.Header) (err error) {
	ctx, end := startSpan(ctx, "commit")
	defer func() { end(&span, err) }()
	traceTransactions(ctx, span.Logs)
	var left error
	extends := span.To > f.store.Ledger().Top.Number
	for depth := 0; depth == 0 || len(contracts) > 0; depth++ {
		batch := &store.Batch{Span: span, Basis: f.store.Ledger(), Head: min(tip.Number, span.To+f.HeadDepth), TraceID: traceID(ctx)}
		for ; len(contracts) > 0 && contracts[0].Depth == depth; contracts = contracts[1:] {
			c := contracts[0]
			if batch.Basis.Discovered(c) >= int64(min(span.To, batch.Basis.Account(c).Wanted.To)) {
				batch.Contracts = append(batch.Contracts, c)
			}
		}
		why, err := f.enrichSome(ctx, batch)
		if left = cmp.Or(left, why); err != nil {
			return err
		}
		if len(batch.Contracts) == 0 && span.To <= batch.Basis.Top.Number {
			continue
		}
		if err := f.write(ctx, batch); err != nil {
			return err
		}
		if len(batch.Outcome.Disputed) > 0 {
			return errDisputed
		}
	}
	if extends {
		return nil
	}
	return left
}
