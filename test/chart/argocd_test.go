package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"
)

func TestArgoCDHealth(t *testing.T) {
	const (
		ready   = "{type: Ready, status: 'True', reason: Indexing, message: ''}"
		loading = "{type: Backfilled, status: 'False', reason: Loading}"
		probing = "{type: Ready, status: 'False', reason: Probing, message: wait}"
		stalled = "{type: Stalled, status: 'True', reason: InvalidSpec, message: bad address}"
	)
	current := func(conditions string) string {
		return "status: {observedGeneration: 2, conditions: [" + conditions + "]}"
	}
	for name, c := range map[string]struct{ fields, status, message string }{
		"no status":              {"spec: {}", "Progressing", "Waiting for the operator to see this spec"},
		"an older spec's status": {"spec: {}, status: {observedGeneration: 1, conditions: [" + ready + "]}", "Progressing", "Waiting for the operator to see this spec"},
		"no conditions":          {"spec: {}, status: {observedGeneration: 2}", "Progressing", "Waiting for a status"},
		"not ready":              {"spec: {}, " + current(probing), "Progressing", "Probing: wait"},
		"ready before history":   {"spec: {}, " + current(ready+", "+loading), "Healthy", "Indexing"},
		"stalled":                {"spec: {}, " + current(probing+", "+stalled), "Degraded", "InvalidSpec: bad address"},
		"suspended":              {"spec: {suspend: true}, " + current(probing), "Suspended", "spec.suspend is set"},
	} {
		t.Run(name, func(t *testing.T) {
			var object any
			require.NoError(t, yaml.Unmarshal([]byte("{metadata: {generation: 2}, "+c.fields+"}"), &object))
			// Argo CD does not open the string library for a script.
			vm := lua.NewState(lua.Options{SkipOpenLibs: true})
			defer vm.Close()
			lua.OpenBase(vm)
			vm.SetGlobal("obj", toLua(vm, object))
			require.NoError(t, vm.DoFile("../../config/argocd/health.lua"))
			assert.Equal(t, c.status, vm.GetField(vm.Get(-1), "status").String())
			assert.Equal(t, c.message, vm.GetField(vm.Get(-1), "message").String())
		})
	}
}

func toLua(vm *lua.LState, value any) lua.LValue {
	table := vm.NewTable()
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(vm, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(vm, item))
		}
	}
	return table
}
