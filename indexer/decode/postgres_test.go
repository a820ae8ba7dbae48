package decode

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/must"
)

func TestValuesInSQL(t *testing.T) {
	db := newDatabase(t)
	item := list{"a", list{"1", "2"}, list{alice, true}}
	itemJSON := `["a", ["1", "2"], ["` + alice + `", true]]`
	const items = "(string,uint256[],(address,bool))[]"
	for _, c := range []struct {
		solidity string
		value    any
		sql      string
		text     string
	}{
		{"uint256", maxUint256, "numeric", maxUint256},
		{"int256", minInt256, "numeric", minInt256},
		{"uint256", "0", "numeric", "0"},
		{"int256", "-1", "numeric", "-1"},
		{"uint256", "100000000000000000000000000000000", "numeric", "100000000000000000000000000000000"},
		{"uint24", "16777215", "integer", "16777215"},
		{"int32", "-2147483648", "integer", "-2147483648"},
		{"uint32", "4294967295", "bigint", "4294967295"},
		{"int64", "-9223372036854775808", "bigint", "-9223372036854775808"},
		{"uint64", "18446744073709551615", "numeric", "18446744073709551615"},
		{"bool", true, "boolean", "true"},
		{"address", alice, "bytea", `\x` + alice[2:]},
		{"function", alice + "a9059cbb", "bytea", `\x` + alice[2:] + "a9059cbb"},
		{"bytes3", "0x00ab00", "bytea", `\x00ab00`},
		{"bytes", "0x", "bytea", `\x`},
		{"string", "", "text", ""},
		{"string", `C:\x00 "é" \u0000 🚀 ` + "\ufffd\n", "text", `C:\x00 "é" \u0000 🚀 ` + "\ufffd\n"},
		{"bytes32[]", list{}, "bytea[]", "{}"},
		{"int24[2]", list{"-1", "2"}, "integer[]", "{-1,2}"},
		{"string[]", list{"", "NULL", "a"}, "text[]", `{"","NULL",a}`},
		{"uint8[][]", list{list{}, list{"1"}}, "jsonb", `[[], ["1"]]`},
		{"(uint256 a,int256 b)", list{maxUint256, minInt256}, "jsonb", `{"a": "` + maxUint256 + `", "b": "` + minInt256 + `"}`},
		{"(uint8 a,uint8 a)", list{"1", "2"}, "jsonb", `["1", "2"]`},
		{"(bytes a,bytes2)", list{"0xAB", "0x0100"}, "jsonb", `["0xab", "0x0100"]`},
		{items, list{}, "jsonb", "[]"},
		{items, list{item}, "jsonb", "[" + itemJSON + "]"},
		{items, list{item, item, item}, "jsonb", "[" + itemJSON + ", " + itemJSON + ", " + itemJSON + "]"},
	} {
		e := must.Get(ParseEvent("E(" + c.solidity + " v)"))
		log := logOf(e, c.value)
		db.store(t, e, log)
		require.Equal(t, c.sql, db.text(t, "pg_typeof(v)"), c.solidity)
		require.Equal(t, c.text, db.text(t, "v"), c.solidity)

		f := must.Get(ParseFunction("f() returns (" + c.solidity + ")"))
		result, ok := f.Text(log.Data)
		require.True(t, ok, c.solidity)
		require.Equal(t, c.text, db.text(t, "$1::text::"+f.SQLType, result), "%s as a call's result", c.solidity)
	}
}

func TestFixedPointNumbers(t *testing.T) {
	db := newDatabase(t)
	for _, c := range []struct{ solidity, raw, text string }{
		{"fixed168x10", "-15000000000", "-1.5000000000"},
		{"fixed", "1", "0.000000000000000001"},
		{"ufixed8x1", "0", "0.0"},
		{"ufixed8x0", "255", "255"},
		{"ufixed256x1", maxUint256, maxUint256[:77] + ".5"},
		{"ufixed256x80", maxUint256, "0.00" + maxUint256},
	} {
		e := must.Get(ParseEvent(fmt.Sprintf("E(%s v, (%[1]s) nested)", c.solidity)))
		db.store(t, e, rawLog(words(c.raw, c.raw), e.Topic0))
		require.Equal(t, c.text, db.text(t, "v"))
		require.Equal(t, c.text, db.text(t, "nested->>0"))
	}
}

func TestOddStringsAreRecoverableInSQL(t *testing.T) {
	db := newDatabase(t)
	e := must.Get(ParseEvent("E(string top, string[] many, (uint8 n, string s)[] nested)"))
	var everyByte []byte
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	for _, text := range []string{
		"", "a\x00b", "\xff\xfe", "cut \xf0\x9f\x9a", "surrogate \xed\xa0\x80", "overlong \xc0\x80", `\x00 \u0000 \`,
		"\U0010fe00", "\U0010fdff\U0010feff\U0010ff00", "\ufffd\uffff", string(everyByte),
	} {
		db.store(t, e, logOf(e, text, list{text}, list{list{"1", text}}))
		for _, stored := range []string{"top", "many[1]", "nested->0->>'s'"} {
			require.Equal(t, `\x`+hex.EncodeToString([]byte(text)), db.text(t, "string_bytes("+stored+")"), stored)
		}
	}
}

func TestAwkwardEventsRoundTrip(t *testing.T) {
	db, r := newDatabase(t), rand.New(rand.NewPCG(1, 1))
	long := strings.Repeat("a", 63)
	for _, signature := range []string{
		"Ping()",
		"Unnamed(address indexed, uint256, string)",
		"Reserved(address from, uint256 block_number, uint8 xmin, bool select)",
		"Long(uint8 " + long + "bbbbbbb, uint8 " + long + "ccccccc)",
		"Hashed(string indexed a, uint8[2] indexed b, (bool) indexed c)",
		"Widest(" + strings.Repeat("bytes32,uint256,bytes23,uint8[],", maxArguments/4-1) + "bytes20,bytes20,bytes20,bytes20)",
	} {
		db.requireRoundTrips(t, r, must.Get(ParseEvent(signature)), 3)
	}
}

func TestRandomEventsRoundTrip(t *testing.T) {
	db, r := newDatabase(t), rand.New(rand.NewPCG(2, 2))
	for range 100 {
		signature := fmt.Sprintf("E(%s indexed, %s, %s, %s)", randomType(r, 1), randomType(r, 1), randomType(r, 4), randomType(r, 4))
		if r.IntN(4) == 0 {
			signature += " anonymous"
		}
		db.requireRoundTrips(t, r, must.Get(ParseEvent(signature)), 10)
	}
}

func randomType(r *rand.Rand, depth int) string {
	if depth == 0 || r.IntN(4) == 0 {
		size := 1 + r.IntN(32)
		return []string{
			"address", "bool", "string", "bytes", fmt.Sprint("bytes", size), fmt.Sprint("uint", 8*size), fmt.Sprint("int", 8*size),
		}[r.IntN(7)]
	}
	inner := randomType(r, depth-1)
	switch r.IntN(4) {
	case 0:
		return inner + "[]"
	case 1:
		return fmt.Sprintf("%s[%d]", inner, 1+r.IntN(3))
	case 2:
		return fmt.Sprintf("(%s,%s)", inner, randomType(r, depth-1))
	}
	return fmt.Sprintf("(%s b,%s a)", inner, randomType(r, depth-1))
}
