package fetch

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Pending is a transaction that is in no block yet.
type Pending struct {
	Hash  chain.Hash
	From  chain.Address
	To    *chain.Address
	Nonce hexutil.Uint64
	Value hexutil.Big
	Input hexutil.Bytes
}

// SubscribePending passes on the pending transactions of the preferred WebSocket until that or the context ends.
func (p *Pool) SubscribePending(ctx context.Context, notify func(*Pending)) error {
	if err := p.AwaitReady(ctx); err != nil {
		return err
	}
	candidates := p.ranked(func(e *endpoint) bool { return isReady(e) && e.HasSocket() })
	if len(candidates) == 0 {
		return errors.New("no endpoint with a wsURL is ready")
	}
	return candidates[0].Subscribe(ctx, `["newPendingTransactions",true]`, func(result []byte) error {
		if result[0] != '{' {
			return errors.New("it announces hashes, not whole transactions")
		}
		var tx Pending
		err := json.Unmarshal(result, &tx)
		if err == nil {
			notify(&tx)
		}
		return err
	})
}
