package controllers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/manifest"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

// mounted lays out the pod's volume as the kubelet would, and loads it as the pod would.
func (w *world) mounted() *v1alpha1.ChainIndexer {
	folder := w.TempDir()
	write := func(item corev1.KeyToPath, content []byte) {
		path := filepath.Join(folder, item.Path)
		require.NoError(w, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(w, os.WriteFile(path, content, 0o644))
	}
	for _, source := range w.deployment().Spec.Template.Spec.Volumes[0].Projected.Sources {
		secret := &corev1.Secret{ObjectMeta: w.named(source.Secret.Name)}
		require.NoError(w, admin.Get(w.Context(), client.ObjectKeyFromObject(secret), secret))
		for _, item := range source.Secret.Items {
			require.Contains(w, secret.Data, item.Key)
			assert.NotContains(w, string(secret.Data[item.Key]), "unused")
			write(item, secret.Data[item.Key])
		}
	}
	ci, err := manifest.Load([]string{folder}, nil)
	require.NoError(w, err)
	return ci
}

func (w *world) awaitRollout(generation int64) {
	w.Helper()
	w.until(func() bool {
		deployment := w.deployment()
		return deployment != nil && deployment.Generation == generation
	})
}

// Not parallel, since all tests share the operator.
func TestRestartedOperatorLeavesPodsAlone(t *testing.T) {
	w := newWorld(t)
	honest := w.addEndpoint("honest")
	w.addEndpoint("clamping", clamps)
	w.ci.Spec.Replicas, w.ci.Spec.Backfill.Workers, w.ci.Spec.PodTemplate = 2, 1, everyOverride()
	w.ci.Annotations = map[string]string{"chainindexer.dev/reprobe": "honest"}
	answer := w.start()
	answer(loading())
	w.until(func() bool { return w.job() != nil })
	w.awaitVerdicts("FailClosed", "FailOpen")
	readySince := w.ci.Status.Conditions[0].LastTransitionTime

	require.NoError(t, stopOperator())
	honest.Set(func(f *fakechain.Faults) { f.Down = true })
	honest.ResetCounts()
	operatorWrites.Store(0)
	later := healthy()
	later.IndexedBlock++
	answer(later)
	startOperator()

	w.await(func(t assert.TestingT, s v1alpha1.ChainIndexerStatus) {
		assert.Equal(t, later.IndexedBlock, s.IndexedBlock)
	})
	w.awaitVerdicts("FailClosed", "FailOpen")
	assert.Equal(t, readySince, w.ci.Status.Conditions[0].LastTransitionTime)
	assert.Zero(t, honest.Count())
	assert.Zero(t, operatorWrites.Load())
}

func TestPodGetsOnlyTheEndpointsThatPassed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("clamping", clamps)
	honest := w.addEndpoint("honest")
	w.start()
	w.awaitVerdicts("FailOpen", "FailClosed")
	w.awaitEvent(corev1.EventTypeWarning, "FailOpen")
	w.awaitEvent(corev1.EventTypeNormal, "Indexing")
	assert.EqualValues(t, 5, *w.ci.Status.Lag)
	w.assertNoSecrets(w.deployment())

	given := w.mounted()
	assert.Equal(t, client.ObjectKeyFromObject(w.ci), client.ObjectKeyFromObject(given))
	require.Len(t, given.Spec.Endpoints, 1)
	assert.Equal(t, honest.URL(), given.Spec.Endpoints[0].URL)
	assert.Contains(t, given.Spec.Database.URL, password)
	assert.Equal(t, w.ci.Spec.Contracts, given.Spec.Contracts)
	assert.Equal(t, &[][]string{}, given.Spec.Contracts[0].Indexes)
}

func TestNoPodUntilAnEndpointPasses(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("clamping", clamps)
	w.create()
	w.awaitNotReady("FailOpen", "readBy: Block")
	assert.Nil(t, w.deployment())
	assert.Equal(t, kstatus.FailedStatus, w.judge(), "helm --wait need not wait for its timeout")

	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.Endpoints[0].ReadBy = v1alpha1.ReadByBlock })
	w.awaitRollout(1)
}

func TestMistakesAreNamedInStatus(t *testing.T) {
	t.Parallel()
	type spec = v1alpha1.ChainIndexerSpec
	for name, c := range map[string]struct {
		mistake         func(*spec)
		reason, message string
	}{
		"a function named as an event": {func(s *spec) {
			s.Contracts[0].ABI = v1alpha1.ABI{JSON: `[{"type":"function","name":"mint","inputs":[]},{"type":"event","name":"Minted","inputs":[]}]`}
			s.Contracts[0].Events = []string{"mint"}
		}, reasonInvalidSpec, "function"},
		"a bad address":                   {func(s *spec) { s.Contracts[0].Addresses[0] = "0x1234" }, reasonInvalidSpec, "0x1234"},
		"no database":                     {func(s *spec) { s.Database = nil }, reasonInvalidSpec, "spec.database"},
		"a missing Secret":                {func(s *spec) { s.Database.URLFrom = fromSecret("absent") }, reasonReferenceNotFound, `Secret "absent": not found`},
		"a missing key":                   {func(s *spec) { s.Database.URLFrom.SecretKeyRef.Key = "uri" }, reasonReferenceNotFound, `key "uri" of Secret "pg"`},
		"a CA that is none":               {func(s *spec) { s.Database.CAFrom = fromSecret("pg") }, reasonInvalidSpec, "no PEM certificate"},
		"a patch that raises privilege":   {func(s *spec) { s.PodTemplate = patched(`{"spec": {"hostNetwork": true}}`) }, reasonInvalidSpec, "spec.hostNetwork"},
		"a label that Kubernetes refuses": {func(s *spec) { s.PodTemplate = &v1alpha1.PodTemplate{Labels: map[string]string{"a": "b c"}} }, reasonInvalidSpec, `"b c"`},
		"a spec too large for a Secret": {func(s *spec) {
			s.Contracts[0].ABI = v1alpha1.ABI{JSON: `{"bytecode":"` + strings.Repeat("0", 1<<20) + `","abi":["event E()"]}`}
		}, reasonInvalidSpec, "to ConfigMaps"},
		"a wrong chain id": {func(s *spec) { s.ChainID = 8453 }, "WrongChain", "31337"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.addEndpoint("honest")
			c.mistake(&w.ci.Spec)
			w.create()
			w.awaitNotReady(c.reason, c.message)
			w.awaitEvent(corev1.EventTypeWarning, c.reason)
			assert.Nil(t, w.deployment())
		})
	}
}

func TestBadEditLeavesThePodAsItIs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	answer := w.start()

	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.Contracts[0].Addresses = []string{"0x1234"} })
	w.awaitCondition(v1alpha1.ConditionStalled, metav1.ConditionTrue, reasonInvalidSpec, "0x1234")
	w.awaitNotReady(reasonInvalidSpec, "keeps its previous configuration")
	assert.Equal(t, []string{token}, w.mounted().Spec.Contracts[0].Addresses)
	later := healthy()
	later.Conditions = append(later.Conditions, metav1.Condition{Type: v1alpha1.ConditionSynced, Status: metav1.ConditionTrue, Reason: "Following"})
	answer(later)
	w.awaitCondition(v1alpha1.ConditionSynced, metav1.ConditionTrue, "Following", "")

	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.Contracts[0].Addresses = []string{token} })
	w.awaitCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, "Indexing", "")
	assert.EqualValues(t, 1, w.deployment().Generation)
}

func TestRotatedURLIsProbedBeforeUse(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	first := w.addEndpoint("main")
	w.start()

	w.setSecret("main", w.chain.Endpoint(clamps).URL())
	w.awaitNotReady("FailOpen", "keeps its previous configuration")
	assert.Equal(t, first.URL(), w.mounted().Spec.Endpoints[0].URL)

	second := w.chain.Endpoint()
	w.setSecret("main", second.URL())
	w.awaitNotReady(reasonWaitingForPod, "") // the old pod does not speak for the new configuration
	assert.EqualValues(t, 2, w.deployment().Generation)
	assert.Equal(t, second.URL(), w.mounted().Spec.Endpoints[0].URL)
}

func TestWatchlistIsAwaitedMountedAndFollowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	source := []v1alpha1.ConfigMapSource{{ConfigMapKeyRef: v1alpha1.KeyRef{Name: "watchlist", Key: "all"}}}
	w.ci.Spec.Contracts[0].Where = []v1alpha1.Condition{{Arguments: []string{"to"}, InFrom: source}, {Arguments: []string{"from"}, InFrom: source}}
	w.create()
	w.awaitNotReady(reasonReferenceNotFound, `ConfigMap "watchlist"`)

	watchlist := &corev1.ConfigMap{ObjectMeta: w.named("watchlist"), Data: map[string]string{"all": ""}}
	require.NoError(t, admin.Create(t.Context(), watchlist))
	w.awaitRollout(1)
	assert.Empty(t, w.mounted().Spec.Contracts[0].Where[0].In)
	first := w.deployment().Spec.Template.Spec.Volumes[0].Projected.Sources[1].Secret.Name
	watchlist.Data["all"] = token
	require.NoError(t, admin.Update(t.Context(), watchlist))
	w.awaitRollout(2)
	w.settle(1)
	w.until(func() bool { return owned[corev1.Secret](w, first) == nil })

	t.Log("a pod can start again after a bad edit of the list, and after its deletion")
	watchlist.Data["all"] = "0x1234"
	require.NoError(t, admin.Update(t.Context(), watchlist))
	w.awaitNotReady(reasonInvalidSpec, "0x1234")
	require.NoError(t, admin.Delete(t.Context(), watchlist))
	w.awaitNotReady(reasonReferenceNotFound, "keeps its previous configuration")
	assert.Equal(t, []string{token}, w.mounted().Spec.Contracts[0].Where[0].In)
}

func TestPodsWordShowsButNeverRollsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("main")
	w.create()
	w.awaitNotReady(reasonWaitingForPod, "")

	answer := w.runPod(v1alpha1.ChainIndexerStatus{Conditions: []metav1.Condition{
		{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: "Unreachable", Message: "connection refused"},
		{Type: v1alpha1.ConditionDatabaseReady, Status: metav1.ConditionFalse, Reason: "Unreachable", Message: "connection refused"},
	}})
	w.awaitCondition(v1alpha1.ConditionDatabaseReady, metav1.ConditionFalse, "Unreachable", "connection refused")
	w.awaitNotReady("Unreachable", "connection refused")

	lossy := healthy()
	lossy.Endpoints = []v1alpha1.EndpointStatus{{Name: "main", Reason: "MissingLogs", Message: "block 7 lacks a log"}}
	answer(lossy)
	w.awaitCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, "Indexing", "block 7 lacks a log")
	w.awaitEvent(corev1.EventTypeWarning, "MissingLogs")

	lossy.Endpoints = []v1alpha1.EndpointStatus{{Name: "main", Reason: "FailOpen", Message: "one node of the pool clamps"}}
	answer(lossy)
	w.awaitNotReady("FailOpen", "one node of the pool clamps")
	assert.NotNil(t, w.ci.Status.Endpoints[0].Probe, "the operator's counts stay")
	assert.EqualValues(t, 1, w.deployment().Generation)
}

func TestForeignObjectIsNotTakenOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	w.setSecret(workloadName(w.ci), "theirs")
	w.create()
	w.awaitNotReady(reasonReconcileFailed, `Secret "chain-indexer" exists and is not the operator's`)
	assert.Nil(t, w.deployment())
}

func TestWorkloadIsRestoredAndOutlivesItsOwner(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	w.start()
	require.NoError(t, admin.Delete(t.Context(), w.deployment()))
	w.awaitRollout(1)

	require.NoError(t, admin.Delete(t.Context(), w.ci))
	w.ci.ObjectMeta = w.named(w.ci.Name)
	w.create()
	w.awaitCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, "Indexing", "")
	assert.True(t, metav1.IsControlledBy(w.deployment(), w.ci))
}
