package stack

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"
)

// Prometheus is a running server.
type Prometheus struct{ address string }

// StartPrometheus follows the monitors and rules of a rendered chart, on the cluster that KUBECONFIG names.
func StartPrometheus(t *testing.T, address, manifest string) Prometheus {
	var scrapeConfigs []fields
	var ruleFiles []string
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
			Spec     json.RawMessage
		}
		require.NoError(t, yaml.Unmarshal([]byte(document), &object))
		switch object.Kind {
		case "ServiceMonitor", "PodMonitor":
			scrapeConfigs = append(scrapeConfigs, scrapeConfig(t, object.Kind, object.Metadata.Name, object.Spec))
		case "PrometheusRule":
			ruleFiles = append(ruleFiles, writeYAML(t, object.Spec))
		}
	}
	config := writeYAML(t, fields{"global": fields{"evaluation_interval": "1s"}, "rule_files": ruleFiles, "scrape_configs": scrapeConfigs})
	startProgram(t, "prometheus", "--web.listen-address", address, "--storage.tsdb.path", t.TempDir(), "--config.file", config)
	return Prometheus{address}
}

// Get decodes the data of an answer of the HTTP API.
func (p Prometheus) Get(t require.TestingT, path string, query url.Values, data any) {
	response, err := http.Get(fmt.Sprintf("http://%s/api/v1/%s?%s", p.address, path, query.Encode()))
	require.NoError(t, err)
	defer response.Body.Close()
	answer := struct {
		Error string
		Data  any
	}{Data: data}
	require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
	require.Empty(t, answer.Error)
}

// scrapeConfig translates a monitor as the Prometheus Operator does, and refuses any field that it would ignore.
func scrapeConfig(t *testing.T, kind, name string, spec []byte) fields {
	type endpoint struct {
		Port, Interval string
		HonorLabels    bool
		Relabelings    []struct {
			Action, TargetLabel, Replacement, Regex string
			SourceLabels                            []string
		}
	}
	var monitor struct {
		NamespaceSelector struct {
			Any        bool
			MatchNames []string
		}
		Selector                       struct{ MatchLabels map[string]string }
		Endpoints, PodMetricsEndpoints []endpoint
	}
	require.NoError(t, yaml.UnmarshalStrict(spec, &monitor))
	require.NotEqual(t, monitor.NamespaceSelector.Any, len(monitor.NamespaceSelector.MatchNames) > 0)
	role, selected, port, endpoints := "endpoints", "service", "endpoint_port_name", monitor.Endpoints
	if kind == "PodMonitor" {
		role, selected, port, endpoints = "pod", "pod", "pod_container_port_name", monitor.PodMetricsEndpoints
	}
	require.Len(t, endpoints, 1)
	scraped := endpoints[0]

	meta := func(label string) []string {
		return []string{"__meta_kubernetes_" + strings.NewReplacer(".", "_", "/", "_").Replace(label)}
	}
	steps := []fields{
		{"action": "keep", "source_labels": meta(port), "regex": scraped.Port},
		{"source_labels": meta("namespace"), "target_label": "namespace"},
		{"source_labels": meta("pod_name"), "target_label": "pod"},
		{"target_label": "endpoint", "replacement": scraped.Port},
	}
	for label, value := range monitor.Selector.MatchLabels {
		steps = append(steps, fields{"action": "keep", "source_labels": meta(selected + "_label_" + label), "regex": value})
	}
	for _, r := range scraped.Relabelings {
		step := fields{"action": r.Action, "source_labels": r.SourceLabels, "target_label": r.TargetLabel, "replacement": r.Replacement, "regex": r.Regex}
		maps.DeleteFunc(step, func(_ string, value any) bool { return value == "" })
		steps = append(steps, step)
	}
	return fields{
		"job_name": name, "scrape_interval": scraped.Interval, "honor_labels": scraped.HonorLabels, "relabel_configs": steps,
		"kubernetes_sd_configs": []fields{{
			"role": role, "namespaces": fields{"names": monitor.NamespaceSelector.MatchNames},
			"kubeconfig_file": clientcmd.NewDefaultClientConfigLoadingRules().GetDefaultFilename(),
		}},
	}
}
