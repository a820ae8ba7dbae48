package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/verify"
)

// maxAnswer is the size at which the answer for a range is abandoned for a narrower one.
const maxAnswer = 40 << 20

// ErrFork means that the block which a read was to build on is not canonical for the node that answered.
var ErrFork = errors.New("the chain has forked")

// Query asks for the logs that any of the filters selects in a range.
type Query struct {
	chain.Range
	Filters []chain.Filter
	// Top is set for blocks that are not final: a block that must still be canonical after they have been read.
	Top *chain.Header
	// Room is a slice whose capacity the logs may use.
	Room []chain.Log
	// Untimed leaves the logs' times as the endpoint gave them, which spares a header for each block where it gives none.
	Untimed bool
}

// Answer covers the start of a query's range, and at least one block.
type Answer struct {
	chain.Span
	// Crowded says that it ends early because there were too many logs.
	Crowded bool
}

// Width returns the most blocks worth putting in the next query.
func (p *Pool) Width() uint64 {
	if ranked := p.ranked(servesRanges); len(ranked) > 0 {
		p.turn.Add(^uint64(0)) // that was only a look
		return ranked[0].widths.offer()
	}
	return chain.Forever
}

// Range reads by eth_getLogs, anchored on the header of the last block. It narrows the range until an endpoint
// answers. A single block that all of them refuse, or that has too many logs, is read by block.
func (p *Pool) Range(ctx context.Context, q Query) (answer Answer, err error) {
	var tried []*endpoint
	err = p.try(ctx, q.Range, servesRanges, func(e *endpoint) (err error) {
		tried = append(tried, e)
		last := !slices.ContainsFunc(p.endpoints, func(other *endpoint) bool {
			return !slices.Contains(tried, other) && servesRanges(other) && !other.resting()
		})
		if answer, err = p.narrow(ctx, e, q, last); rpc.KindOf(err) == rpc.Unreachable {
			q.Range = q.First(q.Len() / 2) // a gateway's error page may be about the size
		}
		return err
	})
	if err == nil && !q.Untimed {
		err = p.addTimes(ctx, &answer.Span, q.Top)
	}
	return answer, err
}

func (p *Pool) narrow(ctx context.Context, e *endpoint, q Query, lastResort bool) (Answer, error) {
	q.Range = q.First(e.widths.allow(q.Len()))
	q.Top = cmp.Or(q.Top, p.witness(q.To))
	crowded := false
	for divisor := uint64(2); ; {
		filters, droppedAddresses := e.fit(q.Filters)
		span, err := readRange(ctx, e, q, filters)
		if err == nil {
			e.widths.accepted(q.Len())
			return Answer{span, crowded}, nil
		}
		width := q.Len() / 2
		refusal, refused := errors.AsType[*rpc.Error](err)
		if errors.Is(err, ErrFork) {
			p.times.Purge() // some may have been inferred from a header of the other branch
		}
		switch short, capped := errors.AsType[capError](err); {
		case capped:
			crowded, width = true, min(width, short.lastBlock-q.From)
		case !refused:
			return Answer{}, err
		case refusal.Kind == rpc.FilterTooLarge && e.shorten(filters):
			continue
		case refusal.Kind == rpc.Unsupported && droppedAddresses:
			e.needsAddress.Store(true)
			continue
		case refusal.Kind == rpc.TooManyResults:
			crowded, width, divisor = true, q.Len()/divisor, min(2*divisor, 16)
			if s := refusal.Suggested; s != nil && s.From == q.From && !s.Empty() && s.To < q.To {
				width = s.Len()
			}
		case refusal.Kind == rpc.RangeTooWide, refusal.Kind == rpc.Timeout, refusal.Kind == rpc.Unknown:
			if q.Len() > 1 {
				width = e.widths.refused(q.Len(), refusal.MaxRange, refusal.Kind == rpc.RangeTooWide)
			}
		case e.refusesWidth(ctx, refusal, q.Range, filters):
			width = e.widths.refused(q.Len(), 0, false)
		case refusal.Kind == rpc.Unsupported, refusal.Kind == rpc.FilterTooLarge:
			q.Range = q.First(1)
		default:
			return Answer{}, err
		}
		if q.Len() == 1 && !crowded && !lastResort {
			return Answer{}, fmt.Errorf("endpoint %s refuses even one block's logs", e.Name())
		}
		if q.Len() == 1 {
			span, err := p.oneBlock(ctx, q)
			return Answer{span, crowded}, err
		}
		q.Range = q.First(width)
	}
}

// refusesWidth reports whether a refusal of logs that reads as if it had another cause is about the width after all:
// both ends of the range are served, and the whole is refused again.
func (e *endpoint) refusesWidth(ctx context.Context, refusal *rpc.Error, r chain.Range, filters []chain.Filter) bool {
	if r.Len() == 1 || refusal.Method != rpc.MethodLogs || !refusal.Refused() && refusal.Kind != rpc.BatchTooLarge {
		return false
	}
	ask := func(ranges ...chain.Range) error {
		var calls []*rpc.Call
		for _, f := range filters {
			for _, r := range ranges {
				calls = append(calls, rpc.Logs(f, r, new([]chain.Log)))
			}
		}
		return e.Do(rpc.WithSizeLimit(ctx, maxAnswer), calls...)
	}
	return ask(chain.Block(r.From), chain.Block(r.To)) == nil && rpc.KindOf(ask(r)) == refusal.Kind
}

func (p *Pool) oneBlock(ctx context.Context, q Query) (chain.Span, error) {
	headers, err := p.headersUnder(ctx, q.Top, q.From)
	if err != nil {
		return chain.Span{}, err
	}
	return p.Blocks(ctx, q.Filters, headers)
}

// capError is an answer whose count looks like a hidden limit.
type capError struct{ lastBlock uint64 }

func (capError) Error() string { return "the answer looks cut short" }

func readRange(ctx context.Context, e *endpoint, q Query, filters []chain.Filter) (chain.Span, error) {
	// In this order, a reorg either shows in top or leaves an anchor that the next read finds orphaned.
	var anchor, top chain.Header
	answers := make([][]chain.Log, len(filters))
	calls := []*rpc.Call{rpc.HeaderByNumber(q.To, &anchor)}
	for i := range filters {
		if i == 0 {
			answers[0] = q.Room
		}
		calls = append(calls, rpc.Logs(filters[i], q.Range, &answers[i]))
	}
	if q.Top != nil {
		calls = append(calls, rpc.HeaderByNumber(q.Top.Number, &top))
	}
	ctx = rpc.WithSizeLimit(ctx, maxAnswer)
	err := e.Do(ctx, calls...)
	if q.Top != nil && calls[len(calls)-1].Err == nil && top.Hash != q.Top.Hash {
		return chain.Span{}, ErrFork
	}
	if err != nil {
		return chain.Span{}, err
	}

	span := chain.Span{Range: q.Range, Headers: []chain.Header{anchor}, Endpoint: e.Name(), Method: chain.Ranged}
	for i, logs := range answers {
		count := len(logs)
		if logs, err = verify.Answer(&filters[i], q.Range, logs); err != nil {
			return span, fmt.Errorf("endpoint %s: %w", e.Name(), err)
		}
		if cut, err := e.isCut(ctx, &filters[i], q.Range, logs, count); err != nil {
			return span, err
		} else if cut {
			return span, capError{logs[len(logs)-1].BlockNumber}
		}
		if i == 0 {
			span.Logs = logs
		} else {
			span.Logs = append(span.Logs, logs...)
		}
	}
	if len(filters) > 1 {
		if span.Logs, err = verify.Answer(&chain.Filter{}, q.Range, span.Logs); err != nil {
			return span, fmt.Errorf("endpoint %s: %w", e.Name(), err)
		}
	}
	if n := len(span.Logs); n > 0 && span.Logs[n-1].BlockNumber == q.To && span.Logs[n-1].BlockHash != anchor.Hash {
		return span, fmt.Errorf("endpoint %s: its logs and its header of block %d are of different branches", e.Name(), q.To)
	}
	return span, nil
}
