package graph

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/99designs/gqlgen/graphql"

	"github.com/chainindexer/chainindexer/indexer/feed"
	"github.com/chainindexer/chainindexer/indexer/query"
	"github.com/chainindexer/chainindexer/indexer/signals"
)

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

// source is what a subscription reads. next may return no messages.
type source struct {
	next  func(context.Context) ([]resolver, error)
	close func()
}

func (s *schema) open(ctx context.Context, roots []field) (*source, error) {
	c := clientOf(ctx)
	switch {
	case !c.streams:
		return nil, query.Invalidf("a subscription needs a WebSocket, or a POST with `Accept: text/event-stream`")
	case len(roots) != 1:
		return nil, query.Invalidf("a subscription must select one field")
	case subscriptions.Load() >= maxSubscriptions:
		return nil, fmt.Errorf("%w: there are %d subscriptions", query.ErrBusy, maxSubscriptions)
	}
	opening, opened := context.WithTimeout(ctx, query.Timeout)
	defer opened()
	if roots[0].Name == signalsField {
		return s.openSignals(opening, c, &roots[0])
	}
	options, err := s.feedOptions(&roots[0])
	if err != nil {
		return nil, err
	}
	options.HeadDepth = c.HeadDepth
	reader, err := c.Feed.Open(opening, options)
	if err != nil {
		return nil, err
	}
	return &source{close: reader.Close, next: func(ctx context.Context) (messages []resolver, err error) {
		batch, err := reader.Next(ctx)
		for m := range batch.Messages() {
			messages = append(messages, message(&m))
		}
		return messages, err
	}}, nil
}

const signalsField = "signals"

func (s *schema) openSignals(ctx context.Context, c *client, f *field) (*source, error) {
	filter, err := s.lists[f.Name].filter(f.arguments)
	if err != nil {
		return nil, err
	}
	reader, err := c.Signals.Open(ctx, signals.Options{From: text(f.arguments["from"]), Cursor: text(f.arguments["cursor"]), Filter: filter})
	if err != nil {
		return nil, err
	}
	return &source{close: reader.Close, next: func(ctx context.Context) (messages []resolver, err error) {
		batch, err := reader.Next(ctx)
		for _, m := range batch.Messages {
			messages = append(messages, func(f *field) any { return map[string]any{"cursor": m.Cursor, "data": m.Row}[f.Name] })
		}
		return messages, err
	}}, nil
}

// subscribe returns a handler that gives a response for each of the feed's messages, and for the error that ends them.
func (s *schema) subscribe(ctx context.Context, roots []field) graphql.ResponseHandler {
	reader, err := s.open(ctx, roots)
	if err != nil {
		return graphql.OneShot(failure(ctx, err))
	}
	// The transport writes between two calls of the handler. Each message has the cursor to come back with.
	watchdog := clientOf(ctx).Feed.Watchdog(ctx, clientOf(ctx).drop)
	subscriptions.Add(1)
	context.AfterFunc(ctx, func() {
		reader.close()
		subscriptions.Add(-1)
	})
	var messages []resolver
	return func(ctx context.Context) *graphql.Response {
		if watchdog.End(); err != nil {
			return nil
		}
		for len(messages) == 0 && err == nil {
			messages, err = reader.next(ctx)
		}
		if ctx.Err() != nil {
			return nil
		}
		watchdog.Begin()
		o := &output{err: err}
		if o.object(roots, func(int) { o.value(messages[0], &roots[0]) }); o.err != nil {
			err = o.err
			return failure(ctx, err)
		}
		messages = messages[1:]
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
