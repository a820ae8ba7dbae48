// Package probe finds out whether an endpoint fails closed: whether, asked for logs of blocks that it does not
// have, it answers with an error and not with the part that it has.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/chainindexer/chainindexer/indexer/rpc"
)

const (
	defaultRounds    = 20
	defaultOvershoot = 50
	// A probe gives up after this many waves of rounds in a row, or this long, without a conclusive round.
	mostFruitless    = 10
	longestFruitless = 20 * time.Second
	// smallestRetry keeps the last missing round from failing again and again by bad luck.
	smallestRetry = 4
	retryPause    = 40 * time.Millisecond
)

// Options says what to require of the endpoint.
type Options struct {
	// ChainID is the chain that it must serve, or 0 for any.
	ChainID uint64
	// ByBlock asks about a made-up block hash instead of a range.
	ByBlock bool
	// Rounds is how many conclusive rounds are needed, 20 by default.
	Rounds int
}

// probe is the state of one Run.
type probe struct {
	Result
	client  *rpc.Client
	options Options

	// lowest is the lowest head of the last wave. Controls end there, so that lagging nodes can pass them.
	lowest    uint64
	overshoot uint64
	// capped is set once a narrower control has cured a refusal.
	capped bool
	// overtaken counts the waves in which the head turned out to have reached what was asked for.
	overtaken int
	// spurned counts the waves in a row whose controls were refused.
	spurned int
	// obstacle is why the last inconclusive round proved nothing.
	obstacle error
}

// Run probes the endpoint. An honest one takes three round trips and 82 calls; with one round, two and 6.
func Run(ctx context.Context, client *rpc.Client, options Options) Result {
	if options.Rounds <= 0 {
		options.Rounds = defaultRounds
	}
	p := &probe{client: client, options: options, overshoot: defaultOvershoot}
	p.Reason, p.Message = p.verdict(ctx)
	p.Ready, p.Time = p.Reason == FailClosed, time.Now()
	return p.Result
}

func (p *probe) verdict(ctx context.Context) (reason, message string) {
	if err := p.identify(ctx); err != nil {
		return unidentified(err)
	}
	if want := p.options.ChainID; want != 0 && p.ChainID != want {
		return WrongChain, fmt.Sprintf("The endpoint serves chain %d, not chain %d. Correct its URL or chainId.", p.ChainID, want)
	}
	p.runRounds(ctx)
	if p.Answered > 0 && p.options.ByBlock && !p.ReceiptsOnly {
		p.tryReceipts(ctx)
	}
	switch {
	case p.Answered > 0 && p.options.ByBlock:
		return FailOpen, "Asked about a made-up block hash, the endpoint answered as if the block were empty instead of " +
			"with an error, so logs could go missing unnoticed. Upgrade the node or use another endpoint."
	case p.Answered > 0:
		return FailOpen, "Asked for logs past its head, the endpoint answered with the part that it has instead of an " +
			"error, so logs could go missing unnoticed. Use another endpoint, or set `readBy: Block` on this one, which " +
			"never asks it for a range. For a local node that mines on demand, set `headDepth: 0` too."
	case p.Refused < p.options.Rounds:
		return Inconclusive, inconclusive(cmp.Or(ctx.Err(), p.obstacle))
	case p.ReceiptsOnly:
		return FailClosed, "The endpoint refuses requests for the receipts of a block that it does not have."
	case p.options.ByBlock:
		return FailClosed, "The endpoint refuses requests for a block that it does not have."
	}
	return FailClosed, "The endpoint refuses requests for logs past its head."
}

// tryReceipts probes again with receipts alone, which prove a block whatever eth_getLogs makes of an unknown hash.
func (p *probe) tryReceipts(ctx context.Context) {
	again := &probe{Result: Result{ChainID: p.ChainID, Head: p.Head, ReceiptsOnly: true}, client: p.client, options: p.options, lowest: p.lowest}
	if again.runRounds(ctx); again.Answered == 0 && rpc.KindOf(again.obstacle) != rpc.Unsupported {
		*p = *again
	}
}

// identify reads the chain id and the head.
func (p *probe) identify(ctx context.Context) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := p.client.Do(ctx, rpc.ChainID(&p.ChainID), rpc.BlockNumber(&p.Head))
		if kind := rpc.KindOf(err); kind == rpc.Auth || kind == rpc.BudgetSpent {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: retryPause, Multiplier: 1.3, MaxInterval: time.Second}),
		backoff.WithMaxTries(mostFruitless), backoff.WithMaxElapsedTime(longestFruitless))
	p.lowest = p.Head
	return err
}

// runRounds starts with a single round, which shows whether the overshoot fits before the others are spent.
func (p *probe) runRounds(ctx context.Context) {
	size, fruitless, progressed := 1, 0, time.Now()
	for {
		before := p.Refused + p.Answered
		p.wave(ctx, size)
		conclusive := p.Refused + p.Answered
		if fruitless++; conclusive > before {
			fruitless, progressed = 0, time.Now()
		}
		if conclusive >= p.options.Rounds || fruitless == mostFruitless || time.Since(progressed) > longestFruitless {
			return
		}
		switch {
		case p.racing():
			size = 1 // each round then starts from the head that the one before it read
		case conclusive == 0:
			size = min(fruitless, smallestRetry, p.options.Rounds)
		case fruitless > 0:
			size = max(p.options.Rounds-conclusive, smallestRetry)
		default:
			size = p.options.Rounds - conclusive
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Duration(max(fruitless-1, 0)) * retryPause):
		}
	}
}

// racing reports whether the chain outruns the rounds. To be overtaken once only shows that the first head
// came from a lagging node.
func (p *probe) racing() bool { return p.overtaken > 1 }

var (
	errOvertaken = errors.New("the chain grew past the blocks asked for before the answer could be judged")
	errNoBlocks  = errors.New("the chain is too short for a request of the same width below its head")
)

func unidentified(err error) (reason, message string) {
	switch kind := rpc.KindOf(err); {
	case kind == rpc.RateLimited || kind == rpc.BudgetSpent || errors.Is(err, context.Canceled):
		return Inconclusive, inconclusive(err)
	case kind == rpc.Auth:
		return Unreachable, fmt.Sprintf("The endpoint denied access (%s). Check the key in its URL or headers, and the plan's quota.", describe(err))
	}
	return Unreachable, fmt.Sprintf("The endpoint did not give its chain id and head (%s). Check its URL, and that it is up and can be reached from here.", describe(err))
}

func inconclusive(obstacle error) string {
	advice := "Probe again later. If it persists, use another endpoint or try `readBy: Block`."
	switch rpc.KindOf(obstacle) {
	case rpc.RateLimited:
		advice = "Probe again later, or set `maxRequestsPerSecond` to what the plan allows."
	case rpc.BudgetSpent:
		advice = "Raise `callsPerDay`, or wait for the next UTC day."
	}
	return fmt.Sprintf("Too few rounds proved anything (%s). %s", describe(obstacle), advice)
}

func describe(err error) string {
	if failure, ok := errors.AsType[*rpc.Error](err); ok {
		return failure.Summary()
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return "the probe was cut short"
	}
	return err.Error()
}
