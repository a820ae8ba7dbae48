// Package chart tests the Helm chart, its alerts and its dashboard with the programs that `make test` installs.
package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	chart      = "../../charts/chainindexer"
	tools      = "../../.tools/bin/"
	monitoring = "serviceMonitor.enabled=true,prometheusRule.enabled=true,dashboard.enabled=true"
)

func run(program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(tools+program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s%s", cmd, err, output, &stderr)
	}
	return string(output), err
}

func mustRun(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := run(program, args...)
	require.NoError(t, err)
	return output
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

type objects []unstructured.Unstructured

// render gives the objects of the release "chainindexer" in the namespace "system", with values as for --set.
func render(t *testing.T, values ...string) objects {
	t.Helper()
	manifest := mustRun(t, "helm", "template", "chainindexer", chart, "--namespace=system", "--set="+strings.Join(values, ","))
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifest), len(manifest))
	var all objects
	for {
		var object unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		all = append(all, object)
	}
}

func (all objects) ofKind(kind string) (found objects) {
	for _, object := range all {
		if object.GetKind() == kind {
			found = append(found, object)
		}
	}
	return found
}

func (all objects) names() (names []string) {
	for _, object := range all {
		names = append(names, object.GetKind()+" "+object.GetNamespace()+"/"+object.GetName())
	}
	return names
}

// only returns the one object of a kind, as a T.
func only[T any](t *testing.T, all objects, kind string) (typed T) {
	t.Helper()
	found := all.ofKind(kind)
	require.Len(t, found, 1)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(found[0].Object, &typed))
	return typed
}
