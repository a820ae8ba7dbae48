package chart

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestLint(t *testing.T) {
	mustRun(t, "helm", "lint", "--strict", chart)
	mustRun(t, "helm", "lint", "--strict", chart, "--set="+monitoring+",watchNamespaces={a,b}")
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for value, cause := range map[string]string{
		"replica=2":                        "replica",
		"replicas=-1":                      "/replicas",
		"serviceMonitor.enable=true":       "enable",
		"serviceMonitor.interval=30":       "/serviceMonitor/interval",
		"serviceMonitor.labels.tier=1":     "/serviceMonitor/labels/tier",
		"watchNamespaces={a,a}":            "/watchNamespaces",
		"watchNamespaces={Team_A}":         "/watchNamespaces/0",
		"indexer.resources.limit.cpu=1":    "limit",
		"resources.limits.memory=1GB":      "/resources/limits/memory",
		"log.level=verbose":                "/log/level",
		"prometheusRule.disabled={Behind}": "no such alert: Behind",
	} {
		_, err := run("helm", "template", chart, "--set="+monitoring+","+value)
		require.Error(t, err, value)
		_, complaint, _ := strings.Cut(err.Error(), "Error:")
		assert.Contains(t, complaint, cause)
	}
}

func TestEveryValueIsDocumented(t *testing.T) {
	var values map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(read(t, chart+"/values.yaml")), &values))
	manual := read(t, "../../docs/chart.md")
	for key, value := range values {
		group, _ := value.(map[string]any)
		if len(group) == 0 || key == "resources" {
			assert.True(t, strings.Contains(manual, "`"+key+"`"), key)
			continue
		}
		for inner := range group {
			assert.True(t, strings.Contains(manual, "`"+key+"."+inner+"`"), key+"."+inner)
		}
	}
}

func TestDefaults(t *testing.T) {
	assert.ElementsMatch(t, []string{
		"CustomResourceDefinition /chainindexers.chainindexer.dev",
		"ClusterRole /chainindexer-operator", "ClusterRoleBinding /chainindexer-operator",
		"ClusterRole /chainindexer-view", "ClusterRole /chainindexer-edit",
		"Role system/chainindexer-operator-lease", "RoleBinding system/chainindexer-operator-lease",
		"ServiceAccount system/chainindexer-operator", "Deployment system/chainindexer-operator",
		"Service system/chainindexer-operator", "PodDisruptionBudget system/chainindexer-operator",
	}, render(t, "global.parent=chart").names())
}

func TestReplicasShareALeaseAndABudget(t *testing.T) {
	all := render(t, `podLabels.team=data,podLabels.app\.kubernetes\.io/name=other`)
	deployment := only[appsv1.Deployment](t, all, "Deployment").Spec
	assert.EqualValues(t, 2, *deployment.Replicas)
	assert.Contains(t, deployment.Template.Spec.Containers[0].Args, "--leader-elect")
	assert.Equal(t, "data", deployment.Template.Labels["team"])
	assert.Subset(t, deployment.Template.Labels, deployment.Selector.MatchLabels)
	assert.Equal(t, deployment.Selector, only[policyv1.PodDisruptionBudget](t, all, "PodDisruptionBudget").Spec.Selector)

	assert.Empty(t, render(t, "replicas=1").ofKind("PodDisruptionBudget"))
}

func TestAggregatedRoles(t *testing.T) {
	const label = "rbac.authorization.k8s.io/aggregate-to-"
	for _, role := range render(t).ofKind("ClusterRole") {
		for _, builtIn := range []string{"view", "edit"} {
			assert.Equal(t, role.GetName() == "chainindexer-"+builtIn, role.GetLabels()[label+builtIn] == "true", role.GetName())
		}
	}
	assert.Len(t, render(t, "rbac.aggregate=false").ofKind("ClusterRole"), 1)
}

func TestWatchNamespacesReachTheOperatorAndTheMonitors(t *testing.T) {
	all := render(t, monitoring, "watchNamespaces={a,b}")
	assert.Subset(t, only[appsv1.Deployment](t, all, "Deployment").Spec.Template.Spec.Containers[0].Args, []string{"--namespace=a", "--namespace=b"})
	scraped := map[string][]string{}
	for _, monitor := range append(all.ofKind("ServiceMonitor"), all.ofKind("PodMonitor")...) {
		scraped[monitor.GetName()], _, _ = unstructured.NestedStringSlice(monitor.Object, "spec", "namespaceSelector", "matchNames")
	}
	assert.Equal(t, map[string][]string{
		"chainindexer-operator": {"system"}, "chainindexer-indexer": {"a", "b"}, "chainindexer-worker": {"a", "b"},
	}, scraped)
}

func TestMonitoringTakesFurtherLabels(t *testing.T) {
	all := render(t, monitoring, "serviceMonitor.labels.release=stack,prometheusRule.labels.release=stack",
		"dashboard.labels.release=stack,dashboard.namespace=grafana,dashboard.annotations.grafana_folder=Chains")
	for _, kind := range []string{"ServiceMonitor", "PodMonitor", "PrometheusRule", "ConfigMap"} {
		require.NotEmpty(t, all.ofKind(kind), kind)
		for _, object := range all.ofKind(kind) {
			assert.Equal(t, "stack", object.GetLabels()["release"], kind)
		}
	}
	dashboard := only[corev1.ConfigMap](t, all, "ConfigMap")
	assert.Equal(t, "grafana", dashboard.Namespace)
	assert.Equal(t, "1", dashboard.Labels["grafana_dashboard"])
	assert.Equal(t, "Chains", dashboard.Annotations["grafana_folder"])
	assert.JSONEq(t, read(t, chart+"/files/dashboard.json"), dashboard.Data["chainindexer.json"])
}
