package signals

import (
	"github.com/chainindexer/chainindexer/api/v1alpha1"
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
}
