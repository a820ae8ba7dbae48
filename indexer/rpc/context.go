package rpc

import (
	"context"
	"slices"
)

const defaultSizeLimit = 512 << 20

type optionsKey struct{}

type options struct {
	priority  bool
	budgets   []*Budget
	meter     func(bytes int) error
	sizeLimit int
}

func optionsOf(ctx context.Context) options {
	if o, ok := ctx.Value(optionsKey{}).(options); ok {
		return o
	}
	return options{sizeLimit: defaultSizeLimit}
}

func with(ctx context.Context, change func(*options)) context.Context {
	o := optionsOf(ctx)
	change(&o)
	return context.WithValue(ctx, optionsKey{}, o)
}

// WithPriority marks calls for the head. They jump the rate limiter's queue and may use what a Budget reserves.
func WithPriority(ctx context.Context) context.Context {
	return with(ctx, func(o *options) { o.priority = true })
}

// WithBudget charges calls to this budget as well as to the endpoint's and any given before.
func WithBudget(ctx context.Context, budget *Budget) context.Context {
	return with(ctx, func(o *options) { o.budgets = append(slices.Clip(o.budgets), budget) })
}

// WithMeter reports the bytes of a response read since the last report, about every 256 kB and at its end.
// The meter may block, which holds the download up, or fail, which cancels it. A big Do calls it concurrently.
func WithMeter(ctx context.Context, meter func(bytes int) error) context.Context {
	return with(ctx, func(o *options) { o.meter = meter })
}

// WithSizeLimit abandons a larger response as TooManyResults. The default is 512 MB.
func WithSizeLimit(ctx context.Context, bytes int) context.Context {
	return with(ctx, func(o *options) { o.sizeLimit = bytes })
}
