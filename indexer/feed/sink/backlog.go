package sink

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/feed"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/query"
)

// Backlog tells retention what the spec's sinks have not had. It goes by their saved cursors, to which a crash returns them.
type Backlog struct {
	DB    *query.DB
	Sinks []v1alpha1.Sink
}

func takes(s *v1alpha1.Sink, c *plan.Contract) bool {
	return s.Signals == nil && (len(s.Events) == 0 || slices.ContainsFunc(s.Events, func(name string) bool {
		contract, _, _ := strings.Cut(name, "/")
		return decode.Identifier(contract) == decode.Identifier(c.Name)
	}))
}

// Take implements store.Sinks.
func (b Backlog) Take(c *plan.Contract) bool {
	return slices.ContainsFunc(b.Sinks, func(s v1alpha1.Sink) bool { return takes(&s, c) })
}

// FirstDue implements store.Sinks.
func (b Backlog) FirstDue(ctx context.Context, c *plan.Contract, floor uint64) (uint64, error) {
	first := uint64(chain.Forever)
	err := b.DB.Read(ctx, func(snapshot *query.Snapshot) error {
		for i := 0; i < len(b.Sinks) && first > floor; i++ {
			s := &b.Sinks[i]
			if !takes(s, c) {
				continue
			}
			cursor, err := savedCursor(ctx, snapshot, s)
			if err != nil {
				return err
			}
			due, err := feed.FirstDue(ctx, snapshot, feed.Selection{Events: s.Events}, cursor, decode.Identifier(c.Name), int64(floor))
			if err != nil {
				return err
			}
			first = min(first, uint64(due))
		}
		return nil
	})
	return first, err
}

// FirstChange implements store.Sinks.
func (b Backlog) FirstChange(ctx context.Context) (int64, error) {
	first := int64(math.MaxInt64)
	if len(b.Sinks) == 0 {
		return first, nil
	}
	err := b.DB.Read(ctx, func(snapshot *query.Snapshot) error {
		for i := range b.Sinks {
			cursor, err := savedCursor(ctx, snapshot, &b.Sinks[i])
			if err != nil {
				return err
			}
			if change, ok := feed.ChangeOf(cursor); ok {
				first = min(first, change)
			}
		}
		return nil
	})
	return first, err
}

// savedCursor is empty for a new sink.
func savedCursor(ctx context.Context, snapshot *query.Snapshot, s *v1alpha1.Sink) (cursor string, err error) {
	err = snapshot.QueryRow(ctx, snapshot.SQL(`SELECT coalesce((SELECT cursor FROM @._sinks WHERE name = $1), '')`), s.Name).Scan(&cursor)
	return cursor, err
}
