package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/chainindexer/chainindexer/indexer/query"
	"github.com/chainindexer/chainindexer/indexer/signals"
)

func serveSignalStream(source *Source, w http.ResponseWriter, r *http.Request) error {
	p := parametersOf(r)
	from, _ := p.text("from")
	cursor, _ := p.text("cursor")
	if p.err != nil {
		return p.err
	}
	opening, opened := context.WithTimeout(r.Context(), keepAlive)
	reader, err := source.Signals.Open(opening, signals.Options{From: from, Cursor: cmp.Or(r.Header.Get("Last-Event-ID"), cursor), Filter: query.Filter(p.rest)})
	if opened(); err != nil {
		return err
	}
	defer reader.Close()
	subscribe(source, w, r, reader.Cursor(), func(ctx context.Context, s *subscriber, fail context.CancelCauseFunc) error {
		return s.relaySignals(ctx, batches(ctx, reader.Next, fail))
	})
	return nil
}

// relaySignals returns why it has stopped. It says where the subscriber is at once, so that one who began at latest
// has a cursor before the first signal.
func (s *subscriber) relaySignals(ctx context.Context, batches <-chan signals.Batch) error {
	tick := time.NewTicker(keepAlive)
	defer tick.Stop()
	live := false
	progress := func() {
		s.queue([]byte(s.cursor), fmt.Appendf(nil, `{"type":"progress","cursor":%q,"live":%t}`, s.cursor, live))
	}
	for progress(); ; {
		if err := s.flush(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-tick.C:
			progress()
		case batch := <-batches:
			for _, m := range batch.Messages {
				s.queue([]byte(m.Cursor), m.JSON())
			}
			if s.cursor = batch.Cursor; batch.Idle && !live {
				live = true
				progress()
			}
		}
	}
}

type chainList struct {
	Items []signals.Chain `json:"items"`
}

func serveSignalChains(source *Source, w http.ResponseWriter, r *http.Request) error {
	if err := parametersOf(r).done(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), query.Timeout)
	defer cancel()
	chains, err := signals.Chains(ctx, source.DB, source.Now())
	if err != nil {
		return err
	}
	return writeJSON(w, chainList{chains})
}
