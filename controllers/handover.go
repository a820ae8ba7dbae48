package controllers

import (
	"bytes"
	"crypto/sha256"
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

// The keys of the Secrets that the operator owns.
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
	// configMaps go beside it, since together they may be larger than a Secret can be.
	configMaps values
	passes     []byte
	// settled is the manifest without what may change while a pod runs.
	settled []byte
}

func newHandover(ci *v1alpha1.ChainIndexer, read inputs, passed passes) (h *handover, err error) {
	given := &v1alpha1.ChainIndexer{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: ci.Namespace, Name: ci.Name},
		Spec:       ci.Spec,
	}
	spec := &given.Spec
	spec.Replicas, spec.Backfill.Workers, spec.Monitoring, spec.PodTemplate = 0, 0, v1alpha1.Monitoring{}, nil
	spec.Endpoints = slices.DeleteFunc(slices.Clone(spec.Endpoints), func(e v1alpha1.Endpoint) bool {
		return !slices.ContainsFunc(passed, func(p pass) bool { return p.Verdict.Name == e.Name })
	})
	h = &handover{configMaps: read.usedBy(spec, manifest.KindConfigMap)}
	secrets := read.usedBy(spec, manifest.KindSecret)
	if h.settled, err = render(given, secrets); err != nil {
		return nil, err
	}

	spec.Backfill.Workers = ci.Spec.Backfill.Workers
	requests, _ := ci.Requests() // status reports the malformed ones
	for _, r := range requests {
		if name := v1alpha1.AnnotationPrefix + r.Kind; forPod(r, passed) {
			metav1.SetMetaDataAnnotation(&given.ObjectMeta, name, ci.Annotations[name])
		}
	}
	if h.manifest, err = render(given, secrets); err != nil {
		return nil, err
	}
	if len(h.manifest) > corev1.MaxSecretSize {
		return nil, invalid(fmt.Errorf("the spec and its Secrets' keys take %d KiB, and the limit is %d: move addresses, values and ABIs to ConfigMaps",
			len(h.manifest)>>10, corev1.MaxSecretSize>>10))
	}
	h.passes, err = json.Marshal(passed)
	return h, err
}

func render(given *v1alpha1.ChainIndexer, secrets values) (text []byte, err error) {
	documents := []any{given}
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		documents = append(documents, corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: manifest.KindSecret},
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Data:       secrets[name],
		})
	}
	texts := make([][]byte, len(documents))
	for i, document := range documents {
		if texts[i], err = yaml.Marshal(document); err != nil {
			return nil, err
		}
	}
	return bytes.Join(texts, []byte("---\n")), nil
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

// secretName ends in a digest of all that calls for new pods. Pods are more widely readable than Secrets, so it is
// salted with a Secret's UID against the guessing of passwords.
func (h *handover) secretName(ci *v1alpha1.ChainIndexer, salt types.UID) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %q %q", salt, h.settled, h.configMaps) // fmt sorts maps
	return fmt.Sprintf("%s-%.8x", workloadName(ci), hash.Sum(nil))
}

// secrets returns the data of the configuration's Secrets, by name. Each ConfigMap is copied into one: mounted itself,
// a bad edit or its deletion would keep a pod from starting again.
func (h *handover) secrets(name, token string) values {
	secrets := values{name: {manifestKey: h.manifest, tokenKey: []byte(token)}}
	for i, configMap := range slices.Sorted(maps.Keys(h.configMaps)) {
		secrets[copyName(name, i)] = h.configMaps[configMap]
	}
	return secrets
}

func copyName(secret string, configMap int) string { return fmt.Sprintf("%s-%d", secret, configMap) }

// passesIn returns nothing for a missing or damaged record, which only costs a probe.
func passesIn(secret *corev1.Secret) passes {
	var recorded passes
	if err := json.Unmarshal(secret.Data[passesKey], &recorded); err != nil {
		return nil
	}
	return recorded
}
