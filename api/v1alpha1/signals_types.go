package v1alpha1

// Signals says which signals are sent on the pools.
type Signals struct{}
