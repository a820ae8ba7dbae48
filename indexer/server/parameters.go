package server

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// parameters hands out a URL's parameters, each once, and keeps the first fault.
type parameters struct {
	rest url.Values
	err  error
}

func parametersOf(r *http.Request) *parameters {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		err = query.Invalidf("the parameters do not parse: %w", err)
	}
	return &parameters{values, err}
}

func (p *parameters) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *parameters) text(name string) (text string, given bool) {
	values := p.rest[name]
	if delete(p.rest, name); len(values) == 0 {
		return "", false
	}
	if len(values) > 1 {
		p.fail(query.Repeated(name))
	}
	return values[0], true
}

// choice returns one of the options, by default the first.
func (p *parameters) choice(name string, options ...string) string {
	text, given := p.text(name)
	if !given {
		return options[0]
	}
	if !slices.Contains(options, text) {
		p.fail(query.Invalidf("%s: %.80q is not one of %s", name, text, strings.Join(options, ", ")))
	}
	return text
}

func (p *parameters) count(name string, usual, most int) int {
	text, given := p.text(name)
	if !given {
		return usual
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		p.fail(query.Invalidf("%s: %.80q is not a number from 1 to %d", name, text, most))
	}
	return n
}

func (p *parameters) time(name string) *time.Time {
	text, given := p.text(name)
	if !given {
		return nil
	}
	at, err := query.ParseTime(text)
	if err != nil {
		p.fail(query.Invalidf("%s: %.80q is %w", name, text, err))
	}
	return &at
}

// done returns the first fault. A parameter that nothing has asked for is one.
func (p *parameters) done() error {
	for name := range p.rest {
		p.fail(query.Invalidf("there is no parameter %.80q", name))
	}
	return p.err
}
