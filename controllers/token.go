package controllers

import (
	"context"
	"crypto/rand"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

const tokenKey = "token"

func tokenSecretName(ci *v1alpha1.ChainIndexer) string { return ci.Name + "-api" }

// tokenOf returns the token that a Deployment's pods were given, which is not the spec's while an edit is held up.
func (c children) tokenOf(ctx context.Context, deployment *appsv1.Deployment) (string, error) {
	for _, volume := range deployment.Spec.Template.Spec.Volumes {
		if p := volume.Projected; volume.Name == configVolumeName && p != nil && len(p.Sources) > 0 && p.Sources[0].Secret != nil {
			config := &corev1.Secret{}
			err := c.read(ctx, p.Sources[0].Secret.Name, config)
			return string(config.Data[tokenKey]), err
		}
	}
	return "", nil
}

// withToken returns the resource with a source for its API's token: its own, or else a generated Secret. That is read
// past the cache and keeps whatever value it has, so only its deletion brings a new token.
func (c children) withToken(ctx context.Context) (*v1alpha1.ChainIndexer, error) {
	if c.ci.Spec.API.TokenFrom != nil {
		return c.ci, nil
	}
	secret, name := &corev1.Secret{}, tokenSecretName(c.ci)
	if err := c.read(ctx, name, secret); err != nil {
		return nil, err
	}
	token, generated := secret.Data[tokenKey]
	if !generated {
		token = []byte(rand.Text())
	}
	ci := c.ci.DeepCopy()
	ci.Spec.API.TokenFrom = &v1alpha1.SecretSource{SecretKeyRef: v1alpha1.KeyRef{Name: name, Key: tokenKey}}
	return ci, apply(ctx, c, secret, corev1ac.ExtractSecret, buildSecret(c.ci, name, tokenComponent, map[string][]byte{tokenKey: token}))
}
