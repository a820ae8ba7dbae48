package decode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// ErrMisfit says that a log's topics or data are not those of the event.
var ErrMisfit = errors.New("the log does not fit the event")

// Event is one event of an ABI.
type Event struct {
	Name string
	// Signature is canonical: Transfer(address,address,uint256).
	Signature string
	// Layout is Signature with the indexed and anonymous marks and the names of tuples' components.
	// Events with equal layouts give identical fields.
	Layout string
	// Topic0 is the hash of Signature. The logs of an anonymous event do not have it.
	Topic0    chain.Hash
	Anonymous bool
	Columns   []Column

	marked  string // Signature with the indexed and anonymous marks
	inputs  []argument
	topics  int
	heads   int                 // the bytes that the heads take in the data
	foreign map[chain.Hash]bool // for an anonymous event: the first topics of its ABI's other events
}

// Column is one argument of an event.
type Column struct {
	Name     string // in SQL, unquoted
	Argument string // in the ABI; may be empty
	Type     string // in Solidity
	SQLType  string
	Topic    int // its position in the log's topics, or -1
}

// hashType is what stands in a topic for an argument that takes more than a word.
var hashType = bytesAt(kindFixedBytes, 0, wordSize)

func newEvent(name string, inputs []argument, anonymous bool) (*Event, error) {
	if err := errors.Join(checkName(name), checkArguments(inputs)); err != nil {
		return nil, err
	}
	e := &Event{Name: name, Anonymous: anonymous, inputs: inputs}
	e.Signature = name + spell(inputs, func(in argument) string { return in.typ.canonical })
	e.marked = e.mark(func(t *abiType) string { return t.canonical })
	e.Layout = e.mark(func(t *abiType) string { return t.layout })
	e.Topic0 = crypto.Keccak256Hash([]byte(e.Signature))
	if !anonymous {
		e.topics++
	}
	for i, columnName := range columnNames(inputs) {
		in := &inputs[i]
		column := Column{Name: columnName, Argument: in.name, Type: in.typ.canonical, SQLType: in.stored().sql.name, Topic: -1}
		if in.indexed {
			column.Topic, in.at = e.topics, e.topics
			e.topics++
		} else {
			in.at = e.heads
			e.heads += in.typ.headSize
		}
		e.Columns = append(e.Columns, column)
	}
	if e.topics > chain.MaxTopics {
		return nil, errors.New("an event has at most 3 indexed arguments, or 4 if it is anonymous")
	}
	return e, nil
}

func (e *Event) mark(spelling func(*abiType) string) string {
	marked := e.Name + spell(e.inputs, func(in argument) string {
		if in.indexed {
			return spelling(in.typ) + " indexed"
		}
		return spelling(in.typ)
	})
	if e.Anonymous {
		return marked + " anonymous"
	}
	return marked
}

// stored returns the type of what the log has for the argument.
func (a *argument) stored() *abiType {
	if a.indexed && !a.typ.isWord() {
		return &hashType
	}
	return a.typ
}

// Column finds a column by its argument's name, or else by its own.
func (e *Event) Column(name string) (int, bool) {
	i := slices.IndexFunc(e.Columns, func(c Column) bool { return c.Argument == name && name != "" })
	if i < 0 {
		i = slices.IndexFunc(e.Columns, func(c Column) bool { return c.Name == name })
	}
	return i, i >= 0
}

// AppendFields appends a length-prefixed field of binary COPY for each column. For a log that does not fit, it returns
// buf at its original length and ErrMisfit.
func (e *Event) AppendFields(buf []byte, log *chain.Log) ([]byte, error) {
	start := len(buf)
	r, data, ok := newReader(log.Data, e.heads)
	ok = ok && e.fitsTopics(log)
	for i := 0; ok && i < len(e.inputs); i++ {
		if in := &e.inputs[i]; in.indexed {
			buf, ok = appendWordField(buf, in.stored(), log.Topic[in.at][:])
		} else {
			buf, ok = r.appendField(buf, in.typ, data, in.at)
		}
	}
	// Only its shape identifies an anonymous event, so it may leave no data over.
	if !ok || e.Anonymous && r.read < r.size {
		return buf[:start], ErrMisfit
	}
	return buf, nil
}

func (e *Event) fitsTopics(log *chain.Log) bool {
	switch {
	case int(log.TopicCount) != e.topics:
		return false
	case e.Anonymous:
		return e.topics == 0 || !e.foreign[log.Topic[0]]
	}
	return log.Topic[0] == e.Topic0
}

// locate finds one argument in a log, without looking at the others.
func (e *Event) locate(in *argument, log *chain.Log) (frame, bool) {
	r, data, ok := newReader(log.Data, e.heads)
	switch {
	case !ok || !e.fitsTopics(log):
		return frame{}, false
	case in.indexed:
		return frame{log.Topic[in.at][:], wordSize}, true
	}
	return r.open(in.typ, data, in.at)
}

// Addresses returns a function that reads an argument of type address, or an array of them, from a log.
// That function returns nil for a log that does not fit the event.
func (e *Event) Addresses(argument string) (func(*chain.Log) []chain.Address, error) {
	column, found := e.Column(argument)
	if !found {
		names := make([]string, len(e.Columns))
		for i, c := range e.Columns {
			names[i] = c.Name
		}
		return nil, fmt.Errorf("event %s has no argument %s; it has %v", e.Name, quote(argument), names)
	}
	in := &e.inputs[column]
	isList := in.typ.kind == kindArray && in.typ.element.kind == kindAddress
	if in.typ.kind != kindAddress && !isList {
		return nil, fmt.Errorf("argument %s of %s has type %s, not address or address[]", argument, e.Name, in.typ.canonical)
	}
	if isList && in.indexed {
		return nil, fmt.Errorf("argument %s of %s is an indexed array, so its logs hold only a hash of it", argument, e.Name)
	}
	return func(log *chain.Log) []chain.Address {
		if _, err := e.AppendFields(make([]byte, 0, 256), log); err != nil {
			return nil
		}
		v, _ := e.locate(in, log)
		addresses := make([]chain.Address, v.heads/wordSize)
		for i := range addresses {
			addresses[i].SetBytes(v.data[i*wordSize:][:wordSize])
		}
		return addresses
	}, nil
}
