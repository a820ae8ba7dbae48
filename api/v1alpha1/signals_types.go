package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Signals says which signals are sent on the pools. {} sends every built-in kind, with its defaults.
type Signals struct {
	// Resources of one namespace and database that name the same group share one list of signals, in one order, and
	// each of them serves all of it. They must use one database role, which may create a schema.
	// +kubebuilder:validation:MaxLength=30
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z][a-z0-9_-]*$')",message="must start with a lower-case letter, followed by lower-case letters, digits, _ and -"
	Group string `json:"group,omitempty"`

	// How long a pool stays quiet after a signal, in the chain's time, from 1h to 720h. Each kind, custom rule and
	// wallet has its own.
	// +kubebuilder:default="24h"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}(s|m|h))+$') && duration(self) >= duration('1h') && duration(self) <= duration('720h')",message="must be a duration from 1h to 720h, such as 24h"
	Cooldown metav1.Duration `json:"cooldown,omitempty,omitzero"`

	// A range has earned well over the last 24 hours.
	// +kubebuilder:default={}
	NetAPR NetAPR `json:"netApr,omitempty,omitzero"`

	// The last 60 minutes have earned far more than the pool's usual hour.
	// +kubebuilder:default={}
	Burst Burst `json:"burst,omitempty,omitzero"`

	// A wallet that is listed, or has done well, opens a position.
	// +kubebuilder:default={}
	SmartLP SmartLP `json:"smartLp,omitempty,omitzero"`

	// A pool loses much of its balances.
	// +kubebuilder:default={}
	LiquidityPull LiquidityPull `json:"liquidityPull,omitempty,omitzero"`

	// Two tokens that should trade at a fixed rate do not.
	// +kubebuilder:default={}
	Depeg Depeg `json:"depeg,omitempty,omitzero"`

	// Rules of your own, each judged for every pool and hour. One that has a mistake shows in the condition
	// SignalsReady, and stops no other.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	Rules []SignalRule `json:"rules,omitempty"`
}

// SignalSwitch is what every kind of signal has.
type SignalSwitch struct {
	// Sends none of these signals.
	Disabled bool `json:"disabled,omitempty"`

	// The dollars that a pool must hold. Anything above 0 takes pools.stablecoins.
	// +kubebuilder:default=100000
	// +kubebuilder:validation:Minimum=0
	MinValueLocked *int64 `json:"minValueLocked,omitempty"`
}

// Floor returns the dollars that a pool must hold.
func (s SignalSwitch) Floor() float64 {
	if s.MinValueLocked == nil {
		return 100_000
	}
	return float64(*s.MinValueLocked)
}

// NetAPR holds the thresholds of net_apr.
type NetAPR struct {
	SignalSwitch `json:",inline"`

	// The best range's fees less its loss against holding, as a rate for a year, in percent.
	// +kubebuilder:default=30
	// +kubebuilder:validation:Minimum=1
	MinPercent int32 `json:"minPercent,omitempty"`
}

// Burst holds the thresholds of burst.
type Burst struct {
	SignalSwitch `json:",inline"`

	// The fee yield of the last 60 minutes, in percent of that of the median hour of the last 24: 300 is three times.
	// +kubebuilder:default=300
	// +kubebuilder:validation:Minimum=101
	MinPercentOfMedian int32 `json:"minPercentOfMedian,omitempty"`

	// The fewest swaps in those 60 minutes.
	// +kubebuilder:default=20
	// +kubebuilder:validation:Minimum=1
	MinSwaps int32 `json:"minSwaps,omitempty"`

	// Judges only on the hour, which saves the calls that are made every 5 minutes.
	HourlyOnly bool `json:"hourlyOnly,omitempty"`
}

// SignalCategory says whether a signal is good news or bad.
//
// +kubebuilder:validation:Enum=opportunity;risk
type SignalCategory string

// The categories.
const (
	Opportunity SignalCategory = "opportunity"
	Risk        SignalCategory = "risk"
)

// SignalRule is a custom rule.
type SignalRule struct {
	// Goes into the column rule of its signals. Lower snake case or kebab case.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z][a-z0-9_-]*$')",message="must start with a lower-case letter, followed by lower-case letters, digits, _ and -"
	Name string `json:"name"`

	// An opportunity is judged as soon as the hour has ended, and a risk once the hour is in the archive.
	Category SignalCategory `json:"category"`

	// A condition in CEL, such as: hour.volume_usd > 5.0 * hour.value_locked_usd && best.net_apr > 0.5
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Expression string `json:"expression"`

	SignalSwitch `json:",inline"`
}

// SinkSignals chooses among the signals of a group.
type SinkSignals struct {
	// Defaults to all kinds.
	// +kubebuilder:validation:MaxItems=6
	// +kubebuilder:validation:items:Enum=net_apr;burst;smart_lp;liquidity_pull;depeg;custom
	Kinds []string `json:"kinds,omitempty"`

	// Chain ids. Defaults to all chains of the group.
	// +kubebuilder:validation:MaxItems=256
	Chains []int64 `json:"chains,omitempty"`
}
