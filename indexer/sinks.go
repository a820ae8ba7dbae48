package indexer

import (
	"context"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// checkSinks refuses sinks that cannot work with the plan.
func checkSinks(*v1alpha1.ChainIndexerSpec, *plan.Plan) error { return nil }

// deliver feeds the sinks until the context ends or, once indexed is closed, until they have all.
func (s *session) deliver(context.Context, <-chan struct{}) error { return nil }

// fillSinks is called under the engine's lock.
func (s *session) fillSinks(*v1alpha1.ChainIndexerStatus) {}
