package fetch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// keptTimes is more blocks than any preset has above its final one.
const keptTimes = 1 << 16

type blockID struct {
	number uint64
	hash   chain.Hash
}

// stamp is a block with its time, which is 0 while unknown.
type stamp struct {
	blockID
	time uint64
}

// addTimes finds the times of the blocks whose logs came without one, or with one that cannot be right.
// top is set for a provisional span, whose times are kept for its second reading.
func (p *Pool) addTimes(ctx context.Context, span *chain.Span, top *chain.Header) error {
	anchor := span.Headers[len(span.Headers)-1]
	end := stamp{blockID{anchor.Number, anchor.Hash}, anchor.Time}
	if top != nil {
		p.times.Add(end.blockID, end.time)
	}
	untimed := false
	for i := range span.Logs {
		switch l := &span.Logs[i]; {
		case l.BlockNumber == anchor.Number:
			l.BlockTime = anchor.Time
		case l.BlockTime == 0 || l.BlockTime > anchor.Time:
			l.BlockTime, untimed = 0, true
		}
	}
	if !untimed {
		return nil
	}

	stamps := append(p.stampsBelow(span, top), end)
	for wanted := bisect(stamps); len(wanted) > 0; wanted = bisect(stamps) {
		if err := p.readStamps(ctx, span, wanted); err != nil {
			return err
		}
	}
	slices.SortFunc(span.Headers, func(a, b chain.Header) int { return cmp.Compare(a.Number, b.Number) })
	for i, rest := 0, stamps; i < len(span.Logs); i++ {
		for rest[0].number < span.Logs[i].BlockNumber {
			rest = rest[1:]
		}
		span.Logs[i].BlockTime = rest[0].time
	}
	for i := 0; top != nil && i < len(stamps); i++ {
		p.times.Add(stamps[i].blockID, stamps[i].time)
	}
	return nil
}

// stampsBelow lists the blocks with logs below a span's last, after the block that the span builds on if its time is known.
func (p *Pool) stampsBelow(span *chain.Span, top *chain.Header) (stamps []stamp) {
	add := func(id blockID, time uint64) {
		if time == 0 {
			time, _ = p.times.Get(id)
		}
		stamps = append(stamps, stamp{id, time})
	}
	if top != nil && top.Number < span.From && p.times.Contains(blockID{top.Number, top.Hash}) {
		add(blockID{top.Number, top.Hash}, 0)
	}
	for i := range span.Logs {
		l := &span.Logs[i]
		if l.BlockNumber < span.To && (i == 0 || l.BlockNumber != span.Logs[i-1].BlockNumber) {
			add(blockID{l.BlockNumber, l.BlockHash}, l.BlockTime)
		}
	}
	return stamps
}

// bisect fills in the blocks that lie between two of one second, since a chain's time never runs backwards, and returns
// those to read next. The last block's time must be known.
func bisect(stamps []stamp) (wanted []*stamp) {
	if stamps[0].time == 0 {
		return []*stamp{&stamps[0]}
	}
	for low, high := 0, 1; high < len(stamps); high++ {
		if stamps[high].time == 0 {
			continue
		}
		from, to, between := stamps[low].time, stamps[high].time, stamps[low+1:high]
		low = high
		// Where each has a second of its own, halving would only add round trips.
		scattered := to < from || to-from > uint64(len(between))
		for i := range between {
			switch {
			case from == to:
				between[i].time = from
			case scattered || i == len(between)/2:
				wanted = append(wanted, &between[i])
			}
		}
	}
	return wanted
}

// readStamps reads the blocks' headers, and adds them to the span.
func (p *Pool) readStamps(ctx context.Context, span *chain.Span, stamps []*stamp) error {
	headers, calls := make([]chain.Header, len(stamps)), make([]*rpc.Call, len(stamps))
	for i, s := range stamps {
		calls[i] = rpc.HeaderByHash(s.hash, &headers[i])
	}
	if err := p.Do(ctx, "the times of "+span.String(), calls...); err != nil {
		return err
	}
	for i, s := range stamps {
		if s.time = max(headers[i].Time, 1); headers[i].Number != s.number {
			return &Failure{span.String(), fmt.Errorf("endpoint %s gave a log of block %d the hash of another height", span.Endpoint, s.number)}
		}
	}
	span.Headers = append(span.Headers, headers...)
	return nil
}
