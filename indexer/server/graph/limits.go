package graph

import (
	"context"
	"strconv"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/lexer"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// The limits on a request.
const (
	MaxRequestBytes = 256 << 10
	maxTokens       = 5000
	// maxDepth leaves room for the deepest tuple that an ABI may have.
	maxDepth      = 24
	maxSelections = 1000
	// A list costs pageCost, and one for each field of each row that it asks for.
	maxCost, pageCost = 100_000, 2000
	maxAnswerBytes    = 16 << 20
	maxSubscriptions  = 10_000
)

// limits refuses a document that is too large before it is validated, which may take far longer than reading it.
type limits struct {
	valid graphql.Cache[*ast.QueryDocument]
}

func (limits) ExtensionName() string                   { return "Limits" }
func (limits) Validate(graphql.ExecutableSchema) error { return nil }

func (l limits) MutateOperationParameters(ctx context.Context, params *graphql.RawParams) *gqlerror.Error {
	if _, known := l.valid.Get(ctx, params.Query); known {
		return nil
	}
	err := checkDocument(&ast.Source{Input: params.Query})
	if err != nil {
		errcode.Set(err, errcode.ValidationFailed)
	}
	return err
}

func checkDocument(source *ast.Source) *gqlerror.Error {
	tokens := lexer.New(source)
	for count := 0; ; count++ {
		token, err := tokens.ReadToken()
		if err != nil || token.Kind == lexer.EOF {
			break
		}
		if count == maxTokens {
			return gqlerror.Errorf("the document has more than %d tokens", maxTokens)
		}
		if _, err := strconv.ParseInt(token.Value, 10, 64); err != nil && token.Kind == lexer.Int {
			return gqlerror.Errorf("%.80s has more than 64 bits: write it as a string", token.Value)
		}
	}
	document, err := parser.ParseQuery(source)
	if err != nil {
		return nil // the executor words it
	}
	m := measure{document: document, used: map[*ast.FragmentDefinition]bool{}}
	for _, operation := range document.Operations {
		m.add(operation.SelectionSet, 1)
	}
	for _, fragment := range document.Fragments {
		if !m.used[fragment] {
			m.add(fragment.SelectionSet, 1)
		}
	}
	return m.err
}

// measure counts a document's selections, with its fragments written out.
type measure struct {
	document   *ast.QueryDocument
	used       map[*ast.FragmentDefinition]bool
	selections int
	err        *gqlerror.Error
}

func (m *measure) add(set ast.SelectionSet, depth int) {
	for _, selection := range set {
		switch m.selections++; {
		case m.err != nil:
			return
		case depth > maxDepth:
			m.err = gqlerror.Errorf("the document's depth is more than %d", maxDepth)
		case m.selections > maxSelections:
			m.err = gqlerror.Errorf("the document has more than %d selections, with its fragments written out", maxSelections)
		}
		switch s := selection.(type) {
		case *ast.Field:
			m.add(s.SelectionSet, depth+1)
		case *ast.InlineFragment:
			m.add(s.SelectionSet, depth)
		case *ast.FragmentSpread:
			if fragment := m.document.Fragments.ForName(s.Name); fragment != nil {
				m.used[fragment] = true
				m.add(fragment.SelectionSet, depth)
			}
		}
	}
}

func countFields(fields []field) (count int) {
	for i := range fields {
		count += 1 + countFields(fields[i].fields)
	}
	return count
}

var errAnswerSize = query.Invalidf("the answer is larger than %d MB: ask for fewer rows or fields", maxAnswerBytes>>20)
