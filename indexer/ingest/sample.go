package ingest

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

const (
	// sampleGroup blocks are read and tested together.
	sampleGroup = 10
	// draws is how many blocks of a stratum are looked at to find one with logs.
	draws = 3
	// confirmAsks is how often an endpoint is asked again after a wrong answer, since only one of its nodes may be at fault.
	confirmAsks = 4
	// absences is how often an endpoint may fail to answer before another takes over what it has served.
	absences = 3
	// refusals is how often a group's blocks are refused before they count as an obstacle.
	refusals = 3
	// longestAuditPause lies between two tries of blocks that cannot be read.
	longestAuditPause = 10 * time.Minute
)

var (
	errCaught = errors.New("the endpoint was wrong")
	errAbsent = errors.New("it does not answer the audit")
)

// findings is what a sample showed.
type findings struct {
	// wrong is a block in which the endpoint was wrong twice, and right counts those in which it was right.
	wrong *uint64
	right int
	// ours are the blocks with logs that a contract may want, with only those logs.
	ours []chain.Span
	// absent says that it was the endpoint which made the test fail.
	absent bool
}

// test proves a block of each stratum, and asks the endpoint for its logs by range. It tries until it has them all,
// unless the endpoint is gone and another can stand in, or there is an obstacle that the caller would avoid.
func (a *auditor) test(ctx context.Context, strata []chain.Range, avoid func(*obstacle) bool) (found findings, err error) {
	filters := plan.Filters(plan.Streams(a.plan.Contracts), nil)
	var mu, retrying sync.Mutex
	group, ctx := errgroup.WithContext(rpc.WithBudget(ctx, a.Budget))
	group.SetLimit(SampleSize/sampleGroup + 1)
	for part := range slices.Chunk(strata, sampleGroup) {
		group.Go(func() error {
			some, err := a.testGroup(ctx, part, filters)
			if err != nil {
				// One group retries at a time, or blocks that no endpoint has would use up the budget.
				retrying.Lock()
				some, err = a.retest(ctx, part, filters, avoid)
				retrying.Unlock()
			}
			mu.Lock()
			defer mu.Unlock()
			if found.right, found.ours = found.right+some.right, append(found.ours, some.ours...); err != nil || some.wrong == nil {
				return err
			}
			found.wrong = some.wrong
			return errCaught
		})
	}
	defer a.noteObstacles()
	if err := group.Wait(); found.wrong == nil {
		return found, err
	}
	return found, nil
}

func (a *auditor) retest(ctx context.Context, strata []chain.Range, filters []chain.Filter, avoid func(*obstacle) bool) (findings, error) {
	for retry, missed, refused := newBackOff(longestAuditPause), 0, 0; ; {
		found, err := a.testGroup(ctx, strata, filters)
		if err == nil || ctx.Err() != nil {
			return found, ctx.Err()
		}
		if found.absent {
			if missed++; missed >= absences && a.pool.HasStandIn(a.endpoint) {
				return found, errAbsent
			}
		} else if call, ok := errors.AsType[*rpc.Error](err); !ok || call.Refused() {
			o := &obstacle{strata, err}
			if refused++; refused >= refusals && avoid(o) {
				return found, o
			}
		}
		a.note(Auditor+a.endpoint, err)
		if err := await(ctx, time.After(retry.NextBackOff())); err != nil {
			return found, err
		}
	}
}

func (a *auditor) testGroup(ctx context.Context, strata []chain.Range, filters []chain.Filter) (found findings, err error) {
	lease, ctx := a.memory.open(ctx, 0)
	defer lease.close()
	headers, err := a.draw(ctx, strata)
	if err != nil || len(headers) == 0 {
		return found, err
	}
	span, err := a.pool.Blocks(ctx, []chain.Filter{{}}, headers)
	if err != nil {
		return found, err
	}
	var blocks []chain.Span
	for logs := span.Logs; len(logs) > 0; {
		number, count := logs[0].BlockNumber, 0
		for count < len(logs) && logs[count].BlockNumber == number {
			count++
		}
		block := chain.Span{Range: chain.Block(number), Logs: logs[:count], Method: chain.Whole}
		blocks, logs = append(blocks, block), logs[count:]
		if block.Logs = chain.Select(block.Logs, filters); len(block.Logs) > 0 {
			found.ours = append(found.ours, block)
		}
	}
	wrong, right, err := a.pool.Recheck(ctx, a.endpoint, blocks)
	found.right = right
	a.Metrics.AuditBlocks.WithLabelValues(a.endpoint, "right").Add(float64(right))
	a.Metrics.AuditBlocks.WithLabelValues(a.endpoint, "wrong").Add(float64(len(wrong)))
	if len(wrong) == 1 {
		var again []chain.Span
		for i := 0; i < confirmAsks && len(again) == 0 && err == nil; i++ {
			again, _, err = a.pool.Recheck(ctx, a.endpoint, wrong)
		}
		wrong = again
	}
	if len(wrong) > 0 {
		found.wrong = &wrong[0].From
	}
	found.absent = err != nil
	return found, err
}

// draw returns a header from each stratum that may have logs, if it finds one, in order.
func (a *auditor) draw(ctx context.Context, strata []chain.Range) (drawn []chain.Header, err error) {
	strata = slices.Clone(strata)
	offset := rand.Uint64N(1 << 62)
	for round := uint64(0); round < draws && len(strata) > 0; round++ {
		numbers := make([]uint64, len(strata))
		for i, r := range strata {
			numbers[i] = r.From + (offset/uint64(i+1)+round*max(r.Len()/draws, 1))%r.Len()
		}
		headers, err := a.pool.FinalHeaders(ctx, numbers...)
		if err != nil {
			return nil, err
		}
		empty := strata[:0]
		for i, h := range headers {
			last := min(strata[i].Len(), draws) == round+1
			if h.Bloom != (chain.Bloom{}) || last && len(h.Transactions) > 0 { // on some chains logs have no bloom
				drawn = append(drawn, h)
			} else if !last {
				empty = append(empty, strata[i])
			}
		}
		strata = empty
	}
	slices.SortFunc(drawn, func(x, y chain.Header) int { return int(x.Number - y.Number) })
	return drawn, nil
}
