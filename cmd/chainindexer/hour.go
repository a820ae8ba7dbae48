package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chainindexer/chainindexer/indexer"
)

type hourCmd struct {
	source
	Hour time.Time `arg:"" optional:"" help:"The hour's start, such as 2026-01-31T14:00:00Z. Default: the last that has ended."`
}

func (c *hourCmd) Run(ctx context.Context) error {
	if !c.Hour.Truncate(time.Hour).Equal(c.Hour) {
		return errors.New("give the start of an hour in UTC, such as 2026-01-31T14:00:00Z")
	}
	ci, err := c.loadWithDatabase()
	if err != nil {
		return err
	}
	engine, err := indexer.New(ci, indexer.Options{Once: true})
	if err != nil {
		return err
	}
	defer engine.Source().Close()
	r, err := engine.TakeHour(ctx, c.Hour)
	if err != nil {
		return err
	}
	blocks, exact, archive := "0", 0, "does not have this hour"
	if own := r.Blocks(); !own.Empty() {
		blocks = fmt.Sprintf("%d (%d to %d)", own.Len(), own.From, own.To)
	}
	for _, b := range r.Buckets {
		if b.FeeExact {
			exact++
		}
	}
	if compared := r.Comparison; compared != nil {
		archive = fmt.Sprintf("%d of %d pools differ", len(compared.Differences), compared.Pools)
		for _, d := range compared.Differences {
			archive += "\n  " + d.String()
		}
	}
	_, err = fmt.Printf(`hour:    %s
blocks:  %s
pools:   %d (%d with exact fees)
swaps:   %d
took:    %s
archive: %s
`, r.Hour.Format(time.RFC3339), blocks, len(r.Buckets), exact, r.Swaps, r.Took.Round(time.Millisecond), archive)
	return err
}
