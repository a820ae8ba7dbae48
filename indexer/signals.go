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
