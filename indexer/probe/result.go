package probe

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// The reasons for an endpoint's state. Only FailClosed is Ready.
const (
	FailClosed   = "FailClosed"
	FailOpen     = "FailOpen"
	WrongChain   = "WrongChain"
	Unreachable  = "Unreachable"
	Inconclusive = "Inconclusive"
	// MissingLogs is the auditor's verdict, never a probe's.
	MissingLogs = "MissingLogs"
)

// Result is a verdict and the counts behind it.
type Result struct {
	Ready  bool
	Reason string
	// Message says what was seen and what to do. It holds no height and none of the provider's text.
	Message string
	ChainID uint64
	Head    uint64 // the highest seen
	Time    time.Time
	// ReceiptsOnly says that only its receipts were tested: its eth_getLogs takes no block hash, or takes any.
	ReceiptsOnly bool

	// Rounds is the sum of Refused, Answered and Inconclusive. A round that proves nothing is run again.
	Rounds, Refused, Answered, Inconclusive int
	NextBlockAnswered                       int
	Overshoot                               int
}

// Status puts the result as the resource shows it.
func (r Result) Status(name string) v1alpha1.EndpointStatus {
	return v1alpha1.EndpointStatus{
		Name: name, Ready: r.Ready, Reason: r.Reason, Message: r.Message,
		Probe: &v1alpha1.ProbeStatus{
			Time:              metav1.NewTime(r.Time),
			Rounds:            int32(r.Rounds),
			Refused:           int32(r.Refused),
			Answered:          int32(r.Answered),
			Inconclusive:      int32(r.Inconclusive),
			NextBlockAnswered: int32(r.NextBlockAnswered),
			Overshoot:         int32(r.Overshoot),
		},
	}
}
