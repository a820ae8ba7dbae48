//go:build e2e

// Package e2e installs the chart on the cluster that KUBECONFIG names, and indexes a real go-ethereum node into a real
// PostgreSQL. It needs kubectl, helm and pgbouncer on PATH, the image localhost/chainindexer:dev on the nodes, and in
// E2E_HOST_IP an address of this machine that pods can reach.
package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

const (
	release   = "chainindexer"
	namespace = "chainindexer-e2e"
	chart     = "../../charts/chainindexer"
	patience  = 2 * time.Minute
	tick      = 500 * time.Millisecond
)

// run runs kubectl or helm in the test's namespace.
func run(stdin, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, append([]string{"--namespace", namespace}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", cmd, err, &stderr)
	}
	return string(output), err
}

func kubectl(t require.TestingT, args ...string) string {
	output, err := run("", "kubectl", args...)
	require.NoError(t, err)
	return output
}

func helm(t *testing.T, args ...string) {
	_, err := run("", "helm", append(args, "--timeout", patience.String())...)
	require.NoError(t, err)
}

func patch(t *testing.T, name, spec string) {
	kubectl(t, "patch", "chainindexer", name, "--type=merge", "--patch=spec: "+spec)
}

func setSecret(t *testing.T, name string, data map[string]string) {
	text, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]string{"name": name}, "stringData": data})
	require.NoError(t, err)
	apply(t, string(text))
}

func apply(t *testing.T, manifest string) {
	_, err := run(manifest, "kubectl", "apply", "-f", "-")
	require.NoError(t, err)
}

// install leaves only the CRD behind, as an uninstall does.
func install(t *testing.T) {
	kubectl(t, "create", "namespace", namespace)
	t.Cleanup(func() { kubectl(t, "delete", "namespace", namespace) })
	kubectl(t, "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")

	t.Cleanup(func() {
		if t.Failed() {
			described, _ := run("", "kubectl", "describe", "chainindexers,pods")
			t.Log(described, logs())
		}
		_, err := run("", "helm", "uninstall", release, "--ignore-not-found")
		assert.NoError(t, err)
	})
	helm(t, "install", release, chart, "--wait")
}

// logs are those of the operator and the indexers, or why they cannot be had.
func logs() string {
	output, err := run("", "kubectl", "logs", "--selector", "app.kubernetes.io/name=chainindexer", "--prefix", "--tail=-1")
	if err != nil {
		return err.Error()
	}
	return output
}

// podsOf names a resource's running pods of one component, less those that are being deleted.
func podsOf(t require.TestingT, name, component string) []string {
	return strings.Fields(kubectl(t, "get", "pods", "--selector", "app.kubernetes.io/instance="+name+",app.kubernetes.io/component="+component,
		"--field-selector", "status.phase=Running", "--output", "go-template={{range .items}}{{if not .metadata.deletionTimestamp}}{{.metadata.name}} {{end}}{{end}}"))
}

// get goes through the API server to an object's port, such as pods/NAME:9090.
func get(t require.TestingT, port, path string) string {
	return kubectl(t, "get", "--raw", "/api/v1/namespaces/"+namespace+"/"+port+"/proxy"+path)
}

// metric sums a pod's series of a name.
func metric(t require.TestingT, pod, name string) (sum float64) {
	for _, match := range regexp.MustCompile(`(?m)^`+name+`(?:{.*})? (\S+)$`).FindAllStringSubmatch(get(t, "pods/"+pod+":9090", "/metrics"), -1) {
		value, err := strconv.ParseFloat(match[1], 64)
		require.NoError(t, err)
		sum += value
	}
	return sum
}

// assertHidden looks at all that someone who may not read Secrets can see.
func assertHidden(t *testing.T, name string, secrets ...string) {
	shown := logs()
	require.Contains(t, shown, "[pod/"+name+"-indexer-")
	shown += kubectl(t, "get", "chainindexers,deployments,jobs,services,pods,events", "--output", "yaml")
	for _, pod := range podsOf(t, name, "indexer") {
		shown += get(t, "pods/"+pod+":9090", "/metrics") + get(t, "pods/"+pod+":8080", "/v1/status")
	}
	for _, secret := range secrets {
		assert.Empty(t, regexp.MustCompile(".*"+regexp.QuoteMeta(secret)+".*").FindAllString(shown, 3))
	}
}

// await returns the resource's status once it describes the present spec and passes check.
func await(t *testing.T, name string, check func(*assert.CollectT, v1alpha1.ChainIndexerStatus)) v1alpha1.ChainIndexerStatus {
	t.Helper()
	var status v1alpha1.ChainIndexerStatus
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		var ci v1alpha1.ChainIndexer
		require.NoError(t, json.Unmarshal([]byte(kubectl(t, "get", "chainindexer", name, "--output", "json")), &ci))
		require.Equal(t, ci.Generation, ci.Status.ObservedGeneration)
		status = ci.Status
		check(t, status)
	}, patience, tick)
	return status
}

// condition checks that a condition has a status, and a message with the given part.
func condition(conditionType string, want metav1.ConditionStatus, message string) func(*assert.CollectT, v1alpha1.ChainIndexerStatus) {
	return func(t *assert.CollectT, status v1alpha1.ChainIndexerStatus) {
		c := meta.FindStatusCondition(status.Conditions, conditionType)
		require.NotNil(t, c)
		assert.Equal(t, want, c.Status, c.Message)
		assert.Contains(t, c.Message, message)
	}
}

var (
	ready      = condition(v1alpha1.ConditionReady, metav1.ConditionTrue, "")
	backfilled = condition(v1alpha1.ConditionBackfilled, metav1.ConditionTrue, "")
)

func hostIP(t *testing.T) string {
	ip := os.Getenv("E2E_HOST_IP")
	require.NotEmpty(t, ip, "set E2E_HOST_IP to an address of this machine that pods can reach")
	return ip
}

// listen opens a port that pods can reach.
func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", net.JoinHostPort(hostIP(t), "0"))
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func serve(t *testing.T, handler http.Handler) string {
	server := &httptest.Server{Listener: listen(t), Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

// forward relays the listener's connections to a server on loopback.
func forward(listener net.Listener, to string) {
	for {
		pod, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer pod.Close()
			server, err := net.Dial("tcp", to)
			if err != nil {
				return
			}
			go func() {
				_, _ = io.Copy(server, pod)
				server.Close()
			}()
			_, _ = io.Copy(pod, server)
		}()
	}
}

// reachable returns a URL of this machine's loopback as pods can use it.
func reachable(t *testing.T, local string) string {
	address, err := url.Parse(local)
	require.NoError(t, err)
	listener := listen(t)
	go forward(listener, address.Host)
	return withHost(*address, listener)
}

func withHost(database url.URL, listener net.Listener) string {
	database.Host = listener.Addr().String()
	return database.String()
}
