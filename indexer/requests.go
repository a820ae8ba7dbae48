package indexer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/ingest"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// needsQuiet reports whether a request must wait until nothing else is writing.
func needsQuiet(r store.Request) bool { return r.Kind != store.Verify && r.Kind != store.Reprobe }

func (s *session) serveQuietRequests(ctx context.Context) error {
	requests, err := s.store.Pending(ctx)
	if err != nil {
		return err
	}
	for _, r := range requests {
		if !needsQuiet(r) {
			continue
		}
		outcome, err := s.serve(ctx, r)
		if err := s.answer(ctx, r, outcome, err); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) answer(ctx context.Context, r store.Request, outcome string, err error) error {
	failure, unread := errors.AsType[*fetch.Failure](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case unread:
		outcome = failure.Summary()
	case store.Refused(err):
		outcome = store.Describe(err)
	case err != nil:
		return err
	}
	s.Log.Info("answered a request", "kind", r.Kind, "outcome", outcome, "failed", err != nil)
	return s.store.Answer(ctx, r.ID, outcome, err != nil)
}

func refusal(format string, args ...any) error {
	return &store.SpecError{Message: fmt.Sprintf(format, args...)}
}

func (s *session) serve(ctx context.Context, r store.Request) (string, error) {
	switch r.Kind {
	case store.Rewind:
		if r.To == nil {
			return "", refusal("a rewind needs the last block to keep")
		}
		return s.rewind(ctx, *r.To)
	case store.Rebuild:
		c := s.setup.plan.Contract(r.Name)
		if c == nil {
			return "", refusal("the spec has no contract %s", r.Name)
		}
		if err := s.store.Invalidate(ctx, c); err != nil {
			return "", err
		}
		return fmt.Sprintf("contract %s is being decoded anew from its raw logs; its views change over when that is done", r.Name), nil
	case store.Drop:
		return fmt.Sprintf("dropped contract %s", r.Name), s.store.Drop(ctx, r.Name)
	}
	return "", refusal("this version does not know the request %s", r.Kind)
}

func (s *session) rewind(ctx context.Context, to uint64) (string, error) {
	l := s.store.Ledger()
	if !l.Started || to >= l.Top.Number {
		return "", refusal("nothing is stored above block %d", to)
	}
	if err := s.setup.pool.AwaitReady(ctx); err != nil {
		return "", err
	}
	// The blocks that stay must be canonical, or the rows of a dead branch would be kept as final.
	kept, _, err := s.store.BlockAtOrBelow(ctx, to)
	if err != nil {
		return "", err
	}
	headers, err := s.setup.pool.Headers(ctx, kept.Number, to)
	if err != nil {
		return "", err
	}
	if kept.Number > 0 && headers[0].Hash != kept.Hash { // block 0 has no logs, so any genesis will do
		return "", refusal("the stored block %d is not on the endpoints' chain: rewind to a block below it", kept.Number)
	}
	// Between that block and `to`, the old branch had no logs for us but a new one may have.
	if l.Violation != "" {
		headers[1] = headers[0]
	}
	return fmt.Sprintf("rewound to block %d; the blocks above it are being read again", headers[1].Number), s.store.Rollback(ctx, headers[1])
}

// watchRequests carries out requests alongside the indexing, and ends the session for one that needs quiet.
func (s *session) watchRequests(ctx context.Context, in *ingest.Ingester) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		taken := map[int64]bool{} // ids need not appear in order
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(pulse):
			}
			requests, err := s.store.Pending(ctx)
			if err != nil {
				return err
			}
			for _, r := range requests {
				if needsQuiet(r) {
					return errRestart
				}
				if !taken[r.ID] {
					taken[r.ID] = true
					group.Go(func() error {
						outcome, err := s.check(ctx, in, r)
						return s.answer(ctx, r, outcome, err)
					})
				}
			}
		}
	})
	return group.Wait()
}

func (s *session) check(ctx context.Context, in *ingest.Ingester, r store.Request) (string, error) {
	if violation := s.store.Ledger().Violation; violation != "" {
		return "", refusal("%s", violation)
	}
	if r.Kind == store.Reprobe {
		return s.reprobe(ctx, in, r.Name)
	}
	blocks := chain.Onward(r.From)
	if r.To != nil {
		blocks.To = *r.To
	}
	return in.Verify(ctx, blocks)
}

// reprobe has an endpoint probed, or without a name all of them.
func (s *session) reprobe(ctx context.Context, in *ingest.Ingester, name string) (string, error) {
	endpoints := s.setup.config.Endpoints
	if name != "" {
		if !slices.Contains(endpoints, name) {
			return "", refusal("the spec has no endpoint %s", name)
		}
		endpoints = []string{name}
	}
	var outcomes []string
	failed := false
	for _, endpoint := range endpoints {
		s.setup.pool.Reprobe(endpoint)
		outcome := "is being probed; the status will show the verdict"
		if s.store.Ledger().Audit(endpoint).MissingLogs != "" {
			wrong, err := in.Pardon(ctx, endpoint)
			if err != nil {
				return "", err
			}
			if outcome = "was right in a new sample, and serves ranges again"; wrong != "" {
				outcome, failed = "stays MissingLogs: "+wrong, true
			}
		}
		outcomes = append(outcomes, "endpoint "+endpoint+" "+outcome)
	}
	if failed {
		return "", refusal("%s", strings.Join(outcomes, ". "))
	}
	return strings.Join(outcomes, ". "), nil
}
