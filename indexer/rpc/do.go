package rpc

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	concurrentPieces = 4
	// smallestPiece keeps a few calls in order, such as logs and the header that anchors them, on an
	// endpoint that takes no batches.
	smallestPiece = 8
)

// Do sends the calls in order, in as few requests as the endpoint allows. The pieces of a long list go
// concurrently. It sets every call's Err, and returns the context's error or else the first of those.
//
// Refusals for rate or batch size are retried here. All other retries are the caller's.
func (c *Client) Do(ctx context.Context, calls ...*Call) error {
	if size := max(c.batch.size(), smallestPiece); len(calls) <= size {
		c.send(ctx, calls)
	} else {
		var pieces errgroup.Group
		pieces.SetLimit(concurrentPieces)
		for piece := range slices.Chunk(calls, size) {
			pieces.Go(func() error {
				c.send(ctx, piece)
				return nil
			})
		}
		_ = pieces.Wait()
	}
	for _, call := range calls {
		if call.header != nil && failedAs(NullRound)(call) {
			c.bridge(ctx, call)
		}
	}
	for _, call := range calls {
		if call.Err != nil {
			if err := ctx.Err(); err != nil {
				return err
			}
			return call.Err
		}
	}
	return nil
}

// send makes one request after another. It resumes at the first call that was turned away, which keeps the order.
func (c *Client) send(ctx context.Context, calls []*Call) {
	o := optionsOf(ctx)
	budgets := append(slices.Clip(o.budgets), c.config.Budget)
	sizer := batchSizer{limit: &c.batch}
	progressed, refusals := time.Now(), 0
	for rest := calls; len(rest) > 0; {
		turn, err := c.limiter.admit(ctx, min(len(rest), sizer.size()), o.priority, progressed)
		if err == nil && !charge(budgets, turn.calls, o.priority) {
			c.limiter.withdraw(turn)
			err = &Error{Kind: BudgetSpent}
		}
		if err != nil {
			c.fail(rest, err)
			return
		}
		batch := rest[:turn.calls]
		retryAfter := c.exchange(ctx, batch)
		c.observe(batch)

		limited := countKind(batch, RateLimited)
		c.limiter.settle(turn, limited, retryAfter)
		done := sizer.accepted(batch)
		if limited > 0 {
			done = min(done, slices.IndexFunc(batch, failedAs(RateLimited)))
		}
		if done > 0 {
			rest, progressed, refusals = rest[done:], time.Now(), 0
		} else if limited > 0 {
			// An endpoint may refuse one costly call for ever while it serves others.
			if refusals++; refusals > 3 && time.Since(progressed) > patience {
				c.fail(rest, &Error{Kind: RateLimited})
				return
			}
		}
	}
	sizer.learn(calls)
}

func (c *Client) fail(calls []*Call, err *Error) {
	for _, call := range calls {
		call.reset()
		call.Err = c.named(call.method, err)
	}
}

func (c *Client) observe(calls []*Call) {
	if c.config.Observe != nil {
		for _, call := range calls {
			c.config.Observe(call.method, call.Err)
		}
	}
}

func failedAs(kind Kind) func(*Call) bool {
	return func(call *Call) bool { return call.Err != nil && call.Err.Kind == kind }
}

func countKind(calls []*Call, kind Kind) (n int) {
	for _, call := range calls {
		if failedAs(kind)(call) {
			n++
		}
	}
	return n
}
