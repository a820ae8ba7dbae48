package decode

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// Limits on an ABI.
const (
	maxJSONBytes      = 32 << 20
	maxWrappers       = 12 // levels of JSON around an event
	maxListCommas     = 250_000
	maxEvents         = 2048
	maxSignatureBytes = 64 << 10
	maxFunctionBytes  = 2500 // a call's results are keyed by its signature, and a row of a B-tree takes 2,704 bytes
	maxNameBytes      = 256
	maxNesting        = 16
	maxArguments      = 256 // any row of this many columns fits a page of PostgreSQL
	maxHeadBytes      = 16 << 20
)

const (
	wordSize  = 32
	anyLength = -1
)

type kind uint8

const (
	kindInteger kind = iota
	kindDecimal
	kindBool
	kindAddress
	kindFixedBytes
	// The kinds from here on take more than a word, and are hashed when indexed.
	kindBytes
	kindString
	kindArray
	kindTuple
)

// sqlType is a type of PostgreSQL.
type sqlType struct {
	name string
	oid  uint32 // 0 for an array
}

var (
	sqlBoolean = sqlType{"boolean", pgtype.BoolOID}
	sqlInteger = sqlType{"integer", pgtype.Int4OID}
	sqlBigint  = sqlType{"bigint", pgtype.Int8OID}
	sqlNumeric = sqlType{"numeric", pgtype.NumericOID}
	sqlBytea   = sqlType{"bytea", pgtype.ByteaOID}
	sqlText    = sqlType{"text", pgtype.TextOID}
	sqlJSONB   = sqlType{"jsonb", pgtype.JSONBOID}
)

// abiType is a Solidity type, with all that decoding needs worked out beforehand.
type abiType struct {
	kind    kind
	dynamic bool // reached through an offset
	signed  bool
	keyed   bool // a tuple whose components have distinct names
	sql     sqlType

	spare    word // the bits that a value leaves clear, or fills with its sign
	from, to int  // where in its word an address or a bytesN lies
	scale    int  // a decimal's digits after the point

	element    *abiType
	components []argument

	headSize int // the bytes that it takes among its siblings
	bodySize int // the bytes that its parts' heads take; 0 where the data says
	nesting  int

	canonical string
	layout    string // canonical, with the names that become JSON keys
}

// argument is an event's input, a function's output or a tuple's component.
type argument struct {
	name    string
	typ     *abiType
	indexed bool
	at      int    // where its head is, among its siblings'
	prefix  string // the JSON that goes before its value
}

var (
	namePattern  = regexp.MustCompile(`^[A-Za-z_$][\w$]*$`)
	sizedPattern = regexp.MustCompile(`^(u?int|bytes|u?fixed)([1-9]\d{0,2})(?:x([1-9]\d?|0))?$`)

	typeAliases = map[string]string{
		"uint": "uint256", "int": "int256", "byte": "bytes1", "fixed": "fixed128x18", "ufixed": "ufixed128x18",
	}
)

func isName(text string) bool { return namePattern.MatchString(text) }

func checkName(name string) error {
	if !isName(name) || len(name) > maxNameBytes {
		return fmt.Errorf("%s is not a name of up to %d letters, digits, _ and $", quote(name), maxNameBytes)
	}
	return nil
}

func (t *abiType) isWord() bool { return t.kind < kindBytes }

func newElementary(name string) (*abiType, error) {
	name = cmp.Or(typeAliases[name], name)
	var t abiType
	switch name {
	case "address":
		t = bytesAt(kindAddress, 12, wordSize)
	case "function":
		t = bytesAt(kindFixedBytes, 0, 24)
	case "bool":
		t = abiType{kind: kindBool, sql: sqlBoolean, spare: bitsOutside(0, 1)}
	case "bytes":
		t = abiType{kind: kindBytes, sql: sqlBytea, dynamic: true}
	case "string":
		t = abiType{kind: kindString, sql: sqlText, dynamic: true}
	default:
		var err error
		if t, err = sized(name); err != nil {
			return nil, err
		}
	}
	t.headSize, t.canonical, t.layout = wordSize, name, name
	return &t, nil
}

// sized reads a type whose name ends in a size.
func sized(name string) (abiType, error) {
	match := sizedPattern.FindStringSubmatch(name)
	if match == nil || strings.HasSuffix(match[1], "fixed") != (match[3] != "") {
		return abiType{}, fmt.Errorf("unknown type %s: write a struct as its fields in parentheses, such as (address,uint256), "+
			"an enum as uint8, a contract as address, and any other named type as the type beneath it", quote(name))
	}
	family := match[1]
	size, _ := strconv.Atoi(match[2])
	scale, _ := strconv.Atoi(match[3]) // 0 when there is none
	switch {
	case family == "bytes" && size > wordSize:
		return abiType{}, fmt.Errorf("no type %s: the sizes are bytes1 to bytes32", name)
	case family == "bytes":
		return bytesAt(kindFixedBytes, 0, size), nil
	case size > 256 || size%8 != 0:
		return abiType{}, fmt.Errorf("no type %s: the sizes are 8 to 256 bits, in steps of 8", name)
	case scale > maxScale:
		return abiType{}, fmt.Errorf("no type %s: the most decimals are %d", name, maxScale)
	}
	t := abiType{kind: kindInteger, sql: sqlNumeric, signed: family[0] != 'u', scale: scale}
	if t.signed {
		size--
	}
	t.spare = bitsOutside(0, size)
	switch {
	case match[3] != "":
		t.kind = kindDecimal
	case size < 32:
		t.sql = sqlInteger
	case size < 64:
		t.sql = sqlBigint
	}
	return t, nil
}

func bytesAt(k kind, from, to int) abiType {
	return abiType{kind: k, sql: sqlBytea, from: from, to: to, spare: bitsOutside(8*(wordSize-to), 8*(wordSize-from))}
}

func newArray(element *abiType, length int) (*abiType, error) {
	t := &abiType{kind: kindArray, sql: sqlJSONB, element: element, nesting: element.nesting + 1}
	t.dynamic = element.dynamic || length == anyLength
	if element.nesting == 0 {
		t.sql = sqlType{name: element.sql.name + "[]"}
	}
	brackets := "[]"
	if length != anyLength {
		brackets = fmt.Sprintf("[%d]", length)
		t.bodySize = min(length, maxHeadBytes) * element.headSize
	}
	t.canonical, t.layout = element.canonical+brackets, element.layout+brackets
	return t.finish()
}

func newTuple(components []argument) (*abiType, error) {
	if len(components) == 0 {
		return nil, errors.New("a tuple needs components")
	}
	if err := checkArguments(components); err != nil {
		return nil, err
	}
	t := &abiType{kind: kindTuple, sql: sqlJSONB, components: components}
	names := map[string]bool{"": true}
	for _, c := range components {
		names[c.name] = true
	}
	t.keyed = len(names) == len(components)+1
	for i := range components {
		c := &components[i]
		c.at, c.prefix = t.bodySize, jsonPrefix(i, c.name, t.keyed)
		t.bodySize += c.typ.headSize
		t.dynamic = t.dynamic || c.typ.dynamic
		t.nesting = max(t.nesting, c.typ.nesting+1)
	}
	t.canonical = spell(components, func(c argument) string { return c.typ.canonical })
	t.layout = spell(components, func(c argument) string {
		if t.keyed {
			return c.typ.layout + " " + c.name
		}
		return c.typ.layout
	})
	return t.finish()
}

func (t *abiType) finish() (*abiType, error) {
	if t.nesting > maxNesting {
		return nil, fmt.Errorf("tuples and arrays nest more than %d deep", maxNesting)
	}
	if t.bodySize > maxHeadBytes {
		return nil, fmt.Errorf("type %s takes more than %d bytes", quote(t.canonical), maxHeadBytes)
	}
	t.headSize = t.bodySize
	if t.dynamic {
		t.headSize = wordSize
	}
	return t, nil
}

func checkArguments(arguments []argument) error {
	if len(arguments) > maxArguments {
		return fmt.Errorf("%d arguments, and the limit is %d", len(arguments), maxArguments)
	}
	for _, arg := range arguments {
		if err := checkName(arg.name); err != nil && arg.name != "" {
			return err
		}
	}
	return nil
}

// spell writes a list of arguments in parentheses.
func spell(arguments []argument, each func(argument) string) string {
	parts := make([]string, len(arguments))
	for i, arg := range arguments {
		parts[i] = each(arg)
	}
	return "(" + strings.Join(parts, ",") + ")"
}
