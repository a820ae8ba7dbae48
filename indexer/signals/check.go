package signals

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// Check refuses signals that can never be sent. A custom rule's expression is no reason to.
func Check(spec *v1alpha1.Signals, p *plan.Plan) error {
	switches := map[string]v1alpha1.SignalSwitch{"netApr": spec.NetAPR.SignalSwitch, "burst": spec.Burst.SignalSwitch}
	for _, rule := range spec.Rules {
		switches["rules: "+rule.Name] = rule.SignalSwitch
	}
	for _, name := range slices.Sorted(maps.Keys(switches)) {
		if s := switches[name]; !s.Disabled && s.Floor() > 0 && len(p.Pools.Stablecoins) == 0 {
			return fmt.Errorf("signals.%s: minValueLocked is in dollars, which takes pools.stablecoins", name)
		}
	}
	return checkRisks(spec, p)
}

// checkRisks refuses settings of liquidity_pull, depeg and smart_lp that cannot work.
func checkRisks(spec *v1alpha1.Signals, p *plan.Plan) error {
	if _, err := newDepeg(&spec.Depeg, p.Pools); err != nil {
		return fmt.Errorf("signals.depeg.pairs: %w", err)
	}
	s, err := newSmart(&spec.SmartLP, p)
	if err != nil {
		return fmt.Errorf("signals.smartLp.wallets: %w", err)
	}
	if !spec.SmartLP.Disabled && len(s.listed) > 0 && len(s.contracts) == 0 {
		return errors.New("signals.smartLp has wallets, but no DEX has a known position manager: name them in positionManagers")
	}
	inDollars := func(kind v1alpha1.SignalSwitch) bool { return !kind.Disabled && kind.Floor() > 0 }
	if len(p.Pools.Stablecoins) == 0 && (inDollars(spec.LiquidityPull.SignalSwitch) || inDollars(spec.Depeg.SignalSwitch) || len(s.contracts) > 0) {
		return errors.New("signals: the floors of liquidityPull, depeg and smartLp are in dollars, which takes pools.stablecoins")
	}
	return nil
}
