package decode

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// A comment that is never closed is one token, or else each of many would be scanned to the end.
	tokenPattern = regexp.MustCompile(`(?s)//[^\r\n]*|/\*.*?(?:\*/|$)|[\w$.]+|[^\s\pZ\x{feff}]`)

	argumentModifiers = []string{"indexed", "memory", "calldata"}
	functionModifiers = []string{"external", "public", "view", "pure", "constant", "payable", "nonpayable", "virtual", "override"}
	otherDeclarations = []string{"constructor", "error", "fallback", "receive", "struct"}
)

// ParseEvent reads an event as Solidity declares it, with or without the word "event".
func ParseEvent(signature string) (*Event, error) {
	return parse(signature, (*parser).event)
}

func parse[T any](signature string, read func(*parser) (*T, error)) (*T, error) {
	p, err := newParser(signature)
	if err != nil {
		return nil, err
	}
	result, err := read(p)
	if err != nil && p.peek() == "" && strings.Count(signature, "(") > strings.Count(signature, ")") {
		err = fmt.Errorf("%w (between [ and ], YAML cuts it at a comma unless it is in quotes)", err)
	}
	if err != nil {
		return nil, fmt.Errorf("signature %s: %w", quote(signature), err)
	}
	return result, nil
}

// parser reads the tokens of a signature.
type parser struct{ tokens []string }

func newParser(signature string) (*parser, error) {
	if len(signature) > maxSignatureBytes {
		return nil, fmt.Errorf("signature %s is longer than %d bytes", quote(signature), maxSignatureBytes)
	}
	isComment := func(token string) bool {
		return strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*") && strings.HasSuffix(token[2:], "*/")
	}
	return &parser{slices.DeleteFunc(tokenPattern.FindAllString(signature, -1), isComment)}, nil
}

// peek returns the next token, or "" at the end.
func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	token := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

// accept takes the next token if it is one of those given.
func (p *parser) accept(tokens ...string) bool {
	return slices.Contains(tokens, p.peek()) && p.next() != ""
}

func (p *parser) expected(what string) error {
	if p.peek() == "" {
		return fmt.Errorf("expected %s, found the end", what)
	}
	return fmt.Errorf("expected %s, found %s", what, quote(p.peek()))
}

func (p *parser) end() error {
	if p.accept(";"); p.peek() != "" {
		return p.expected("the end")
	}
	return nil
}

func (p *parser) event() (*Event, error) {
	if p.accept("function") {
		return nil, fmt.Errorf("%s is a function, not an event", p.next())
	}
	if slices.Contains(otherDeclarations, p.peek()) {
		return nil, fmt.Errorf("the word %q declares something other than an event", p.peek())
	}
	declared := p.accept("event")
	name, arguments, err := p.nameAndArguments()
	if err != nil {
		return nil, err
	}
	if p.accept(functionModifiers...) || p.accept("returns") {
		return nil, fmt.Errorf("%s is a function, not an event", name)
	}
	if !declared && isStandardFunction(name) {
		return nil, fmt.Errorf(`%s is a function, not an event (if this contract has such an event, start with "event")`, name)
	}
	anonymous := p.accept("anonymous")
	if err := p.end(); err != nil {
		return nil, err
	}
	return newEvent(name, arguments, anonymous)
}

func (p *parser) function() (*Function, error) {
	if p.accept("event") {
		return nil, fmt.Errorf("%s is an event, not a function", p.next())
	}
	p.accept("function")
	name, inputs, err := p.nameAndArguments()
	if err != nil {
		return nil, err
	}
	if len(inputs) > 0 {
		return nil, errors.New("only a function without arguments can be called")
	}
	for slices.Contains(functionModifiers, p.peek()) {
		p.next()
	}
	if p.accept("returns"); p.peek() != "(" {
		return nil, p.expected(`what it returns, such as "returns (uint256)"`)
	}
	outputs, err := p.arguments(0)
	if err != nil {
		return nil, err
	}
	if err := p.end(); err != nil {
		return nil, err
	}
	return newFunction(name, outputs)
}

func (p *parser) nameAndArguments() (string, []argument, error) {
	if !isName(p.peek()) {
		return "", nil, p.expected("a name")
	}
	name := p.next()
	arguments, err := p.arguments(0)
	return name, arguments, err
}

// arguments reads a list in parentheses, within as many tuples as depth says.
func (p *parser) arguments(depth int) ([]argument, error) {
	if !p.accept("(") {
		return nil, p.expected(`"(" and a list of types`)
	}
	var list []argument
	for !p.accept(")") {
		if len(list) > 0 && !p.accept(",") {
			return nil, p.expected(`"," or ")"`)
		}
		t, err := p.abiType(depth)
		if err != nil {
			return nil, err
		}
		arg := argument{typ: t}
		for slices.Contains(argumentModifiers, p.peek()) {
			arg.indexed = p.next() == "indexed" || arg.indexed
		}
		if arg.indexed && depth > 0 {
			return nil, errors.New("a tuple's component cannot be indexed")
		}
		if isName(p.peek()) {
			arg.name = p.next()
		}
		list = append(list, arg)
	}
	return list, nil
}

func (p *parser) abiType(depth int) (t *abiType, err error) {
	switch {
	case p.accept("tuple") || p.peek() == "(":
		var components []argument
		if components, err = p.arguments(depth + 1); err == nil {
			t, err = newTuple(components)
		}
	case isName(strings.ReplaceAll(p.peek(), ".", "")):
		if t, err = newElementary(p.next()); err == nil && t.kind == kindAddress {
			p.accept("payable")
		}
	default:
		err = p.expected("a type")
	}
	if err != nil {
		return nil, err
	}
	return p.dimensions(t)
}

// dimensions reads any brackets after a type.
func (p *parser) dimensions(t *abiType) (*abiType, error) {
	for p.accept("[") {
		length, err := strconv.Atoi(p.peek())
		switch {
		case p.peek() == "]":
			length = anyLength
		case err != nil || length < 1:
			return nil, p.expected(`"]" or a length of 1 or more`)
		default:
			p.next()
		}
		if !p.accept("]") {
			return nil, p.expected(`"]"`)
		}
		if t, err = newArray(t, length); err != nil {
			return nil, err
		}
	}
	return t, nil
}
