package indexer

import (
	"bytes"
	"context"

	"github.com/chainindexer/chainindexer/indexer/feed"
	"github.com/chainindexer/chainindexer/indexer/query"
	"github.com/chainindexer/chainindexer/indexer/server"
	"github.com/chainindexer/chainindexer/indexer/signals"
	"github.com/chainindexer/chainindexer/indexer/store"
)

const readerConnections = 8

// Source returns what readers are served from.
func (e *Engine) Source() *server.Source {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.source
}

// adopt makes a setup the current one. Readers keep their connections and subscriptions unless the database is
// another, or the token, which a subscriber shows only once.
func (e *Engine) adopt(next *setup) error {
	old, db := e.Source(), next.ci.Spec.Database
	if old != nil && old.Resource == next.ci {
		return nil
	}
	source := &server.Source{Resource: next.ci, Plan: next.plan, Pool: next.pool, HeadDepth: next.config.HeadDepth, Now: e.Now, Log: e.Log}
	if old != nil && old.Resource.Spec.API.Token == next.ci.Spec.API.Token && old.Resource.SchemaName() == next.ci.SchemaName() &&
		old.Resource.Spec.Database.URL == db.URL && bytes.Equal(old.Resource.Spec.Database.CA, db.CA) {
		source.DB, source.Feed, source.Signals = old.DB, old.Feed, old.Signals
	} else {
		config, err := store.Config(db.URL, store.WithCA(db.CA), store.WithConnections(readerConnections))
		if err != nil {
			return err
		}
		if source.DB, err = query.Open(config, next.ci.SchemaName()); err != nil {
			return err
		}
		source.Feed, source.Signals = feed.New(source.DB), signals.NewFeed(source.DB)
		if source.Feed.SlowAfter = e.SlowAfter; old != nil {
			defer old.Close()
		}
	}
	if source.DB.Describe(next.plan); old != nil {
		defer old.Retire()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.setup, e.source = next, source
	return nil
}

// announce tells the feed of each commit, so that it need not wait for its next poll.
func (s *session) announce(ctx context.Context) error {
	for source := s.Source(); ; {
		outdated := s.store.Ledger().Outdated()
		source.Feed.Wake()
		select {
		case <-ctx.Done():
			return nil
		case <-outdated:
		}
	}
}
