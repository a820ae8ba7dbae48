package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Pools lists the concentrated-liquidity pools that get hourly figures.
type Pools struct {
	// How far back hours are built, from 1h to 8760h. A longer one adds the earlier hours, and a shorter one keeps those
	// that are built. Exact fees for past hours take an endpoint that has their state.
	// +kubebuilder:default="48h"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}(s|m|h))+$') && duration(self) >= duration('1h') && duration(self) <= duration('8760h')",message="must be a duration from 1h to 8760h, such as 48h"
	History *metav1.Duration `json:"history,omitempty"`

	// The tokens that count as one dollar, each address in quotes. All other prices follow from them through the
	// tracked pools. Without any, there are no dollar figures.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=42
	Stablecoins []string `json:"stablecoins,omitempty"`

	// Where the pools are.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	Dexes []Dex `json:"dexes"`
}

// Protocol is the code that a DEX runs.
//
// +kubebuilder:validation:Enum=uniswap-v3;pancakeswap-v3;uniswap-v4
type Protocol string

// The protocols.
const (
	UniswapV3     Protocol = "uniswap-v3"
	PancakeSwapV3 Protocol = "pancakeswap-v3"
	UniswapV4     Protocol = "uniswap-v4"
)

// Dex is one deployment of a protocol.
//
// +kubebuilder:validation:XValidation:rule="self.protocol != 'uniswap-v4' || has(self.poolManager) && !has(self.factory)",message="uniswap-v4 takes a poolManager, and no factory"
// +kubebuilder:validation:XValidation:rule="self.protocol == 'uniswap-v4' || !has(self.poolManager) && (has(self.factory) || has(self.pools))",message="uniswap-v3 and pancakeswap-v3 take a factory, pools or both, and no poolManager"
type Dex struct {
	// Starts the names of the views of its events: uniswap gives uniswap_swap. Lower snake case or kebab case.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z][a-z0-9_-]*$')",message="must start with a lower-case letter, followed by lower-case letters, digits, _ and -"
	Name string `json:"name"`

	// uniswap-v3, pancakeswap-v3 or uniswap-v4.
	Protocol Protocol `json:"protocol"`

	// The factory's address, in quotes. Each of its pools is tracked from the first hour in which it has an event and
	// holds minValueLocked.
	// +kubebuilder:validation:MaxLength=42
	Factory string `json:"factory,omitempty"`

	// The address of Uniswap v4's PoolManager, in quotes. Without pools, it is searched as a factory is.
	// +kubebuilder:validation:MaxLength=42
	PoolManager string `json:"poolManager,omitempty"`

	// Pools that are tracked whatever they hold, each in quotes: addresses or, for uniswap-v4, pool ids.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=66
	Pools []string `json:"pools,omitempty"`

	// The dollars that a pool which is not listed must hold to be tracked. 0 takes every pool that has an event.
	// +kubebuilder:default=100000
	// +kubebuilder:validation:Minimum=0
	MinValueLocked *int64 `json:"minValueLocked,omitempty"`

	// Where the search for the creation of pools begins. Defaults to 0. Set it to the deployment block of the factory
	// or the PoolManager to save calls.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	StartBlock int32 `json:"startBlock,omitempty"`
}
