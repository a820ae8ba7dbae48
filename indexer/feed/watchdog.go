package feed

import (
	"cmp"
	"context"
	"log/slog"
	"time"
)

// DefaultSlowAfter is how long a subscriber may take to accept a write.
const DefaultSlowAfter = 30 * time.Second

// Watchdog times the writes to one subscriber. It goes by the machine's clock, since a devnet's leaps.
type Watchdog struct {
	timer     *time.Timer
	slowAfter time.Duration
	timing    bool
}

// Watchdog returns one that calls drop, from another goroutine, if a write takes too long while the context lasts.
func (f *Feed) Watchdog(ctx context.Context, drop func()) *Watchdog {
	w := &Watchdog{slowAfter: cmp.Or(f.SlowAfter, DefaultSlowAfter)}
	w.timer = time.AfterFunc(time.Hour, func() {
		if ctx.Err() == nil {
			drop()
			slog.Info("dropping a subscriber that is too slow", "after", w.slowAfter)
		}
	})
	w.timer.Stop()
	return w
}

// Begin says that a write begins.
func (w *Watchdog) Begin() {
	w.timing = true
	w.timer.Reset(w.slowAfter)
}

// End says that the write, if one has begun, has ended, and reports whether that was too late.
func (w *Watchdog) End() (late bool) {
	late, w.timing = w.timing && !w.timer.Stop(), false
	return late
}
