package indexer

import (
	"context"

	"github.com/jackc/pgx/v5"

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
	return signals.Check(spec.Signals, p)
}

// joinGroup goes before the sinks start, whose cursors are the group's.
func (s *session) joinGroup(ctx context.Context) error {
	ci := s.setup.ci
	return s.store.Transact(ctx, func(conn *pgx.Conn) error {
		return signals.Join(ctx, pools.DB{Conn: conn, Schema: ci.SchemaName()}, ci)
	})
}

// signalLoops runs beside the keeper until the context ends or, once caughtUp is closed, until nothing is due.
// An error ends the session.
type signalLoops func(ctx context.Context, caughtUp <-chan struct{}) error

// openSignals is called by the writer of a spec with pools, before the keeper runs.
func (s *session) openSignals(_ context.Context, keeper *pools.Keeper) (pools.Judge, signalLoops, error) {
	w := signals.NewWatcher(keeper, s.setup.ci, s.setup.config.HeadDepth)
	return w.Judge, w.Run, nil
}
