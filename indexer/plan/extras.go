package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
)

// What a Field is read from.
const (
	Transactions = "transactions"
	Receipts     = "receipts"
)

// Field is a column from an event's transaction or receipt.
type Field struct{ Column, Source string }

var fields = map[string]Field{
	"from":              {"tx_from", Transactions},
	"to":                {"tx_to", Transactions},
	"value":             {"tx_value", Transactions},
	"nonce":             {"tx_nonce", Transactions},
	"gas":               {"tx_gas", Transactions},
	"input":             {"tx_input", Transactions},
	"type":              {"tx_type", Transactions},
	"status":            {"tx_status", Receipts},
	"gasUsed":           {"tx_gas_used", Receipts},
	"effectiveGasPrice": {"tx_effective_gas_price", Receipts},
}

// Call is a column read from a contract.
type Call struct {
	Column   string
	Function *decode.Function
	Once     bool
	// Target is the column that holds the address to call, and Targets reads it from a log.
	Target  Column
	Targets func(*chain.Log) []chain.Address
}

func (c *Contract) addExtras(spec *v1alpha1.Contract) error {
	for _, name := range spec.TransactionFields {
		field, ok := fields[name]
		if !ok {
			return fmt.Errorf("transactionFields: there is no field %s", name)
		}
		if !slices.Contains(c.Fields, field) {
			c.Fields = append(c.Fields, field)
			c.Stream.Extras = append(c.Stream.Extras, Extra{Name: field.Source})
		}
	}
	for _, call := range spec.Calls {
		if err := c.addCall(call); err != nil {
			return fmt.Errorf("calls: %s: %w", call.Function, err)
		}
	}
	slices.SortFunc(c.Stream.Extras, func(a, b Extra) int { return cmp.Compare(a.Name, b.Name) })
	c.Stream.Extras = slices.Compact(c.Stream.Extras)
	return c.checkColumnNames()
}

func (c *Contract) addCall(spec v1alpha1.Call) error {
	function, err := decode.ParseFunction(spec.Function)
	if err != nil {
		return err
	}
	used := false
	for _, t := range c.Tables {
		call := Call{Column: decode.Identifier(cmp.Or(spec.Name, function.Name)), Function: function, Once: spec.Once}
		var ok bool
		if call.Target, ok = t.Column(cmp.Or(spec.Target, "contract_address")); !ok {
			continue
		}
		switch argument := call.Target.Argument; {
		case call.Target.Name == "contract_address":
			call.Targets = func(l *chain.Log) []chain.Address { return []chain.Address{l.Address} }
		case argument < 0 || t.Event.Columns[argument].Type != "address":
			return fmt.Errorf("%s of %s is not an address", spec.Target, t.Event.Name)
		default:
			if call.Targets, err = t.Event.Addresses(spec.Target); err != nil {
				return err
			}
		}
		t.Calls, used = append(t.Calls, call), true
		extra := Extra{Name: "call:" + Digest(function.Signature, spec.Once, t.Event.Layout, t.blocks, t.named, call.Target.Argument)}
		if !t.Event.Anonymous {
			extra.Event = t.Event.Topic0
		}
		c.Stream.Extras = append(c.Stream.Extras, extra)
	}
	if !used {
		return fmt.Errorf("none of the contract's events has an argument %s", spec.Target)
	}
	return nil
}

func (c *Contract) checkColumnNames() error {
	for _, t := range c.Tables {
		names := []string{"confirmations", "confirmed", "finalized"}
		for _, column := range CommonColumns {
			names = append(names, column.Name)
		}
		for _, column := range t.Event.Columns {
			names = append(names, column.Name)
		}
		for _, field := range c.Fields {
			names = append(names, field.Column)
		}
		for _, call := range t.Calls {
			names = append(names, call.Column)
		}
		for i, name := range names {
			if slices.Contains(names[:i], name) {
				return fmt.Errorf("%s would have two columns called %s: name the call or the argument differently", t.View, name)
			}
		}
	}
	return nil
}
