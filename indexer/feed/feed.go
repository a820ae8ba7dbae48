// Package feed turns the change log into adds and retractions that a reader can resume at any message.
package feed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/chainindexer/chainindexer/indexer/query"
)

const (
	// pollInterval is how soon a standby sees the writer's commits.
	pollInterval = 50 * time.Millisecond
	maxReaders   = 4096
	// sharedBytes is how much is kept for other readers who will want the same.
	sharedBytes = 16 << 20
	// A batch holds about readersBytes divided among the readers, within these bounds.
	readersBytes                 = 32 << 20
	minBatchBytes, maxBatchBytes = 64 << 10, 2 << 20
)

// ErrClosed ends the readers of a feed that is closed. Their cursors stay good.
var ErrClosed = errors.New("the indexer is stopping, or changing its token or its connection to the database")

// ErrBusy refuses a reader beyond maxReaders.
var ErrBusy = fmt.Errorf("the feed has %d readers, which is its limit", maxReaders)

var errUnbegun = errors.New("the indexer has no views yet, or has not seen the chain")

// Feed serves the readers of one schema. Those who want the same share one query.
type Feed struct {
	// SlowAfter, if set before the first reader comes, replaces DefaultSlowAfter.
	SlowAfter time.Duration

	db    *query.DB
	ctx   context.Context
	close context.CancelFunc
	wake  chan struct{}

	mu      sync.Mutex
	readers int
	round   *round
}

// round lasts until the next commit is seen.
type round struct {
	over  chan struct{}
	steps map[string]*flight
	bytes int
}

// flight is a step that one reader has asked for, and others may wait on.
type flight struct {
	done chan struct{}
	step *step
	err  error
}

func newRound() *round { return &round{over: make(chan struct{}), steps: map[string]*flight{}} }

// New returns a feed, which must be closed.
func New(db *query.DB) *Feed {
	f := &Feed{db: db, wake: make(chan struct{}, 1), round: newRound()}
	f.ctx, f.close = context.WithCancel(context.Background())
	go f.watch()
	return f
}

// Close ends all readers.
func (f *Feed) Close() { f.close() }

// Wake says that there has been a commit.
func (f *Feed) Wake() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// Changed returns a channel that is closed at the next commit, or when the database fails, while there are readers.
func (f *Feed) Changed() <-chan struct{} { return f.current().over }

func (f *Feed) current() *round {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.round
}

func (f *Feed) count(readers int) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readers += readers
	return f.readers
}

func (f *Feed) watch() {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for known := ""; ; {
		select {
		case <-f.ctx.Done():
			return
		case <-f.wake:
		case <-poll.C:
		}
		version := ""
		if f.count(0) > 0 {
			if version = f.db.Version(f.ctx); version == known {
				continue
			}
		}
		f.mu.Lock()
		close(f.round.over)
		f.round, known = newRound(), version
		f.mu.Unlock()
	}
}

// share takes a step, unless another reader has taken it in this round.
func (f *Feed) share(ctx context.Context, r *round, key string, s *step) (*step, error) {
	f.mu.Lock()
	shared := r.steps[key]
	if shared == nil {
		shared = &flight{done: make(chan struct{}), step: s}
		r.steps[key], s.room = shared, min(max(readersBytes/max(f.readers, 1), minBatchBytes), maxBatchBytes)
		go func() { // it must outlast the reader who began it
			defer close(shared.done)
			shared.err = f.db.Read(f.ctx, func(snapshot *query.Snapshot) error { return s.take(f.ctx, snapshot) })
			f.mu.Lock()
			defer f.mu.Unlock()
			if r.bytes += s.bytes + len(key); shared.err != nil || r.bytes > sharedBytes {
				delete(r.steps, key)
			}
		}()
	}
	f.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-f.ctx.Done():
		return nil, ErrClosed
	case <-shared.done:
		return shared.step, shared.err
	}
}
