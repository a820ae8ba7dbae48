package indexer

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/signals"
)

// checkSignals refuses signals that cannot work with the plan.
func checkSignals(spec *v1alpha1.ChainIndexerSpec, p *plan.Plan) error {
	if spec.Signals == nil {
		return nil
	}
	return signals.CheckRisks(spec.Signals, p)
}

// signalLoops runs beside the keeper until the context ends or, once caughtUp is closed, until nothing is due.
// An error ends the session.
type signalLoops func(ctx context.Context, caughtUp <-chan struct{}) error

// openSignals is called by the writer of a spec with pools, before the keeper runs. The judge and the loops may be nil.
func (s *session) openSignals(_ context.Context, keeper *pools.Keeper) (pools.Judge, signalLoops, error) {
	ci := s.setup.ci
	if ci.Spec.Signals == nil {
		return nil, nil, nil
	}
	w := &signals.Watcher{Keeper: keeper, Spec: ci.Spec.Signals, Resource: ci.Name}
	return nil, w.Run, nil
}

// fillSignals may add to what the pools say in SignalsReady. It is called under the engine's lock, on a standby too.
func (s *session) fillSignals(*metav1.Condition) {}
