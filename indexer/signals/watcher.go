package signals

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// Watcher sends the signals of one resource, while that is the writer.
type Watcher struct {
	*pools.Keeper
	// Spec is nil for a resource that has only pools.
	Spec *v1alpha1.Signals
	// Resource is the resource's name.
	Resource  string
	HeadDepth uint64

	rules []Rule
	mu    sync.Mutex
	// mistakes has, by name, why a custom rule does not run, or why it failed in the last hour that it judged.
	mistakes map[string]error
}

// NewWatcher takes a keeper that does not run yet.
func NewWatcher(keeper *pools.Keeper, ci *v1alpha1.ChainIndexer, headDepth uint64) *Watcher {
	w := &Watcher{Keeper: keeper, Spec: ci.Spec.Signals, Resource: ci.Name, HeadDepth: headDepth}
	if w.Spec != nil {
		w.rules, w.mistakes = rulesOf(w.Spec, keeper.Store.Plan())
	}
	for name, err := range w.mistakes {
		w.Log.Warn("a rule has a mistake, and does not run", "rule", name, "error", err)
	}
	keeper.Amend = w.amend
	return w
}

// Run works until the context ends or, once caughtUp is closed, until nothing is due.
func (w *Watcher) Run(ctx context.Context, caughtUp <-chan struct{}) error {
	group, ctx := errgroup.WithContext(ctx)
	repeat := func(part string, step func(context.Context) error) {
		group.Go(func() error { return w.Repeat(ctx, part, step, caughtUp) })
	}
	repeat("sync state", w.reporter())
	repeat("scores", w.onArchive(w.scoreDue))
	if w.Spec != nil {
		repeat("risk rules", w.onArchive(w.judgeRisks))
		if burst := w.Spec.Burst; !burst.Disabled && !burst.HourlyOnly {
			repeat("rolling burst", (&roller{Watcher: w}).step)
		}
		if risks := risksOf(w.Spec, w.Store.Plan()); len(risks) > 0 {
			repeat("minute check", (&minuteCheck{Watcher: w, risks: risks, calls: rpc.NewBudget(0)}).step)
		}
		group.Go(func() error { return w.watchWallets(ctx, caughtUp) })
	}
	return group.Wait()
}

// Judge is the evaluator's pools.Judge: it sends an hour's opportunities.
func (w *Watcher) Judge(ctx context.Context, tx pools.DB, v *pools.View) error {
	if !v.MaySend {
		return nil
	}
	signals, err := w.applyRules(ctx, tx, v, v1alpha1.Opportunity)
	if err != nil {
		return err
	}
	return w.Send(ctx, tx, signals...)
}

func (w *Watcher) applyRules(ctx context.Context, db pools.DB, v *pools.View, category v1alpha1.SignalCategory) (signals []Signal, _ error) {
	for _, rule := range w.rules {
		if rule.Category != category {
			continue
		}
		found, failure, err := rule.apply(ctx, db, v)
		if err != nil {
			return nil, err
		}
		signals = append(signals, found...)
		w.mu.Lock()
		if delete(w.mistakes, rule.Name); failure != nil { // only a custom rule can fail
			w.mistakes[rule.Name] = failure
			w.Log.Warn("a rule has failed", "rule", rule.Name, "error", failure)
		}
		w.mu.Unlock()
	}
	return signals, nil
}

// onArchive returns a step that does some work each time that the archive has moved.
func (w *Watcher) onArchive(work func(ctx context.Context, archived time.Time) error) func(context.Context) error {
	var done time.Time
	return func(ctx context.Context) error {
		p := w.Progress()
		if p.Top.Time == 0 || p.Archived.Equal(done) {
			return nil
		}
		err := work(ctx, p.Archived)
		if err == nil {
			done = p.Archived
		}
		return err
	}
}

// judgeRisks runs the risk rules, once, on each hour of the archive that is not history.
func (w *Watcher) judgeRisks(ctx context.Context, archived time.Time) error {
	if !w.Fresh(archived) || !slices.ContainsFunc(w.rules, func(r Rule) bool { return r.Category == v1alpha1.Risk }) {
		return nil
	}
	return w.Transact(ctx, func(tx pools.DB) error {
		var judged time.Time
		if err := tx.QueryRow(ctx, tx.SQL(`SELECT risks_until FROM @._signal_state FOR UPDATE`)).Scan(&judged); err != nil {
			return err
		}
		var signals []Signal
		for end := archived; end.After(judged) && w.Fresh(end); end = end.Add(-time.Hour) {
			v, err := tx.ArchiveView(ctx, end.Add(-time.Hour))
			if err != nil {
				return err
			}
			earlier, err := w.applyRules(ctx, tx, v, v1alpha1.Risk)
			if err != nil {
				return err
			}
			signals = append(earlier, signals...)
		}
		if _, err := tx.Exec(ctx, tx.SQL(`UPDATE @._signal_state SET risks_until = greatest(risks_until, $1)`), archived); err != nil {
			return err
		}
		return w.Send(ctx, tx, signals...)
	})
}

// amend adds the rules' mistakes to the condition SignalsReady.
func (w *Watcher) amend(status pools.Status) pools.Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.mistakes) == 0 {
		return status
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(w.mistakes)) {
		parts = append(parts, fmt.Sprintf("Rule %s: %.300s", name, w.mistakes[name]))
	}
	if status.Message != "" {
		parts = append(parts, status.Message)
	}
	if status.Message = storable(strings.Join(parts, ". ")); status.Ready {
		status.Ready, status.Reason = false, "InvalidRule"
	}
	return status
}

// storable mends a text for PostgreSQL, since a rule's error may quote any bytes.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "?"), "?")
}
