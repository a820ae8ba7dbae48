package controllers

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/manifest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// A change to the golden file restarts every user's pods.
func TestWorkloadMatchesGoldenFile(t *testing.T) {
	ci := &v1alpha1.ChainIndexer{
		ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: "base", UID: "resource-uid"},
		Spec: v1alpha1.ChainIndexerSpec{
			ChainID: 8453, Replicas: 2, Backfill: v1alpha1.Backfill{Workers: 3, Concurrency: 64},
			Endpoints: []v1alpha1.Endpoint{{Name: "failed", URLFrom: fromSecret("failed")}, {Name: "passed", URLFrom: fromSecret("passed")}},
			Contracts: []v1alpha1.Contract{{Name: "token", AllAddresses: true, ABI: v1alpha1.ABI{ConfigMapKeyRef: &v1alpha1.KeyRef{Name: "abis", Key: "token.json"}}}},
		},
	}
	read := inputs{
		{Kind: manifest.KindSecret, Name: "failed"}:  {"url": []byte("https://a.example")},
		{Kind: manifest.KindSecret, Name: "passed"}:  {"url": []byte("https://b.example"), "unused": []byte("x")},
		{Kind: manifest.KindConfigMap, Name: "abis"}: {"token.json": []byte("[]"), "unused": []byte("x")},
	}
	h, err := newHandover(ci, read, passes{{Verdict: v1alpha1.EndpointStatus{Name: "passed"}}})
	require.NoError(t, err)
	pods := podBuilder{PodOptions: podOptions, ci: ci, secret: h.secretName(ci, "secret-uid"), configMaps: h.configMaps, patch: []byte("{}")}
	indexer, err := pods.indexer()
	require.NoError(t, err)
	worker, err := pods.worker()
	require.NoError(t, err)
	var got string
	for _, object := range []any{buildDeployment(ci, indexer), buildService(ci), buildDisruptionBudget(ci), buildJob(ci, worker)} {
		text, err := yaml.Marshal(object)
		require.NoError(t, err)
		got += string(text) + "---\n"
	}
	got += string(h.manifest)

	const golden = "testdata/workload.yaml"
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(got), 0o644))
	}
	want, err := os.ReadFile(golden)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "if this is intended, run go test -update")
}

func TestSilenceOfAPodIsExplained(t *testing.T) {
	container := func(status corev1.ContainerStatus) corev1.PodStatus {
		status.Name = containerName
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}}
	}
	for want, status := range map[string]corev1.PodStatus{
		"is starting":   {},
		"NetworkPolicy": container(corev1.ContainerStatus{Ready: true}),
		"cannot be scheduled: no memory": {
			Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "no memory"}},
		},
		"cannot start: ErrImagePull: denied": container(corev1.ContainerStatus{
			State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "denied"}},
		}),
		"exited with code 1 (Error) last words": container(corev1.ContainerStatus{
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", Message: "first\nlast words\n"}},
		}),
	} {
		assert.Contains(t, whySilent(&corev1.Pod{Status: status}), want)
	}
}
