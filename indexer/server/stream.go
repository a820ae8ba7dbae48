package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chainindexer/chainindexer/indexer/feed"
	"github.com/chainindexer/chainindexer/indexer/query"
	"github.com/chainindexer/chainindexer/indexer/store"
)

const (
	keepAlive = 15 * time.Second
	// lastChance is how long a subscriber that is too slow has left to take its cursor.
	lastChance = 90 * time.Second
	// writeSize takes in a whole batch where there are many readers, whose batches are small.
	writeSize = 128 << 10
)

// farewell is why a stream ends, in words that its subscriber may see.
type farewell struct{ error }

var errSlow = farewell{errors.New("too slow: connect again with the cursor")}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// subscriber is one connection to a stream.
type subscriber struct {
	transport
	watchdog *feed.Watchdog
	// queued is borrowed until the next flush, so that all subscribers write from the same few buffers, which stay in cache.
	queued *bytes.Buffer
	// cursor is that of the last message.
	cursor string
}

func serveStream(source *Source, w http.ResponseWriter, r *http.Request) error {
	options, pending, err := streamOptions(source, r)
	if err != nil {
		return err
	}
	opening, opened := context.WithTimeout(r.Context(), keepAlive)
	reader, err := source.Feed.Open(opening, options)
	if opened(); err != nil {
		return err
	}
	defer reader.Close()
	subscribe(source, w, r, reader.Cursor(), func(ctx context.Context, s *subscriber, fail context.CancelCauseFunc) error {
		var transactions <-chan []byte
		if pending {
			transactions = source.mempool.listen(ctx, source, options.Events, fail)
		}
		return s.relay(ctx, batches(ctx, reader.Next, fail), transactions)
	})
	return nil
}

// subscribe accepts a connection, and serves it until relay returns why it has stopped.
func subscribe(source *Source, w http.ResponseWriter, r *http.Request, cursor string, relay func(context.Context, *subscriber, context.CancelCauseFunc) error) {
	s := &subscriber{cursor: cursor}
	var ctx context.Context
	if s.transport, ctx = accept(w, r); s.transport == nil {
		return
	}
	defer s.close()
	s.watchdog = source.Feed.Watchdog(r.Context(), func() { _ = s.SetWriteDeadline(time.Now().Add(lastChance)) })
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s.leave(relay(ctx, s, fail), source)
}

func streamOptions(source *Source, r *http.Request) (o feed.Options, pending bool, err error) {
	parameters, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return o, false, query.Invalidf("the parameters are malformed: %v", err)
	}
	var wantsPending string
	for name, value := range map[string]*string{"level": &o.Level, "order": &o.Order, "from": &o.From, "cursor": &o.Cursor, "pending": &wantsPending} {
		if len(parameters[name]) > 1 {
			return o, false, query.Invalidf("%s is given more than once", name)
		}
		*value = parameters.Get(name)
		delete(parameters, name)
	}
	for _, list := range parameters["events"] {
		o.Events = append(o.Events, strings.Split(list, ",")...)
	}
	delete(parameters, "events")
	o.Filter, o.HeadDepth, o.Cursor = query.Filter(parameters), source.HeadDepth, cmp.Or(r.Header.Get("Last-Event-ID"), o.Cursor)
	if pending, err = strconv.ParseBool(cmp.Or(wantsPending, "false")); err != nil {
		return o, false, query.Invalidf("pending is %q: write true or false", wantsPending)
	}
	if pending && !source.Pool.HasSocket() {
		return o, false, query.Invalidf("pending needs an endpoint with a wsURL")
	}
	return o, pending, nil
}

// batches reads one batch ahead.
func batches[B any](ctx context.Context, next func(context.Context) (B, error), fail context.CancelCauseFunc) <-chan B {
	out := make(chan B)
	go func() {
		for {
			batch, err := next(ctx)
			if err != nil {
				fail(err)
				return
			}
			select {
			case out <- batch:
			case <-ctx.Done():
				return
			}
		}
	}()
	return out
}

// relay returns why it has stopped.
func (s *subscriber) relay(ctx context.Context, batches <-chan feed.Batch, transactions <-chan []byte) (err error) {
	tick := time.NewTicker(keepAlive)
	defer tick.Stop()
	last, first := feed.Batch{Block: -1}, true
	progress := func() {
		s.queue([]byte(s.cursor), fmt.Appendf(nil, `{"type":"progress","cursor":%q,"block":%d,"live":%t}`, s.cursor, last.Block, last.Live))
	}
	for err == nil {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-tick.C:
			progress()
		case message := <-transactions:
			s.queue(nil, message)
		case batch := <-batches:
			if err := s.send(batch); err != nil {
				return err
			}
			if first || batch.Live && !last.Live {
				last, first = feed.Batch{Block: batch.Block, Live: batch.Live}, false
				progress()
			}
			last.Block = batch.Block
		}
		err = s.flush()
	}
	return err
}

func (s *subscriber) send(batch feed.Batch) error {
	var cursor, message []byte
	for m := range batch.Messages() {
		cursor, message = m.AppendCursor(cursor[:0]), m.AppendJSON(message[:0])
		if s.queue(cursor, message); s.queued.Len() < writeSize {
			continue
		}
		s.cursor = m.Cursor()
		if err := s.flush(); err != nil {
			return err
		}
	}
	s.cursor = batch.Cursor
	return nil
}

func (s *subscriber) queue(cursor, message []byte) {
	if s.queued == nil {
		s.queued = buffers.Get().(*bytes.Buffer)
	}
	s.frame(s.queued, cursor, message)
}

// flush returns errSlow, or context.Canceled if the subscriber has gone.
func (s *subscriber) flush() error {
	if s.queued == nil {
		return nil
	}
	s.watchdog.Begin()
	err := s.write(s.queued.Bytes())
	late := s.watchdog.End()
	s.queued.Reset()
	buffers.Put(s.queued)
	s.queued = nil
	switch {
	case err != nil:
		return context.Canceled
	case late:
		return errSlow
	}
	return nil
}

// leave tells a subscriber that is still there why its stream ends, and where to resume.
func (s *subscriber) leave(cause error, source *Source) {
	_, plain := errors.AsType[farewell](cause)
	_, invalid := errors.AsType[query.Invalid](cause)
	switch {
	case errors.Is(cause, context.Canceled):
		return
	case isBadValue(cause):
		cause = errors.New(explain(source, cause).Message)
	case !plain && !invalid && !is[query.Expired](cause) && !errors.Is(cause, query.ErrRestored) && !errors.Is(cause, feed.ErrClosed):
		source.Log.Debug("a stream has failed", "error", store.Describe(cause))
		cause = errors.New("the database does not answer: connect again with the cursor")
	}
	message, _ := json.Marshal(map[string]string{"type": "error", "message": cause.Error(), "cursor": s.cursor}) // plain data
	s.queue([]byte(s.cursor), message)
	_ = s.flush() // it is leaving either way
}
