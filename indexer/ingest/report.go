package ingest

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/rpc"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// The parts that can have a problem. Each auditor's name is Auditor and its endpoint's.
const (
	Follower = "follower"
	Gaps     = "unfinalized blocks"
	Backfill = "backfill"
	Auditor  = "audit of "
	Upkeep   = "upkeep"
)

// Report is how a run stands, beyond what the ledger says.
type Report struct {
	// Tip is the newest block seen, and CaughtUp the last time that the follower had reached it, less the head depth.
	Tip      uint64
	CaughtUp time.Time
	// BlockTime has been measured, or is 0.
	BlockTime time.Duration
	// Problems has what each part is failing at, until it next succeeds.
	Problems map[string]Problem
}

// Problem is fit for status: it holds no secret and none of a provider's words.
type Problem struct {
	Reason, Message string
	logged          time.Time
}

// Report returns how the run stands.
func (in *Ingester) Report() Report {
	in.mu.Lock()
	defer in.mu.Unlock()
	report := in.report
	report.Problems = maps.Clone(in.problems)
	return report
}

// passing reports whether a later attempt may succeed with the ledger that we have.
func passing(err error) bool {
	_, failed := errors.AsType[*fetch.Failure](err)
	return failed || errors.Is(err, store.ErrStale)
}

// unread reports whether it was the endpoints that failed.
func unread(ctx context.Context, err error) bool {
	_, failed := errors.AsType[*fetch.Failure](err)
	return failed && ctx.Err() == nil
}

// note records how a part's last attempt ended.
func (in *Ingester) note(part string, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if err == nil {
		delete(in.problems, part)
		return
	}
	if errors.Is(err, store.ErrStale) {
		return
	}
	problem := Problem{Reason: "DatabaseError", Message: store.Describe(err), logged: in.problems[part].logged}
	if failure, ok := errors.AsType[*fetch.Failure](err); ok {
		problem.Reason, problem.Message = "ReadFailed", failure.Summary()
		if rpc.KindOf(err) == rpc.BudgetSpent {
			problem.Reason = "BudgetSpent"
		}
	} else if _, ok := errors.AsType[*store.SpecError](err); ok {
		problem.Reason = "InvalidSpec"
	}
	if time.Since(problem.logged) > 10*time.Second {
		problem.logged = time.Now()
		in.Log.Warn("will try again", "part", part, "error", err)
	}
	in.problems[part] = problem
}

func newBackOff(longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 25 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: longest}
}
