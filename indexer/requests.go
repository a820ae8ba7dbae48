package indexer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/ingest"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// serveQuietRequests carries out the requests that need nothing else to be writing, which is all but verify.
func (s *session) serveQuietRequests(ctx context.Context) error {
	requests, err := s.store.Pending(ctx)
	if err != nil {
		return err
	}
	for _, r := range requests {
		if r.Kind == store.Verify {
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
	case store.Reprobe:
		if !slices.Contains(s.setup.config.Endpoints, r.Name) {
			return "", refusal("the spec has no endpoint %s", r.Name)
		}
		s.setup.pool.Reprobe(r.Name)
		return fmt.Sprintf("endpoint %s is being probed; if it was missing logs, its ranges count again after a clean audit", r.Name), s.store.Pardon(ctx, r.Name)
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
	kept, found, err := s.store.BlockAtOrBelow(ctx, to)
	if err != nil {
		return "", err
	}
	headers, err := s.setup.pool.Headers(ctx, kept.Number, to)
	if err != nil {
		return "", err
	}
	if found && headers[0].Hash != kept.Hash {
		return "", refusal("the stored block %d is not on the endpoints' chain: rewind to a block below it", kept.Number)
	}
	// Between that block and `to`, the old branch had no logs for us but a new one may have.
	if l.Violation != "" && found {
		headers[1] = headers[0]
	}
	return fmt.Sprintf("rewound to block %d; the blocks above it are being read again", headers[1].Number), s.store.Rollback(ctx, headers[1])
}

// watchRequests carries out verify requests, one at a time, and ends the session for any other.
func (s *session) watchRequests(ctx context.Context, in *ingest.Ingester) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		var taken int64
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
				if r.Kind != store.Verify {
					return errRestart
				}
				if r.ID > taken {
					taken = r.ID
					group.Go(func() error { return s.verify(ctx, in, r) })
				}
			}
		}
	})
	return group.Wait()
}

func (s *session) verify(ctx context.Context, in *ingest.Ingester, r store.Request) error {
	if violation := s.store.Ledger().Violation; violation != "" {
		return s.answer(ctx, r, "", refusal("%s", violation))
	}
	blocks := chain.Onward(r.From)
	if r.To != nil {
		blocks.To = *r.To
	}
	outcome, err := in.Verify(ctx, blocks)
	return s.answer(ctx, r, outcome, err)
}
