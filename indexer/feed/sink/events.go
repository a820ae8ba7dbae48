package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/feed"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/query"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// Check refuses a sink that names an event which the plan lacks.
func Check(sinks []v1alpha1.Sink, p *plan.Plan) error {
	events := eventsOf(p)
	for _, s := range sinks {
		if name, found := feed.Unknown(s.Events, events); found {
			return fmt.Errorf("sink %s: there is no contract or event %q; the events are %.1000s", s.Name, name, strings.Join(events, ", "))
		}
	}
	return nil
}

// eventsOf returns each event as contract/event.
func eventsOf(p *plan.Plan) (events []string) {
	for _, c := range p.Contracts {
		for _, t := range c.Tables {
			events = append(events, store.EventName(c.Name, t.View))
		}
	}
	return events
}

// Events is the feed as a Source.
type Events struct {
	Feed      *feed.Feed
	DB        *query.DB
	HeadDepth uint64
	Spec      *v1alpha1.Sink
	// Indexed ends when there will be no more commits.
	Indexed context.Context

	reader *feed.Reader
	// last is the feed that is read after Indexed. The shared one may still answer as of an earlier commit.
	last    *feed.Feed
	drained bool
}

// Open implements Source.
func (e *Events) Open(ctx context.Context, cursor string) (string, error) {
	if err := e.open(ctx, e.Feed, cursor); err != nil {
		return "", readFailure(err)
	}
	return e.reader.Cursor(), nil
}

func (e *Events) open(ctx context.Context, from *feed.Feed, cursor string) error {
	selection := feed.Selection{Events: e.Spec.Events, Level: e.Spec.Level, Order: e.Spec.Order}
	reader, err := from.Open(ctx, feed.Options{Selection: selection, From: e.Spec.From.String(), Cursor: cursor, HeadDepth: e.HeadDepth, Sink: true})
	if err == nil {
		e.Close()
		e.reader = reader
	}
	return err
}

// Close implements Source.
func (e *Events) Close() {
	if e.reader != nil {
		e.reader.Close()
	}
	if e.last != nil {
		e.last.Close()
	}
}

// Next implements Source.
func (e *Events) Next(ctx context.Context) (Batch, error) {
	if e.drained {
		return Batch{}, ErrDrained
	}
	read, err := e.read(ctx)
	if err != nil {
		return Batch{}, readFailure(err)
	}
	e.drained = read.Idle && e.last != nil
	batch := Batch{Records: make([]Record, 0, read.Len()), Cursor: read.Cursor, Block: max(read.Block, 0)}
	var body []byte
	for m := range read.Messages() {
		body = m.AppendJSON(body[:0])
		batch.Records = append(batch.Records, Record{
			Key: m.View.Contract, Type: m.Type, Subject: m.View.Contract + "." + m.View.Event, Body: slices.Clone(body), Cursor: m.Cursor(),
		})
	}
	return batch, nil
}

func (e *Events) read(ctx context.Context) (feed.Batch, error) {
	if e.Indexed.Err() == nil {
		waiting, stop := context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(e.Indexed, stop)()
		if batch, err := e.reader.Next(waiting); err == nil || e.Indexed.Err() == nil {
			return batch, err
		}
	}
	if e.last == nil {
		last := feed.New(e.DB)
		if err := e.open(ctx, last, e.reader.Cursor()); err != nil {
			last.Close()
			return feed.Batch{}, err
		}
		e.last = last
	}
	return e.reader.Next(ctx)
}

func readFailure(err error) error {
	if errors.Is(err, query.ErrRestored) {
		return Failf(CursorRefused, "its cursor is from another copy of the database, or older than retention keeps: give the sink a new name to start afresh")
	}
	if missed, ok := errors.AsType[query.Expired](err); ok {
		return Failf(CursorRefused, "%s: give the sink a new name to start afresh", missed.Loss())
	}
	return Failf(ReadFailed, "%s", store.Describe(err))
}
