package decode

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/crypto"
)

// Function is a contract's function that takes no arguments.
type Function struct {
	Name string
	// Signature is canonical, with the outputs and any of their names that become JSON keys: symbol() returns (string).
	Signature string
	Calldata  []byte
	SQLType   string

	outputs *abiType // all of them, as a tuple
}

// ParseFunction reads a function such as "symbol() returns (string)", or its declaration in Solidity.
func ParseFunction(signature string) (*Function, error) {
	return parse(signature, (*parser).function)
}

func newFunction(name string, outputs []argument) (*Function, error) {
	if len(outputs) == 0 {
		return nil, errors.New("the function returns nothing")
	}
	tuple, err := newTuple(outputs)
	if err != nil {
		return nil, err
	}
	returns, sql := tuple.layout, tuple.sql
	if len(outputs) == 1 {
		returns, sql = "("+outputs[0].typ.layout+")", outputs[0].typ.sql
	}
	signature := name + "() returns " + returns
	if len(signature) > maxFunctionBytes {
		return nil, fmt.Errorf("it takes %d bytes, and the limit is %d: shorten the outputs' names, or leave them out", len(signature), maxFunctionBytes)
	}
	return &Function{
		Name:      name,
		Signature: signature,
		Calldata:  crypto.Keccak256([]byte(name + "()"))[:4],
		SQLType:   sql.name,
		outputs:   tuple,
	}, nil
}

// Text returns a call's result as PostgreSQL's input text for SQLType, or false if it is empty or does not fit.
func (f *Function) Text(result []byte) (string, bool) {
	r, data, ok := newReader(result, f.outputs.bodySize)
	if !ok {
		return "", false
	}
	var text []byte
	switch first := f.outputs.components[0].typ; {
	case len(f.outputs.components) > 1:
		text, ok = r.appendJSON(nil, f.outputs, data)
	case first.kind == kindString && len(result) == wordSize:
		// Early tokens, such as MKR, answer name() and symbol() with a bytes32.
		text = appendString(nil, bytes.TrimRight(result, "\x00"), false)
	default:
		text, ok = r.inputText(first, data, 0)
	}
	if !ok {
		return "", false
	}
	return string(text), true
}

// inputText returns the value whose head is at the given place in the frame.
func (r *reader) inputText(t *abiType, f frame, at int) ([]byte, bool) {
	v, ok := r.open(t, f, at)
	if !ok || t.isWord() && !t.holds(wordAt(v.data)) {
		return nil, false
	}
	switch {
	case t.sql == sqlJSONB:
		return r.appendJSON(nil, t, v)
	case t.kind == kindArray:
		return r.arrayText(t.element, v)
	case t.kind == kindString:
		return appendString(nil, v.data, false), true
	case t.kind == kindBytes:
		return hex.AppendEncode([]byte(`\x`), v.data), true
	case t.sql == sqlBytea:
		return hex.AppendEncode([]byte(`\x`), v.data[t.from:t.to]), true
	case t.kind == kindBool:
		return strconv.AppendBool(nil, wordAt(v.data).w0 != 0), true
	}
	return appendDecimal(nil, t, wordAt(v.data)), true
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (r *reader) arrayText(element *abiType, v frame) ([]byte, bool) {
	elements := make([]string, v.heads/wordSize)
	for i := range elements {
		text, ok := r.inputText(element, v, i*wordSize)
		if !ok {
			return nil, false
		}
		elements[i] = `"` + arrayEscaper.Replace(string(text)) + `"`
	}
	return []byte("{" + strings.Join(elements, ",") + "}"), true
}
