package manifest

import (
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// brokenRules returns the messages of the schema's CEL rules that value breaks. The API server's validator builds
// typed environments for every rule, which would dominate start-up; this parses only the rules that apply.
func brokenRules(path *field.Path, value any, s *schema.Structural) []string {
	var broken []string
	for _, rule := range s.XValidations {
		if strings.Contains(rule.Rule, "oldSelf") { // applies to updates only
			continue
		}
		if holds, err := evaluate(rule.Rule, value); err != nil {
			broken = append(broken, fmt.Sprintf("%s: cannot check the rule %q: %v", path, rule.Rule, err))
		} else if !holds && path == nil {
			broken = append(broken, rule.Message)
		} else if !holds {
			broken = append(broken, fmt.Sprintf("%s: %s", path, rule.Message))
		}
	}
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			if property, ok := s.Properties[name]; ok {
				broken = append(broken, brokenRules(path.Child(name), child, &property)...)
			}
		}
	case []any:
		for i, item := range value {
			broken = append(broken, brokenRules(path.Index(i), item, s.Items)...)
		}
	}
	return broken
}

func evaluate(rule string, self any) (bool, error) {
	program, err := compile(rule)
	if err != nil {
		return false, err
	}
	if fields, ok := self.(map[string]any); ok {
		escaped := make(map[string]any, len(fields))
		for name, value := range fields {
			name, _ = apiservercel.Escape(name) // rules spell the field "in" as __in__
			escaped[name] = value
		}
		self = escaped
	}
	result, _, err := program.Eval(map[string]any{"self": self})
	return result == types.True, err
}

var (
	environment = sync.OnceValues(func() (*cel.Env, error) { return cel.NewEnv() })
	programs    sync.Map // rule to cel.Program
)

func compile(rule string) (cel.Program, error) {
	cached, _ := programs.Load(rule)
	if program, ok := cached.(cel.Program); ok {
		return program, nil
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Parse(rule)
	if err := issues.Err(); err != nil {
		return nil, err
	}
	program, err := env.Program(ast)
	if err == nil {
		programs.Store(rule, program)
	}
	return program, err
}
