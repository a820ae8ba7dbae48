package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Backfill says how history is loaded.
type Backfill struct {
	// How many further pods load history, in a Job that ends when it is loaded. They share the endpoints' budgets.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=64
	Workers int32 `json:"workers,omitempty"`

	// The most reads of history that one pod has under way.
	// +kubebuilder:default=64
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	Concurrency int32 `json:"concurrency,omitempty"`
}

// Monitoring says where the pods send traces.
type Monitoring struct {
	// The base URL of an OTLP/HTTP collector, such as http://collector.monitoring:4318. The pods get it as
	// OTEL_EXPORTER_OTLP_ENDPOINT. No traces are sent when it is left out.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?# ]+(/[^?# ]*)?$')",message="must be an http:// or https:// URL without credentials or a query, since it shows in the pod's spec"
	OTLPEndpoint string `json:"otlpEndpoint,omitempty"`
}

// PodTemplate overrides parts of the pods. Nothing that would raise their privilege is accepted.
type PodTemplate struct {
	// Further labels.
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]string `json:"labels,omitempty"`

	// Further annotations.
	// +kubebuilder:validation:MaxProperties=64
	Annotations map[string]string `json:"annotations,omitempty"`

	// Requests and limits, each of which replaces the operator's default. A default limit rises to meet a request, and a
	// default request falls to meet a limit. GOMEMLIMIT is 90% of the memory limit.
	Resources *Resources `json:"resources,omitempty"`

	// The labels that a node must have.
	// +kubebuilder:validation:MaxProperties=64
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// The taints that the pods tolerate.
	// +kubebuilder:validation:MaxItems=64
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// A strategic merge patch of the pod template, for what has no field here, such as {spec: {affinity: ...}}.
	// It may change scheduling, DNS, user and group ids, and the plain environment of the container named indexer.
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch *runtime.RawExtension `json:"patch,omitempty"`
}

// Resources are a container's requests and limits.
type Resources struct {
	// What is reserved, such as {cpu: 500m, memory: 512Mi}.
	Requests corev1.ResourceList `json:"requests,omitempty"`

	// The most that may be used.
	Limits corev1.ResourceList `json:"limits,omitempty"`
}
