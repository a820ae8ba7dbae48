package controllers

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// probeAgain returns the annotations that newly ask for a probe of an endpoint, or "". One that status shows has been
// acted on, perhaps by the operator before this one.
func probeAgain(ci *v1alpha1.ChainIndexer, endpoint string) (asked string) {
	requests, _ := ci.Requests() // status reports the malformed ones
	for _, r := range requests {
		if _, seen := withKey(ci.Status.Requests, r.Key); !seen && reprobes(r, endpoint) {
			asked = r.Key
		}
	}
	at := ci.Annotations[v1alpha1.ReconcileAnnotation]
	if at != ci.Status.LastHandledReconcileAt && !named(ci.Status.Endpoints, endpoint).Ready {
		asked += at
	}
	return asked
}

func reprobes(r v1alpha1.Request, endpoint string) bool {
	return r.Kind == v1alpha1.RequestReprobe && (r.Name == "" || r.Name == endpoint)
}

// forPod reports whether the pods can carry a request out: they know only the endpoints that have passed.
func forPod(r v1alpha1.Request, passed passes) bool {
	return r.Kind != v1alpha1.RequestReprobe || slices.ContainsFunc(passed, func(p pass) bool { return reprobes(r, p.Verdict.Name) })
}

// requestStatuses has an entry for each request in ci's annotations.
func requestStatuses(ci *v1alpha1.ChainIndexer, found findings, reported []v1alpha1.RequestStatus) []v1alpha1.RequestStatus {
	var statuses []v1alpha1.RequestStatus
	requests, malformed := ci.Requests()
	for _, r := range requests {
		status, known := withKey(reported, r.Key)
		if !known {
			status, _ = withKey(ci.Status.Requests, r.Key)
		}
		status.Key, status.Kind = r.Key, r.Kind
		if !status.Done && found.verdicts != nil && !forPod(r, found.passed) {
			answerReprobe(&status, r, found.verdicts)
		}
		statuses = append(statuses, status)
	}
	if joined, ok := malformed.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			if bad, ok := errors.AsType[*v1alpha1.RequestError](err); ok {
				statuses = append(statuses, v1alpha1.RequestStatus{Key: bad.Key, Kind: bad.Kind, Done: true, Failed: true, Outcome: bad.Error()})
			}
		}
	}
	return statuses
}

// answerReprobe is for endpoints of which none has passed.
func answerReprobe(status *v1alpha1.RequestStatus, r v1alpha1.Request, verdicts []v1alpha1.EndpointStatus) {
	var outcomes []string
	for _, verdict := range verdicts {
		if !reprobes(r, verdict.Name) {
			continue
		}
		if !judged(verdict) {
			return
		}
		outcomes = append(outcomes, describe(verdict))
	}
	if outcomes == nil {
		outcomes = []string{fmt.Sprintf("the spec has no endpoint %q", r.Name)}
	}
	status.Done, status.Failed, status.Outcome = true, true, strings.Join(outcomes, " ")
}

func withKey(requests []v1alpha1.RequestStatus, key string) (v1alpha1.RequestStatus, bool) {
	i := slices.IndexFunc(requests, func(r v1alpha1.RequestStatus) bool { return r.Key == key })
	if i < 0 {
		return v1alpha1.RequestStatus{}, false
	}
	return requests[i], true
}
