package signals

import (
	"context"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// CheckRisks refuses settings of liquidity_pull, depeg and smart_lp that cannot work.
func CheckRisks(*v1alpha1.Signals, *plan.Plan) error { return nil }

// backstops returns the hourly rules of liquidity_pull and depeg, unless they are disabled.
func backstops(*v1alpha1.Signals, *plan.Plan) []Rule { return nil }

// watchRisks runs the minute check and smart_lp until the context ends or caughtUp is closed. An error ends the session.
func (w *Watcher) watchRisks(context.Context, <-chan struct{}) error { return nil }

// replaySmartLP returns, oldest first and with no regard to the cooldown, the smart_lp signals of a span of the archive.
func replaySmartLP(context.Context, pools.DB, *v1alpha1.Signals, *plan.Plan, time.Time, time.Time) ([]Signal, error) {
	return nil, nil
}
