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
	ConditionStalled        = "Stalled"
)

// ChainIndexerStatus is what the operator reports, and what an indexer serves at /v1/status.
type ChainIndexerStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	Endpoints          []EndpointStatus   `json:"endpoints,omitempty"`
	HeadBlock          int64              `json:"headBlock,omitempty"`
	// IndexedBlock is the newest block that the follower has stored.
	IndexedBlock   int64            `json:"indexedBlock,omitempty"`
	ConfirmedBlock int64            `json:"confirmedBlock,omitempty"`
	FinalizedBlock int64            `json:"finalizedBlock,omitempty"`
	Contracts      []ContractStatus `json:"contracts,omitempty"`
}

// EndpointStatus is the verdict on one endpoint.
type EndpointStatus struct {
	Name    string       `json:"name"`
	Ready   bool         `json:"ready"`
	Reason  string       `json:"reason,omitempty"`
	Message string       `json:"message,omitempty"`
	Probe   *ProbeStatus `json:"probe,omitempty"`
	Audit   *AuditStatus `json:"audit,omitempty"`
}

// ProbeStatus counts the rounds of a probe.
type ProbeStatus struct {
	Time metav1.Time `json:"time"`
	// Rounds is how many were run.
	Rounds int32 `json:"rounds"`
	// Refused counts requests past the head that got an error while their control succeeded.
	Refused int32 `json:"refused"`
	// Answered counts requests past the head that got a result.
	Answered int32 `json:"answered"`
	// Inconclusive counts rounds that proved nothing.
	Inconclusive int32 `json:"inconclusive"`
	// NextBlockAnswered counts requests up to head+1 that got a result, which is allowed.
	NextBlockAnswered int32 `json:"nextBlockAnswered"`
	// Overshoot is how many blocks past the head were asked for.
	Overshoot int32 `json:"overshoot"`
}

// AuditStatus says how well the history that an endpoint served has been checked.
type AuditStatus struct {
	// Blocks counts the sampled blocks with logs in which the endpoint agreed with the receipts.
	Blocks int64 `json:"blocks"`
	// DetectableLoss is the share of damaged blocks that this sample catches with 95% confidence, such as "1.0%".
	DetectableLoss string `json:"detectableLoss,omitempty"`
}

// ContractStatus is one contract's progress.
type ContractStatus struct {
	Name string `json:"name"`
	// LastScannedBlock is the block up to which the rows are stored without a gap, and checked.
	LastScannedBlock int64 `json:"lastScannedBlock"`
	// LastProvenBlock is the block up to which every block has been proven against its receipts root.
	LastProvenBlock int64 `json:"lastProvenBlock"`
	// StoredBlocks of TotalBlocks have been read.
	StoredBlocks    int64        `json:"storedBlocks"`
	TotalBlocks     int64        `json:"totalBlocks"`
	EstimatedFinish *metav1.Time `json:"estimatedFinish,omitempty"`
}
