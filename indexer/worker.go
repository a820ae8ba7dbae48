package indexer

import (
	"context"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/ingest"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/store"
)

const workerConnections = 2

// setupDigest covers what a worker and the writer must agree on: whom to ask, and when the work is over.
func setupDigest(spec *v1alpha1.ChainIndexerSpec) string {
	return plan.Digest(spec.ChainID, spec.Endpoints, spec.Contracts, spec.Pools, spec.Signals, spec.Verification)
}

// Work reads history for the indexer that writes the schema, until that has all of it or the context ends.
// It waits for the database and for that indexer.
func (e *Engine) Work(ctx context.Context) error {
	var probing prober
	defer probing.stop()
	s := e.current()
	probing.watch(ctx, s.pool)
	config := s.config
	config.Setup = setupDigest(&s.ci.Spec)
	for logged := ""; ; {
		db, err := Connect(ctx, s.ci, store.WithConnections(workerConnections))
		if err == nil {
			err = ingest.Work(ctx, config, db, s.pool)
			db.Close()
		}
		if err == nil || ctx.Err() != nil {
			return nil
		}
		if problem := store.Describe(err); problem != logged {
			logged = problem
			e.Log.Warn("waiting for the database and its schema", "error", problem)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// Connect opens a resource's database.
func Connect(ctx context.Context, ci *v1alpha1.ChainIndexer, options ...store.Option) (*store.Store, error) {
	return store.Connect(ctx, ci.Spec.Database.URL, ci.SchemaName(), append(options, store.WithCA(ci.Spec.Database.CA))...)
}
