package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/chainindexer/chainindexer/indexer"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// requester queues a request in the database, for the chain's writer to carry out.
type requester struct {
	source
	NoWait bool `help:"Return once the request is queued."`
}

func (r *requester) submit(ctx context.Context, request store.Request) error {
	ci, err := r.loadWithDatabase()
	if err != nil {
		return err
	}
	s, err := indexer.Connect(ctx, ci)
	if err != nil {
		return err
	}
	defer s.Close()
	id, err := s.Submit(ctx, request)
	if err != nil || r.NoWait {
		return err
	}
	for warned := false; ; {
		select {
		case <-ctx.Done():
			return errors.New("stopped waiting; the request stays queued")
		case <-time.After(100 * time.Millisecond):
		}
		progress, err := s.Progress(ctx, id)
		switch {
		case err != nil:
			return errors.New(store.Describe(err))
		case progress.Done:
			fmt.Println(progress.Outcome)
			return nil
		case !progress.Attended && !warned:
			warned = true
			fmt.Fprintln(os.Stderr, "no indexer is running on this schema; the request is queued, and this waits for one")
		}
	}
}

type verifyCmd struct {
	requester
	From uint64  `placeholder:"BLOCK" help:"First block. Default: each contract's first."`
	To   *uint64 `placeholder:"BLOCK" help:"Last block. Default: the final one."`
}

func (c *verifyCmd) Run(ctx context.Context) error {
	if c.To != nil && *c.To < c.From {
		return errors.New("--to is below --from")
	}
	return c.submit(ctx, store.Request{Kind: store.Verify, From: c.From, To: c.To})
}

type rewindCmd struct {
	requester
	To uint64 `required:"" placeholder:"BLOCK" help:"The last block to keep."`
}

func (c *rewindCmd) Run(ctx context.Context) error {
	return c.submit(ctx, store.Request{Kind: store.Rewind, To: &c.To})
}

type rebuildCmd struct {
	requester
	Contract string `arg:"" help:"Its name in the spec."`
}

func (c *rebuildCmd) Run(ctx context.Context) error {
	return c.submit(ctx, store.Request{Kind: store.Rebuild, Name: c.Contract})
}

type dropCmd struct {
	requester
	Contract string `arg:"" help:"The name that it had in the spec."`
}

func (c *dropCmd) Run(ctx context.Context) error {
	return c.submit(ctx, store.Request{Kind: store.Drop, Name: c.Contract})
}

type reprobeCmd struct {
	requester
	Endpoint string `arg:"" optional:"" help:"Its name in the spec. Default: all."`
}

func (c *reprobeCmd) Run(ctx context.Context) error {
	return c.submit(ctx, store.Request{Kind: store.Reprobe, Name: c.Endpoint})
}
