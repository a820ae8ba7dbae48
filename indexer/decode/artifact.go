package decode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// entry is any object of a JSON ABI, or one that a tool wraps around an ABI.
type entry struct {
	Type      string
	Name      string
	Anonymous bool
	Inputs    json.RawMessage

	ABI       json.RawMessage // Foundry, Hardhat, Truffle, hardhat-deploy, Sourcify, Etherscan's getsourcecode
	Output    json.RawMessage // solc's metadata
	Metadata  json.RawMessage // Sourcify
	Result    json.RawMessage // Etherscan
	Contracts json.RawMessage // a whole project's output
}

type input struct {
	Name       string
	Type       string
	Indexed    bool
	Components []input
}

func (a *ABI) addJSON(text string) error {
	if len(text) > maxJSONBytes {
		return fmt.Errorf("the ABI's JSON has %d bytes, and the limit is %d", len(text), maxJSONBytes)
	}
	return a.addDocument(text, 0)
}

func (a *ABI) addDocument(text string, depth int) error {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	var value json.RawMessage
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w (JSON has no comments, trailing commas, unquoted keys or code fences)", 1+strings.Count(text[:syntax.Offset], "\n"), err)
		}
		return fmt.Errorf("the ABI is not valid JSON: %w", err)
	}
	return a.addValue(value, depth)
}

// addValue adds the ABI that a JSON value is or wraps.
func (a *ABI) addValue(value json.RawMessage, depth int) error {
	if depth > maxWrappers {
		return fmt.Errorf("found no ABI in the outer %d levels of the JSON", maxWrappers)
	}
	switch value[0] {
	case '[':
		return decodeThen(value, func(items []json.RawMessage) error {
			for _, item := range items {
				if err := a.addValue(item, depth+1); err != nil {
					return err
				}
			}
			return nil
		})
	case '{':
		return decodeThen(value, func(e entry) error { return a.addEntry(e, depth+1) })
	case '"':
		return decodeThen(value, func(text string) error { return a.addText(strings.TrimSpace(text), depth+1) })
	}
	return notAnABI(string(value))
}

func decodeThen[T any](value json.RawMessage, use func(T) error) error {
	// An element of a few bytes takes a hundred in memory. Objects are spared: most of an artifact is skipped.
	if value[0] == '[' && bytes.Count(value, []byte(",")) > maxListCommas {
		return fmt.Errorf("a list in the ABI's JSON has more than %d commas, which is the limit", maxListCommas)
	}
	var decoded T
	if err := json.Unmarshal(value, &decoded); err != nil {
		return fmt.Errorf("the JSON is not an ABI: %w", err)
	}
	return use(decoded)
}

func notAnABI(found string) error {
	return fmt.Errorf("the JSON has %s where an ABI belongs", quote(found))
}

// addText adds JSON within a string, or one line of a human-readable ABI.
func (a *ABI) addText(text string, depth int) error {
	if strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
		return a.addDocument(text, depth)
	}
	if !strings.ContainsAny(text, "({") {
		return notAnABI(text) // an explorer's refusal, such as "Contract source code not verified"
	}
	p, err := newParser(text)
	if err != nil {
		return err
	}
	switch {
	case p.accept("function"):
		a.functions = append(a.functions, p.next())
	case !p.accept(otherDeclarations...):
		return a.addEvents([]string{text})
	}
	return nil
}

func (a *ABI) addEntry(e entry, depth int) error {
	for _, wrapped := range []json.RawMessage{e.ABI, e.Output, e.Metadata, e.Result} {
		if wrapped != nil {
			return a.addValue(wrapped, depth)
		}
	}
	switch {
	case e.Contracts != nil:
		return errors.New(`the JSON holds a whole project's contracts; give the "abi" of one of them`)
	case e.Type == "" && e.Inputs == nil:
		return errors.New(`the JSON is not an ABI: expected an array of events, or an object with "abi", "output" or "result"`)
	case e.Type == "event":
		event, err := e.event()
		if err != nil {
			return fmt.Errorf("event %s: %w", quote(e.Name), err)
		}
		return a.add(event)
	case cmp.Or(e.Type, "function") == "function": // the default in old ABIs
		a.functions = append(a.functions, e.Name)
	case !slices.Contains([]string{"error", "constructor", "fallback", "receive"}, e.Type):
		return fmt.Errorf("entry %s has the type %s; expected event, function, error, constructor, fallback or receive", quote(e.Name), quote(e.Type))
	}
	return nil
}

func (e entry) event() (*Event, error) {
	var arguments []argument
	if e.Inputs != nil {
		err := decodeThen(e.Inputs, func(inputs []input) (err error) {
			arguments, err = argumentsOf(inputs)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return newEvent(e.Name, arguments, e.Anonymous)
}

func argumentsOf(inputs []input) ([]argument, error) {
	arguments := make([]argument, len(inputs))
	for i, in := range inputs {
		t, err := in.abiType()
		if err != nil {
			return nil, err
		}
		arguments[i] = argument{name: in.Name, typ: t, indexed: in.Indexed}
	}
	return arguments, nil
}

func (in input) abiType() (*abiType, error) {
	p, err := newParser(in.Type)
	if err != nil {
		return nil, err
	}
	var t *abiType
	if p.accept("tuple") {
		var components []argument
		if components, err = argumentsOf(in.Components); err == nil {
			t, err = newTuple(components)
		}
	} else {
		t, err = newElementary(p.next())
	}
	if err != nil {
		return nil, err
	}
	if t, err = p.dimensions(t); err != nil {
		return nil, err
	}
	return t, p.end()
}
