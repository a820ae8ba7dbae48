package pools

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common/lru"
	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

const (
	// A node works through a request's calls one by one, so several small requests are faster than one.
	callsPerRequest, requestsAtOnce = 3, 16
	// smallestPart is the number of reads that any node has the gas and the time for.
	smallestPart = 16
	// recentReadings is how many ends of spans are remembered.
	recentReadings = 4
)

// Reader reads pools from the chain. It is safe for concurrent use.
type Reader struct {
	Endpoints *fetch.Pool

	plan      *plan.Pools
	blockTime time.Duration
	logChunk  uint64
	// keeper, if there is one, keeps the readings at the ends of hours. recent has those at the ends of other spans.
	keeper *Keeper
	recent *lru.Cache[chain.Hash, dex.States]

	following sync.Mutex
	followed  tickReading
}

// NewReader makes no call. logChunk is the most blocks in one request for logs.
func NewReader(endpoints *fetch.Pool, pools *plan.Pools, preset chain.Preset, logChunk uint64) *Reader {
	return &Reader{
		Endpoints: endpoints, plan: pools, blockTime: preset.BlockTime, logChunk: logChunk,
		recent: lru.NewCache[chain.Hash, dex.States](recentReadings),
	}
}

// Call answers reads at a block, by hash and only while that is canonical, in one eth_call for several hundred.
func (r *Reader) Call(ctx context.Context, at chain.Header, reads []*dex.Read) error {
	ask := func(b dex.Batch, out *[]byte) *rpc.Call { return rpc.Create(b.Code(), rpc.AtCanonical(at.Hash), out) }
	return callEach(ctx, r, at, dex.Batches(reads), ask, dex.Batch.Take)
}

// callEach makes an eth_call for each part, and for the halves of one that runs out of gas or of time.
func callEach[P ~[]T, T any](ctx context.Context, r *Reader, at chain.Header, parts []P, ask func(P, *[]byte) *rpc.Call, take func(P, []byte) bool) error {
	what := "the pools' state at " + chain.Block(at.Number).String()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for request := range slices.Chunk(parts, callsPerRequest) {
		group.Go(func() error {
			outputs, calls := make([][]byte, len(request)), make([]*rpc.Call, len(request))
			for i, part := range request {
				calls[i] = ask(part, &outputs[i])
			}
			err := r.Endpoints.Do(ctx, what, calls...)
			if rpc.KindOf(err) == rpc.Timeout {
				err = nil // each call has its own
			}
			for i := 0; i < len(request) && err == nil; i++ {
				switch part := request[i]; {
				case calls[i].Err != nil && len(part) > smallestPart:
					err = callEach(ctx, r, at, []P{part[:len(part)/2], part[len(part)/2:]}, ask, take)
				case calls[i].Err != nil:
					err = &fetch.Failure{What: what, Err: calls[i].Err}
				case !take(part, outputs[i]):
					err = &fetch.Failure{What: what, Err: errors.New("eth_call did not return what its code does")}
				}
			}
			return err
		})
	}
	return group.Wait()
}

// States reads pools at a block, by hash and only while that is canonical. It takes a call for about 120 pools, and
// walks the ticks of those on Uniswap v4.
func (r *Reader) States(ctx context.Context, at chain.Header, pools []*dex.Pool) (dex.States, error) {
	return r.statesWith(ctx, at, pools, map[dex.ID]dex.Ticks{})
}

// bareStates is States without the balances on Uniswap v4.
func (r *Reader) bareStates(ctx context.Context, at chain.Header, pools []*dex.Pool) (dex.States, error) {
	var reads []*dex.Read
	results := make([]func() *dex.State, len(pools))
	for i, p := range pools {
		var own []*dex.Read
		own, results[i] = p.StateReads()
		reads = append(reads, own...)
	}
	if err := r.Call(ctx, at, reads); err != nil {
		return nil, err
	}
	states := dex.States{}
	for i, p := range pools {
		if state := results[i](); state != nil {
			states[p.ID] = state
		}
	}
	return states, nil
}

// Prices values tokens at a reading.
func (r *Reader) Prices(pools []*dex.Pool, states dex.States) dex.Prices {
	return dex.NewPrices(r.plan.Stablecoins, pools, states)
}

// lacksState reports whether a read failed in a way that waiting does not mend.
func lacksState(err error) bool {
	kind := rpc.KindOf(err)
	return kind == rpc.Pruned || kind == rpc.Unsupported || kind == rpc.Auth
}

// events returns the pools' events in a range, by pool and in order. top must be canonical after each request.
func (r *Reader) events(ctx context.Context, blocks chain.Range, filters []chain.Filter, top chain.Header) (map[dex.ID][]dex.Event, error) {
	var mu sync.Mutex
	events := map[dex.ID][]dex.Event{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for ; !blocks.Empty() && len(filters) > 0; blocks.From += r.logChunk {
		rest := blocks.First(r.logChunk)
		group.Go(func() error {
			for !rest.Empty() {
				span, err := r.logs(ctx, rest, filters, top)
				if err != nil {
					return err
				}
				mu.Lock()
				for i := range span.Logs {
					if e, ok := dex.Decode(&span.Logs[i]); ok {
						events[e.Pool] = append(events[e.Pool], e)
					}
				}
				mu.Unlock()
				rest.From = span.To + 1
			}
			return nil
		})
	}
	err := group.Wait()
	putInOrder(events)
	return events, err
}

// logs reads the start of a range.
func (r *Reader) logs(ctx context.Context, blocks chain.Range, filters []chain.Filter, top chain.Header) (chain.Span, error) {
	if r.Endpoints.ServesRanges() {
		answer, err := r.Endpoints.Range(ctx, fetch.Query{Range: blocks, Filters: filters, Top: &top, Untimed: true})
		return answer.Span, err
	}
	const blocksAtOnce = 16
	headers, err := r.Endpoints.Branch(ctx, blocks.First(blocksAtOnce), &top)
	if err != nil {
		return chain.Span{}, err
	}
	return r.Endpoints.Blocks(ctx, filters, headers)
}

// putInOrder also drops the repeats of a log that two contracts store.
func putInOrder(events map[dex.ID][]dex.Event) {
	for id, list := range events {
		slices.SortFunc(list, dex.Compare)
		events[id] = slices.CompactFunc(list, func(a, b dex.Event) bool { return dex.Compare(a, b) == 0 })
	}
}

// keep returns a new list of the pools that pass a test.
func keep(pools []*dex.Pool, test func(*dex.Pool) bool) []*dex.Pool {
	return slices.DeleteFunc(slices.Clone(pools), func(p *dex.Pool) bool { return !test(p) })
}
