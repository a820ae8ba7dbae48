package controllers

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// The API server refuses an event with a longer note.
const maxEventNote = 1024

// deepReorg is the depth above which a reorg is worth an event.
const deepReorg = 10

func isDeep(reorg *v1alpha1.ReorgStatus) bool { return reorg != nil && reorg.Depth > deepReorg }

// transition is a change of status that is worth an event.
type transition struct {
	// subject keeps the recorder from folding two endpoints' events into one.
	subject, severity, reason, note string
}

func transitions(before, after v1alpha1.ChainIndexerStatus) []transition {
	var all []transition
	add := func(subject string, good bool, reason, note string) {
		severity := corev1.EventTypeWarning
		if good {
			severity = corev1.EventTypeNormal
		}
		all = append(all, transition{subject, severity, reason, truncate(note, maxEventNote)})
	}
	for _, now := range after.Endpoints {
		if was := named(before.Endpoints, now.Name); judged(now) && (was.Reason != now.Reason || was.Ready != now.Ready) {
			add("Probe/"+now.Name, now.Ready, now.Reason, describe(now))
		}
	}
	for _, now := range after.Sinks {
		if was := sinkNamed(before.Sinks, now.Name); tried(now) && was.Reason != now.Reason {
			add("Sink/"+now.Name, now.Ready, "Sink"+now.Reason, fmt.Sprintf("Sink %q is %s. %s", now.Name, now.Reason, now.Message))
		}
	}
	for _, now := range after.Requests {
		if was, _ := withKey(before.Requests, now.Key); now.Done && !was.Done {
			reason := "RequestDone"
			if now.Failed {
				reason = "RequestFailed"
			}
			add("Request/"+now.Kind, !now.Failed, reason, now.Key+": "+now.Outcome)
		}
	}
	if now := after.LastReorg; isDeep(now) && (before.LastReorg == nil || !before.LastReorg.Time.Equal(&now.Time)) {
		add("Reorg", false, "DeepReorg", fmt.Sprintf("a reorg took back %d blocks above block %d", now.Depth, now.Ancestor))
	}
	for _, now := range after.Conditions {
		was := meta.FindStatusCondition(before.Conditions, now.Type)
		if was != nil && was.Status == now.Status && was.Reason == now.Reason {
			continue
		}
		good := now.Status == metav1.ConditionTrue
		lost := was != nil && was.Status == metav1.ConditionTrue && now.Status == metav1.ConditionFalse
		note := cmp.Or(now.Message, now.Type+" is "+string(now.Status))
		switch now.Type {
		case v1alpha1.ConditionReady:
			// A pod that is only starting gives no message.
			if now.Reason != v1alpha1.ReasonProbing && now.Message != "" {
				add(now.Type, good || slices.Contains([]string{reasonWaitingForPod, reasonSuspending, v1alpha1.ReasonStandby}, now.Reason), now.Reason, note)
			}
		case v1alpha1.ConditionSynced, v1alpha1.ConditionBackfilled:
			if good || (lost && now.Reason != v1alpha1.ReasonSuspended) {
				add(now.Type, good, now.Reason, note)
			}
		}
	}
	return all
}
