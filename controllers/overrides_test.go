package controllers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

func patched(patch string) *v1alpha1.PodTemplate {
	return &v1alpha1.PodTemplate{Patch: &runtime.RawExtension{Raw: []byte(patch)}}
}

func everyOverride() *v1alpha1.PodTemplate {
	overrides := patched(`{"spec": {
		"securityContext": {"runAsUser": 1000},
		"topologySpreadConstraints": [{"topologyKey": "kubernetes.io/hostname", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}],
		"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "a", "operator": "Exists"}]}]}}},
		"containers": [{"name": "indexer", "env": [{"name": "LOG_FORMAT", "value": "json"}]}]}}`)
	overrides.Labels, overrides.Annotations = map[string]string{"team": "data"}, map[string]string{"note": "ours"}
	overrides.NodeSelector, overrides.Tolerations = map[string]string{"pool": "b"}, []corev1.Toleration{{Key: "spot", Operator: corev1.TolerationOpExists}}
	overrides.Resources = &v1alpha1.Resources{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("2000M")}}
	return overrides
}

func TestOverridesReachAPodThatIsStillRestricted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	w.ci.Spec.PodTemplate, w.ci.Spec.Monitoring.OTLPEndpoint = everyOverride(), "http://collector:4318"
	w.start() // in a namespace that enforces the restricted standard

	pod := w.deployment().Spec.Template
	assert.Equal(t, []string{"data", "ours", "b", "spot"}, []string{pod.Labels["team"], pod.Annotations["note"], pod.Spec.NodeSelector["pool"], pod.Spec.Tolerations[0].Key})
	assert.EqualValues(t, 1000, *pod.Spec.SecurityContext.RunAsUser)
	assert.NotNil(t, pod.Spec.Affinity.NodeAffinity)
	require.Len(t, pod.Spec.TopologySpreadConstraints, 2)
	assert.Equal(t, corev1.DoNotSchedule, pod.Spec.TopologySpreadConstraints[0].WhenUnsatisfiable)
	assert.Equal(t, "256Mi", pod.Spec.Containers[0].Resources.Requests.Memory().String(), "the default stays")
	assert.ElementsMatch(t, []corev1.EnvVar{
		{Name: "GOMEMLIMIT", Value: "1800000000"}, {Name: "OTEL_EXPORTER_OTLP_ENDPOINT", Value: "http://collector:4318"}, {Name: "LOG_FORMAT", Value: "json"},
	}, pod.Spec.Containers[0].Env)
}

func TestDefaultResourcesGiveWayToAnOverride(t *testing.T) {
	memory := func(amount string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(amount)}
	}
	for want, own := range map[string]v1alpha1.Resources{
		"2Gi to 2Gi":     {Requests: memory("2Gi")},
		"128Mi to 128Mi": {Limits: memory("128Mi")},
		"512Mi to 1Gi":   {Requests: memory("512Mi")},
		"2Gi to 4Gi":     {Requests: memory("2Gi"), Limits: memory("4Gi")},
	} {
		ci := &v1alpha1.ChainIndexer{Spec: v1alpha1.ChainIndexerSpec{PodTemplate: &v1alpha1.PodTemplate{Resources: &own}}}
		requests, limits := podBuilder{PodOptions: podOptions, ci: ci}.resources()
		assert.Equal(t, want, requests.Memory().String()+" to "+limits.Memory().String())
	}
}

func TestOverridesCannotRaisePrivilege(t *testing.T) {
	pod := func(fields string) *v1alpha1.PodTemplate { return patched(`{"spec": {` + fields + `}}`) }
	container := func(fields string) *v1alpha1.PodTemplate {
		return pod(`"containers": [{"name": "indexer", ` + fields + `}]`)
	}
	for named, overrides := range map[string]*v1alpha1.PodTemplate{
		"spec.serviceAccountName":            pod(`"serviceAccountName": "admin"`),
		"spec.automountServiceAccountToken":  pod(`"automountServiceAccountToken": true`),
		"spec.volumes":                       pod(`"volumes": [{"name": "root", "hostPath": {"path": "/"}}]`),
		"spec.initContainers":                pod(`"initContainers": [{"name": "a", "image": "b"}]`),
		"spec.nodeName":                      pod(`"nodeName": "control-plane"`),
		"spec.$patch":                        pod(`"$patch": "replace"`),
		"spec.securityContext.runAsNonRoot":  pod(`"securityContext": {"runAsNonRoot": false}`),
		"root's":                             pod(`"securityContext": {"runAsGroup": 0}`),
		"spec.priorityClassName":             pod(`"priorityClassName": "system-node-critical"`),
		"the only container":                 pod(`"containers": [{"name": "sidecar"}]`),
		"cannot unmarshal":                   pod(`"affinity": 1`),
		"spec.containers[0].image":           container(`"image": "other"`),
		"spec.containers[0].securityContext": container(`"securityContext": {"privileged": true}`),
		"env[0].valueFrom":                   container(`"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "a", "key": "b"}}}]`),
		"is the operator's":                  {Labels: map[string]string{"app.kubernetes.io/instance": "another"}},
		"could raise":                        {Annotations: map[string]string{"container.apparmor.security.beta.kubernetes.io/indexer": "unconfined"}},
	} {
		_, err := checkedPatch(overrides)
		assert.ErrorContains(t, err, named)
	}

	patch, err := checkedPatch(pod(`"securityContext": null, "containers": null`))
	require.NoError(t, err)
	assert.JSONEq(t, "{}", string(patch), "a null takes nothing away")
}
