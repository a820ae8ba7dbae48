package ingest

import (
	"context"
	"sync"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
)

// socket keeps a newHeads subscription going, if there is a WebSocket.
type socket struct {
	heads chan chain.Header
	stop  func()

	mu        sync.Mutex
	last      chain.Header
	missed    int
	reconnect context.CancelCauseFunc
}

func (f *follower) listen(ctx context.Context) *socket {
	s := &socket{heads: make(chan chain.Header, 1)}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	s.stop = func() { cancel(); running.Wait() }
	if !f.pool.HasSocket() {
		return s
	}
	running.Go(func() {
		retry := newBackOff(time.Minute)
		for attempt := 0; ctx.Err() == nil; attempt++ {
			subscription, end := context.WithCancelCause(ctx)
			s.reset(end)
			start := time.Now()
			f.pool.Subscribe(subscription, attempt, s.deliver)
			end(nil)
			s.reset(nil)
			if time.Since(start) > time.Minute {
				retry.Reset()
				attempt = -1
			}
			_ = await(ctx, time.After(retry.NextBackOff()))
		}
	})
	return s
}

func (s *socket) reset(reconnect context.CancelCauseFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last, s.missed, s.reconnect = chain.Header{}, 0, reconnect
}

func (s *socket) deliver(h chain.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last, s.missed = h, 0
	s.newest(h)
	s.heads <- h
}

// newest takes the head that is waiting, if any.
func (s *socket) newest(otherwise chain.Header) chain.Header {
	select {
	case h := <-s.heads:
		return h
	default:
		return otherwise
	}
}

// vouchesFor reports whether the socket has announced a polled tip. One that keeps missing them is connected anew.
func (s *socket) vouchesFor(tip chain.Header) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last.Number >= tip.Number {
		return s.last.Hash == tip.Hash
	}
	if s.last.Number > 0 {
		if s.missed++; s.missed > socketPolls {
			s.reconnect(fetch.ErrSilent)
		}
	}
	return false
}
