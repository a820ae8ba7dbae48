package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/chainindexer/chainindexer/indexer"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
	"github.com/chainindexer/chainindexer/indexer/signals"
	"github.com/chainindexer/chainindexer/indexer/store"
)

type backtestCmd struct {
	source
	Rule string    `arg:"" help:"net_apr, burst, smart_lp, liquidity_pull, depeg, or the name of one of spec.signals.rules."`
	From time.Time `placeholder:"TIME" help:"The earliest signal, such as 2026-01-31T14:00:00Z. Default: the archive's start."`
	To   time.Time `placeholder:"TIME" help:"The latest signal. Default: the archive's end."`
	JSON bool      `help:"Print each signal as a line of JSON, with its figures."`
}

func (c *backtestCmd) Run(ctx context.Context) error {
	ci, err := c.loadWithDatabase()
	if err != nil {
		return err
	}
	if ci.Spec.Signals == nil {
		return errors.New("the manifest has no spec.signals: add `signals: {}` for the default thresholds")
	}
	p, err := plan.New(&ci.Spec)
	if err != nil {
		return err
	}
	s, err := indexer.Connect(ctx, ci)
	if err != nil {
		return err
	}
	defer s.Close()
	replay := &signals.Backtest{DB: pools.Open(s, ci.SchemaName()), Spec: ci.Spec.Signals, Plan: p, Rule: c.Rule, From: c.From, To: c.To}
	var table outcomeTable
	report := table.add
	if c.JSON {
		report = printOutcome
	}
	if err := replay.Run(ctx, report); err != nil {
		return errors.New(store.Describe(err))
	}
	if replay.Failure != nil {
		fmt.Fprintf(os.Stderr, "warning: rule %s skips a pool's hour where it fails. The first time: %q\n", c.Rule, replay.Failure)
	}
	if c.JSON {
		return nil
	}
	return table.print(replay.From, replay.To)
}

func printOutcome(o signals.Outcome) error {
	return json.NewEncoder(os.Stdout).Encode(map[string]any{
		"as_of": o.AsOf, "kind": o.Kind, "pool": o.Pool.ID, "pair": o.Pair(), "wallet": o.Wallet, "figures": o.Figures, "score": o.Score,
	})
}

type outcomeTable struct {
	rows          []string
	scored, ahead int
	netYield      float64
}

func (t *outcomeTable) add(o signals.Outcome) error {
	score := "-\t-\t-\t-"
	if o.Score != nil && o.Score.Earnings != nil {
		s := o.Score
		score = fmt.Sprintf("%.3f%%\t%.3f%%\t%+.3f%%\t%.0f%%", 100*s.FeeYield, 100*s.Loss, 100*s.NetYield, 100*s.TimeInRange)
		if !s.FeeExact {
			score += " (estimated fees)"
		}
		if t.scored, t.netYield = t.scored+1, t.netYield+s.NetYield; s.NetYield > 0 {
			t.ahead++
		}
	}
	// A symbol is the token's own word, and must not reach the terminal as it is.
	t.rows = append(t.rows, fmt.Sprintf("%s\t%s\t%q\t%s", o.AsOf.UTC().Format(time.RFC3339), o.Pool.ID, o.Pair(), score))
	return nil
}

func (t *outcomeTable) print(from, to time.Time) error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if len(t.rows) > 0 {
		fmt.Fprintf(w, "AS OF\tPOOL\tPAIR\tFEES\tLOSS\tNET\tIN RANGE\n%s\n\n", strings.Join(t.rows, "\n"))
	}
	fmt.Fprintf(w, "signals:\t%d from %s to %s\n", len(t.rows), from.UTC().Format(time.RFC3339), to.UTC().Format(time.RFC3339))
	if t.scored > 0 {
		fmt.Fprintf(w, "scored:\t%d, of which %d beat holding\nmean net:\t%+.3f%%\n", t.scored, t.ahead, 100*t.netYield/float64(t.scored))
	}
	return w.Flush()
}
