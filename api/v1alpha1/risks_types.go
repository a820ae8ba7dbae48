package v1alpha1

// LiquidityPull holds the thresholds of liquidity_pull.
type LiquidityPull struct {
	SignalSwitch `json:",inline"`

	// How far the pool's balances must fall, in percent.
	// +kubebuilder:default=50
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	MinDropPercent int32 `json:"minDropPercent,omitempty"`

	// How many of the pool's last hourly rows it is compared with.
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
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

	// The fewest closed positions of a wallet that is ranked.
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	MinClosedPositions int32 `json:"minClosedPositions,omitempty"`

	// For how many days a closed position counts in the ranking.
	// +kubebuilder:default=30
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=365
	RankingDays int32 `json:"rankingDays,omitempty"`
}
