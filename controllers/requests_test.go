package controllers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

func (w *world) awaitRequest(key string, done, failed bool, outcome string) {
	w.Helper()
	w.await(func(t assert.TestingT, s v1alpha1.ChainIndexerStatus) {
		r, shown := withKey(s.Requests, v1alpha1.AnnotationPrefix+key)
		assert.Equal(t, []bool{true, done, failed}, []bool{shown, r.Done, r.Failed})
		assert.Contains(t, r.Outcome, outcome)
	})
}

func TestRequestsReachThePodWithoutRollingIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	answer := w.start()

	w.annotate("verify", "5-9@monday")
	w.annotate("rewind", "yesterday")
	w.awaitRequest("rewind=yesterday", true, true, "the last block to keep")
	w.awaitRequest("verify=5-9@monday", false, false, "")
	w.awaitEvent(corev1.EventTypeWarning, "RequestFailed")
	assert.Equal(t, map[string]string{"chainindexer.dev/verify": "5-9@monday"}, w.mounted().Annotations)

	verified := healthy()
	verified.Requests = []v1alpha1.RequestStatus{{Key: "chainindexer.dev/verify=5-9@monday", Kind: "verify", Done: true, Outcome: "5 blocks are proven"}}
	answer(verified)
	w.awaitRequest("verify=5-9@monday", true, false, "5 blocks are proven")
	w.awaitEvent(corev1.EventTypeNormal, "RequestDone")
	assert.EqualValues(t, 1, w.deployment().Generation)
}

func TestReprobeShowsInStatusButTakesNothingFromThePod(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	first, second := w.addEndpoint("first"), w.addEndpoint("second")
	w.addEndpoint("clamping", clamps)
	w.start()

	first.Set(clamps)
	second.ResetCounts()
	w.annotate("reprobe", "first")
	w.awaitVerdicts("FailOpen", "FailClosed", "FailOpen")
	assert.Zero(t, second.Count())
	assert.EqualValues(t, 1, w.deployment().Generation)
	assert.Len(t, w.mounted().Spec.Endpoints, 2)

	w.annotate("reprobe", "clamping")
	w.awaitRequest("reprobe=clamping", true, true, "readBy: Block")
	assert.Empty(t, w.mounted().Annotations, "the pod does not have that endpoint")
	w.annotate("reprobe", "third")
	w.awaitRequest("reprobe=third", true, true, `no endpoint "third"`)
}

func TestReconcileAnnotationIsEchoedAndRetriesFailedProbes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	honest := w.addEndpoint("honest")
	wrong := w.addEndpoint("wrong", func(f *fakechain.Faults) { f.ChainID = 1 })
	w.start()
	honest.ResetCounts()
	wrong.ResetCounts()

	w.annotate("reconcile", "now")
	w.await(func(t assert.TestingT, s v1alpha1.ChainIndexerStatus) {
		assert.Equal(t, "now", s.LastHandledReconcileAt)
	})
	w.awaitCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, "Indexing", "")
	w.until(func() bool { return wrong.Count() > 0 })
	assert.Zero(t, honest.Count())
}
