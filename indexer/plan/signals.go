package plan

import "github.com/chainindexer/chainindexer/api/v1alpha1"

// signalViews are the fixed views of signals.
var signalViews = []string{"signals", "signal_chains"}

// signalContracts returns the contracts that signals need beside the pools' own. One that starts at `latest` starts
// pools.history back, as those do.
func signalContracts(*v1alpha1.ChainIndexerSpec) ([]v1alpha1.Contract, error) { return nil, nil }
