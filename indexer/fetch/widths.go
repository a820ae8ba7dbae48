package fetch

import (
	"sync"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// After this many answers at the limit a wider range is tried, and after twice as many each time that it fails.
const guessedPatience, statedPatience = 8, 1024

// widths learns how many blocks an endpoint takes in one eth_getLogs.
type widths struct {
	mu               sync.Mutex
	limit            uint64 // 0 while none is known
	served           uint64 // the widest that has been
	streak, patience int
	trial            bool
}

// offer returns the width to plan for: the limit or, now and then, more.
func (w *widths) offer() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.limit == 0:
		return chain.Forever
	case w.streak >= w.patience:
		w.streak, w.patience, w.trial = 0, 2*w.patience, true
		return w.wider()
	}
	return w.limit
}

func (w *widths) wider() uint64 { return w.limit + w.limit/2 + 1 }

// allow returns how much of a width to ask for.
func (w *widths) allow(width uint64) uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.limit == 0 || width <= w.limit:
		return width
	case w.trial:
		w.trial = false
		return min(width, w.wider())
	}
	return w.limit
}

func (w *widths) accepted(width uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.served = max(w.served, width)
	switch {
	case w.limit == 0:
	case width > w.limit:
		w.limit, w.streak, w.patience = width, 0, guessedPatience
	case width == w.limit:
		w.streak++
	}
}

// refused takes a refusal that is, or may be, about the width. It returns the width to try next.
func (w *widths) refused(width, stated uint64, certain bool) uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	next := width / 2
	switch {
	case stated > 0 && stated < width:
		next, w.patience = stated, max(w.patience, statedPatience)
	case width > w.served:
		next = max(next, w.served)
	case !certain: // it has served as much before, so the cause lies in these blocks
		return next
	}
	if w.limit == 0 || next < w.limit {
		w.limit, w.streak, w.patience = next, 0, max(w.patience, guessedPatience)
	}
	w.served = min(w.served, w.limit)
	return min(next, w.limit)
}
