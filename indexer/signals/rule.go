package signals

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// Rule judges one pool on one hour. An opportunity gets the evaluator's view, and a risk the archive's.
type Rule struct {
	Kind     Kind
	Category v1alpha1.SignalCategory
	// Name is set for a custom rule.
	Name string
	// Judge returns the signal's figures, or nil. It sees nothing but the window, so a backtest cannot look ahead.
	Judge func(*pools.Window) (figures any, err error)
	// Confirm, if there is one, may still drop a signal for what the database holds.
	Confirm func(context.Context, pools.DB, *pools.Window) (bool, error)
}

// rulesOf returns the rules that are switched on and, by name, why custom ones are left out.
func rulesOf(spec *v1alpha1.Signals, p *plan.Plan) (rules []Rule, mistakes map[string]error) {
	if !spec.NetAPR.Disabled {
		rules = append(rules, netAPRRule(spec.NetAPR))
	}
	if !spec.Burst.Disabled {
		rules = append(rules, burstRule(spec.Burst))
	}
	custom, mistakes := compile(spec.Rules)
	return slices.Concat(rules, backstops(spec, p), custom), mistakes
}

// apply judges each pool of a view. failure is the rule's on the first pool where it has one, and stops no other.
func (r *Rule) apply(ctx context.Context, db pools.DB, v *pools.View) (signals []Signal, failure, err error) {
	for _, w := range v.Windows {
		figures, err := r.Judge(w)
		if err != nil && failure == nil {
			failure = fmt.Errorf("it fails on pool %s in the hour %s: %w", w.ID, v.Hour.Format(time.RFC3339), err)
		}
		fires := err == nil && figures != nil
		if fires && r.Confirm != nil {
			if fires, err = r.Confirm(ctx, db, w); err != nil {
				return nil, nil, err
			}
		}
		if fires {
			signals = append(signals, Signal{Kind: r.Kind, Category: r.Category, Pool: w.Pool, Rule: r.Name, AsOf: v.AsOf, Source: v.Source, Figures: figures})
		}
	}
	return signals, failure, nil
}
