package server

import (
	"log/slog"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/feed"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/query"
	"github.com/chainindexer/chainindexer/indexer/signals"
)

// Source is a resource and its rows. An edit makes a new one.
type Source struct {
	Resource  *v1alpha1.ChainIndexer
	Plan      *plan.Plan
	DB        *query.DB
	Feed      *feed.Feed
	Signals   *signals.Feed
	Pool      *fetch.Pool
	HeadDepth uint64
	Now       func() time.Time
	Log       *slog.Logger

	mempool mempool
}

// Retire ends what rests on the spec, which an edit has replaced.
func (s *Source) Retire() { s.mempool.end(errEdited) }

// Close ends the subscriptions and the connections to the database.
func (s *Source) Close() {
	s.Feed.Close()
	s.DB.Close()
}
