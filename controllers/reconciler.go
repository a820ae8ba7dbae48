package controllers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/manifest"
)

type reconciler struct {
	client client.Client
	// live bypasses the cache, which holds no Secret's data and may not show the status that was just written.
	live     client.Reader
	events   events.EventRecorder
	pod      PodOptions
	prober   *prober
	observer *observer
}

// findings is what one pass learnt; status follows from it alone.
type findings struct {
	// obstacle is why the spec is not what the pod runs, apart from its endpoints.
	obstacle *obstacle
	// verdicts are the operator's own; nil if the pass did not get that far.
	verdicts []v1alpha1.EndpointStatus
	// handedOver says that the Deployment stands for the present spec and Secrets.
	handedOver bool
	// deployment is nil until an endpoint has passed.
	deployment *appsv1.Deployment
	report     report
}

// An obstacle is shown in status. Retrying does not help: an edit to the resource or what it refers to wakes us.
type obstacle struct {
	reason  string
	stalled bool
	error
}

// Reconcile never stops a pod: whatever stands in the way of a new configuration leaves the old one running.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	ci := &v1alpha1.ChainIndexer{}
	err := r.live.Get(ctx, req.NamespacedName, ci)
	if apierrors.IsNotFound(err) || ci.DeletionTimestamp != nil {
		r.prober.forget(req.NamespacedName)
		r.observer.forget(req.NamespacedName)
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}

	var found findings
	recheck, err := r.converge(ctx, ci, &found)
	if errors.As(err, &found.obstacle) {
		err = nil
	} else if err != nil {
		found.obstacle = &obstacle{reason: reasonReconcileFailed, error: err}
	}

	looked := true
	if found.deployment != nil {
		found.report, looked = r.observer.latest(req.NamespacedName, digestOf(found.deployment))
	} else {
		r.observer.forget(req.NamespacedName)
	}
	// The observer's first look wakes us. Writing before it would take Ready back at each start of the operator.
	if looked {
		err = errors.Join(err, r.writeStatus(ctx, ci, nextStatus(ci, found)))
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: recheck}, nil
}

// converge takes the workload as far towards the spec as it can, and returns when to look again, or 0.
func (r *reconciler) converge(ctx context.Context, ci *v1alpha1.ChainIndexer, found *findings) (time.Duration, error) {
	deployment, secret := &appsv1.Deployment{}, &corev1.Secret{}
	if err := r.readOwned(ctx, ci, "Deployment", deployment); err != nil {
		return 0, err
	}
	if deployment.UID != "" {
		found.deployment = deployment
	}
	if err := r.readOwned(ctx, ci, "Secret", secret); err != nil {
		return 0, err
	}
	resolved, inputs, err := r.resolve(ctx, ci)
	if err != nil {
		return 0, err
	}

	targets := targetsOf(&resolved.Spec)
	verdicts, patience := r.prober.verdicts(client.ObjectKeyFromObject(ci), targets, passesIn(secret))
	found.verdicts = verdicts
	handover, err := newHandover(ci, inputs, targets, verdicts)
	if err != nil || handover == nil {
		return 0, err
	}
	if patience > 0 && handover.digest(secret.UID) != digestOf(deployment) {
		return patience, nil
	}

	key := client.ObjectKey{Namespace: ci.Namespace, Name: workloadName(ci)}
	if err := apply(ctx, r, key, secret, corev1ac.ExtractSecret, buildSecret(ci, handover)); err != nil {
		return 0, fmt.Errorf("apply Secret %q: %w", key.Name, err)
	}
	if err := apply(ctx, r, key, deployment, appsv1ac.ExtractDeployment, buildDeployment(ci, handover, secret.UID, r.pod)); err != nil {
		return 0, fmt.Errorf("apply Deployment %q: %w", key.Name, err)
	}
	found.deployment, found.handedOver = deployment, true
	return 0, nil
}

// readOwned leaves object empty if it does not exist.
func (r *reconciler) readOwned(ctx context.Context, ci *v1alpha1.ChainIndexer, kind string, object client.Object) error {
	name := workloadName(ci)
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: ci.Namespace, Name: name}, object); err != nil {
		return client.IgnoreNotFound(err)
	}
	if object.GetLabels()[managedByLabel] != operatorName {
		// Not an obstacle, but retried: no watch tells when a foreign Deployment goes away.
		return fmt.Errorf("%s %q exists and is not the operator's; remove it, or give the ChainIndexer another name", kind, name)
	}
	return nil
}

// resolve returns a checked copy of ci with its references filled in, and the objects that they came from.
func (r *reconciler) resolve(ctx context.Context, ci *v1alpha1.ChainIndexer) (*v1alpha1.ChainIndexer, inputs, error) {
	invalid := func(err error) error { return &obstacle{reason: reasonInvalidSpec, stalled: true, error: err} }
	if db := ci.Spec.Database; db == nil || (db.URLFrom == nil && db.Host == "") {
		return nil, nil, invalid(errors.New("spec.database: the operator needs urlFrom, or host with name, usernameFrom and passwordFrom"))
	}
	resolved, read := ci.DeepCopy(), inputs{}
	var apiErr error
	err := manifest.Resolve(ctx, resolved, func(ctx context.Context, object manifest.Object) (map[string][]byte, error) {
		read[object], apiErr = r.readData(ctx, ci.Namespace, object)
		if apierrors.IsNotFound(apiErr) {
			return nil, fmt.Errorf("%w in namespace %q", manifest.ErrNotFound, ci.Namespace)
		}
		return read[object], apiErr
	})
	switch {
	case errors.Is(err, manifest.ErrNotFound): // Not stalled: another operator may be about to create it.
		return nil, nil, &obstacle{reason: reasonReferenceNotFound, error: err}
	case apiErr != nil:
		return nil, nil, err
	case err != nil:
		return nil, nil, invalid(err)
	}
	if _, err := plan.New(&resolved.Spec); err != nil {
		return nil, nil, invalid(err)
	}
	return resolved, read, nil
}

func (r *reconciler) readData(ctx context.Context, namespace string, object manifest.Object) (map[string][]byte, error) {
	key := client.ObjectKey{Namespace: namespace, Name: object.Name}
	if object.Kind == manifest.KindSecret {
		var secret corev1.Secret
		err := r.live.Get(ctx, key, &secret)
		return secret.Data, err
	}
	var configMap corev1.ConfigMap
	err := r.live.Get(ctx, key, &configMap)
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for key, text := range configMap.Data {
		data[key] = []byte(text)
	}
	return data, err
}

// apply sends nothing if the operator's fields of current are as wanted, and otherwise brings current up to date.
func apply[O client.Object, C runtime.ApplyConfiguration](
	ctx context.Context, r *reconciler, key client.ObjectKey, current O, extract func(O, string) (C, error), want C,
) error {
	have, err := extract(current, operatorName)
	if err != nil || equality.Semantic.DeepEqual(have, want) {
		return err
	}
	if err := r.client.Apply(ctx, want, client.ForceOwnership); err != nil {
		return err
	}
	return r.live.Get(ctx, key, current)
}

// writeStatus is the one writer of status and events.
func (r *reconciler) writeStatus(ctx context.Context, ci *v1alpha1.ChainIndexer, status v1alpha1.ChainIndexerStatus) error {
	if equality.Semantic.DeepEqual(ci.Status, status) {
		return nil
	}
	before := ci.DeepCopy()
	ci.Status = status
	if err := r.client.Status().Patch(ctx, ci, client.MergeFrom(before)); err != nil {
		return client.IgnoreNotFound(err)
	}
	for _, t := range transitions(before.Status, status) {
		r.events.Eventf(ci, nil, t.severity, t.reason, t.subject, "%s", t.note)
	}
	return nil
}
