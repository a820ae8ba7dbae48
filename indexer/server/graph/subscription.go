package graph

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"github.com/chainindexer/chainindexer/indexer/feed"
	"github.com/chainindexer/chainindexer/indexer/query"
)

// slowAfter is how long a subscriber may take to accept a message. Each message has the cursor to come back with.
const slowAfter = 30 * time.Second

var subscriptions atomic.Int32

func (s *schema) feedOptions(f *field) (o feed.Options, err error) {
	o.Level, o.Order, o.From, o.Cursor = text(f.arguments["level"]), text(f.arguments["order"]), text(f.arguments["from"]), text(f.arguments["cursor"])
	if l := s.lists[f.Name]; l != nil && l.ContractID != 0 {
		o.Events = []string{l.Contract + "/" + l.Event}
		o.Filter, err = l.filter(f.arguments)
	} else if events := f.arguments["events"]; events != nil {
		for _, name := range asList(events) {
			o.Events = append(o.Events, text(name))
		}
	}
	return o, err
}

func (s *schema) open(ctx context.Context, roots []field) (*feed.Reader, error) {
	c := clientOf(ctx)
	switch {
	case !c.streams:
		return nil, query.Invalidf("a subscription needs a WebSocket, or a POST with `Accept: text/event-stream`")
	case len(roots) != 1:
		return nil, query.Invalidf("a subscription must select one field")
	case subscriptions.Load() >= maxSubscriptions:
		return nil, fmt.Errorf("%w: there are %d subscriptions", query.ErrBusy, maxSubscriptions)
	}
	options, err := s.feedOptions(&roots[0])
	if err != nil {
		return nil, err
	}
	options.HeadDepth = c.HeadDepth
	opening, opened := context.WithTimeout(ctx, query.Timeout)
	defer opened()
	return c.Feed.Open(opening, options)
}

// subscribe returns a handler that gives a response for each of the feed's messages, and for the error that ends them.
func (s *schema) subscribe(ctx context.Context, roots []field) graphql.ResponseHandler {
	reader, err := s.open(ctx, roots)
	if err != nil {
		return graphql.OneShot(failure(ctx, err))
	}
	// It runs while the transport writes, and may outlast a subscription that is ended meanwhile.
	slow := time.AfterFunc(slowAfter, func() {
		if ctx.Err() == nil {
			clientOf(ctx).drop()
		}
	})
	subscriptions.Add(1)
	context.AfterFunc(ctx, func() {
		reader.Close()
		subscriptions.Add(-1)
	})
	var batch feed.Batch
	return func(ctx context.Context) *graphql.Response {
		if slow.Stop(); err != nil {
			return nil
		}
		for len(batch.Messages) == 0 && err == nil {
			batch, err = reader.Next(ctx)
		}
		if ctx.Err() != nil {
			return nil
		}
		slow.Reset(slowAfter)
		o := &output{err: err}
		if o.object(roots, func(int) { o.value(message(&batch.Messages[0]), &roots[0]) }); o.err != nil {
			err = o.err
			return failure(ctx, err)
		}
		batch.Messages = batch.Messages[1:]
		return &graphql.Response{Data: o.buf}
	}
}

func message(m *feed.Message) resolver {
	return func(f *field) any {
		switch {
		case f.Name == "type":
			return m.Type
		case f.Name == "contract":
			return m.View.Contract
		case f.Name == "event":
			return m.View.Event
		case f.Name == "cursor":
			return m.Cursor()
		case m.Type == feed.Reset:
			return nil
		case f.Name == "id":
			return m.ID
		case f.Name == "live":
			return m.Live
		}
		return m.JSON
	}
}
