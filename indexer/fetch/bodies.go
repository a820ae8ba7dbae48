package fetch

import (
	"context"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// Complete asks again for a block's transactions or receipts, after an answer that lacked some. missing returns those
// that the call's answer lacks. Only system transactions may be, which the block does not list.
func (p *Pool) Complete(ctx context.Context, what any, block chain.Hash, call *rpc.Call, missing func() []chain.Hash) error {
	return p.try(ctx, what, isReady, func(e *endpoint) error {
		var h chain.Header
		if err := e.Do(ctx, rpc.HeaderByHash(block, &h), call); err != nil {
			return err
		}
		gutted := len(h.Transactions) == 0 && h.ReceiptsRoot != types.EmptyReceiptsHash && !p.preset.UnusableRoots
		for _, tx := range missing() {
			if gutted || slices.Contains(h.Transactions, tx) {
				return fmt.Errorf("endpoint %s left out transaction %s", e.Name(), tx)
			}
		}
		return nil
	})
}
