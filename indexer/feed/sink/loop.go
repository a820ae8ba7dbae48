package sink

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/store"
)

const (
	// The cursor is saved soon after an acknowledgement, since a crash repeats what came later, and seldom while it
	// passes only blocks with nothing to send.
	saveAcknowledged, saveIdle = 200 * time.Millisecond, 30 * time.Second
	// lastPatience is how long a sink may go on failing once nothing else is left to do.
	lastPatience  = 10 * time.Second
	maxRetryAfter = time.Hour
)

// Loop delivers to one sink. It holds a batch that it sends and one that it has read ahead, and no transaction meanwhile.
type Loop struct {
	Spec   *v1alpha1.Sink
	Source Source
	Dial   Dial
	// Store must be the writer of Schema.
	Store  *store.Store
	Schema string
	// Indexed ends when the run waits only for the sinks.
	Indexed context.Context
	Report  func(v1alpha1.SinkStatus)
	Log     *slog.Logger

	*journal
	// batch has the records that are not yet acknowledged.
	batch    Batch
	batches  chan reading
	reader   sync.WaitGroup
	line     *line
	retry    *backoff.ExponentialBackOff
	giveUpAt time.Time
}

type reading struct {
	Batch
	err error
}

// Run returns nil once the source has ended and all is acknowledged, and a Failure if it has given up after Indexed.
// Any other error is the database's or the context's.
func (l *Loop) Run(ctx context.Context) (err error) {
	if l.journal, err = loadJournal(ctx, l.Store, l.Schema, l.Spec); err != nil {
		return err
	}
	l.status.Ready, l.status.Reason, l.status.Message = false, Starting, ""
	l.Report(l.status)
	l.retry = &backoff.ExponentialBackOff{InitialInterval: 250 * time.Millisecond, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: 30 * time.Second}
	defer l.Source.Close()
	defer l.reader.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for err == nil {
		err = l.step(ctx)
		if failure, ok := errors.AsType[*Failure](err); ok && ctx.Err() == nil {
			err = l.backOff(ctx, failure)
		}
	}
	if errors.Is(err, ErrDrained) {
		return l.save(ctx)
	}
	if ctx.Err() == nil {
		return err
	}
	if !l.saveAt.IsZero() {
		farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = l.save(farewell) // if this fails, a few records are sent again
	}
	return ctx.Err()
}

func (l *Loop) step(ctx context.Context) error {
	var due <-chan time.Time
	switch unsaved := !l.saveAt.IsZero(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case l.batches == nil:
		return l.open(ctx)
	case unsaved && time.Now().After(l.saveAt):
		return l.save(ctx)
	case l.line == nil || len(l.batch.Records) > 0:
		return l.send(ctx)
	case unsaved:
		due = time.After(time.Until(l.saveAt))
	}
	select {
	case <-ctx.Done():
	case <-due:
	case next := <-l.batches:
		if next.err != nil {
			return next.err
		}
		if l.batch = next.Batch; len(l.batch.Records) == 0 {
			l.acknowledged(0)
			return l.succeeded(ctx)
		}
	}
	return nil
}

// open saves a new sink's cursor before its broker is tried, so that `latest` does not move on while that is down,
// and one that a new level has changed before anything is sent at that level.
func (l *Loop) open(ctx context.Context) error {
	cursor, err := l.Source.Open(ctx, l.cursor)
	if err != nil {
		return err
	}
	l.batches = make(chan reading)
	l.reader.Go(func() { l.readAhead(ctx) })
	if l.cursor == cursor {
		return nil
	}
	l.cursor = cursor
	return l.save(ctx)
}

// readAhead gives ids that no other run has. What follows a saved cursor can differ from one reading to the next, so a
// receiver must not drop a part of it as seen.
func (l *Loop) readAhead(ctx context.Context) {
	for run, serial := rand.Text()[:16]+"-", int64(0); ; {
		batch, err := l.Source.Next(ctx)
		for i := range batch.Records {
			serial++
			batch.Records[i].ID = run + strconv.FormatInt(serial, 10)
		}
		select {
		case <-ctx.Done():
			return
		case l.batches <- reading{batch, err}:
		}
	}
}

func (l *Loop) send(ctx context.Context) (err error) {
	if l.line == nil {
		if l.line, err = connect(ctx, l.Dial, l.Spec); err != nil {
			return err
		}
	}
	if len(l.batch.Records) > 0 {
		if err := l.fence(ctx); err != nil {
			return err
		}
		count, err := l.line.send(l.batch.Records)
		if l.acknowledged(count); err != nil {
			l.line = nil
			return err
		}
	}
	return l.succeeded(ctx)
}

// acknowledged passes the first records of the batch.
func (l *Loop) acknowledged(count int) {
	if count > 0 {
		l.advance(l.batch.Records[count-1].Cursor, saveAcknowledged)
		l.batch.Records, l.status.Delivered = l.batch.Records[count:], l.status.Delivered+int64(count)
	}
	if len(l.batch.Records) == 0 {
		l.advance(l.batch.Cursor, saveIdle)
		l.status.Block, l.batch = l.batch.Block, Batch{}
	}
}

func (l *Loop) succeeded(ctx context.Context) error {
	l.retry.Reset()
	l.giveUpAt = time.Time{}
	note := ""
	if l.began != l.Spec.From.String() {
		note = fmt.Sprintf("it began from %s, and an edit of from does not move its cursor: give it a new name to start afresh", l.began)
	}
	return l.show(ctx, Delivering, note)
}

func (l *Loop) show(ctx context.Context, reason, message string) error {
	changed := reason != l.status.Reason || message != l.status.Message
	l.status.Ready, l.status.Reason, l.status.Message = reason == Delivering, reason, message
	if l.Report(l.status); !changed {
		return nil
	}
	if l.status.Ready && message == "" {
		l.Log.Info("a sink is ready", "sink", l.Spec.Name)
	} else {
		l.Log.Warn("a sink needs attention", "sink", l.Spec.Name, "reason", reason, "message", message)
	}
	if l.cursor == "" {
		return nil
	}
	return l.save(ctx)
}

func (l *Loop) backOff(ctx context.Context, failure *Failure) error {
	if err := l.show(ctx, failure.Reason, failure.Message); err != nil {
		return err
	}
	asked := time.Now().Add(min(failure.RetryAfter, maxRetryAfter))
	if sleep(ctx, max(l.retry.NextBackOff(), time.Until(asked)), l.Indexed.Done()); l.Indexed.Err() == nil {
		return ctx.Err()
	}
	if l.giveUpAt.IsZero() {
		l.giveUpAt = time.Now().Add(lastPatience)
	}
	wait := max(time.Second, time.Until(asked))
	if wait > time.Until(l.giveUpAt) {
		return failure
	}
	sleep(ctx, wait, nil)
	return ctx.Err()
}

func sleep(ctx context.Context, span time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(span):
	}
}
