package fetch

import (
	"context"
	"sort"
	"sync/atomic"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/verify"
)

// smallestCap is the fewest logs at which a node is thought to end an answer without saying so.
const smallestCap = 20

// counts learns whether an endpoint ends its answers at some number of logs.
type counts struct {
	// longest is the most logs that it has sent, and limit the number at which it has been seen to stop.
	longest, limit atomic.Int64
}

// isCut reports whether an answer may lack its end. count is its length as sent, and logs are in order.
// No limit lies below the longest answer so far, so only one of that length costs a call, for the blocks at its end.
// So does a shorter one with a likely limit's count, in case the nodes behind the endpoint differ.
func (e *endpoint) isCut(ctx context.Context, filter *chain.Filter, r chain.Range, logs []chain.Log, count int) (bool, error) {
	longest, suspect := e.counts.longest.Load(), e.mayBeCut(count)
	switch {
	case suspect && (int64(count) >= longest || logs[0].BlockNumber == logs[len(logs)-1].BlockNumber):
		return true, nil
	case !suspect && int64(count) < max(longest, smallestCap):
		return false, nil
	}
	r.From = logs[len(logs)-1].BlockNumber
	have := len(logs) - sort.Search(len(logs), func(i int) bool { return logs[i].BlockNumber >= r.From })
	if have == len(logs) { // that block alone would be cut at the same place
		r.From, have = r.From+1, 0
	}
	if r.Empty() {
		return false, nil
	}
	var end []chain.Log
	err := e.Do(ctx, rpc.Logs(*filter, r, &end))
	if err == nil {
		end, err = verify.Answer(filter, r, end)
	}
	if err != nil {
		return false, err
	}
	if len(end) > have {
		e.counts.limit.Store(int64(count))
	}
	e.counts.longest.Store(max(longest, int64(count))) // a race can only lower it, which costs a call
	return len(end) > have, nil
}

// mayBeCut reports whether a count is a likely limit, or the known one.
func (e *endpoint) mayBeCut(count int) bool {
	return verify.LooksCapped(count) || count > 0 && int64(count) == e.counts.limit.Load()
}
