package controllers

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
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
	// obstacle is why the spec is not what the pods run, apart from its endpoints.
	obstacle *obstacle
	// verdicts are the operator's own; nil if the pass did not get that far.
	verdicts []v1alpha1.EndpointStatus
	// passed holds the endpoints that the pods may use.
	passed passes
	// handedOver says that the Deployment stands for the present spec and Secrets.
	handedOver bool
	// deployment is nil until an endpoint has passed.
	deployment *appsv1.Deployment
	// token is that of the Deployment's pods.
	token  string
	report report
}

// An obstacle is shown in status. Retrying does not help: an edit to the resource or what it refers to wakes us.
type obstacle struct {
	reason  string
	stalled bool
	error
}

func invalid(err error) error { return &obstacle{reason: reasonInvalidSpec, stalled: true, error: err} }

// Reconcile stops pods only for spec.suspend: whatever stands in the way of a new configuration leaves the old one running.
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
	// The observer's first look wakes us. Writing before it would take Ready back at each start of the operator.
	if r.observe(ci, &found) {
		status := nextStatus(ci, found)
		status.Sinks = sinkStatuses(ci, found.report)
		err = errors.Join(err, r.writeStatus(ctx, ci, status))
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: recheck}, nil
}

// observe fills in what the pods last said, and returns false until they have been asked.
func (r *reconciler) observe(ci *v1alpha1.ChainIndexer, found *findings) (asked bool) {
	key := client.ObjectKeyFromObject(ci)
	if found.deployment == nil || ci.Spec.Suspend {
		r.observer.forget(key)
		return true
	}
	found.report, asked = r.observer.latest(key, revision{found.deployment.Spec.Template.Annotations[revisionAnnotation], found.token})
	return asked
}

// converge takes the workload as far towards the spec as it can, and returns when to look again, or 0.
func (r *reconciler) converge(ctx context.Context, ci *v1alpha1.ChainIndexer, found *findings) (time.Duration, error) {
	key, owned := client.ObjectKeyFromObject(ci), children{client: r.client, live: r.live, ci: ci}
	deployment, record := &appsv1.Deployment{}, &corev1.Secret{}
	if err := owned.read(ctx, workloadName(ci), deployment); err != nil {
		return 0, err
	}
	if exists(deployment) {
		found.deployment = deployment
	}
	if ci.Spec.Suspend {
		r.prober.forget(key)
		return 0, owned.stop(ctx, deployment)
	}

	var err error
	if found.token, err = owned.tokenOf(ctx, deployment); err != nil {
		return 0, err
	}
	patch, err := checkedPatch(ci.Spec.PodTemplate)
	if err != nil {
		return 0, invalid(err)
	}
	if ci, err = owned.withToken(ctx); err != nil {
		return 0, err
	}
	resolved, inputs, err := resolve(ctx, r.live, ci)
	if err != nil {
		return 0, err
	}
	if err := owned.read(ctx, workloadName(ci), record); err != nil {
		return 0, err
	}
	var patience time.Duration
	found.verdicts, found.passed, patience = r.prober.verdicts(key, targetsOf(ci, resolved), passesIn(record))
	if len(found.passed) == 0 {
		return 0, nil
	}

	h, err := newHandover(ci, inputs, found.passed)
	if err != nil {
		return 0, err
	}
	passed := buildSecret(ci, workloadName(ci), indexerComponent, map[string][]byte{passesKey: h.passes})
	if err := apply(ctx, owned, record, corev1ac.ExtractSecret, passed); err != nil {
		return 0, err
	}
	pods := podBuilder{PodOptions: r.pod, ci: ci, secret: h.secretName(ci, record.UID), configMaps: h.configMaps, patch: patch}
	pod, err := pods.indexer()
	if err != nil {
		return 0, err
	}
	if patience > 0 && pod.Annotations[revisionAnnotation] != deployment.Spec.Template.Annotations[revisionAnnotation] {
		return patience, nil
	}
	if err := owned.deploy(ctx, deployment, pod, h.secrets(pods.secret, resolved.API.Token)); err != nil {
		return 0, err
	}
	found.deployment, found.token, found.handedOver = deployment, resolved.API.Token, true
	r.observe(ci, found)
	return 0, errors.Join(owned.expose(ctx), owned.backfill(ctx, pods, found.report.historyMissing()))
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
