package controllers

import (
	"context"
	"fmt"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	batchv1ac "k8s.io/client-go/applyconfigurations/batch/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	policyv1ac "k8s.io/client-go/applyconfigurations/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// children reads and writes the objects that one resource owns.
type children struct {
	client client.Client
	live   client.Reader
	ci     *v1alpha1.ChainIndexer
}

func ours(object client.Object) bool { return object.GetLabels()[managedByLabel] == operatorName }

func exists(object client.Object) bool { return object.GetUID() != "" }

func kindOf(object client.Object) string { return reflect.TypeOf(object).Elem().Name() }

// peek leaves object empty if it does not exist.
func (c children) peek(ctx context.Context, name string, object client.Object) error {
	return client.IgnoreNotFound(c.live.Get(ctx, client.ObjectKey{Namespace: c.ci.Namespace, Name: name}, object))
}

// read is peek, and refuses what is someone else's.
func (c children) read(ctx context.Context, name string, object client.Object) error {
	if err := c.peek(ctx, name, object); err != nil || !exists(object) || ours(object) {
		return err
	}
	// Not an obstacle, but retried: no watch tells when a foreign object goes away.
	return fmt.Errorf("%s %q exists and is not the operator's; remove it, or give the ChainIndexer another name", kindOf(object), name)
}

func (c children) remove(ctx context.Context, name string, object client.Object) error {
	if err := c.peek(ctx, name, object); err != nil || !ours(object) {
		return err
	}
	return client.IgnoreNotFound(c.client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

type configuration interface {
	runtime.ApplyConfiguration
	GetName() *string
}

// apply sends nothing if the operator's fields are as wanted. It reads the object into current unless that holds it
// already, and leaves current up to date.
func apply[O client.Object, C configuration](ctx context.Context, c children, current O, extract func(O, string) (C, error), want C) error {
	name := *want.GetName()
	if !exists(current) {
		if err := c.read(ctx, name, current); err != nil {
			return err
		}
	}
	have, err := extract(current, operatorName)
	if err != nil || equality.Semantic.DeepEqual(have, want) {
		return err
	}
	if err := c.client.Apply(ctx, want, client.ForceOwnership); err != nil {
		err = fmt.Errorf("apply %s %q: %w", kindOf(current), name, err)
		if apierrors.IsInvalid(err) { // such as a request above its limit
			return invalid(err)
		}
		return err
	}
	return c.peek(ctx, name, current)
}

// deploy gives each configuration Secrets of its own. Pods read their files again when they change, so shared ones
// would hand the old pods a wrong password while the new ones fail to prove it.
func (c children) deploy(ctx context.Context, deployment *appsv1.Deployment, pod *podTemplate, config values) error {
	for name, data := range config {
		if err := apply(ctx, c, &corev1.Secret{}, corev1ac.ExtractSecret, buildSecret(c.ci, name, configComponent, data)); err != nil {
			return err
		}
	}
	if err := apply(ctx, c, deployment, appsv1ac.ExtractDeployment, buildDeployment(c.ci, pod)); err != nil || !rolledOut(deployment) {
		return err
	}
	var secrets metav1.PartialObjectMetadataList
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := c.client.List(ctx, &secrets, client.InNamespace(c.ci.Namespace), client.MatchingLabels(labelsOf(c.ci.Name, configComponent))); err != nil {
		return err
	}
	for _, old := range secrets.Items {
		if config[old.Name] != nil {
			continue
		}
		if err := c.remove(ctx, old.Name, &corev1.Secret{}); err != nil {
			return err
		}
	}
	return nil
}

// expose gives a single pod no disruption budget, which could only block a drain.
func (c children) expose(ctx context.Context) error {
	if err := apply(ctx, c, &corev1.Service{}, corev1ac.ExtractService, buildService(c.ci)); err != nil {
		return err
	}
	if c.ci.Spec.Replicas == 1 {
		return c.remove(ctx, workloadName(c.ci), &policyv1.PodDisruptionBudget{})
	}
	return apply(ctx, c, &policyv1.PodDisruptionBudget{}, policyv1ac.ExtractPodDisruptionBudget, buildDisruptionBudget(c.ci))
}

// backfill starts workers only while history is missing, and leaves it to them to end.
func (c children) backfill(ctx context.Context, pods podBuilder, historyMissing bool) error {
	job, name := &batchv1.Job{}, jobName(c.ci)
	if c.ci.Spec.Backfill.Workers == 0 {
		return c.remove(ctx, name, job)
	}
	pod, err := pods.worker()
	if err != nil {
		return err
	}
	switch err := c.read(ctx, name, job); {
	case err != nil, !exists(job) && !historyMissing:
		return err
	case exists(job) && job.Spec.Template.Annotations[revisionAnnotation] != pod.Annotations[revisionAnnotation]:
		return c.remove(ctx, name, job) // A Job's template cannot change. Its going wakes us.
	}
	return apply(ctx, c, job, batchv1ac.ExtractJob, buildJob(c.ci, pod))
}

// stop needs nothing of the spec, so that it works whatever is wrong with that.
func (c children) stop(ctx context.Context, deployment *appsv1.Deployment) error {
	if err := c.remove(ctx, jobName(c.ci), &batchv1.Job{}); err != nil || !exists(deployment) {
		return err
	}
	want, err := appsv1ac.ExtractDeployment(deployment, operatorName)
	if err != nil {
		return err
	}
	if want.Spec == nil {
		want.WithSpec(appsv1ac.DeploymentSpec())
	}
	want.Spec.WithReplicas(0)
	return apply(ctx, c, deployment, appsv1ac.ExtractDeployment, want)
}
