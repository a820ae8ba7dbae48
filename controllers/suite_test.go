package controllers

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

const (
	patienceForOperator = time.Minute
	password            = "pa55word"
	token               = "0x00000000000000000000000000000000000a11ce"
)

var (
	env   *envtest.Environment
	admin client.Client
	// operatorConfig has the generated role and nothing else.
	operatorConfig *rest.Config
	operatorRole   rbacv1.ClusterRole
	operatorWrites atomic.Int64
	stopOperator   func() error

	podOptions = PodOptions{
		Image: "localhost/chainindexer:dev", ImagePullPolicy: corev1.PullIfNotPresent, ImagePullSecrets: []string{"registry"},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")},
		},
	}
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	env = &envtest.Environment{CRDDirectoryPaths: []string{"../config/crd/bases"}, BinaryAssetsDirectory: "../.tools/bin", UseExistingCluster: new(false)}
	env.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "192.0.2.1"). // which it cannot work out on a machine with no default route
		Set("service-cluster-ip-range", "10.0.0.0/16").
		Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	err := setUp()
	if err == nil {
		startOperator()
		m.Run()
		err = stopOperator()
	}
	if err := errors.Join(err, env.Stop()); err != nil {
		log.Fatal(err)
	}
}

func setUp() error {
	config, err := env.Start()
	if err := errors.Join(err, v1alpha1.AddToScheme(scheme.Scheme)); err != nil {
		return err
	}
	if admin, err = client.New(config, client.Options{FieldValidation: metav1.FieldValidationStrict}); err != nil {
		return err
	}
	user, err := env.AddUser(envtest.User{Name: "operator"}, config)
	if err != nil {
		return err
	}
	operatorConfig = user.Config()
	operatorConfig.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeCounter{next, "/chain-", &operatorWrites} })

	text, err := os.ReadFile("../config/rbac/role.yaml")
	return errors.Join(err, yaml.Unmarshal(text, &operatorRole), admin.Create(context.Background(), &operatorRole),
		admin.Create(context.Background(), &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: operatorRole.Name},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: operatorRole.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "operator"}},
		}))
}

// writeCounter counts the writes whose path has a part.
type writeCounter struct {
	next  http.RoundTripper
	part  string
	count *atomic.Int64
}

func (w writeCounter) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet && strings.Contains(r.URL.Path, w.part) && !strings.Contains(r.URL.Path, "/events") {
		w.count.Add(1)
	}
	return w.next.RoundTrip(r)
}

func startOperator() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() {
		done <- Run(ctx, operatorConfig, Options{Pod: podOptions, HealthAddress: "0", MetricsAddress: "0", AllowLoopback: true})
	}()
	stopOperator = func() error {
		cancel()
		return <-done
	}
}

// world is a namespace with a database's Secret, a chain, and a resource that is yet to be created.
type world struct {
	testing.TB
	chain *fakechain.Chain
	ci    *v1alpha1.ChainIndexer
}

func newWorld(t testing.TB) *world {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:   strings.ToLower(rand.Text()),
		Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	require.NoError(t, admin.Create(t.Context(), namespace))
	w := &world{TB: t, chain: fakechain.New(t), ci: &v1alpha1.ChainIndexer{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "chain"},
		Spec: v1alpha1.ChainIndexerSpec{
			ChainID:  fakechain.DefaultChainID,
			Database: &v1alpha1.Database{URLFrom: fromSecret("pg")},
			Contracts: []v1alpha1.Contract{
				{Name: "token", Addresses: []string{token}, ABI: v1alpha1.ABI{Standard: "erc20"}, Indexes: &[][]string{}},
			},
		},
	}}
	w.chain.MineEmpty(200)
	w.setSecret("pg", "postgres://app:"+password+"@pg/app")
	t.Cleanup(func() { assert.NoError(t, client.IgnoreNotFound(admin.Delete(context.Background(), w.ci))) })
	return w
}

func fromSecret(name string) *v1alpha1.SecretSource {
	return &v1alpha1.SecretSource{SecretKeyRef: v1alpha1.KeyRef{Name: name, Key: "url"}}
}

func (w *world) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.ci.Namespace, Name: name}
}

func (w *world) setSecret(name, url string) {
	secret := &corev1.Secret{ObjectMeta: w.named(name), StringData: map[string]string{"url": url, "unused": "unrelated"}}
	err := admin.Create(w.Context(), secret)
	if apierrors.IsAlreadyExists(err) {
		err = admin.Update(w.Context(), secret)
	}
	require.NoError(w, err)
}

func clamps(f *fakechain.Faults) { f.Clamp = true }

// addEndpoint keeps the URL in a Secret of the endpoint's name.
func (w *world) addEndpoint(name string, faults ...func(*fakechain.Faults)) *fakechain.Endpoint {
	endpoint := w.chain.Endpoint(faults...)
	w.setSecret(name, endpoint.URL())
	w.ci.Spec.Endpoints = append(w.ci.Spec.Endpoints, v1alpha1.Endpoint{Name: name, URLFrom: fromSecret(name)})
	return endpoint
}

func (w *world) create() { require.NoError(w, admin.Create(w.Context(), w.ci)) }

func (w *world) edit(change func(*v1alpha1.ChainIndexerSpec)) {
	before := w.ci.DeepCopy()
	change(&w.ci.Spec)
	require.NoError(w, admin.Patch(w.Context(), w.ci, client.MergeFrom(before)))
}

func (w *world) annotate(name, value string) {
	before := w.ci.DeepCopy()
	metav1.SetMetaDataAnnotation(&w.ci.ObjectMeta, v1alpha1.AnnotationPrefix+name, value)
	require.NoError(w, admin.Patch(w.Context(), w.ci, client.MergeFrom(before)))
}

// judge returns what Helm and Flux make of the resource.
func (w *world) judge() kstatus.Status {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(w.ci)
	require.NoError(w, err)
	result, err := kstatus.Compute(&unstructured.Unstructured{Object: object})
	require.NoError(w, err)
	return result.Status
}

// await waits for a status of the present generation that passes check, and holds it to the rules of every status.
func (w *world) await(check func(assert.TestingT, v1alpha1.ChainIndexerStatus)) {
	w.Helper()
	require.EventuallyWithT(w, func(t *assert.CollectT) {
		var ci v1alpha1.ChainIndexer
		require.NoError(t, admin.Get(w.Context(), client.ObjectKeyFromObject(w.ci), &ci))
		require.Equal(t, ci.Generation, ci.Status.ObservedGeneration)
		w.ci.Status = ci.Status
		check(t, ci.Status)
	}, patienceForOperator, 20*time.Millisecond)

	ready := meta.FindStatusCondition(w.ci.Status.Conditions, v1alpha1.ConditionReady)
	require.NotNil(w, ready)
	var summary []kstatus.Status
	for name, verdict := range map[string]kstatus.Status{
		v1alpha1.ConditionReady: kstatus.CurrentStatus, v1alpha1.ConditionReconciling: kstatus.InProgressStatus, v1alpha1.ConditionStalled: kstatus.FailedStatus,
	} {
		if meta.IsStatusConditionTrue(w.ci.Status.Conditions, name) {
			summary = append(summary, verdict)
		}
	}
	assert.Equal(w, []kstatus.Status{w.judge()}, summary, "exactly one of Ready, Reconciling and Stalled holds, and kstatus agrees")
	w.assertNoSecrets(w.ci.Status)
}

func (w *world) awaitCondition(conditionType string, status metav1.ConditionStatus, reason, message string) {
	w.Helper()
	w.await(func(t assert.TestingT, s v1alpha1.ChainIndexerStatus) {
		if c := meta.FindStatusCondition(s.Conditions, conditionType); assert.NotNil(t, c) {
			assert.Equal(t, string(status)+" "+reason, string(c.Status)+" "+c.Reason, c.Message)
			assert.Contains(t, c.Message, message)
		}
	})
}

func (w *world) awaitNotReady(reason, message string) {
	w.Helper()
	w.awaitCondition(v1alpha1.ConditionReady, metav1.ConditionFalse, reason, message)
}

func (w *world) awaitVerdicts(reasons ...string) {
	w.Helper()
	w.await(func(t assert.TestingT, s v1alpha1.ChainIndexerStatus) {
		var got []string
		for _, endpoint := range s.Endpoints {
			got = append(got, endpoint.Reason)
		}
		assert.Equal(t, reasons, got)
	})
}

func (w *world) awaitEvent(severity, reason string) {
	w.Helper()
	require.EventuallyWithT(w, func(t *assert.CollectT) {
		var events corev1.EventList
		require.NoError(t, admin.List(w.Context(), &events, client.InNamespace(w.ci.Namespace), client.MatchingFields{"type": severity, "reason": reason}))
		require.NotEmpty(t, events.Items)
		w.assertNoSecrets(events)
	}, patienceForOperator, 20*time.Millisecond)
}

func (w *world) assertNoSecrets(shown any) {
	text, err := json.Marshal(shown)
	assert.NoError(w, err)
	assert.NotContains(w, string(text), fakechain.Secret)
	assert.NotContains(w, string(text), password)
}

// owned returns nil if there is no such object.
func owned[T any, O interface {
	*T
	client.Object
}](w *world, name string) O {
	object := O(new(T))
	err := admin.Get(w.Context(), client.ObjectKey{Namespace: w.ci.Namespace, Name: name}, object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	assert.NoError(w, err)
	return object
}

func (w *world) deployment() *appsv1.Deployment {
	return owned[appsv1.Deployment](w, workloadName(w.ci))
}

func (w *world) until(holds func() bool) {
	w.Helper()
	require.Eventually(w, holds, patienceForOperator, 20*time.Millisecond)
}

// settle does the Deployment controller's part.
func (w *world) settle(replicas int32) {
	deployment := w.deployment()
	deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: replicas, UpdatedReplicas: replicas}
	require.NoError(w, admin.Status().Update(w.Context(), deployment))
}

// runPod does the kubelet's part, and returns what sets the pod's answer at /v1/status.
func (w *world) runPod(status v1alpha1.ChainIndexerStatus) func(v1alpha1.ChainIndexerStatus) {
	var answer atomic.Value
	answer.Store(status)
	mux, authorization := http.NewServeMux(), "Bearer "+w.mounted().Spec.API.Token
	mux.HandleFunc("GET /v1/status", func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == authorization { // stricter than a pod, which only withholds its messages
			_ = json.NewEncoder(rw).Encode(answer.Load())
		}
	})
	server := httptest.NewServer(mux)
	w.Cleanup(server.Close)
	address := server.Listener.Addr().(*net.TCPAddr)

	template := w.deployment().Spec.Template
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName = w.ci.Namespace, "pod-"
	pod.Spec.Containers[0].Ports[0].ContainerPort = int32(address.Port)
	require.NoError(w, admin.Create(w.Context(), pod))
	pod.Status.PodIP = address.IP.String()
	require.NoError(w, admin.Status().Update(w.Context(), pod))
	return func(status v1alpha1.ChainIndexerStatus) { answer.Store(status) }
}

func healthy() v1alpha1.ChainIndexerStatus {
	return v1alpha1.ChainIndexerStatus{
		HeadBlock: 200, IndexedBlock: 195,
		Conditions: []metav1.Condition{
			{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue, Reason: "Indexing"},
			{Type: v1alpha1.ConditionDatabaseReady, Status: metav1.ConditionTrue, Reason: "Connected"},
		},
	}
}

// start creates the resource and takes it to Ready.
func (w *world) start() func(v1alpha1.ChainIndexerStatus) {
	w.Helper()
	w.create()
	w.awaitNotReady(reasonWaitingForPod, "")
	answer := w.runPod(healthy())
	w.awaitCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, "Indexing", "")
	return answer
}
