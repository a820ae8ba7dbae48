package ingest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/store"
)

const (
	// SampleSize blocks with logs catch a loss in 1% of blocks with 95% confidence.
	SampleSize = 300
	// leastSample is for history that is added to a long span. It catches a loss in 10% of those blocks.
	leastSample = 30
	// TrickleEvery is the time between single blocks once the sample is done.
	TrickleEvery = 5 * time.Minute
	// recentBlocks are always in the span, so that an endpoint is tested even where we want no history.
	recentBlocks = 64

	evidence = "its eth_getLogs answer for block %d did not have the logs of that block's receipts"
)

// auditor tests the range answers of one endpoint against proven blocks: by asking it, and by looking at what was stored.
type auditor struct {
	*Ingester
	endpoint string
	// waiting are sampled blocks with logs of ours, which hold up the checkpoints until they have been stored and compared.
	waiting []*sample
	// due fires when the obstacles are to be tried again.
	obstacles []*obstacle
	due       <-chan time.Time
	retry     *backoff.ExponentialBackOff
}

type sample struct {
	chain.Span
	// contracts have not been compared yet.
	contracts []*plan.Contract
	vouched   bool
}

func (a *auditor) run(ctx context.Context) error {
	trickle := time.NewTicker(TrickleEvery)
	defer trickle.Stop()
	a.retry = newBackOff(longestAuditPause)
	for {
		l := a.store.Ledger()
		served, span := a.survey(l)
		var err error
		if l.Audit(a.endpoint).MissingLogs != "" {
			if a.waiting = nil; len(a.obstacles) > 0 {
				a.setObstacles(nil)
			}
		} else if todo := a.unaudited(l, span); len(a.unaudited(l, served)) > 0 {
			size := max(SampleSize*todo.Len()/span.Len(), leastSample)
			err = a.audit(ctx, strata(todo, size), todo.Plus(chain.Onward(l.Final.Number+1)), a.canAvoid)
		}
		if o, ok := errors.AsType[*obstacle](err); ok {
			a.setObstacles(append(a.obstacles, o))
			continue
		}
		if err == nil {
			err = a.compare(ctx)
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.Outdated():
		case <-a.due:
			if err := a.retryObstacles(ctx); err != nil {
				return err
			}
		case <-trickle.C:
			if len(served) == 0 {
				continue
			}
			// Half of the trickle goes to new blocks, since an endpoint can go bad at any time.
			block := span.At(span.Len() - 1 - rand.N(min(span.Len(), []uint64{recentBlocks, chain.Forever}[rand.N(2)])))
			// Nothing waits for this block, so one that the nodes have pruned since it was stored is passed over.
			err := a.audit(ctx, []chain.Range{chain.Block(block)}, nil, func(*obstacle) bool { return true })
			if _, unserved := errors.AsType[*obstacle](err); err != nil && !unserved {
				return err
			}
		}
	}
}

// survey returns the blocks that rest on the endpoint's range answers, and the final blocks that it may be asked for.
func (a *auditor) survey(l *store.Ledger) (served, span chain.Ranges) {
	var all, wanted []chain.Range
	for _, c := range a.unhindered(l) {
		account := l.Account(c)
		wanted = append(wanted, account.Wanted)
		blocks := account.Blocks(func(v store.Cover) bool { return v.Method == chain.Ranged && v.Endpoint == a.endpoint && !v.Doubted })
		all = append(all, blocks.Within(account.Wanted)...)
	}
	wanted = append(wanted, chain.Onward(l.Final.Number-min(l.Final.Number, recentBlocks)))
	return chain.RangesOf(all...), chain.RangesOf(wanted...).Within(chain.Range{To: l.Final.Number})
}

func (a *auditor) unaudited(l *store.Ledger, blocks chain.Ranges) chain.Ranges {
	cuts := slices.Clone(l.Audit(a.endpoint).Audited)
	for _, s := range a.waiting {
		cuts = append(cuts, s.Range)
	}
	return blocks.Minus(cuts...)
}

// strata cuts blocks into about so many ranges, from each of which one block is drawn. Each end has a range of its own.
func strata(blocks chain.Ranges, count uint64) (all []chain.Range) {
	for _, r := range blocks {
		all = append(all, chain.Block(r.From))
		inner := chain.Range{From: r.From + 1, To: max(r.To, 1) - 1}
		parts := min((count*r.Len()+blocks.Len()-1)/blocks.Len(), inner.Len())
		for i := range parts {
			all = append(all, chain.Range{From: inner.From + i*inner.Len()/parts, To: inner.From + (i+1)*inner.Len()/parts - 1})
		}
		if r.To > r.From {
			all = append(all, chain.Block(r.To))
		}
	}
	return all
}

// audit tests a block of each stratum and, if all is well, vouches for the blocks that they stand for.
func (a *auditor) audit(ctx context.Context, strata []chain.Range, blocks chain.Ranges, avoid func(*obstacle) bool) error {
	found, err := a.test(ctx, strata, avoid)
	if errors.Is(err, errAbsent) {
		a.Log.Warn("endpoint cannot be audited; what it served unchecked will be read from another", "endpoint", a.endpoint)
		return a.store.Withdraw(ctx, a.endpoint)
	}
	if err != nil {
		return err
	}
	if found.wrong != nil {
		return a.blame(ctx, map[string]uint64{a.endpoint: *found.wrong})
	}
	l := a.store.Ledger()
	var held []chain.Range
	for _, span := range found.ours {
		s := &sample{Span: span, contracts: slices.DeleteFunc(slices.Clone(a.plan.Contracts), func(c *plan.Contract) bool {
			return !l.Account(c).Wanted.Has(span.From)
		})}
		if len(s.contracts) > 0 {
			a.waiting, held = append(a.waiting, s), append(held, s.Range)
		}
	}
	return a.store.Vouch(ctx, a.endpoint, blocks.Minus(held...), found.right)
}

// compare checks the waiting samples whose blocks have been stored since.
func (a *auditor) compare(ctx context.Context) error {
	l := a.store.Ledger()
	var mu sync.Mutex
	var passed []chain.Range
	lost := map[string]uint64{}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for _, s := range a.waiting {
		batch := &store.Batch{Span: s.Span}
		s.contracts = slices.DeleteFunc(s.contracts, func(c *plan.Contract) bool {
			cover, stored := l.Account(c).CoverOf(s.From)
			if stored && cover.Method == chain.Ranged {
				batch.Contracts = append(batch.Contracts, c)
			}
			if stored && !s.vouched {
				s.vouched, passed = true, append(passed, s.Range)
			}
			return stored
		})
		if len(batch.Contracts) > 0 {
			group.Go(func() error {
				err := a.store.Compare(groupCtx, batch)
				mu.Lock()
				defer mu.Unlock()
				maps.Copy(lost, batch.Outcome.Lost)
				return err
			})
		}
	}
	a.waiting = slices.DeleteFunc(a.waiting, func(s *sample) bool { return len(s.contracts) == 0 })
	if err := group.Wait(); err != nil {
		return err
	}
	if err := a.blame(ctx, lost); err != nil || len(passed) == 0 {
		return err
	}
	return a.store.Vouch(ctx, a.endpoint, chain.RangesOf(passed...), 0)
}

// blame stops asking endpoints for ranges after each has been wrong in a block, and has what they served read again.
func (in *Ingester) blame(ctx context.Context, lost map[string]uint64) error {
	for endpoint, block := range lost {
		if in.store.Ledger().Audit(endpoint).MissingLogs != "" {
			continue
		}
		in.pool.SetMissingLogs(endpoint, true)
		in.Log.Error("endpoint is missing logs; what it served will be read again", "endpoint", endpoint, "reason", "MissingLogs", "block", block)
		if err := in.store.Distrust(ctx, endpoint, fmt.Sprintf(evidence, block)); err != nil {
			return err
		}
	}
	return nil
}

// Pardon lets an endpoint that was missing logs serve ranges again, if it is now right in the block where it was caught
// and in a new sample. Otherwise it returns what is wrong.
func (in *Ingester) Pardon(ctx context.Context, endpoint string) (wrong string, err error) {
	if err := await(ctx, in.verified); err != nil {
		return "", err
	}
	a, l := &auditor{Ingester: in, endpoint: endpoint}, in.store.Ledger()
	var caught uint64
	_, _ = fmt.Sscanf(l.Audit(endpoint).MissingLogs, evidence, &caught) // the sample alone will do
	_, span := a.survey(l)
	for _, strata := range [][]chain.Range{{chain.Block(min(caught, l.Final.Number))}, strata(span, SampleSize)} {
		switch found, err := a.test(ctx, strata, func(*obstacle) bool { return false }); {
		case errors.Is(err, errAbsent):
			return err.Error(), nil
		case err != nil:
			return "", err
		case found.wrong != nil:
			return fmt.Sprintf(evidence, *found.wrong), nil
		}
	}
	in.pool.SetMissingLogs(endpoint, false)
	return "", in.store.Pardon(ctx, endpoint)
}
