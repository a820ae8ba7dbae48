package signals

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// The most that one rule, and all together, may cost on one pool, in CEL's units of about one operation.
const maxRuleCost, maxTotalCost = 5_000, 10_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{cel.CrossTypeNumericComparisons(true), cel.ASTValidators(cel.ValidateRegexLiterals()), ext.Math()}
	natives := []any{ext.ParseStructTags(true)}
	for name, v := range variables {
		native := reflect.TypeOf(v.zero)
		declared := cel.ObjectType(native.String())
		if v.list {
			declared = cel.ListType(declared)
		}
		natives, options = append(natives, native), append(options, cel.Variable(name, declared))
	}
	return cel.NewEnv(append(options, ext.NativeTypes(natives...))...)
})

// compile returns the custom rules that can run and, by name, why the others cannot.
func compile(specs []v1alpha1.SignalRule) (rules []Rule, mistakes map[string]error) {
	mistakes = map[string]error{}
	left := uint64(maxTotalCost)
	for _, spec := range specs {
		if spec.Disabled {
			continue
		}
		switch e, err := newExpression(spec); {
		case err != nil:
			mistakes[spec.Name] = err
		case e.cost > left:
			mistakes[spec.Name] = fmt.Errorf("it may cost %d, and the rules before it leave %d of the %d that all may cost together", e.cost, left, maxTotalCost)
		default:
			left -= e.cost
			rules = append(rules, Rule{Kind: Custom, Category: spec.Category, Name: spec.Name, Judge: e.judge})
		}
	}
	return rules, mistakes
}

// expression is a custom rule that has passed its checks.
type expression struct {
	v1alpha1.SignalRule
	env     *cel.Env
	program cel.Program
	cost    uint64
	// names are the variables that it uses, and fields those of theirs that it selects.
	names  []string
	fields [][2]string
	// selected are all the fields that it selects, of whatever.
	selected []string
}

func newExpression(spec v1alpha1.SignalRule) (e *expression, err error) {
	e = &expression{SignalRule: spec}
	if e.env, err = environment(); err != nil {
		return nil, err
	}
	if strings.ContainsRune(spec.Expression, 0) {
		return nil, errors.New("it has a NUL character, which the database cannot store")
	}
	checked, issues := e.env.Compile(spec.Expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("line %d, column %d: %s", max(first.Location.Line(), 1), max(first.Location.Column(), 0)+1, first.Message)
	}
	if !checked.OutputType().IsExactType(cel.BoolType) {
		return nil, fmt.Errorf("it gives a %s, and must give a bool", checked.OutputType())
	}
	cost, err := e.env.EstimateCost(checked, sizes{})
	if err != nil {
		return nil, err
	}
	if e.cost = cost.Max; e.cost > maxRuleCost {
		return nil, fmt.Errorf("it may cost %d, and a rule's limit is %d: nest fewer loops", e.cost, maxRuleCost)
	}
	ast.PreOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(e.noteUse))
	e.program, err = e.env.Program(checked, cel.CostLimit(maxRuleCost), cel.EvalOptions(cel.OptOptimize))
	return e, err
}

func (e *expression) noteUse(node ast.Expr) {
	if name := node.AsIdent(); variables[name].of != nil && !slices.Contains(e.names, name) {
		e.names = append(e.names, name)
	}
	if node.Kind() == ast.SelectKind {
		e.selected = append(e.selected, node.AsSelect().FieldName())
		if name := node.AsSelect().Operand().AsIdent(); variables[name].of != nil && !variables[name].list {
			e.fields = append(e.fields, [2]string{name, node.AsSelect().FieldName()})
		}
	}
}

func (e *expression) judge(w *pools.Window) (any, error) {
	if last := w.Last(); !last.FeeExact || last.ValueLocked < e.Floor() || e.lacksDollars(last) {
		return nil, nil
	}
	values := map[string]any{}
	for _, name := range e.names {
		if variables[name].daily && (!hasExactDay(w) || slices.ContainsFunc(w.Hours, e.lacksDollars)) {
			return nil, nil
		}
		values[name] = variables[name].of(w)
	}
	if holds, _, err := e.program.Eval(values); err != nil || holds != types.True {
		return nil, err
	}
	figures := map[string]any{"expression": e.Expression}
	for _, field := range e.fields {
		owner, _ := e.env.CELTypeAdapter().NativeToValue(values[field[0]]).(traits.Indexer)
		if value := owner.Get(types.String(field[1])); !types.IsError(value) { // a loop may have reused the variable's name
			figures[field[0]+"."+field[1]] = value.Value()
		}
	}
	return figures, nil
}

// lacksDollars reports whether the rule names a figure in dollars that an hour has no price for, and would read as 0.
func (e *expression) lacksDollars(hour *dex.Bucket) bool {
	return slices.ContainsFunc(e.selected, func(field string) bool {
		switch field {
		case "price0_usd":
			return hour.PricesUSD[0] == 0
		case "price1_usd":
			return hour.PricesUSD[1] == 0
		}
		return strings.HasSuffix(field, "_usd") && hour.PricesUSD == [2]float64{}
	})
}

// sizes tells the estimate of costs how long the variables' lists and strings can be.
type sizes struct{}

func (sizes) EstimateSize(node checker.AstNode) *checker.SizeEstimate {
	const longestString = 66
	switch path := node.Path(); {
	case node.Type().Kind() == types.StringKind:
		return &checker.SizeEstimate{Max: longestString}
	case slices.Equal(path, []string{"hours"}):
		return &checker.SizeEstimate{Max: pools.WindowHours}
	case slices.Equal(path, []string{"ranges"}):
		return &checker.SizeEstimate{Max: uint64(len(dex.Widths))}
	}
	return nil
}

func (sizes) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}
