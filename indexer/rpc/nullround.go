package rpc

import (
	"context"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// longestNullRun is how many heights in a row may have no block, and nullStep how many are looked at in one request.
const longestNullRun, nullStep = 2880, 4

// bridge answers a call for the header at a height that has no block, as Filecoin's null rounds have none. It gives an
// empty block under the hash of the last one below, so that parent hashes still link every height to the next.
func (c *Client) bridge(ctx context.Context, call *Call) {
	for next := call.height; next > 0 && call.height-next < longestNullRun; {
		headers := make([]chain.Header, min(nullStep, next))
		calls := make([]*Call, len(headers))
		for i := range calls {
			next--
			calls[i] = HeaderByNumber(next, &headers[i])
		}
		c.send(ctx, calls)
		for i, below := range headers {
			if failedAs(NullRound)(calls[i]) {
				continue
			}
			if call.Err = calls[i].Err; call.Err == nil {
				*call.header = chain.Header{Number: call.height, Time: below.Time, Hash: below.Hash, Parent: below.Hash, Transactions: []chain.Hash{}}
			}
			return
		}
	}
}
