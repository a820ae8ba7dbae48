package rpc

import (
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	largestBatch = 100
	widenEvery   = time.Minute
	// enoughDoubts unexplained refusals in a row are a limit, and no passing fault.
	enoughDoubts = 3
)

// batchLimit is the batch size learnt from refusals. It doubles for every minute without one.
type batchLimit struct {
	mu     sync.Mutex
	learnt int
	since  time.Time
	// doubts counts the unexplained refusals since a batch of more than `cure` calls was last served.
	doubts, cure int
}

func (b *batchLimit) size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.widened()
}

func (b *batchLimit) widened() int {
	if b.learnt == 0 {
		return largestBatch
	}
	return min(b.learnt<<min(time.Since(b.since)/widenEvery, 8), largestBatch)
}

func (b *batchLimit) narrow(size int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.learnt, b.since = min(size, b.widened()), time.Now()
}

// doubt records refusals that went away at a smaller size, and reports whether to believe them.
func (b *batchLimit) doubt(refusals, cure int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.doubts, b.cure = b.doubts+refusals, cure
	return b.doubts >= enoughDoubts
}

func (b *batchLimit) served(size int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if size > b.cure {
		b.doubts = 0
	}
}

// batchSizer finds the batch size for one list of calls. A refusal that does not name its cause may be the
// calls' own fault, so it binds other callers only once smaller batches have cured it.
type batchSizer struct {
	limit   *batchLimit
	trial   int    // the size being tried, or 0
	suspect *Error // the refusal that led to the trial
	doubts  int    // how many such there were
}

func (s *batchSizer) size() int {
	if s.trial > 0 {
		return min(s.trial, s.limit.size())
	}
	return s.limit.size()
}

// accepted counts the calls at the start of a batch that need not be sent again in a smaller one.
func (s *batchSizer) accepted(batch []*Call) int {
	if len(batch) == 1 {
		return 1
	}
	half := (len(batch) + 1) / 2
	if i := slices.IndexFunc(batch, failedAs(BatchTooLarge)); i >= 0 {
		if stated := batch[i].Err.maxBatch; 0 < stated && stated < len(batch) {
			s.limit.narrow(stated)
		} else {
			s.limit.narrow(half)
		}
		return i
	}
	if refusedWhole(batch) {
		s.trial, s.suspect, s.doubts = half, batch[0].Err, s.doubts+1
		return 0
	}
	if batch[len(batch)-1].Err == nil {
		s.limit.served(len(batch))
	}
	// The answers were too large together. Only the caller can make a query for logs smaller.
	if i := slices.IndexFunc(batch, failedAs(TooManyResults)); i >= 0 && !slices.ContainsFunc(batch[i:], asksForLogs) {
		s.trial = half
		return i
	}
	return len(batch)
}

func asksForLogs(call *Call) bool { return call.method == MethodLogs }

func refusedWhole(batch []*Call) bool {
	if countKind(batch, Unknown) == len(batch) {
		return true
	}
	last := batch[len(batch)-1].Err
	if last == nil || !last.shared || countKind(batch, last.Kind) < len(batch) {
		return false
	}
	switch last.Kind {
	case RangeTooWide, TooManyResults, FilterTooLarge, RateLimited, Timeout, Unreachable, Canceled, NullRound:
		return false
	default:
		return last.status != http.StatusUnauthorized
	}
}

// learn adopts the size of a trial that made the refusal go away.
func (s *batchSizer) learn(calls []*Call) {
	if s.suspect != nil && countKind(calls, s.suspect.Kind)+countKind(calls, Unreachable) == 0 && s.limit.doubt(s.doubts, s.trial) {
		s.limit.narrow(s.trial)
	}
}
