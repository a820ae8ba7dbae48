package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

const (
	// The search for earlier logs is given up where it would take more than this.
	mostLogQueries = 128
	longestLogScan = 30 * time.Second
	// unknownFinality is the depth taken as final on a chain with neither a finalized tag nor a preset.
	unknownFinality = 256
)

// start is a block before which the contract has no logs, and how that is known.
type start struct {
	Block uint64
	Why   string
}

// search finds a contract's start. Bisecting its code only suggests a block: a pruned node may answer "0x" for state
// that it has lost, and an address may have held another contract before. So the block is taken only on other evidence.
type search struct {
	client  *rpc.Client
	address chain.Address
	preset  chain.Preset
	head    uint64
}

func (s *search) run(ctx context.Context) (start, error) {
	var code []byte
	if err := s.ask(ctx, rpc.Code(s.address, rpc.AtLatest, &code)); err != nil {
		return start{}, fmt.Errorf("read the contract's code: %w", err)
	}
	if len(code) == 0 {
		return start{}, fmt.Errorf("there is no contract at %s on chain %d as of block %d: check the address, "+
			"and that the endpoint serves the right chain and has caught up with it", s.address, s.preset.ChainID, s.head)
	}
	found := s.deployment(ctx)
	if final := s.finalized(ctx); found.Block > final+1 {
		found = start{final + 1, found.Why + " A reorg could still move that block, so this is the first that is not final."}
	}
	return found, ctx.Err()
}

func (s *search) deployment(ctx context.Context) start {
	first, unreadable := s.firstWithCode(ctx)
	switch {
	case first == 0:
		return start{0, "The endpoint shows the contract's code in block 0 already."}
	case s.createdIn(ctx, first):
		return start{first, fmt.Sprintf("A transaction in block %d deployed the contract.", first)}
	case unreadable != nil:
		return start{0, fmt.Sprintf("The deployment block is not known, since the endpoint does not serve the state of block %d (%s). "+
			"Starting at 0 misses nothing; to save time, take the block from an explorer or an archive node.", first-1, kindOf(unreadable))}
	}
	const advice = " Starting at 0 misses nothing; if you know that the contract was first deployed in that block, start there."
	seen := fmt.Sprintf("The contract's code appears in block %d", first)
	switch earlier, err := s.hasLogsBefore(ctx, first); {
	case earlier:
		return start{0, seen + ", but the address has earlier logs: it was destroyed and deployed again, or the endpoint has lost old state."}
	case err != nil:
		return start{0, fmt.Sprintf("%s, but the endpoint would not search all blocks before that for logs (%s).%s", seen, kindOf(err), advice)}
	case !s.keepsReceiptsBefore(ctx, first):
		return start{0, seen + ", but the endpoint shows no receipts of the oldest blocks, so it may have lost earlier state and logs." + advice}
	}
	return start{first, seen + ", and the address has no earlier logs."}
}

// firstWithCode returns a block with code whose parent shows none, and the error if the parent could not be read.
// It goes on past errors, since a node without old state still knows a recent deployment.
func (s *search) firstWithCode(ctx context.Context) (first uint64, unreadable error) {
	first = uint64(sort.Search(int(s.head), func(number int) bool {
		var code []byte
		if err := s.ask(ctx, rpc.Code(s.address, rpc.AtNumber(uint64(number)), &code)); len(code) == 0 {
			unreadable = err
		}
		return len(code) > 0
	}))
	return first, unreadable
}

// createdIn reports whether one of the block's transactions creates the address itself. Its sender can use that nonce
// only once, so nothing was there before. A factory's child has no such proof.
func (s *search) createdIn(ctx context.Context, number uint64) bool {
	var header chain.Header
	var transactions []chain.Transaction
	return s.ask(ctx, rpc.HeaderByNumber(number, &header)) == nil &&
		s.ask(ctx, rpc.Transactions(header.Hash, &transactions)) == nil &&
		slices.ContainsFunc(transactions, func(tx chain.Transaction) bool {
			return tx.To == nil && crypto.CreateAddress(tx.From, tx.Nonce) == s.address
		})
}

// hasLogsBefore asks for all earlier logs of the address, in ranges as wide as the endpoint takes.
func (s *search) hasLogsBefore(ctx context.Context, number uint64) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, longestLogScan)
	defer cancel()
	filter := chain.Filter{Addresses: []chain.Address{s.address}}
	for rest, width := (chain.Range{To: number - 1}), number; !rest.Empty(); {
		var logs []chain.Log
		blocks := rest.First(width)
		// The header shows that the node has the whole range.
		switch err := s.ask(ctx, rpc.Logs(filter, blocks, &logs), rpc.HeaderByNumber(blocks.To, new(chain.Header))); {
		case err != nil:
			if width /= 2; width*mostLogQueries < rest.Len() {
				return false, err
			}
		case len(logs) > 0:
			return true, nil
		default:
			rest.From = blocks.To + 1
		}
	}
	return false, nil
}

// keepsReceiptsBefore tells an empty history from a pruned one, for which some nodes return no logs and no error.
// Pruning takes the oldest blocks first, so it tries the first of blocks 1, 2, 4 and so on that has transactions.
func (s *search) keepsReceiptsBefore(ctx context.Context, number uint64) bool {
	for sample := uint64(1); ; sample *= 2 {
		var header chain.Header
		if s.ask(ctx, rpc.HeaderByNumber(min(sample, number-1), &header)) != nil {
			return false
		}
		if len(header.Transactions) > 0 {
			var receipts []chain.Receipt
			return s.ask(ctx, rpc.Receipts(header.Hash, &receipts)) == nil && len(receipts) > 0
		}
		if sample >= number-1 {
			return false
		}
	}
}

func (s *search) finalized(ctx context.Context) uint64 {
	var header chain.Header
	if s.ask(ctx, rpc.HeaderByTag(rpc.Finalized, &header)) == nil {
		return header.Number
	}
	return s.head - min(s.head, cmp.Or(s.preset.FinalityDepth, unknownFinality))
}

// ask repeats calls whose failure may pass.
func (s *search) ask(ctx context.Context, calls ...*rpc.Call) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := s.client.Do(ctx, calls...)
		if kind := rpc.KindOf(err); kind != rpc.Unreachable && kind != rpc.RateLimited && kind != rpc.Unknown {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 25 * time.Millisecond, Multiplier: 2, MaxInterval: time.Second}),
		backoff.WithMaxTries(5))
	return err
}

// kindOf names a failure without the provider's words, which do not belong in a manifest.
func kindOf(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return rpc.Timeout.String()
	}
	if kind := rpc.KindOf(err); kind != rpc.Unknown {
		return kind.String()
	}
	return "refused"
}
