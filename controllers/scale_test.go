package controllers

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

// tenant stops the shared operator for the test's length, and returns a user with the role in w's namespace alone.
func (w *world) tenant() *envtest.AuthenticatedUser {
	require.NoError(w, stopOperator())
	w.Cleanup(startOperator)
	w.Cleanup(func() {
		assert.NoError(w, admin.DeleteAllOf(context.Background(), &v1alpha1.ChainIndexer{}, client.InNamespace(w.ci.Namespace)))
	})
	require.NoError(w, admin.Create(w.Context(), &rbacv1.Role{ObjectMeta: w.named("operator"), Rules: operatorRole.Rules}))
	require.NoError(w, admin.Create(w.Context(), &rbacv1.RoleBinding{
		ObjectMeta: w.named("operator"),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "operator"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: w.ci.Namespace}},
	}))
	user, err := env.AddUser(envtest.User{Name: w.ci.Namespace}, nil)
	require.NoError(w, err)
	return user
}

// crowd creates resources whose one endpoint hangs, and then takes others to Ready.
func (w *world) crowd(hanging, working int) (all []*world) {
	w.addEndpoint("hanging", func(f *fakechain.Faults) {
		f.Hook = func(call *fakechain.Call) *fakechain.Answer {
			<-call.Context.Done()
			return nil
		}
	})
	w.addEndpoint("honest")
	for i := range hanging + working {
		one := &world{TB: w.TB, ci: w.ci.DeepCopy()}
		one.ci.Name, one.ci.Spec.Endpoints = fmt.Sprint("chain", i), one.ci.Spec.Endpoints[min(i/hanging, 1):][:1]
		one.create()
		all = append(all, one)
	}
	for _, one := range all[hanging:] {
		one.awaitRollout(1)
		one.runPod(healthy())
	}
	for _, one := range all[hanging:] {
		one.await(func(t assert.TestingT, s v1alpha1.ChainIndexerStatus) {
			assert.True(t, meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionReady))
		})
	}
	return all
}

// Not parallel, since it replaces the shared operator.
func TestNamespacedOperatorIsNotHeldUpAndWritesNothingInVain(t *testing.T) {
	w, elsewhere := newWorld(t), newWorld(t)
	config := w.tenant().Config()
	var writes atomic.Int64
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeCounter{next, "/chain", &writes} })
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		bare := PodOptions{Image: podOptions.Image, ImagePullPolicy: corev1.PullNever}
		done <- Run(ctx, config, Options{Pod: bare, Namespaces: []string{w.ci.Namespace}, HealthAddress: "0", MetricsAddress: "0", AllowLoopback: true})
	}()
	defer func() {
		stop()
		assert.NoError(t, <-done)
	}()
	elsewhere.addEndpoint("honest")
	elsewhere.create()

	const hanging = 8 // more than the reconciler has workers
	all := w.crowd(hanging, 2)
	for _, one := range all[:hanging] {
		one.awaitVerdicts(v1alpha1.ReasonProbing)
	}
	assert.Nil(t, elsewhere.deployment())

	// A whole pass, which shows by the one write that it is asked for.
	writes.Store(0)
	all[hanging].annotate("reconcile", "now")
	all[hanging].await(func(t assert.TestingT, s v1alpha1.ChainIndexerStatus) {
		assert.Equal(t, "now", s.LastHandledReconcileAt)
	})
	assert.EqualValues(t, 1, writes.Load())
}

// BenchmarkOperatorWith200Resources runs the binary, and reports its peak memory and its writes in an idle minute.
func BenchmarkOperatorWith200Resources(b *testing.B) {
	w, folder := newWorld(b), b.TempDir()
	binary, kubeconfig := filepath.Join(folder, "chainindexer"), filepath.Join(folder, "kubeconfig")
	output, err := exec.Command("go", "build", "-o", binary, "../cmd/chainindexer").CombinedOutput()
	require.NoError(b, err, "%s", output)
	credentials, err := w.tenant().KubeConfig()
	require.NoError(b, err)
	require.NoError(b, os.WriteFile(kubeconfig, credentials, 0o600))

	metrics := freeAddress(b)
	operator := exec.CommandContext(b.Context(), binary, "operator", "--image", podOptions.Image, "--namespace", w.ci.Namespace,
		"--allow-loopback", "--listen", "0", "--metrics-listen", metrics)
	operator.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	require.NoError(b, operator.Start())
	b.Cleanup(func() { _ = operator.Wait() }) // it is killed

	start := time.Now()
	all := w.crowd(1, 199)
	b.ReportMetric(time.Since(start).Seconds(), "s-to-ready")
	all[0].until(func() bool {
		return judged(named(owned[v1alpha1.ChainIndexer](w, all[0].ci.Name).Status.Endpoints, "hanging"))
	})
	time.Sleep(time.Second) // for that verdict's event

	before := apiWrites(b, metrics)
	time.Sleep(time.Minute)
	b.ReportMetric(apiWrites(b, metrics)-before, "idle-writes")
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", operator.Process.Pid))
	require.NoError(b, err)
	b.ReportMetric(sum(b, `VmHWM:\s+(\d+) kB`, status)*1024/1e6, "peak-MB")
	b.ReportMetric(0, "ns/op")
}

func freeAddress(b *testing.B) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	defer listener.Close()
	return listener.Addr().String()
}

func apiWrites(b *testing.B, metrics string) float64 {
	response, err := http.Get("http://" + metrics + "/metrics")
	require.NoError(b, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(b, err)
	return sum(b, `rest_client_requests_total{.*method="(?:POST|PUT|PATCH|DELETE)"} (\S+)`, text)
}

func sum(b *testing.B, pattern string, text []byte) (total float64) {
	matches := regexp.MustCompile(pattern).FindAllSubmatch(text, -1)
	require.NotEmpty(b, matches)
	for _, match := range matches {
		number, err := strconv.ParseFloat(string(match[1]), 64)
		require.NoError(b, err)
		total += number
	}
	return total
}
