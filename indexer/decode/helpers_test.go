package decode

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/must"
	"github.com/chainindexer/chainindexer/test/pgtest"
)

// Tests compare values in a plain form: decimal strings, 0x hex, bools, a string's original bytes, and lists of those.
type list = []any

const (
	transfer       = "Transfer(address indexed from, address indexed to, uint256 value)"
	orderFulfilled = "OrderFulfilled(bytes32 orderHash, address indexed offerer, address indexed zone, address recipient, " +
		"(uint8 itemType, address token, uint256 identifier, uint256 amount)[] offer, " +
		"(uint8 itemType, address token, uint256 identifier, uint256 amount, address recipient)[] consideration)"

	alice = "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"
	bob   = "0x33128a8fc17869897dce68ed026d694621f6fdfd"

	maxUint256 = "115792089237316195423570985008687907853269984665640564039457584007913129639935"
	minInt256  = "-57896044618658097711785492504343953926634992332820282019728792003956564819968"
)

func number(text string) *big.Int {
	n, ok := new(big.Int).SetString(text, 0)
	if !ok {
		panic("not a number: " + text)
	}
	return n
}

// words encodes numbers or addresses by hand, a word each.
func words(values ...any) (data []byte) {
	for _, v := range values {
		data = append(data, math.U256Bytes(number(fmt.Sprint(v)))...)
	}
	return data
}

func rawLog(data []byte, topics ...chain.Hash) *chain.Log {
	log := &chain.Log{Data: data, TopicCount: uint8(len(topics))}
	copy(log.Topic[:], topics)
	return log
}

func topic(value any) chain.Hash { return chain.Hash(words(value)) }

func gethSpec(t *abiType) abi.ArgumentMarshaling {
	base := t
	for base.kind == kindArray {
		base = base.element
	}
	if base.kind != kindTuple {
		return abi.ArgumentMarshaling{Type: t.canonical}
	}
	spec := abi.ArgumentMarshaling{Type: "tuple" + strings.TrimPrefix(t.canonical, base.canonical)}
	for i, c := range base.components {
		component := gethSpec(c.typ)
		component.Name = fmt.Sprint("c", i)
		spec.Components = append(spec.Components, component)
	}
	return spec
}

func gethArgument(t *abiType) abi.Argument {
	spec := gethSpec(t)
	return abi.Argument{Type: must.Get(abi.NewType(spec.Type, "", spec.Components))}
}

// pack encodes plain values with go-ethereum.
func pack(types []*abiType, values list) []byte {
	var arguments abi.Arguments
	var typed list
	for i, t := range types {
		arguments = append(arguments, gethArgument(t))
		v := reflect.New(arguments[i].Type.GetType()).Elem()
		assign(v, values[i])
		typed = append(typed, v.Interface())
	}
	return must.Get(arguments.Pack(typed...))
}

func assign(v reflect.Value, plain any) {
	if items, ok := plain.(list); ok {
		part := v.Index
		if v.Kind() == reflect.Struct {
			part = v.Field
		} else if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		}
		for i, item := range items {
			assign(part(i), item)
		}
		return
	}
	switch text := fmt.Sprint(plain); {
	case v.CanInt():
		v.SetInt(number(text).Int64())
	case v.CanUint():
		v.SetUint(number(text).Uint64())
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.ValueOf(number(text)))
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		v.Set(reflect.ValueOf(common.FromHex(text)).Convert(v.Type()))
	default:
		v.Set(reflect.ValueOf(plain))
	}
}

// logOf encodes a log with go-ethereum. For a hashed argument, the value is its topic.
func logOf(e *Event, values ...any) *chain.Log {
	var topics []chain.Hash
	if !e.Anonymous {
		topics = append(topics, e.Topic0)
	}
	var types []*abiType
	var unindexed list
	for i, in := range e.inputs {
		switch {
		case !in.indexed:
			types, unindexed = append(types, in.typ), append(unindexed, values[i])
		case in.typ.isWord():
			topics = append(topics, chain.Hash(pack([]*abiType{in.typ}, values[i:])))
		default:
			topics = append(topics, topic(values[i]))
		}
	}
	return rawLog(pack(types, unindexed), topics...)
}

func randomRow(r *rand.Rand, e *Event) list {
	row := list{}
	for _, in := range e.inputs {
		row = append(row, randomValue(r, in.stored()))
	}
	return row
}

func randomValue(r *rand.Rand, t *abiType) any {
	some := func(n int) []byte {
		b := make([]byte, n)
		for i := range b {
			b[i] = byte(r.Uint32())
		}
		return b
	}
	items := list{}
	switch t.kind {
	case kindInteger:
		size := gethArgument(t).Type.Size
		if t.signed {
			size--
		}
		n := new(big.Int).SetBytes(some(wordSize))
		n.Rsh(n, uint(256-min(size, r.IntN(size*5/4))))
		if t.signed && r.IntN(2) == 0 {
			n.Not(n)
		}
		return n.String()
	case kindBool:
		return r.IntN(2) == 0
	case kindString:
		return string(some(r.IntN(40)))
	case kindBytes:
		return hexutil.Encode(some(r.IntN(70)))
	case kindArray:
		length := t.bodySize / t.element.headSize
		if length == 0 {
			length = r.IntN(4)
		}
		for range length {
			items = append(items, randomValue(r, t.element))
		}
	case kindTuple:
		for _, c := range t.components {
			items = append(items, randomValue(r, c.typ))
		}
	default:
		return hexutil.Encode(some(t.to - t.from))
	}
	return items
}

// plain converts a value from pgx, from go-ethereum or from a test vector.
func plain(t *abiType, value any) any {
	v, items := reflect.ValueOf(value), list{}
	switch t.kind {
	case kindBool, kindString:
		return value
	case kindInteger:
		if n, ok := value.(pgtype.Numeric); ok {
			value = must.Get(n.Value())
		}
		return number(fmt.Sprint(value)).String()
	case kindArray:
		for i := range v.Len() {
			items = append(items, plain(t.element, v.Index(i).Interface()))
		}
	case kindTuple:
		for i, c := range t.components {
			switch v.Kind() {
			case reflect.Map:
				items = append(items, plain(c.typ, value.(map[string]any)[c.name]))
			case reflect.Struct:
				items = append(items, plain(c.typ, v.Field(i).Interface()))
			default:
				items = append(items, plain(c.typ, value.(list)[i]))
			}
		}
	default:
		if text, ok := value.(string); ok {
			return strings.ToLower(text)
		}
		return fmt.Sprintf("0x%x", value)
	}
	return items
}

// unescaped does in Go what string_bytes does in SQL, for every string in a plain value.
func unescaped(value any) any {
	switch value := value.(type) {
	case list:
		items := list{}
		for _, item := range value {
			items = append(items, unescaped(item))
		}
		return items
	case string:
		var original []byte
		for _, r := range value {
			if r>>8 == escapeBlock>>8 {
				original = append(original, byte(r))
			} else {
				original = append(original, string(r)...)
			}
		}
		return string(original)
	}
	return value
}

func plainRow(e *Event, values list) list {
	row := list{}
	for i, in := range e.inputs {
		row = append(row, plain(in.stored(), values[i]))
	}
	return row
}

// decoded reads a log's fields back with pgx's codecs, without a server.
func decoded(e *Event, log *chain.Log) (any, error) {
	fields, err := e.AppendFields(nil, log)
	if err != nil {
		return nil, err
	}
	types, values := pgtype.NewMap(), list{}
	catalogName := strings.NewReplacer("integer", "int4", "bigint", "int8", "boolean", "bool")
	for _, column := range e.Columns {
		name, isArray := strings.CutSuffix(catalogName.Replace(column.SQLType), "[]")
		if isArray {
			name = "_" + name
		}
		t, _ := types.TypeForName(name)
		end := 4 + binary.BigEndian.Uint32(fields)
		values = append(values, must.Get(t.Codec.DecodeValue(types, t.OID, pgtype.BinaryFormatCode, fields[4:end])))
		fields = fields[end:]
	}
	if len(fields) > 0 {
		return nil, fmt.Errorf("%d bytes after the last field", len(fields))
	}
	return unescaped(plainRow(e, values)), nil
}

type database struct{ *pgx.Conn }

func newDatabase(t *testing.T) database {
	conn, err := pgx.Connect(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	_, err = conn.Exec(t.Context(), StringBytesSQL)
	require.NoError(t, err)
	return database{conn}
}

// store replaces the table logs with one that holds the logs, loaded by binary COPY.
func (db database) store(t *testing.T, e *Event, logs ...*chain.Log) {
	t.Helper()
	columns := []string{"block_number integer"}
	for _, c := range e.Columns {
		columns = append(columns, pgx.Identifier{c.Name}.Sanitize()+" "+c.SQLType+" NOT NULL")
	}
	_, err := db.Exec(t.Context(), "DROP TABLE IF EXISTS logs; CREATE TEMP TABLE logs ("+strings.Join(columns, ", ")+")")
	require.NoError(t, err, e.Layout)

	buf := []byte("PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	for i, log := range logs {
		buf = binary.BigEndian.AppendUint16(buf, uint16(len(columns)))
		buf = binary.BigEndian.AppendUint64(buf, 4<<32|uint64(i))
		buf, err = e.AppendFields(buf, log)
		require.NoError(t, err, e.Layout)
	}
	_, err = db.PgConn().CopyFrom(t.Context(), bytes.NewReader(append(buf, 0xff, 0xff)), "COPY logs FROM STDIN (FORMAT binary)")
	require.NoError(t, err, e.Layout)
}

func (db database) roundTrip(t *testing.T, e *Event, logs ...*chain.Log) list {
	t.Helper()
	db.store(t, e, logs...)
	rows, _ := db.Query(t.Context(), "SELECT * FROM logs ORDER BY block_number", pgx.QueryExecModeDescribeExec)
	got, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (any, error) {
		return unescaped(plainRow(e, must.Get(row.Values())[1:])), nil
	})
	require.NoError(t, err)
	return got
}

func (db database) text(t *testing.T, expression string, args ...any) (text string) {
	t.Helper()
	args = append(list{pgx.QueryExecModeDescribeExec}, args...)
	require.NoError(t, db.QueryRow(t.Context(), "SELECT ("+expression+")::text FROM logs", args...).Scan(&text))
	return text
}

// requireRoundTrips stores seeded random logs of the event, and reads them back.
func (db database) requireRoundTrips(t *testing.T, r *rand.Rand, e *Event, count int) {
	t.Helper()
	var want list
	var logs []*chain.Log
	for range count {
		row := randomRow(r, e)
		want, logs = append(want, row), append(logs, logOf(e, row...))
	}
	require.Equal(t, want, db.roundTrip(t, e, logs...), e.Layout)
}
