// Package v1alpha1 defines the ChainIndexer resource, which the operator and the standalone binary both read.
//
// +kubebuilder:object:generate=true
// +groupName=chainindexer.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is the resource's kind.
const Kind = "ChainIndexer"

// GroupVersion is the resource's API group and version.
var GroupVersion = schema.GroupVersion{Group: "chainindexer.dev", Version: "v1alpha1"}

// AddToScheme registers the resource's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ChainIndexer{}, &ChainIndexerList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
