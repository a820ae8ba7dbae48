package v1alpha1

// LiquidityPull holds the thresholds of liquidity_pull.
type LiquidityPull struct {
	SignalSwitch `json:",inline"`

	// How far the pool's balances must fall, in percent.
	// +kubebuilder:default=50
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=99
	MinDropPercent int32 `json:"minDropPercent,omitempty"`

	// The balances are compared with the closes of so many hours.
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=23
	Hours int32 `json:"hours,omitempty"`
}

// Depeg holds the thresholds of depeg.
type Depeg struct {
	SignalSwitch `json:",inline"`

	// How far the price must be off its peg, in basis points: 100 is 1%.
	// +kubebuilder:default=100
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	MinDeviationBps int32 `json:"minDeviationBps,omitempty"`

	// Pegged pairs besides those of pools.stablecoins, which are all pegged to each other.
	// +kubebuilder:validation:MaxItems=256
	Pairs []PeggedPair `json:"pairs,omitempty"`
}

// PeggedPair is two tokens of which one is worth one of the other.
type PeggedPair struct {
	// The token's address, in quotes.
	// +kubebuilder:validation:MaxLength=42
	Token string `json:"token"`

	// The address of the token that it follows, in quotes.
	// +kubebuilder:validation:MaxLength=42
	Peg string `json:"peg"`
}

// SmartLP says whose new positions are reported.
type SmartLP struct {
	SignalSwitch `json:",inline"`

	// Wallets that are followed whatever their rank, each address in quotes.
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=42
	Wallets []string `json:"wallets,omitempty"`

	// How many of the best wallets are followed. 0 follows only those that are listed.
	// +kubebuilder:default=20
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	Top *int32 `json:"top,omitempty"`

	// The fewest closed positions of a wallet that is ranked. Those that overlap in one pool count as one.
	// +kubebuilder:default=5
	// +kubebuilder:validation:Minimum=2
	MinClosedPositions int32 `json:"minClosedPositions,omitempty"`

	// For how many days a closed position counts in the ranking.
	// +kubebuilder:default=30
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=365
	RankingDays int32 `json:"rankingDays,omitempty"`

	// The dollars with which a position must be opened, to be reported or to count in the ranking.
	// +kubebuilder:default=1000
	// +kubebuilder:validation:Minimum=1
	MinPositionValue int64 `json:"minPositionValue,omitempty"`

	// The contracts that issue positions as NFTs. The makers' own are known for the factories and PoolManagers of the
	// samples. A DEX that has none is left out of smart_lp.
	// +kubebuilder:validation:MaxItems=64
	PositionManagers []PositionManager `json:"positionManagers,omitempty"`
}

// PositionManager is a NonfungiblePositionManager or, on Uniswap v4, a PositionManager.
type PositionManager struct {
	// The name of a DEX in pools.dexes.
	// +kubebuilder:validation:MaxLength=40
	Dex string `json:"dex"`

	// Its address, in quotes.
	// +kubebuilder:validation:MaxLength=42
	Address string `json:"address"`
}
