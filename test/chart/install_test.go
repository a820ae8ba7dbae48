package chart

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const crd = "crd/chainindexers.chainindexer.dev"

func startAPIServer(t *testing.T) {
	env := &envtest.Environment{BinaryAssetsDirectory: tools, UseExistingCluster: new(false)}
	// It cannot work out an address on a machine with no default route.
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "192.0.2.1")
	_, err := env.Start()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })
	config := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(config, env.KubeConfig, 0o600))
	t.Setenv("KUBECONFIG", config)
	t.Setenv("KUBECACHEDIR", t.TempDir())
}

func TestInstall(t *testing.T) {
	startAPIServer(t)
	operatorMay := func(t *testing.T, home, verb, resource, namespace string) bool {
		answer, _ := run("kubectl", "auth", "can-i", verb, resource, "--namespace="+namespace,
			"--as=system:serviceaccount:"+home+":chainindexer-operator")
		require.Contains(t, []string{"yes\n", "no\n"}, answer)
		return answer == "yes\n"
	}

	t.Run("the CRD is upgraded, outlives the release and is taken up again", func(t *testing.T) {
		older := filepath.Join(t.TempDir(), "chart")
		require.NoError(t, os.CopyFS(older, os.DirFS(chart)))
		withoutField := strings.ReplaceAll(read(t, chart+"/files/crd.yaml"), " suspend:\n", " pause:\n")
		require.NoError(t, os.WriteFile(older+"/files/crd.yaml", []byte(withoutField), 0o600))
		suspendType := func() string {
			return mustRun(t, "kubectl", "get", crd, "--output=jsonpath={..spec.properties.suspend.type}")
		}

		mustRun(t, "helm", "install", "chainindexer", older)
		assert.Empty(t, suspendType())
		mustRun(t, "kubectl", "wait", crd, "--for=condition=Established")
		mustRun(t, "kubectl", "create", "--filename=../../config/samples/base.yaml")
		mustRun(t, "helm", "upgrade", "chainindexer", chart)
		assert.Equal(t, "boolean", suspendType())
		assert.True(t, operatorMay(t, "default", "list", "chainindexers", "anywhere"))

		mustRun(t, "helm", "uninstall", "chainindexer")
		assert.Empty(t, mustRun(t, "kubectl", "get", crd, "--output=jsonpath={.metadata.deletionTimestamp}"))
		mustRun(t, "kubectl", "get", "chainindexer", "base")
		mustRun(t, "helm", "install", "chainindexer", chart)
		mustRun(t, "helm", "uninstall", "chainindexer")
	})

	t.Run("a namespaced install needs and gives no right elsewhere", func(t *testing.T) {
		for _, namespace := range []string{"home", "team"} {
			mustRun(t, "kubectl", "create", "namespace", namespace)
			mustRun(t, "kubectl", "create", "rolebinding", "tenant", "--clusterrole=cluster-admin", "--user=tenant", "--namespace="+namespace)
		}
		mustRun(t, "helm", "install", "chainindexer", chart, "--namespace=home", "--kube-as-user=tenant",
			"--set=crds.enabled=false,watchNamespaces={team}")
		assert.True(t, operatorMay(t, "home", "get", "secrets", "team"))
		assert.True(t, operatorMay(t, "home", "create", "leases", "home"))
		assert.False(t, operatorMay(t, "home", "get", "secrets", "home"))
		assert.False(t, operatorMay(t, "home", "get", "secrets", "default"))
	})

	t.Run("install.yaml applies, and its pods meet the namespace's standard", func(t *testing.T) {
		mustRun(t, "kubectl", "delete", crd, "--ignore-not-found")
		mustRun(t, "kubectl", "apply", "--filename=../../config/install.yaml", "--warnings-as-errors")
		assert.True(t, operatorMay(t, "chainindexer", "list", "chainindexers", "anywhere"))
		assert.NotContains(t, read(t, "../../config/install.yaml"), "managed-by: Helm")
	})
}
