package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/probe"
)

// The reasons that the operator gives; the others come from the probe and the pod.
const (
	reasonInvalidSpec       = "InvalidSpec"
	reasonReferenceNotFound = "ReferenceNotFound"
	reasonReconcileFailed   = "ReconcileFailed"
	reasonEndpointsPassed   = "Passed"
	reasonNotProbed         = "NotProbed"
	reasonWaitingForPod     = "WaitingForPod"
	reasonSuspending        = "Suspending"
)

const maxConditionMessage = 8 << 10

// nextStatus is ci's status after a pass that found this.
func nextStatus(ci *v1alpha1.ChainIndexer, found findings) v1alpha1.ChainIndexerStatus {
	status := *ci.Status.DeepCopy()
	status.ObservedGeneration, status.LastHandledReconcileAt = ci.Generation, ci.Annotations[v1alpha1.ReconcileAnnotation]
	var reported v1alpha1.ChainIndexerStatus
	if found.report.status != nil {
		reported = *found.report.status
	}
	takeProgress(&status, reported)
	if found.verdicts != nil {
		status.Endpoints = mergeVerdicts(ci, found, reported.Endpoints)
	}
	status.Requests = requestStatuses(ci, found, reported.Requests)

	conditions := activeConditions(found, status.Endpoints, reported.Conditions)
	if ci.Spec.Pools != nil {
		conditions = append(conditions, reportedCondition(reported.Conditions, v1alpha1.ConditionSignalsReady))
	}
	if ci.Spec.Suspend {
		conditions, status.Lag = suspendedConditions(found), nil
		if ci.Spec.Pools != nil {
			conditions = append(conditions, metav1.Condition{Type: v1alpha1.ConditionSignalsReady, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonSuspended})
		}
		for i := range status.Contracts {
			status.Contracts[i].EstimatedFinish = nil
		}
	}
	setConditions(&status, conditions)
	return status
}

// setConditions takes Ready first. As kstatus has it, what is not Ready is either Stalled or Reconciling, and each of
// those two is present only while it is true.
func setConditions(status *v1alpha1.ChainIndexerStatus, conditions []metav1.Condition) {
	if ready := conditions[0]; ready.Status != metav1.ConditionTrue && meta.FindStatusCondition(conditions, v1alpha1.ConditionStalled) == nil {
		conditions = append(conditions, holding(v1alpha1.ConditionReconciling, ready))
	}
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c metav1.Condition) bool { return meta.FindStatusCondition(conditions, c.Type) == nil })
	for _, c := range conditions {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: c.Type, Status: c.Status, Reason: cmp.Or(c.Reason, c.Type),
			Message: truncate(c.Message, maxConditionMessage), ObservedGeneration: status.ObservedGeneration,
		})
	}
}

// holding is a true condition with the reason and message of its cause.
func holding(conditionType string, cause metav1.Condition) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: cause.Reason, Message: cause.Message}
}

func reportedCondition(reported []metav1.Condition, conditionType string) metav1.Condition {
	if c := meta.FindStatusCondition(reported, conditionType); c != nil {
		return *c
	}
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionUnknown, Reason: reasonWaitingForPod, Message: "no pod has reported"}
}

func activeConditions(found findings, verdicts []v1alpha1.EndpointStatus, reported []metav1.Condition) []metav1.Condition {
	fromPod := func(conditionType string) metav1.Condition { return reportedCondition(reported, conditionType) }
	endpoints, stalled := endpointsCondition(verdicts), fromPod(v1alpha1.ConditionStalled)
	mayRecover := func(e v1alpha1.EndpointStatus) bool {
		return e.Reason != probe.FailOpen && e.Reason != probe.WrongChain
	}
	switch o := found.obstacle; {
	case o != nil && o.stalled:
		stalled = holding(stalled.Type, metav1.Condition{Reason: o.reason, Message: o.Error()})
	case found.verdicts != nil && !slices.ContainsFunc(verdicts, mayRecover):
		stalled = holding(stalled.Type, endpoints)
	case !found.handedOver && stalled.Reason == reasonInvalidSpec:
		stalled.Status = metav1.ConditionFalse // The pod speaks of a spec that is being replaced.
	}
	conditions := []metav1.Condition{
		readyCondition(found, endpoints, stalled, fromPod(v1alpha1.ConditionReady)), endpoints,
		fromPod(v1alpha1.ConditionDatabaseReady), fromPod(v1alpha1.ConditionSynced), fromPod(v1alpha1.ConditionBackfilled),
	}
	if stalled.Status == metav1.ConditionTrue {
		conditions = append(conditions, stalled)
	}
	return conditions
}

// suspendedConditions has Ready true once the pods are gone, like a Deployment that is scaled to zero: otherwise
// helm --wait and Flux would wait for a suspension until they time out.
func suspendedConditions(found findings) []metav1.Condition {
	ready := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse}
	switch {
	case found.obstacle != nil:
		ready.Reason, ready.Message = found.obstacle.reason, found.obstacle.Error()
	case found.deployment != nil && found.deployment.Status.Replicas > 0:
		ready.Reason, ready.Message = reasonSuspending, "the pods are being stopped"
	default:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, v1alpha1.ReasonSuspended, "suspended: nothing is indexed"
	}
	return []metav1.Condition{
		ready,
		{Type: v1alpha1.ConditionEndpointsReady, Status: metav1.ConditionUnknown, Reason: v1alpha1.ReasonSuspended},
		{Type: v1alpha1.ConditionDatabaseReady, Status: metav1.ConditionUnknown, Reason: v1alpha1.ReasonSuspended},
		{Type: v1alpha1.ConditionSynced, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonSuspended},
		{Type: v1alpha1.ConditionBackfilled, Status: metav1.ConditionUnknown, Reason: v1alpha1.ReasonSuspended},
	}
}

// takeProgress keeps the last known heights while a new pod has none to report.
func takeProgress(status *v1alpha1.ChainIndexerStatus, reported v1alpha1.ChainIndexerStatus) {
	status.HeadBlock = cmp.Or(reported.HeadBlock, status.HeadBlock)
	if reported.IndexedBlock > 0 {
		status.IndexedBlock, status.ConfirmedBlock, status.FinalizedBlock = reported.IndexedBlock, reported.ConfirmedBlock, reported.FinalizedBlock
		status.Lag = new(max(0, status.HeadBlock-status.IndexedBlock))
	}
	status.LastReorg = cmp.Or(reported.LastReorg, status.LastReorg)
	if len(reported.Contracts) > 0 {
		status.Contracts = reported.Contracts
	}
}

// mergeVerdicts lets the pod's later word on an endpoint stand over the operator's pass.
func mergeVerdicts(ci *v1alpha1.ChainIndexer, found findings, reported []v1alpha1.EndpointStatus) []v1alpha1.EndpointStatus {
	merged := slices.Clone(found.verdicts)
	for i, verdict := range merged {
		later, before := named(reported, verdict.Name), named(ci.Status.Endpoints, verdict.Name)
		switch {
		case verdict.Ready && found.handedOver && judged(later):
			if later.Probe == nil || (later.Ready && verdict.Probe != nil && later.Probe.Time.Before(&verdict.Probe.Time)) {
				later.Probe = verdict.Probe
			}
			merged[i] = later
		case !judged(verdict) && judged(before) && !before.Ready && ci.Status.ObservedGeneration == ci.Generation:
			merged[i] = before // The failure stands while it is probed again, as it is by a restarted operator.
		}
	}
	return merged
}

func named(endpoints []v1alpha1.EndpointStatus, name string) v1alpha1.EndpointStatus {
	for _, endpoint := range endpoints {
		if endpoint.Name == name {
			return endpoint
		}
	}
	return v1alpha1.EndpointStatus{}
}

func judged(endpoint v1alpha1.EndpointStatus) bool {
	return endpoint.Reason != "" && endpoint.Reason != v1alpha1.ReasonProbing
}

func endpointsCondition(endpoints []v1alpha1.EndpointStatus) metav1.Condition {
	c := metav1.Condition{Type: v1alpha1.ConditionEndpointsReady}
	failing := slices.DeleteFunc(slices.Clone(endpoints), func(e v1alpha1.EndpointStatus) bool { return e.Ready })
	switch {
	case len(endpoints) == 0:
		c.Status, c.Reason, c.Message = metav1.ConditionUnknown, reasonNotProbed, "no endpoint has been probed"
	case len(failing) < len(endpoints):
		c.Status, c.Reason = metav1.ConditionTrue, reasonEndpointsPassed
		c.Message = fmt.Sprintf("%d of %d endpoints are ready", len(endpoints)-len(failing), len(endpoints))
	default:
		c.Status, c.Reason = metav1.ConditionFalse, failing[0].Reason
		if slices.ContainsFunc(failing, func(e v1alpha1.EndpointStatus) bool { return e.Reason == probe.MissingLogs }) {
			c.Status, c.Reason = metav1.ConditionTrue, probe.MissingLogs // it still serves by block
		} else if slices.ContainsFunc(failing, func(e v1alpha1.EndpointStatus) bool { return !judged(e) }) {
			c.Reason = v1alpha1.ReasonProbing
		}
		causes := make([]string, len(failing))
		for i, endpoint := range failing {
			causes[i] = describe(endpoint)
		}
		c.Message = strings.Join(causes, " ")
	}
	return c
}

func describe(endpoint v1alpha1.EndpointStatus) string {
	return fmt.Sprintf("Endpoint %q is %s. %s", endpoint.Name, endpoint.Reason, endpoint.Message)
}

// readyCondition gives the first thing that stands between the spec and a working pod.
func readyCondition(found findings, endpoints, stalled, pod metav1.Condition) metav1.Condition {
	notReady := func(reason, message string) metav1.Condition {
		if found.deployment != nil && !found.handedOver {
			message += " (the pod keeps its previous configuration)"
		}
		return metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: message}
	}
	switch {
	case found.obstacle != nil:
		return notReady(found.obstacle.reason, found.obstacle.Error())
	case stalled.Status == metav1.ConditionTrue:
		return notReady(stalled.Reason, stalled.Message)
	case endpoints.Status != metav1.ConditionTrue:
		return notReady(endpoints.Reason, endpoints.Message)
	case !found.handedOver:
		return notReady(v1alpha1.ReasonProbing, "waiting for the other endpoints' probes")
	case found.report.status == nil:
		return notReady(reasonWaitingForPod, cmp.Or(replicaFailure(found.deployment), found.report.silence))
	case found.report.role() == standby:
		return notReady(v1alpha1.ReasonStandby, "waiting for the lease, which an older pod or another indexer of this schema holds")
	case pod.Status == metav1.ConditionTrue:
		pod.Message = cmp.Or(pod.Message, endpoints.Message)
		return pod
	default:
		return pod
	}
}

// replicaFailure is why a pod cannot be created, such as a quota.
func replicaFailure(deployment *appsv1.Deployment) string {
	for _, c := range deployment.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			return c.Message
		}
	}
	return ""
}

func truncate(text string, bytes int) string {
	const ellipsis = "…"
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes-len(ellipsis)], "") + ellipsis
}
