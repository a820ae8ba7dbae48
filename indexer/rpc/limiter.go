package rpc

import (
	"context"
	"math"
	"sync"
	"time"
)

const (
	// window is a second, and a margin for requests that overtake each other on the way.
	window = 1030 * time.Millisecond
	// burst is how much unused rate is saved up.
	burst = 200 * time.Millisecond
	// patience is how long a caller waits on an endpoint that does nothing but refuse.
	patience = 11 * time.Second
	// smallBatch calls are not parted to use up the rate, since they may anchor each other.
	smallBatch = 4
	unlimited  = 1 << 20
)

// limiter paces calls with a token bucket, and also keeps every second's total within the rate: a bucket
// alone overshoots an endpoint that counts by the second.
type limiter struct {
	allowed          int           // by the configuration
	ordinary, urgent chan struct{} // each is held by the first of its queue

	mu           sync.Mutex
	ceiling      int // this process's share of what is allowed
	rate         learntRate
	recent       []*turn   // those of the last window
	next         time.Time // when the bucket is out of debt
	pausedUntil  time.Time
	lastAccepted time.Time
	lastRefused  time.Time
	// beforePause is what was sent in the second before a refusal. It is weighed when the pause is over and
	// the other refusals are in.
	beforePause []*turn
}

// turn is the leave to send one request.
type turn struct {
	at             time.Time
	calls, refused int
}

func newLimiter(ceiling int) *limiter {
	if ceiling <= 0 {
		ceiling = unlimited
	}
	return &limiter{allowed: ceiling, ceiling: ceiling, ordinary: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
}

// admit waits until some of the calls may go. The caller has had nothing but refusals since `progressed`.
func (l *limiter) admit(ctx context.Context, calls int, priority bool, progressed time.Time) (*turn, *Error) {
	queue := l.ordinary
	if priority {
		queue = l.urgent
	}
	select {
	case queue <- struct{}{}:
		defer func() { <-queue }()
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		granted, wait := l.take(calls, priority)
		if granted != nil {
			return granted, nil
		}
		if l.hopeless(progressed) {
			return nil, &Error{Kind: RateLimited}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return nil, canceled(ctx.Err())
}

func (l *limiter) hopeless(progressed time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Now().Before(l.pausedUntil) && l.pausedUntil.Sub(later(progressed, l.lastAccepted)) > patience
}

// take grants a turn, or says when to ask again.
func (l *limiter) take(calls int, priority bool) (*turn, time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.Before(l.pausedUntil) {
		return nil, l.pausedUntil.Sub(now)
	}
	if l.beforePause != nil {
		l.rate.cut(accepted(l.beforePause), l.limit(l.lastRefused), l.lastRefused, now)
		l.beforePause = nil
	}
	for len(l.recent) > 0 && now.Sub(l.recent[0].at) >= window {
		l.recent = l.recent[1:]
	}
	if limit := l.limit(now); limit < unlimited {
		least, room := 1, limit-accepted(l.recent)
		if calls <= smallBatch {
			least = min(calls, limit)
		}
		switch {
		case room < least:
			return nil, l.recent[0].at.Add(window).Sub(now)
		case !priority && len(l.urgent) > 0:
			return nil, 5 * time.Millisecond
		case !priority && now.Before(l.next):
			return nil, l.next.Sub(now)
		}
		calls = min(calls, room, batchAt(limit))
		l.next = later(l.next, now.Add(-burst)).Add(window * time.Duration(calls) / time.Duration(limit))
	}
	granted := &turn{at: now, calls: calls}
	l.recent = append(l.recent, granted)
	return granted, 0
}

// withdraw gives back a turn that was not used.
func (l *limiter) withdraw(t *turn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t.refused = t.calls
}

// settle records how many of a turn's calls were refused for rate.
func (l *limiter) settle(t *turn, refused int, retryAfter time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if t.refused = refused; refused < t.calls {
		l.lastAccepted = now
	}
	if refused == 0 {
		return
	}
	// Requests that were already under way at a refusal say nothing new.
	if !t.at.Before(l.pausedUntil) {
		if retryAfter <= 0 {
			retryAfter = time.Second
			if l.lastAccepted.Before(l.lastRefused) {
				retryAfter *= 2
			}
		}
		l.lastRefused, l.beforePause = now, append([]*turn{}, l.recent...)
	}
	if retryAfter > 0 {
		l.pausedUntil = later(l.pausedUntil, now.Add(retryAfter))
	}
}

func (l *limiter) limit(now time.Time) int { return min(l.ceiling, l.rate.at(now)) }

func (l *limiter) share(processes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.allowed < unlimited {
		l.ceiling = max(l.allowed/processes, 1)
	}
}

func (l *limiter) resumesAt() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pausedUntil
}

// batchAt keeps a batch to a part of the second, so that the head does not wait long behind one.
func batchAt(limit int) int { return min(limit, max(limit/4, smallBatch)) }

func accepted(turns []*turn) (calls int) {
	for _, t := range turns {
		calls += t.calls - t.refused
	}
	return calls
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// learntRate is the calls a second that an endpoint is thought to take.
type learntRate struct {
	base  int // 0 before any refusal
	since time.Time
	// guessed means that the refusal came at too low a rate to measure the limit: someone else may have used it up.
	guessed bool
}

// at creeps up from a measured rate, since each refusal costs a pause: by 4% in 15 s, to double in 40 s, and
// then ever faster. A guess doubles every two seconds.
func (r *learntRate) at(now time.Time) int {
	if r.base == 0 {
		return unlimited
	}
	seconds := now.Sub(r.since).Seconds()
	age := seconds / 40
	doublings := age * age * age
	if r.guessed {
		doublings = seconds / 2
	}
	return int(min(float64(r.base)*math.Exp2(doublings), unlimited))
}

// cut lowers the rate after a refusal under `limit`, in the second before which `accepted` calls went through.
func (r *learntRate) cut(accepted, limit int, refused, now time.Time) {
	floor, ceiling := (r.base+1)/2, limit*95/100
	if r.base == 0 {
		floor = 8
	} else if !r.guessed && refused.Sub(r.since) < 4*time.Second {
		ceiling = limit * 88 / 100 // our second straddled two of the endpoint's, so the last cut fell short
	}
	*r = learntRate{base: max(1, min(max(accepted, floor), ceiling)), since: now, guessed: accepted < floor}
}
