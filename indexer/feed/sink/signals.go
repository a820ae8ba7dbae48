package sink

import (
	"context"
	"errors"
	"strconv"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/query"
	"github.com/chainindexer/chainindexer/indexer/signals"
)

// Signals is a group's signals as a Source.
type Signals struct {
	Feed *signals.Feed
	Spec *v1alpha1.Sink
	// Indexed ends when this resource will send no more.
	Indexed context.Context

	reader  *signals.Reader
	drained bool
}

// Open implements Source.
func (s *Signals) Open(ctx context.Context, cursor string) (string, error) {
	filter := query.Filter{}
	if kinds := s.Spec.Signals.Kinds; len(kinds) > 0 {
		filter["kind"] = kinds
	}
	for _, id := range s.Spec.Signals.Chains {
		filter["chain"] = append(filter["chain"], strconv.FormatInt(id, 10))
	}
	reader, err := s.Feed.Open(ctx, signals.Options{From: s.Spec.From.String(), Cursor: cursor, Filter: filter})
	if err != nil {
		return "", signalsFailure(err)
	}
	s.Close()
	s.reader = reader
	return reader.Cursor(), nil
}

// Close implements Source.
func (s *Signals) Close() {
	if s.reader != nil {
		s.reader.Close()
	}
}

// Next implements Source.
func (s *Signals) Next(ctx context.Context) (Batch, error) {
	if s.drained {
		return Batch{}, ErrDrained
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(s.Indexed, stop)()
	read, err := s.reader.Next(waiting)
	if err != nil && s.Indexed.Err() != nil {
		read, err = s.reader.Read(ctx)
		s.drained = read.Idle
	}
	if err != nil {
		return Batch{}, signalsFailure(err)
	}
	batch := Batch{Cursor: read.Cursor}
	for _, m := range read.Messages {
		batch.Records = append(batch.Records, Record{Key: "signals", Type: "signal", Subject: "signals." + m.Kind, Body: m.JSON(), Cursor: m.Cursor})
	}
	return batch, nil
}

func signalsFailure(err error) error {
	if errors.Is(err, query.ErrRestored) || errors.Is(err, signals.ErrCursor) {
		return Failf(CursorRefused, "its cursor is from another group, another copy of the database, or events: give the sink a new name to start afresh")
	}
	return readFailure(err)
}
