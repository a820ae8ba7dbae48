package decode

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Condition tests one argument of an event.
type Condition struct {
	// Topics are the allowed values, sorted, where they are listed and the argument is indexed.
	Topics []chain.Hash

	event     *Event
	input     *argument
	allowed   map[string]struct{} // nil allows any
	low, high []byte              // words; nil for no bound
}

// Condition returns the test that a column is among the values in, and within the bounds, which are inclusive.
// An empty bound is none. An empty list allows anything within a bound, and without a bound nothing.
func (e *Event) Condition(column int, in []string, low, high string) (*Condition, error) {
	c := &Condition{event: e, input: &e.inputs[column]}
	err := c.setBounds(low, high)
	if err == nil && (len(in) > 0 || low == "" && high == "") {
		err = c.setAllowed(in)
	}
	if err != nil {
		return nil, fmt.Errorf("argument %s of %s: %w", cmp.Or(c.input.name, e.Columns[column].Name), e.Name, err)
	}
	return c, nil
}

func (c *Condition) setBounds(low, high string) (err error) {
	t := c.input.typ
	if t.kind != kindInteger && (low != "" || high != "") {
		return fmt.Errorf("min and max are for integers, not for %s", t.canonical)
	}
	if low != "" {
		if c.low, err = t.parse(low); err != nil {
			return fmt.Errorf("min: %w", err)
		}
	}
	if high != "" {
		if c.high, err = t.parse(high); err != nil {
			return fmt.Errorf("max: %w", err)
		}
	}
	if c.low != nil && c.high != nil && t.compare(c.low, c.high) > 0 {
		return fmt.Errorf("min %s is above max %s", low, high)
	}
	return nil
}

func (c *Condition) setAllowed(values []string) error {
	c.allowed = make(map[string]struct{}, len(values))
	for _, text := range values {
		encoded, err := c.input.typ.parse(text)
		if err != nil {
			return err
		}
		if c.input.stored() == &hashType {
			encoded = crypto.Keccak256(encoded)
		}
		c.allowed[string(encoded)] = struct{}{}
		if c.input.indexed {
			c.Topics = append(c.Topics, chain.Hash(encoded))
		}
	}
	c.Topics = chain.Sorted(c.Topics)
	return nil
}

// Holds reports whether the log has the event's topics and an argument that passes. It reads no other argument.
func (c *Condition) Holds(log *chain.Log) bool {
	v, ok := c.event.locate(c.input, log)
	if !ok {
		return false
	}
	t, encoded := c.input.stored(), v.data
	if t.isWord() {
		if encoded = encoded[:wordSize]; !t.holds(wordAt(encoded)) {
			return false
		}
	}
	if _, listed := c.allowed[string(encoded)]; !listed && c.allowed != nil {
		return false
	}
	return (c.low == nil || t.compare(encoded, c.low) >= 0) && (c.high == nil || t.compare(encoded, c.high) <= 0)
}

// compare orders two words of an integer type.
func (t *abiType) compare(a, b []byte) int {
	if t.signed && (a[0]^b[0])>>7 != 0 {
		return bytes.Compare(b, a)
	}
	return bytes.Compare(a, b)
}
