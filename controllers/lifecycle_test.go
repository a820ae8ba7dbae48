package controllers

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

func loading() v1alpha1.ChainIndexerStatus {
	status := healthy()
	status.Conditions = append(status.Conditions, metav1.Condition{Type: v1alpha1.ConditionBackfilled, Status: metav1.ConditionFalse, Reason: "Loading"})
	status.Contracts = []v1alpha1.ContractStatus{{Name: "token", StoredBlocks: 10, TotalBlocks: 196}}
	return status
}

func standingBy() v1alpha1.ChainIndexerStatus {
	return v1alpha1.ChainIndexerStatus{Conditions: append(healthy().Conditions,
		metav1.Condition{Type: v1alpha1.ConditionSynced, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonStandby})}
}

func (w *world) job() *batchv1.Job { return owned[batchv1.Job](w, jobName(w.ci)) }

func (w *world) configSecret() string {
	return w.deployment().Spec.Template.Spec.Volumes[0].Projected.Sources[0].Secret.Name
}

// gauges returns the resource's exported conditions by type.
func (w *world) gauges() map[string]float64 {
	families, err := metrics.Registry.Gather()
	assert.NoError(w, err)
	gauges := map[string]float64{}
	for _, family := range families {
		for _, series := range family.Metric {
			if labels := series.Label; family.GetName() == "chainindexer_resource_condition" && labels[1].GetValue() == w.ci.Namespace {
				gauges[labels[2].GetValue()] = series.Gauge.GetValue()
			}
		}
	}
	return gauges
}

func TestStatusComesFromTheWriterAmongReplicas(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	w.ci.Spec.Replicas = 3
	w.create()
	w.awaitNotReady(reasonWaitingForPod, "")
	w.runPod(standingBy())
	second := w.runPod(standingBy())
	w.runPod(standingBy())
	w.awaitNotReady(v1alpha1.ReasonStandby, "waiting for the lease")

	reorged := healthy()
	reorged.LastReorg = &v1alpha1.ReorgStatus{Time: metav1.Now(), Ancestor: 150, Depth: 11}
	second(reorged)
	w.awaitCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, "Indexing", "")
	assert.EqualValues(t, 195, w.ci.Status.IndexedBlock)
	w.awaitEvent(corev1.EventTypeWarning, "DeepReorg")

	pods := w.deployment().Spec.Template
	budget := func() *policyv1.PodDisruptionBudget {
		return owned[policyv1.PodDisruptionBudget](w, workloadName(w.ci))
	}
	assert.True(t, labels.SelectorFromSet(owned[corev1.Service](w, workloadName(w.ci)).Spec.Selector).Matches(labels.Set(pods.Labels)))
	assert.True(t, labels.SelectorFromSet(budget().Spec.Selector.MatchLabels).Matches(labels.Set(pods.Labels)))

	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.Replicas = 1 })
	w.until(func() bool { return budget() == nil })
	assert.EqualValues(t, 1, *w.deployment().Spec.Replicas)
	assert.Equal(t, pods, w.deployment().Spec.Template, "scaling rolls nothing")
}

func TestWorkersRunWhileHistoryIsMissing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	w.ci.Spec.Backfill.Workers = 3
	answer := w.start()
	assert.Nil(t, w.job())

	answer(loading())
	w.awaitCondition(v1alpha1.ConditionBackfilled, metav1.ConditionFalse, "Loading", "")
	assert.Equal(t, kstatus.CurrentStatus, w.judge(), "a deploy does not wait for history")
	first := w.job()
	require.NotNil(t, first)
	assert.EqualValues(t, 3, *first.Spec.Parallelism)
	pod := &corev1.Pod{ObjectMeta: w.named("worker"), Spec: first.Spec.Template.Spec}
	assert.NoError(t, admin.Create(t.Context(), pod, client.DryRunAll), "it meets the restricted standard")

	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.Backfill.Workers = 5 })
	w.until(func() bool { return *w.job().Spec.Parallelism == 5 })
	assert.Equal(t, first.UID, w.job().UID)
	assert.EqualValues(t, 1, w.deployment().Generation)
	assert.EqualValues(t, 5, w.mounted().Spec.Backfill.Workers)

	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.Confirmations = new(int32(3)) })
	w.awaitNotReady(reasonWaitingForPod, "")
	assert.Nil(t, w.job(), "workers of the old configuration stop")
	w.runPod(loading())
	w.until(func() bool { return w.job() != nil })
	assert.Equal(t, w.configSecret(), w.job().Spec.Template.Spec.Volumes[0].Projected.Sources[0].Secret.Name)

	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.Backfill.Workers = 0 })
	w.until(func() bool { return w.job() == nil })
}

func TestSuspendStopsThePodsWhateverIsWrong(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	honest := w.addEndpoint("honest")
	w.ci.Spec.Backfill.Workers = 1
	w.start()(loading())
	w.until(func() bool { return w.job() != nil })
	w.until(func() bool { return w.gauges()[v1alpha1.ConditionReady] == 1 })
	assert.Subset(t, w.gauges(), map[string]float64{v1alpha1.ConditionStalled: 0})
	w.settle(1)
	honest.ResetCounts()

	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.Suspend, s.Database.URLFrom = true, fromSecret("absent") })
	w.awaitNotReady(reasonSuspending, "")
	assert.Zero(t, *w.deployment().Spec.Replicas)
	assert.Nil(t, w.job())
	assert.Empty(t, w.gauges(), "it raises no alert")
	w.settle(0)
	w.awaitCondition(v1alpha1.ConditionSynced, metav1.ConditionFalse, v1alpha1.ReasonSuspended, "")
	w.awaitCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonSuspended, "")
	assert.EqualValues(t, 195, w.ci.Status.IndexedBlock)

	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.Suspend, s.Database.URLFrom = false, fromSecret("pg") })
	w.awaitCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, "Indexing", "")
	assert.EqualValues(t, 1, *w.deployment().Spec.Replicas)
	assert.Zero(t, honest.Count())
}

func TestOldPodsKeepTheirPasswordUntilTheNewOnesWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	const zalando = "app.acid-pg.credentials.postgresql.acid.zalan.do"
	credentials := &corev1.Secret{ObjectMeta: w.named(zalando), StringData: map[string]string{"username": "app", "password": password}}
	require.NoError(t, admin.Create(t.Context(), credentials))
	key := func(key string) *v1alpha1.SecretSource {
		return &v1alpha1.SecretSource{SecretKeyRef: v1alpha1.KeyRef{Name: zalando, Key: key}}
	}
	w.ci.Spec.Database = &v1alpha1.Database{Host: "acid-pg", Name: "chain", SSLMode: "require", UsernameFrom: key("username"), PasswordFrom: key("password")}
	w.start()
	w.settle(1)
	old := owned[corev1.Secret](w, w.configSecret())

	credentials.StringData = map[string]string{"username": "app260101", "password": "a/b@c"}
	require.NoError(t, admin.Update(t.Context(), credentials))
	w.awaitNotReady(reasonWaitingForPod, "")
	assert.Equal(t, "postgres://app260101:a%2Fb%40c@acid-pg/chain?sslmode=require", w.mounted().Spec.Database.URL)
	assert.Equal(t, old, owned[corev1.Secret](w, old.Name))

	t.Log("nor does an old pod that has been evicted, and is yet to be replaced, lose it")
	deployment := w.deployment()
	deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: 1, UpdatedReplicas: 1, UnavailableReplicas: 2}
	require.NoError(t, admin.Status().Update(t.Context(), deployment))
	w.annotate("reconcile", "now")
	w.await(func(t assert.TestingT, s v1alpha1.ChainIndexerStatus) {
		assert.Equal(t, "now", s.LastHandledReconcileAt)
	})
	assert.Equal(t, old, owned[corev1.Secret](w, old.Name))

	w.settle(1)
	w.until(func() bool { return owned[corev1.Secret](w, old.Name) == nil })
	assert.NotNil(t, owned[corev1.Secret](w, w.configSecret()))
}

func TestServiceAccountTokensAreOutOfReach(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	secret := &corev1.Secret{ObjectMeta: w.named("token"), Type: corev1.SecretTypeServiceAccountToken, StringData: map[string]string{"url": password}}
	secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: "admin"}
	require.NoError(t, admin.Create(t.Context(), secret))
	w.ci.Spec.Database.URLFrom = fromSecret("token")
	w.create()
	w.awaitNotReady(reasonInvalidSpec, "ServiceAccount's token")
}

func TestEveryValidNameGetsAWorkload(t *testing.T) {
	t.Parallel()
	var names []string
	for _, name := range []string{"1inch", "base.v2", "base-v2", strings.Repeat("a", 63), strings.Repeat("a", 62) + "b"} {
		w := newWorld(t)
		w.addEndpoint("honest")
		w.ci.Name, w.ci.Spec.Backfill.Workers = name, 1
		w.create()
		w.awaitNotReady(reasonWaitingForPod, "")
		w.runPod(loading())
		w.until(func() bool { return w.job() != nil })
		names = append(names, workloadName(w.ci))
	}
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(names))), len(names))
}
