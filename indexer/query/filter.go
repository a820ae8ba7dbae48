package query

import "fmt"

// Filter is a set of tests on a view's rows, as the parameters of a URL state them.
type Filter map[string][]string

// Invalid is a fault in a request. Its text names the parameter.
type Invalid struct{ error }

// Invalidf returns an Invalid.
func Invalidf(format string, args ...any) error { return Invalid{fmt.Errorf(format, args...)} }

// Conditions returns the filter's tests on a view.
func (f Filter) Conditions(r *Relation) ([]Condition, error) {
	for name := range f {
		return nil, Invalidf("%s has no filter %q", r.Name, name)
	}
	return nil, nil
}
