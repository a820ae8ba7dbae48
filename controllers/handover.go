package controllers

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/manifest"
)

// The keys of the Secret that the operator owns.
const (
	manifestKey = "manifest.yaml"
	// passesKey is not for the pod: it spares a restarted operator from probing what is already in use.
	passesKey = "passes.json"
)

// inputs holds the data of the Secrets and ConfigMaps that a resource refers to.
type inputs map[manifest.Object]map[string][]byte

// values holds the keys in use, by the name of their object.
type values map[string]map[string][]byte

// handover is what the pod is given.
type handover struct {
	// manifest is the resource with the endpoints that have passed, followed by the Secrets' keys that it uses.
	manifest []byte
	// configMaps are mounted, since together they may be larger than a Secret can be.
	configMaps values
	passes     []byte
}

// newHandover returns nil if no endpoint has passed.
func newHandover(ci *v1alpha1.ChainIndexer, read inputs, targets []target, verdicts []v1alpha1.EndpointStatus) (*handover, error) {
	given := &v1alpha1.ChainIndexer{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: ci.Namespace, Name: ci.Name},
		Spec:       ci.Spec,
	}
	given.Spec.Endpoints = nil
	passed := passes{}
	for i, verdict := range verdicts {
		if verdict.Ready {
			given.Spec.Endpoints = append(given.Spec.Endpoints, ci.Spec.Endpoints[i])
			passed[targets[i].fingerprint()] = verdict
		}
	}
	if len(passed) == 0 {
		return nil, nil
	}

	documents := []any{given}
	secrets := read.usedBy(&given.Spec, manifest.KindSecret)
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		documents = append(documents, corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: manifest.KindSecret},
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Data:       secrets[name],
		})
	}
	var err error
	texts := make([][]byte, len(documents))
	for i, document := range documents {
		if texts[i], err = yaml.Marshal(document); err != nil {
			return nil, err
		}
	}
	h := &handover{manifest: bytes.Join(texts, []byte("---\n")), configMaps: read.usedBy(&given.Spec, manifest.KindConfigMap)}
	h.passes, err = json.Marshal(passed)
	return h, err
}

func (in inputs) usedBy(spec *v1alpha1.ChainIndexerSpec, kind string) values {
	used := values{}
	for _, ref := range manifest.References(spec) {
		if ref.Kind != kind {
			continue
		}
		if used[ref.Name] == nil {
			used[ref.Name] = map[string][]byte{}
		}
		used[ref.Name][ref.Key] = in[ref.Object][ref.Key]
	}
	return used
}

// digest changes with anything that the pod reads. Pods are more widely readable than Secrets, so it is salted with
// the Secret's UID against the guessing of passwords.
func (h *handover) digest(salt types.UID) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %q %q", salt, h.manifest, h.configMaps) // fmt sorts maps
	return hex.EncodeToString(hash.Sum(nil))
}

// passesIn returns nothing for a missing or damaged record, which only costs a probe.
func passesIn(secret *corev1.Secret) passes {
	var recorded passes
	if err := json.Unmarshal(secret.Data[passesKey], &recorded); err != nil {
		return nil
	}
	return recorded
}
