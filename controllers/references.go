package controllers

import (
	"context"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/feed/sink"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/manifest"
)

var errTokenSecret = errors.New("it holds a ServiceAccount's token, which a ChainIndexer may not use")

// resolve returns a checked copy of ci's spec with its references filled in, and the objects that they came from.
func resolve(ctx context.Context, live client.Reader, ci *v1alpha1.ChainIndexer) (*v1alpha1.ChainIndexerSpec, inputs, error) {
	if db := ci.Spec.Database; db == nil || (db.URLFrom == nil && db.Host == "") {
		return nil, nil, invalid(errors.New("spec.database: the operator needs urlFrom, or host with name, usernameFrom and passwordFrom"))
	}
	resolved, read := ci.DeepCopy(), inputs{}
	var readErr error
	err := manifest.Resolve(ctx, resolved, func(ctx context.Context, object manifest.Object) (map[string][]byte, error) {
		read[object], readErr = readData(ctx, live, ci.Namespace, object)
		if apierrors.IsNotFound(readErr) {
			return nil, fmt.Errorf("%w in namespace %q", manifest.ErrNotFound, ci.Namespace)
		}
		return read[object], readErr
	})
	switch {
	case errors.Is(err, manifest.ErrNotFound): // Not stalled: another operator may be about to create it.
		return nil, nil, &obstacle{reason: reasonReferenceNotFound, error: err}
	case readErr != nil && !errors.Is(readErr, errTokenSecret):
		return nil, nil, err
	case err != nil:
		return nil, nil, invalid(err)
	}
	p, err := plan.New(&resolved.Spec)
	if err == nil {
		err = sink.Check(resolved.Spec.Sinks, p)
	}
	if err != nil {
		return nil, nil, invalid(err)
	}
	return &resolved.Spec, read, nil
}

func readData(ctx context.Context, live client.Reader, namespace string, object manifest.Object) (map[string][]byte, error) {
	key := client.ObjectKey{Namespace: namespace, Name: object.Name}
	if object.Kind == manifest.KindSecret {
		var secret corev1.Secret
		err := live.Get(ctx, key, &secret)
		if secret.Type == corev1.SecretTypeServiceAccountToken {
			return nil, errTokenSecret
		}
		return secret.Data, err
	}
	var configMap corev1.ConfigMap
	err := live.Get(ctx, key, &configMap)
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for key, text := range configMap.Data {
		data[key] = []byte(text)
	}
	return data, err
}
