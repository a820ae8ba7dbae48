package signals

import (
	"context"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// Watcher sends the signals of one resource, while that is the writer.
type Watcher struct {
	*pools.Keeper
	Spec *v1alpha1.Signals
	// Resource is the resource's name.
	Resource string
}

// Run works until the context ends or, once caughtUp is closed, until nothing is due.
func (w *Watcher) Run(ctx context.Context, caughtUp <-chan struct{}) error {
	return w.watchRisks(ctx, caughtUp)
}
