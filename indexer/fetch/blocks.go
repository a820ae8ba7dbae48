package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"
	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/verify"
)

const (
	// receiptsPerRequest keeps an answer at a few megabytes.
	receiptsPerRequest = 1000
	requestsAtOnce     = 4
)

var errMayBeUnknown = errors.New("it has no logs for the block, which nodes also say of blocks that they do not have")

// block is one that is being read.
type block struct {
	*chain.Header
	logs     []chain.Log
	endpoint string
	proven   bool
	// hasReceipts says that logs come from good receipts, and whole that nothing more need be asked.
	hasReceipts, whole bool
	// absentFrom are the endpoints that serve receipts, but do not have this block's.
	absentFrom []*endpoint
	// fault is what was wrong with the receipts that were served.
	fault error
}

// Blocks reads blocks whole and proves them where it can. The headers must be in order. It keeps the logs that the
// filters select, and does not read a block whose header rules those out.
func (p *Pool) Blocks(ctx context.Context, filters []chain.Filter, headers []chain.Header) (chain.Span, error) {
	span := chain.Span{Range: chain.Range{From: headers[0].Number, To: headers[len(headers)-1].Number}, Headers: headers, Method: chain.Proven}
	blocks := make([]block, len(headers))
	test := verify.NewBloomTest(filters)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	var part []*block
	receipts := 0
	for i := range headers {
		b := &blocks[i]
		if b.Header = &headers[i]; len(filters) == 0 || p.rulesOut(b.Header, test) {
			b.proven = !p.preset.UnusableRoots
		} else {
			part, receipts = append(part, b), receipts+max(len(b.Transactions), 10)
		}
		if ready := part; len(ready) > 0 && (receipts >= receiptsPerRequest || i == len(headers)-1) {
			group.Go(func() error { return p.readBlocks(groupCtx, filters, ready) })
			part, receipts = nil, 0
		}
	}
	if err := group.Wait(); err != nil {
		return span, err
	}
	var unproven []chain.Range
	for i := range blocks {
		b := &blocks[i]
		span.Logs, span.Endpoint = append(span.Logs, b.logs...), cmp.Or(b.endpoint, span.Endpoint)
		if !b.proven {
			unproven = append(unproven, chain.Block(b.Number))
		}
	}
	span.Unproven = chain.RangesOf(unproven...)
	if ranked := p.ranked(isReady); span.Endpoint == "" && len(ranked) > 0 {
		span.Endpoint = ranked[0].Name()
	}
	return span, nil
}

// rulesOut reports whether the header alone shows that the block has nothing for us.
func (p *Pool) rulesOut(h *chain.Header, test *verify.BloomTest) bool {
	if p.preset.MayHideLogs(h.Number) {
		return false
	}
	if h.Bloom == (chain.Bloom{}) {
		return verify.HasNoTransactions(h)
	}
	return p.bloomsRecompute() && !verify.HasNoTransactions(h) && !test.MayMatch(&h.Bloom)
}

func (p *Pool) readBlocks(ctx context.Context, filters []chain.Filter, blocks []*block) error {
	lacking := func(has func(*block) bool) []*block { return slices.DeleteFunc(slices.Clone(blocks), has) }
	hasReceipts, isWhole := func(b *block) bool { return b.hasReceipts }, func(b *block) bool { return b.whole }
	what := func(blocks []*block) string {
		return chain.Range{From: blocks[0].Number, To: blocks[len(blocks)-1].Number}.String()
	}

	err := p.try(ctx, "the receipts of "+what(blocks), func(e *endpoint) bool { return isReady(e) && !e.noReceipts.Load() },
		func(e *endpoint) error { return p.readReceipts(ctx, e, lacking(hasReceipts)) })
	for _, b := range lacking(hasReceipts) {
		// The bloom stands in where receipts are not served, but not where they are wrong or just did not arrive.
		if b.fault != nil {
			return &Failure{chain.Block(b.Number).String(), b.fault}
		}
		if unanswered(ctx, err) {
			return err
		}
	}
	if rest := lacking(isWhole); len(rest) > 0 {
		if err := p.try(ctx, what(rest), isReady, func(e *endpoint) error { return p.readByHash(ctx, e, lacking(isWhole)) }); err != nil {
			return err
		}
	}
	for _, b := range blocks {
		b.logs = chain.Select(b.logs, filters)
	}
	return nil
}

func (p *Pool) readReceipts(ctx context.Context, e *endpoint, blocks []*block) (firstErr error) {
	receipts, calls := make([][]chain.Receipt, len(blocks)), make([]*rpc.Call, len(blocks))
	for i, b := range blocks {
		calls[i] = rpc.Receipts(b.Hash, &receipts[i])
	}
	if firstErr = e.Do(ctx, calls...); rpc.KindOf(firstErr) == rpc.Unsupported {
		e.noReceipts.Store(true)
	}
	// All roots are computed before any mismatch is judged, since one match shows that the chain's roots recompute.
	mismatches := make([]error, len(blocks))
	for i, b := range blocks {
		if calls[i].Err == nil {
			mismatches[i], b.logs = verify.Receipts(p.preset, b.Header, receipts[i]), verify.Logs(b.Header, receipts[i])
			p.Learn(Traits{Roots: mismatches[i] == nil && len(b.logs) > 0})
		}
	}
	for i, b := range blocks {
		if refusal := calls[i].Err; refusal != nil {
			if b.logs = nil; refusal.Kind == rpc.NotFound || refusal.Kind == rpc.BeyondHead || refusal.Kind == rpc.Pruned {
				b.absentFrom = append(b.absentFrom, e)
			}
			continue
		}
		if b.fault = p.judge(b, receipts[i], mismatches[i]); b.fault != nil {
			b.fault = fmt.Errorf("endpoint %s: %w", e.Name(), b.fault)
			b.logs, firstErr = nil, cmp.Or(firstErr, b.fault)
			continue
		}
		b.hasReceipts, b.endpoint = true, e.Name()
	}
	return firstErr
}

// judge sets how far a block's receipts can be trusted, or returns why they cannot be used.
func (p *Pool) judge(b *block, receipts []chain.Receipt, mismatch error) error {
	if errors.Is(mismatch, verify.ErrMalformed) {
		return mismatch
	}
	if len(receipts) == 0 && mismatch != nil && b.Transactions == nil && !p.preset.UnusableRoots {
		return fmt.Errorf("no receipts for a block that has transactions: %w", mismatch)
	}
	zeroBloom := b.Bloom == chain.Bloom{}
	var badBloom error
	if !p.preset.UnusableBlooms && !zeroBloom {
		badBloom = verify.Bloom(p.preset, b.Header, b.logs)
	}
	if mismatch != nil && !p.preset.UnusableRoots {
		excused := errors.Is(mismatch, verify.ErrUnknownReceiptType) || errors.Is(mismatch, verify.ErrNoPostState) ||
			!p.preset.Known() && !p.Learn(Traits{}).Roots
		if !excused || badBloom != nil && p.bloomsRecompute() {
			return mismatch
		}
	}
	if len(b.logs) > 0 && !zeroBloom && !p.preset.UnusableBlooms {
		p.Learn(Traits{Blooms: badBloom == nil, BadBlooms: badBloom != nil && mismatch == nil})
	}
	system := slices.ContainsFunc(receipts, func(r chain.Receipt) bool { return len(r.Logs) > 0 && p.preset.IsSystemReceipt(b.Header, &r) })
	// A bloom with bits that no receipt explains may stand for logs outside all receipts.
	b.proven = mismatch == nil && badBloom == nil && !system && !p.preset.UnusableRoots
	b.whole = badBloom == nil && !p.preset.MayHideLogs(b.Number)
	return nil
}

// readByHash asks for all of each block's logs. They add to those of its receipts or, without any, must rebuild its bloom.
func (p *Pool) readByHash(ctx context.Context, e *endpoint, blocks []*block) error {
	answers, calls := make([][]chain.Log, len(blocks)), make([]*rpc.Call, len(blocks))
	for i, b := range blocks {
		calls[i] = rpc.BlockLogs(chain.Filter{}, b.Hash, &answers[i])
	}
	firstErr := e.Do(ctx, calls...)
	for i, b := range blocks {
		if calls[i].Err != nil {
			continue
		}
		err := errMayBeUnknown
		// No bloom need contradict an empty answer, and nodes give one for a block that they have not executed or have pruned.
		doubtful := e.verdict().ReceiptsOnly || slices.Contains(b.absentFrom, e) && !verify.HasNoTransactions(b.Header)
		if len(answers[i]) > 0 || b.hasReceipts || !doubtful {
			err = p.addLogs(b, answers[i])
		}
		if err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("endpoint %s, which serves no receipts for it or only part: %w", e.Name(), err))
			continue
		}
		b.whole, b.endpoint = true, cmp.Or(b.endpoint, e.Name())
	}
	return firstErr
}

func (p *Pool) addLogs(b *block, logs []chain.Log) error {
	logs, err := verify.Answer(&chain.Filter{}, chain.Block(b.Number), logs)
	if err != nil {
		return err
	}
	if len(logs) > 0 && logs[0].BlockHash != b.Hash {
		return fmt.Errorf("%w: the logs are of another block at that height", verify.ErrMalformed)
	}
	// The bloom of a block that can have no receipts need not stand for any log.
	bloomTells := b.Bloom != (chain.Bloom{}) && b.ReceiptsRoot != types.EmptyReceiptsHash
	if !b.hasReceipts && bloomTells && !p.preset.UnusableBlooms && !p.Learn(Traits{}).BadBlooms {
		if err := verify.Bloom(p.preset, b.Header, logs); err != nil {
			return err
		}
		p.Learn(Traits{Blooms: true})
	}
	inReceipts := map[chain.Hash]bool{}
	for i := range b.logs {
		inReceipts[b.logs[i].TxHash] = true
	}
	for _, l := range logs {
		if l.BlockTime = b.Time; !inReceipts[l.TxHash] {
			b.logs, b.proven = append(b.logs, l), false
		}
	}
	b.logs, err = verify.Answer(&chain.Filter{}, chain.Block(b.Number), b.logs)
	return err
}
