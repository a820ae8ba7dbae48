package signals

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// Backtest replays a rule over the archive. It writes nothing.
type Backtest struct {
	DB   pools.DB
	Spec *v1alpha1.Signals
	Plan *plan.Plan
	// Rule is a built-in kind or, if it is none, the name of a custom rule. It is replayed even if it is disabled,
	// except for smart_lp, which needs its stored positions.
	Rule string
	// From and To bound the signals' times. Run narrows them to the archive, for which zero stands.
	From, To time.Time
	// Failure is set by Run to the rule's first failure on a pool, which skips that pool and hour as it does when live.
	Failure error

	archived time.Time
	lastSent map[subject]time.Time
}

// Outcome is a signal that would have been sent.
type Outcome struct {
	Signal
	// Score is nil for a kind that has none, and while the archive lacks its hours.
	Score *Score
}

// Run reports each outcome, oldest first.
func (b *Backtest) Run(ctx context.Context, report func(Outcome) error) error {
	rule, err := b.find()
	if err != nil {
		return err
	}
	if err := b.narrow(ctx); err != nil {
		return err
	}
	b.lastSent = map[subject]time.Time{}
	if rule == nil {
		signals, err := replaySmartLP(ctx, b.DB, b.Spec, b.Plan, b.From, b.To)
		if err != nil {
			return err
		}
		return b.send(ctx, signals, report)
	}
	for end := b.From.Add(time.Hour - 1).Truncate(time.Hour); !end.After(b.To); end = end.Add(time.Hour) {
		v, err := b.DB.ArchiveView(ctx, end.Add(-time.Hour))
		if err != nil {
			return err
		}
		signals, failure, err := rule.apply(ctx, b.DB, v)
		if err != nil {
			return err
		}
		b.Failure = cmp.Or(b.Failure, failure)
		if err := b.send(ctx, signals, report); err != nil {
			return err
		}
	}
	return nil
}

// find returns nil for smart_lp, which is not judged by the hour.
func (b *Backtest) find() (*Rule, error) {
	spec := b.Spec.DeepCopy()
	switches := map[Kind]*bool{
		NetAPR: &spec.NetAPR.Disabled, Burst: &spec.Burst.Disabled, SmartLP: &spec.SmartLP.Disabled,
		LiquidityPull: &spec.LiquidityPull.Disabled, Depeg: &spec.Depeg.Disabled,
	}
	kind := Kind(b.Rule)
	if disabled := switches[kind]; disabled != nil {
		*disabled = false
	} else if i := slices.IndexFunc(spec.Rules, func(r v1alpha1.SignalRule) bool { return r.Name == b.Rule }); i >= 0 {
		kind, spec.Rules = Custom, spec.Rules[i:i+1]
		spec.Rules[0].Disabled = false
	} else {
		return nil, fmt.Errorf("there is no rule %q: name net_apr, burst, smart_lp, liquidity_pull, depeg or one of spec.signals.rules", b.Rule)
	}
	b.Spec = spec
	if err := Check(spec, b.Plan); err != nil || kind == SmartLP {
		return nil, err
	}
	rules, mistakes := rulesOf(spec, b.Plan)
	if i := slices.IndexFunc(rules, func(r Rule) bool { return r.Kind == kind }); i >= 0 {
		return &rules[i], nil
	}
	return nil, fmt.Errorf("rule %s: %w", b.Rule, cmp.Or(mistakes[b.Rule], errors.New("the spec gives it nothing to judge")))
}

func (b *Backtest) narrow(ctx context.Context) error {
	first, end, err := b.DB.ArchivedHours(ctx)
	if err != nil {
		return err
	}
	if b.archived = end; b.To.IsZero() || b.To.After(end) {
		b.To = end
	}
	if b.From.Before(first) {
		b.From = first
	}
	switch {
	case first.IsZero():
		return errors.New("the archive has no hour yet: let `chainindexer run` build it")
	case b.To.Before(b.From):
		return fmt.Errorf("that leaves no time: the archive spans %s to %s", first.Format(time.RFC3339), end.Format(time.RFC3339))
	}
	return nil
}

// send is Send for a replay, which begins with no cooldown running.
func (b *Backtest) send(ctx context.Context, signals []Signal, report func(Outcome) error) (err error) {
	for _, s := range signals {
		if last, sent := b.lastSent[s.subject()]; sent && s.AsOf.Before(last.Add(cooldown(b.Spec, s.Kind))) {
			continue
		}
		b.lastSent[s.subject()] = s.AsOf
		o := Outcome{Signal: s}
		if figures, suggests := s.Figures.(interface{ position() suggestion }); suggests && !s.scoreDue().After(b.archived) {
			if o.Score, err = score(ctx, b.DB, s.Kind, s.Pool.ID, figures.position(), *s.scoreDue()); err != nil {
				return err
			}
		}
		if err := report(o); err != nil {
			return err
		}
	}
	return nil
}

// replaySmartLP returns, oldest first and with no regard to the cooldown, the smart_lp signals of a span of the archive.
// Each hour's openings meet the ranking as it stood when the hour began.
func replaySmartLP(ctx context.Context, db pools.DB, spec *v1alpha1.Signals, p *plan.Plan, from, to time.Time) (signals []Signal, err error) {
	s, err := newSmart(&spec.SmartLP, p)
	if err != nil {
		return nil, err
	}
	if len(s.contracts) == 0 {
		return nil, errors.New("smart_lp has no positions to replay: run the indexer with smartLp switched on and a position manager for a DEX")
	}
	var built string
	if err := db.QueryRow(ctx, db.SQL(`SELECT settings FROM @._position_state`)).Scan(&built); err != nil {
		return nil, err
	} else if built != s.settings() {
		return nil, errors.New("the stored positions were not built with this smartLp.minValueLocked, minPositionValue and positionManagers: run the indexer with them first")
	}
	all, err := db.Pools(ctx)
	if err != nil {
		return nil, err
	}
	byID := s.newTrail(all).Pools
	for hour := from.Truncate(time.Hour); hour.Before(to); hour = hour.Add(time.Hour) {
		opened, err := loadPositions(ctx, db, `
			opened_block BETWEEN (SELECT first_block FROM @._archive_hours WHERE hour = $1) AND (SELECT last_block FROM @._archive_hours WHERE hour = $1)
			AND opened_at >= $2 AND opened_at < $3 AND NOT fleeting`, hour, from, to)
		if err != nil {
			return nil, err
		}
		if len(opened) == 0 {
			continue
		}
		best, err := s.best(ctx, db, rankingSQL, hour, s.RankingDays, s.MinClosedPositions)
		if err != nil {
			return nil, err
		}
		for _, position := range opened {
			if m := &position.Opening; s.listed[m.Wallet] || best[m.Wallet] != nil {
				signals = append(signals, s.signal(byID[m.Pool], position, best[m.Wallet], pools.FromArchive))
			}
		}
	}
	return signals, nil
}
