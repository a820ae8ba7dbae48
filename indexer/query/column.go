package query

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/chainindexer/chainindexer/indexer/decode"
)

// Column is a column of a view.
type Column struct {
	Name string
	// Type is as PostgreSQL spells it, without a precision: numeric, bytea[].
	Type string
	// Shape is its type in Solidity, where that is known.
	Shape *decode.Shape

	sql  string // its value in the row e
	sent string // the type that it is read as
}

// Kind is what a value is in JSON.
type Kind string

// The kinds. Each is also the name of a scalar in GraphQL.
const (
	Boolean Kind = "Boolean"
	Int     Kind = "Int"
	Long    Kind = "Long"
	Float   Kind = "Float"
	Decimal Kind = "Decimal"
	Bytes   Kind = "Bytes"
	Text    Kind = "String"
	Time    Kind = "Time"
	JSON    Kind = "JSON"
)

var kinds = map[string]Kind{
	"boolean": Boolean, "smallint": Int, "integer": Int, "bigint": Long, "double precision": Float, "numeric": Decimal,
	"bytea": Bytes, "text": Text, "timestamp with time zone": Time, "jsonb": JSON,
}

// Kind returns the kind of the column's values or, if those are lists, of their elements.
func (c *Column) Kind() (kind Kind, list bool) {
	element, list := strings.CutSuffix(c.sent, "[]")
	return kinds[element], list
}

// KindInTuple returns the kind of an elementary value within a column of the kind JSON.
func KindInTuple(shape *decode.Shape) Kind {
	switch {
	case shape.Type == "bool":
		return Boolean
	case shape.Type == "string":
		return Text
	case shape.Size > 0 || shape.Type == "bytes":
		return Bytes
	}
	return Decimal
}

// Operators returns the tests that a filter may make on the column.
func (c *Column) Operators() []string {
	switch kind, list := c.Kind(); {
	case list:
		return []string{"eq", "ne", "has"}
	case kind == Boolean || kind == JSON:
		return []string{"eq", "ne"}
	}
	return []string{"eq", "ne", "gt", "gte", "lt", "lte"}
}

// element describes the elements of a column of lists.
func (c *Column) element() *Column {
	element := &Column{Type: strings.TrimSuffix(c.Type, "[]")}
	if c.Shape != nil {
		element.Shape = c.Shape.Element
	}
	return element
}

var (
	decimalPattern = regexp.MustCompile(`^-?\d{1,200}(\.\d{1,200})?$`)
	arrayEscapes   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	intBits        = map[string]int{"smallint": 16, "integer": 32, "bigint": 64}
)

// literal checks a value as a user writes it, and returns it as PostgreSQL reads it. Its errors go on from "is".
func (c *Column) literal(text string) (string, error) {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", errors.New("not UTF-8 without NUL")
	}
	if strings.HasSuffix(c.Type, "[]") {
		return c.arrayLiteral(text)
	}
	switch kinds[c.Type] {
	case Boolean:
		return text, expect(text == "true" || text == "false", "true or false")
	case Int, Long:
		_, err := strconv.ParseInt(text, 10, intBits[c.Type])
		return text, expect(err == nil, fmt.Sprintf("a whole number of %d bits in decimal digits", intBits[c.Type]))
	case Float:
		number, err := strconv.ParseFloat(text, 64)
		return strconv.FormatFloat(number, 'g', -1, 64), expect(err == nil, "a number")
	case Decimal:
		if c.Shape != nil && strings.Contains(c.Shape.Type, "int") && strings.Contains(text, ".") {
			return "", errors.New("not a whole number: amounts are in a token's smallest unit")
		}
		return text, expect(decimalPattern.MatchString(text), "a number in decimal digits")
	case Bytes:
		return c.bytesLiteral(text)
	case Time:
		at, err := ParseTime(text)
		return at.Format(time.RFC3339Nano), err
	case JSON:
		return text, expect(json.Valid([]byte(text)) && !strings.Contains(text, `\u0000`), "JSON")
	}
	return text, nil
}

func expect(holds bool, what string) error {
	if holds {
		return nil
	}
	return errors.New("not " + what)
}

func (c *Column) bytesLiteral(text string) (string, error) {
	digits, prefixed := strings.CutPrefix(text, "0x")
	data, err := hex.DecodeString(digits)
	switch {
	case !prefixed || err != nil:
		return "", errors.New("not 0x and pairs of hex digits")
	case c.Shape == nil || c.Shape.Size == 0:
	case len(data) != c.Shape.Size:
		return "", fmt.Errorf("%d bytes long instead of %d", len(data), c.Shape.Size)
	case c.Shape.Type == "address":
		if _, err := decode.ParseAddress(text); err != nil {
			return "", errors.New("an address with a wrong EIP-55 checksum: copy it again, or write it in lower case")
		}
	}
	return `\x` + digits, nil
}

func (c *Column) arrayLiteral(text string) (string, error) {
	var items []json.RawMessage
	if json.Unmarshal([]byte(text), &items) != nil {
		return "", errors.New("not a JSON array")
	}
	parts := make([]string, len(items))
	for i, item := range items {
		part, err := c.element().literal(Plain(item))
		if err != nil {
			return "", fmt.Errorf("a list with an element that is %w", err)
		}
		parts[i] = `"` + arrayEscapes.Replace(part) + `"`
	}
	return "{" + strings.Join(parts, ",") + "}", nil
}

// Plain returns a JSON value as a filter takes it: a string's text, and anything else as it is.
func Plain(value []byte) string {
	switch {
	case value[0] != '"':
		return string(value)
	case !bytes.Contains(value, []byte(`\`)):
		return string(value[1 : len(value)-1])
	}
	text, _ := jx.DecodeBytes(value).Str() // it is valid
	return text
}

// ParseTime reads RFC 3339, a date in UTC, or Unix seconds. Its error goes on from "is".
func ParseTime(text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		at, err = time.Parse(time.DateOnly, text)
	}
	if seconds, notNumber := strconv.ParseUint(text, 10, 37); notNumber == nil {
		at, err = time.Unix(int64(seconds), 0), nil
	}
	at = at.UTC()
	return at, expect(err == nil && at.Year() > 0 && at.Year() < 10000, "a time such as 2026-01-31T12:00:00Z, a date or Unix seconds")
}
