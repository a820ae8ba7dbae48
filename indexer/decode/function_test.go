package decode

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/must"
)

func TestParseFunction(t *testing.T) {
	for _, signature := range []string{
		"symbol() returns (string)", "function symbol() external view returns (string memory s);", "symbol()(string)",
	} {
		f := must.Get(ParseFunction(signature))
		require.Equal(t, list{"symbol", "symbol() returns (string)", common.FromHex("0x95d89b41"), "text"},
			list{f.Name, f.Signature, f.Calldata, f.SQLType})
	}
	for signature, message := range map[string]string{
		"symbol()":                          "what it returns",
		"symbol() returns ()":               "returns nothing",
		"balanceOf(address) returns (uint)": "without arguments",
		"event Ping()":                      "is an event",
	} {
		_, err := ParseFunction(signature)
		require.ErrorContains(t, err, message)
	}
}

func TestFunctionResults(t *testing.T) {
	for _, c := range []struct {
		outputs string
		result  []byte
		text    string // empty for a result that does not fit
	}{
		{"string", common.RightPadBytes([]byte("MKR"), 32), "MKR"},
		{"string", append(words(32, 3), "a\x00b"...), "a\U0010fe00b"},
		{"string[]", append(words(32, 1, 32, 3), `\",`...), `{"\\\","}`},
		{"uint8", words(18, 0, 0), "18"},
		{"uint112 reserve, int24 tick", words(5, -1), `{"reserve":"5","tick":"-1"}`},
		{"uint8, bool", words(5, 1), `["5",true]`},
		{"string", nil, ""},
		{"string", words(32, 1), ""},
		{"uint8", words(256), ""},
		{"uint8[]", words(32, 1, 256), ""},
		{"uint8, bool", words(5), ""},
	} {
		text, ok := must.Get(ParseFunction("f() returns (" + c.outputs + ")")).Text(c.result)
		require.Equal(t, c.text, text)
		require.Equal(t, c.text != "", ok)
	}
}
