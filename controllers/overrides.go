package controllers

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// allowedPatch has the fields of a pod template that a user may set. Nothing here runs other code, mounts anything or
// takes another identity, since whoever may create a ChainIndexer need not be someone who may create pods.
type allowedPatch struct {
	Spec allowedPod `json:"spec,omitzero"`
}

type allowedPod struct {
	Affinity                      *corev1.Affinity                  `json:"affinity,omitempty"`
	TopologySpreadConstraints     []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`
	Tolerations                   []corev1.Toleration               `json:"tolerations,omitempty"`
	SchedulerName                 string                            `json:"schedulerName,omitempty"`
	PriorityClassName             string                            `json:"priorityClassName,omitempty"`
	TerminationGracePeriodSeconds *int64                            `json:"terminationGracePeriodSeconds,omitempty"`
	DNSPolicy                     corev1.DNSPolicy                  `json:"dnsPolicy,omitempty"`
	DNSConfig                     *corev1.PodDNSConfig              `json:"dnsConfig,omitempty"`
	HostAliases                   []corev1.HostAlias                `json:"hostAliases,omitempty"`
	SecurityContext               allowedIDs                        `json:"securityContext,omitzero"`
	Containers                    []allowedContainer                `json:"containers,omitempty"`
}

type allowedIDs struct {
	RunAsUser  *int64 `json:"runAsUser,omitempty"`
	RunAsGroup *int64 `json:"runAsGroup,omitempty"`
	FSGroup    *int64 `json:"fsGroup,omitempty"`
}

type allowedContainer struct {
	Name string `json:"name"`
	Env  []struct {
		Name  string `json:"name"`
		Value string `json:"value,omitempty"`
	} `json:"env,omitempty"`
}

// checkedPatch returns a strategic merge patch with the overrides' tolerations and patch, or why they are refused.
// It is written anew from what was understood, so that no null or directive can take a safeguard away.
func checkedPatch(overrides *v1alpha1.PodTemplate) ([]byte, error) {
	var patch allowedPatch
	if overrides == nil {
		return json.Marshal(patch)
	}
	if err := checkMetadata(overrides); err != nil {
		return nil, err
	}
	if overrides.Patch != nil {
		unknown, err := strictjson.UnmarshalStrict(overrides.Patch.Raw, &patch)
		if len(unknown) > 0 {
			err = fmt.Errorf("%w: only scheduling, DNS, user and group ids, and plain env values may be set", errors.Join(unknown...))
		}
		if err := errors.Join(err, patch.Spec.check()); err != nil {
			return nil, fmt.Errorf("spec.podTemplate.patch: %w", err)
		}
	}
	patch.Spec.Tolerations = append(patch.Spec.Tolerations, overrides.Tolerations...)
	return json.Marshal(patch)
}

func checkMetadata(overrides *v1alpha1.PodTemplate) error {
	for _, key := range slices.Sorted(maps.Keys(labelsOf("", ""))) {
		if _, set := overrides.Labels[key]; set {
			return fmt.Errorf("spec.podTemplate.labels: %s is the operator's", key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(overrides.Annotations)) {
		if strings.HasPrefix(key, corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix) {
			return fmt.Errorf("spec.podTemplate.annotations: %s could raise the pod's privilege", key)
		}
	}
	return nil
}

func (p allowedPod) check() error {
	ids := []*int64{p.SecurityContext.RunAsUser, p.SecurityContext.RunAsGroup, p.SecurityContext.FSGroup}
	switch {
	case slices.ContainsFunc(ids, func(id *int64) bool { return id != nil && *id == 0 }):
		return errors.New("spec.securityContext: the id 0 is root's")
	case strings.HasPrefix(p.PriorityClassName, "system-"):
		return errors.New("spec.priorityClassName: the system's classes are for the cluster's own pods")
	case slices.ContainsFunc(p.Containers, func(c allowedContainer) bool { return c.Name != containerName }):
		return fmt.Errorf("spec.containers: the only container is named %s", containerName)
	}
	return nil
}
