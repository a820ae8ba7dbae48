package v1alpha1

// Pools lists liquidity pools.
type Pools struct{}
