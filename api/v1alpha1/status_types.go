package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The condition types.
const (
	ConditionReady          = "Ready"
	ConditionEndpointsReady = "EndpointsReady"
	ConditionDatabaseReady  = "DatabaseReady"
	ConditionSynced         = "Synced"
	ConditionBackfilled     = "Backfilled"
	ConditionSignalsReady   = "SignalsReady"
	ConditionStalled        = "Stalled"
	ConditionReconciling    = "Reconciling"
)

// The reasons that more than one part of the product knows.
const (
	// ReasonProbing is that of an endpoint whose first probe has not ended.
	ReasonProbing = "Probing"
	// ReasonStandby is that of Synced in a pod that waits for the writer's lease.
	ReasonStandby = "Standby"
	// ReasonSuspended is that of Ready once spec.suspend has stopped the pods.
	ReasonSuspended = "Suspended"
)

// ChainIndexerStatus is what the operator reports, and what an indexer serves at /v1/status.
type ChainIndexerStatus struct {
	// The generation of the spec that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// The value of the annotation chainindexer.dev/reconcile that the operator last acted on.
	LastHandledReconcileAt string `json:"lastHandledReconcileAt,omitempty"`

	// Ready, EndpointsReady, DatabaseReady, Synced and Backfilled; SignalsReady where there are pools; Reconciling
	// while a change is under way, and Stalled while someone must act. Ready does not wait for history.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// The verdict on each endpoint.
	Endpoints []EndpointStatus `json:"endpoints,omitempty"`

	// The chain's newest block.
	HeadBlock int64 `json:"headBlock,omitempty"`

	// The newest block that the follower has stored.
	IndexedBlock int64 `json:"indexedBlock,omitempty"`

	// How many blocks indexedBlock is behind headBlock, headDepth included. Set by the operator.
	Lag *int64 `json:"lag,omitempty"`

	// The block up to which rows count as confirmed.
	ConfirmedBlock int64 `json:"confirmedBlock,omitempty"`

	// The block up to which rows are final.
	FinalizedBlock int64 `json:"finalizedBlock,omitempty"`

	// Each contract's progress.
	Contracts []ContractStatus `json:"contracts,omitempty"`

	// How far each sink has got.
	Sinks []SinkStatus `json:"sinks,omitempty"`

	// The last reorg that was rolled back.
	LastReorg *ReorgStatus `json:"lastReorg,omitempty"`

	// How the requests in the resource's annotations stand.
	Requests []RequestStatus `json:"requests,omitempty"`
}

// ReorgStatus describes a reorg.
type ReorgStatus struct {
	// When it was rolled back.
	Time metav1.Time `json:"time"`

	// The last block that both branches share.
	Ancestor int64 `json:"ancestor"`

	// How many blocks were taken back.
	Depth int64 `json:"depth"`
}

// RequestStatus says how a request stands.
type RequestStatus struct {
	// The annotation, as name=value.
	Key string `json:"key"`

	// verify, rewind, rebuild, drop or reprobe.
	Kind string `json:"kind"`

	// Whether it has ended, for better or worse.
	Done bool `json:"done"`

	// Whether it was refused, or could not be carried out.
	Failed bool `json:"failed,omitempty"`

	// What was done, or why not.
	Outcome string `json:"outcome,omitempty"`
}

// EndpointStatus is the verdict on one endpoint.
type EndpointStatus struct {
	// The endpoint's name in the spec.
	Name string `json:"name"`

	// Whether the endpoint may be used.
	Ready bool `json:"ready"`

	// The verdict in a word, such as FailClosed, FailOpen, WrongChain, Unreachable, Inconclusive or MissingLogs.
	Reason string `json:"reason,omitempty"`

	// What was seen, and what to do about it.
	Message string `json:"message,omitempty"`

	// The counts of the last probe.
	Probe *ProbeStatus `json:"probe,omitempty"`

	// How well the history that it served has been checked.
	Audit *AuditStatus `json:"audit,omitempty"`
}

// ProbeStatus counts the rounds of a probe.
type ProbeStatus struct {
	// When the probe ran.
	Time metav1.Time `json:"time"`

	// How many rounds were run.
	Rounds int32 `json:"rounds"`

	// Requests past the head that got an error while their control succeeded.
	Refused int32 `json:"refused"`

	// Requests past the head that got a result.
	Answered int32 `json:"answered"`

	// Rounds that proved nothing.
	Inconclusive int32 `json:"inconclusive"`

	// Requests up to head+1 that got a result, which is allowed.
	NextBlockAnswered int32 `json:"nextBlockAnswered"`

	// How many blocks past the head were asked for.
	Overshoot int32 `json:"overshoot"`
}

// AuditStatus says how well the history that an endpoint served has been checked.
type AuditStatus struct {
	// The sampled blocks with logs in which the endpoint agreed with the receipts.
	Blocks int64 `json:"blocks"`

	// The share of damaged blocks that this sample catches with 95% confidence, such as "1.0%".
	DetectableLoss string `json:"detectableLoss,omitempty"`
}

// ContractStatus is one contract's progress.
type ContractStatus struct {
	// The contract's name in the spec.
	Name string `json:"name"`

	// The block up to which the rows are stored without a gap, and checked.
	LastScannedBlock int64 `json:"lastScannedBlock"`

	// The block up to which every block has been proven against its receipts root.
	LastProvenBlock int64 `json:"lastProvenBlock"`

	// How many of totalBlocks have been read.
	StoredBlocks int64 `json:"storedBlocks"`

	// How many blocks there are to read.
	TotalBlocks int64 `json:"totalBlocks"`

	// When the backfill should end, at its present pace.
	EstimatedFinish *metav1.Time `json:"estimatedFinish,omitempty"`
}
