package spec_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/must"
)

// Values are written plainly: integers in decimal, bytes in lower-case 0x hex, and arrays and tuples as lists.
type list = []any

// pack encodes plain values of the types, which are separated by commas, with go-ethereum.
func pack(types string, values ...any) []byte {
	var arguments abi.Arguments
	for _, in := range must.Get(abi.ParseSelector("f(" + types + ")")).Inputs {
		arguments = append(arguments, abi.Argument{Type: must.Get(abi.NewType(in.Type, "", in.Components))})
	}
	return packAs(arguments, values)
}

func packAs(arguments abi.Arguments, values list) []byte {
	var typed list
	for i, argument := range arguments {
		v := reflect.New(argument.Type.GetType()).Elem()
		set(v, values[i])
		typed = append(typed, v.Interface())
	}
	return must.Get(arguments.Pack(typed...))
}

func set(v reflect.Value, value any) {
	items, isList := value.(list)
	n, _ := new(big.Int).SetString(fmt.Sprint(value), 10)
	switch {
	case v.Kind() == reflect.Struct:
		for i, item := range items {
			set(v.Field(i), item)
		}
	case isList:
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		}
		for i, item := range items {
			set(v.Index(i), item)
		}
	case v.CanInt():
		v.SetInt(n.Int64())
	case v.CanUint():
		v.SetUint(n.Uint64())
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.ValueOf(n))
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		v.Set(reflect.ValueOf(common.FromHex(fmt.Sprint(value))).Convert(v.Type()))
	default:
		v.Set(reflect.ValueOf(value))
	}
}

// emit returns a log of an event that has no indexed arguments, such as "Ping(uint8,bool)".
func emit(address chain.Address, signature string, values ...any) fakechain.Log {
	types := signature[strings.Index(signature, "(")+1 : len(signature)-1]
	return fakechain.Event(address, pack(types, values...), fakechain.Topic(signature))
}

func randomValue(rng *rand.Rand, t *abi.Type) any {
	bytes := func(n int) []byte {
		b := make([]byte, n)
		for i := range b {
			b[i] = byte(rng.Uint32())
		}
		return b
	}
	items := list{}
	switch t.T {
	case abi.UintTy, abi.IntTy:
		n := new(big.Int).SetBytes(bytes(t.Size / 8))
		if t.T == abi.IntTy {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(t.Size-1)))
		}
		return n.String()
	case abi.BoolTy:
		return rng.IntN(2) == 0
	case abi.StringTy:
		return fmt.Sprint(`é"\ `, rng.Int())
	case abi.BytesTy:
		return fmt.Sprintf("0x%x", bytes(rng.IntN(70)))
	case abi.SliceTy, abi.ArrayTy:
		for i := 0; i < t.Size || t.T == abi.SliceTy && rng.IntN(3) > 0; i++ {
			items = append(items, randomValue(rng, t.Elem))
		}
	case abi.TupleTy:
		for _, component := range t.TupleElems {
			items = append(items, randomValue(rng, component))
		}
	default:
		return fmt.Sprintf("0x%x", bytes(t.Size))
	}
	return items
}

// randomLog returns a log of the event, and the values that its view should have.
func randomLog(rng *rand.Rand, address chain.Address, e *abi.Event) (fakechain.Log, list) {
	l, row := fakechain.Log{Address: address}, list{}
	if !e.Anonymous {
		l.Topics = append(l.Topics, e.ID)
	}
	var data list
	for _, in := range e.Inputs {
		if in.Indexed && (in.Type.T == abi.StringTy || in.Type.T == abi.BytesTy) {
			in.Type = must.Get(abi.NewType("bytes32", "", nil))
		}
		value := randomValue(rng, &in.Type)
		if row = append(row, value); in.Indexed {
			l.Topics = append(l.Topics, chain.Hash(packAs(abi.Arguments{in}, list{value})))
		} else {
			data = append(data, value)
		}
	}
	l.Data = packAs(e.Inputs.NonIndexed(), data)
	return l, row
}

// plain converts what PostgreSQL's JSON or a test vector has for a value. Its type is needed only for a tuple with
// names, or an integer in hex.
func plain(t *abi.Type, value any) any {
	items := list{}
	switch value := value.(type) {
	case map[string]any:
		for i, name := range t.TupleRawNames {
			items = append(items, plain(t.TupleElems[i], value[name]))
		}
	case list:
		for i, item := range value {
			part := &abi.Type{T: abi.BytesTy}
			if t.Elem != nil {
				part = t.Elem
			} else if t.TupleElems != nil {
				part = t.TupleElems[i]
			}
			items = append(items, plain(part, item))
		}
	case json.Number:
		return value.String()
	case string:
		if n, ok := new(big.Int).SetString(value, 0); ok && (t.T == abi.IntTy || t.T == abi.UintTy) {
			return n.String()
		}
		if t.T != abi.StringTy && (strings.HasPrefix(value, `\x`) || strings.HasPrefix(value, "0x")) {
			return "0x" + strings.ToLower(value[2:])
		}
		return value
	default:
		return value
	}
	return items
}

func plainRow(inputs abi.Arguments, values list) list {
	row := list{}
	for i, value := range values {
		t := &inputs[i].Type
		if inputs[i].Indexed && (t.T == abi.StringTy || t.Elem != nil) { // only its hash is known
			t = &abi.Type{T: abi.BytesTy}
		}
		row = append(row, plain(t, value))
	}
	return row
}

// arguments returns the values of the arguments in each row of the views that match a pattern, by transaction hash.
func (w *world) arguments(pattern string) map[chain.Hash]list {
	const commonColumns = 10
	all := map[chain.Hash]list{}
	for _, view := range w.views(pattern) {
		for _, row := range w.Rows(`SELECT hex(tx_hash), (SELECT coalesce(json_agg(value ORDER BY n), '[]')
				FROM json_each(row_to_json(v)) WITH ORDINALITY AS c (key, value, n) WHERE n > $1) FROM `+view+` v`, commonColumns) {
			tx, text, _ := strings.Cut(row, "|")
			decoder := json.NewDecoder(strings.NewReader(text))
			decoder.UseNumber()
			var values list
			require.NoError(w.t, decoder.Decode(&values))
			require.NotContains(w.t, all, common.HexToHash(tx), "a second row in %s", view)
			all[common.HexToHash(tx)] = values
		}
	}
	return all
}
