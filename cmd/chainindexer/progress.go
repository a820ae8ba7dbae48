package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer"
)

// terminal is standard error, where a log line takes the place of the progress bar until that is next drawn.
var terminal = &overwriter{}

type overwriter struct{ hasBar atomic.Bool }

func (o *overwriter) Write(line []byte) (int, error) {
	if o.hasBar.Load() {
		fmt.Fprint(os.Stderr, "\r\x1b[2K")
	}
	return os.Stderr.Write(line)
}

// showProgress draws a bar on a terminal, and elsewhere logs a line now and then.
func showProgress(ctx context.Context, engine *indexer.Engine) {
	every, show := 10*time.Second, logProgress()
	if term.IsTerminal(int(os.Stderr.Fd())) {
		bar := progressbar.NewOptions64(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(24),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionUseANSICodes(true),
			progressbar.OptionShowDescriptionAtLineEnd())
		terminal.hasBar.Store(true)
		defer fmt.Fprintln(os.Stderr)
		every, show = 200*time.Millisecond, func(status *v1alpha1.ChainIndexerStatus) {
			stored, total, text := summarize(status)
			bar.Reset()
			bar.ChangeMax64(max(total, 1))
			bar.Describe(text)
			_ = bar.Set64(stored) // it fails only if the terminal has gone
		}
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(every):
			if status := engine.Status(); status.HeadBlock > 0 {
				show(&status)
			}
		}
	}
}

func logProgress() func(*v1alpha1.ChainIndexerStatus) {
	complete := false
	return func(status *v1alpha1.ChainIndexerStatus) {
		stored, total, text := summarize(status)
		if now := meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionBackfilled); !now || !complete {
			complete = now
			slog.Info(text, "stored_blocks", stored, "total_blocks", total)
		}
	}
}

func summarize(status *v1alpha1.ChainIndexerStatus) (stored, total int64, text string) {
	var finish time.Time
	for _, c := range status.Contracts {
		stored, total = stored+c.StoredBlocks, total+c.TotalBlocks
		if c.EstimatedFinish != nil && c.EstimatedFinish.After(finish) {
			finish = c.EstimatedFinish.Time
		}
	}
	history := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionBackfilled)
	text = fmt.Sprintf("at block %d, history: %s", status.IndexedBlock, history.Reason)
	if !finish.IsZero() {
		text += fmt.Sprintf(", %s to go", max(time.Until(finish), 0).Round(time.Second))
	}
	return stored, total, text
}
