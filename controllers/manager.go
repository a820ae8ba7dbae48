// Package controllers is the operator: it probes a ChainIndexer's endpoints, runs its pods and reports its status.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/manifest"
)

// +kubebuilder:rbac:groups=chainindexer.dev,resources=chainindexers,verbs=get;list;watch
// +kubebuilder:rbac:groups=chainindexer.dev,resources=chainindexers/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
//
// Changing an object's owner takes the verb delete too, and a resource that is deleted and applied again takes over what
// is left of its workload.
// +kubebuilder:rbac:groups="",resources=secrets;services,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete

const (
	operatorName = "chainindexer"
	// referenceIndex finds the resources that refer to a Secret or ConfigMap.
	referenceIndex = "references"
)

// Options configures the operator.
type Options struct {
	Pod PodOptions
	// Namespaces limits the operator, which then needs no right outside them. Empty means all.
	Namespaces []string
	// HealthAddress and MetricsAddress are where to listen; "0" for nowhere.
	HealthAddress, MetricsAddress string
	// LeaderElection makes the operator wait for a lease in its own namespace.
	LeaderElection bool
	// AllowLoopback lets the operator call endpoints on its own machine.
	AllowLoopback bool
}

// Run operates the ChainIndexers until ctx ends or the lease is lost.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	mgr, err := newManager(config, options)
	if err != nil {
		return fmt.Errorf("set up the operator: %w", err)
	}
	wakeups := make(chan event.GenericEvent)
	wake := func(key client.ObjectKey) {
		ci := &v1alpha1.ChainIndexer{}
		ci.Namespace, ci.Name = key.Namespace, key.Name
		select {
		case wakeups <- event.GenericEvent{Object: ci}:
		case <-ctx.Done():
		}
	}
	dial := (&net.Dialer{Control: guard{allowLoopback: options.AllowLoopback}.control}).DialContext
	r := &reconciler{
		client:   client.WithFieldOwner(mgr.GetClient(), operatorName),
		live:     mgr.GetAPIReader(),
		events:   mgr.GetEventRecorder(operatorName),
		pod:      options.Pod,
		prober:   newProber(ctx, probeThrough(dial), wake),
		observer: newObserver(ctx, askPods(mgr.GetCache(), dial), wake),
	}
	if err := watch(ctx, mgr, r, wakeups); err != nil {
		return fmt.Errorf("watch ChainIndexers (is the CRD installed?): %w", err)
	}
	if err := mgr.Add(conditionGauges{cached: mgr.GetCache()}); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(config *rest.Config, options Options) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	cached := cache.Options{ByObject: map[client.Object]cache.ByObject{}, DefaultTransform: trim}
	for _, kind := range append(ownedKinds(), &corev1.Pod{}) {
		cached.ByObject[kind] = cache.ByObject{Label: labels.SelectorFromSet(labels.Set{managedByLabel: operatorName})}
	}
	if len(options.Namespaces) > 0 {
		cached.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range options.Namespaces {
			cached.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:                        scheme,
		Cache:                         cached,
		HealthProbeBindAddress:        options.HealthAddress,
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsAddress},
		LeaderElection:                options.LeaderElection,
		LeaderElectionID:              "operator." + v1alpha1.GroupVersion.Group,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping))
}

// ownedKinds leaves out Secrets, all of which are watched.
func ownedKinds() []client.Object {
	return []client.Object{&appsv1.Deployment{}, &corev1.Service{}, &policyv1.PodDisruptionBudget{}, &batchv1.Job{}}
}

// trim keeps the cache small, and free of the copies of a Secret that kubectl and others leave in its annotations.
func trim(cached any) (any, error) {
	if object, ok := cached.(client.Object); ok {
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	if metadata, ok := cached.(*metav1.PartialObjectMetadata); ok {
		metadata.Annotations = nil
	}
	return cached, nil
}

func watch(ctx context.Context, mgr ctrl.Manager, r *reconciler, wakeups <-chan event.GenericEvent) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.ChainIndexer{}, referenceIndex, references); err != nil {
		return err
	}
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	b := ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.ChainIndexer{}, builder.WithPredicates(edited))
	for _, kind := range append(ownedKinds(), &corev1.Secret{}) {
		b.Owns(kind, builder.OnlyMetadata)
	}
	// The default waits up to 17 minutes, and no watch tells when a quota is raised or a foreign object goes away.
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](5*time.Millisecond, time.Minute)
	return b.
		WatchesMetadata(&corev1.Secret{}, referrers(mgr.GetCache(), manifest.KindSecret)).
		WatchesMetadata(&corev1.ConfigMap{}, referrers(mgr.GetCache(), manifest.KindConfigMap)).
		WatchesRawSource(source.Channel(wakeups, &handler.EnqueueRequestForObject{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: retries, SkipNameValidation: new(true)}).
		Complete(r)
}

func references(object client.Object) []string {
	ci, ok := object.(*v1alpha1.ChainIndexer)
	if !ok {
		return nil
	}
	var keys []string
	for _, ref := range manifest.References(&ci.Spec) {
		keys = append(keys, ref.Kind+"/"+ref.Name)
	}
	return keys
}

func referrers(cached client.Reader, kind string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		var list v1alpha1.ChainIndexerList
		err := cached.List(ctx, &list, client.InNamespace(object.GetNamespace()),
			client.MatchingFields{referenceIndex: kind + "/" + object.GetName()})
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "find the resources that refer to an object", "kind", kind, "name", object.GetName())
		}
		requests := make([]ctrl.Request, len(list.Items))
		for i := range list.Items {
			requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
		}
		return requests
	})
}
