package controllers

import (
	"cmp"
	"slices"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/feed/sink"
)

// sinkStatuses keeps how far a sink was last known to be while no pod speaks for it.
func sinkStatuses(ci *v1alpha1.ChainIndexer, said report) (statuses []v1alpha1.SinkStatus) {
	reason := reasonWaitingForPod
	if ci.Spec.Suspend {
		reason = v1alpha1.ReasonSuspended
	}
	for _, spec := range ci.Spec.Sinks {
		var now v1alpha1.SinkStatus
		if said.status != nil {
			now = sinkNamed(said.status.Sinks, spec.Name)
		}
		if was := sinkNamed(ci.Status.Sinks, spec.Name); !tried(now) {
			now = v1alpha1.SinkStatus{Name: spec.Name, Reason: cmp.Or(now.Reason, reason), Block: was.Block, Delivered: was.Delivered}
		}
		statuses = append(statuses, now)
	}
	return statuses
}

func sinkNamed(sinks []v1alpha1.SinkStatus, name string) v1alpha1.SinkStatus {
	if i := slices.IndexFunc(sinks, func(s v1alpha1.SinkStatus) bool { return s.Name == name }); i >= 0 {
		return sinks[i]
	}
	return v1alpha1.SinkStatus{}
}

// tried reports whether a status is the outcome of an attempt to reach the sink.
func tried(s v1alpha1.SinkStatus) bool {
	return !slices.Contains([]string{"", sink.Starting, reasonWaitingForPod, v1alpha1.ReasonSuspended}, s.Reason)
}
