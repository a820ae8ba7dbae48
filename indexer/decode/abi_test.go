package decode

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/must"
)

const tokenJSON = `[
  {"type": "constructor", "inputs": []},
  {"name": "transfer", "inputs": [{"name": "kind", "type": "Library.Kind"}], "outputs": []},
  {"type": "event", "name": "Transfer", "anonymous": false, "inputs": [
    {"name": "from", "type": "address", "indexed": true, "internalType": "address"},
    {"name": "to", "type": "address", "indexed": true},
    {"name": "value", "type": "uint256", "indexed": false}]}
]`

func TestJSONAsPeopleHaveIt(t *testing.T) {
	quoted := string(must.Get(json.Marshal(tokenJSON)))
	for name, text := range map[string]string{
		"a bare array":   tokenJSON,
		"from Windows":   "\ufeff" + strings.ReplaceAll(tokenJSON, "\n", "\r\n") + "\r\n",
		"Foundry":        `{"abi":` + tokenJSON + `,"bytecode":{"object":"0x"},"metadata":{"output":{"abi":[]}},"id":3}`,
		"Truffle":        `{"contractName":"Token","abi":` + tokenJSON + `,"metadata":"{}","networks":{}}`,
		"hardhat-deploy": `{"address":"` + alice + `","abi":` + tokenJSON + `,"args":[1],"receipt":{}}`,
		"getabi":         `{"status":"1","message":"OK","result":` + quoted + `}`,
		"getsourcecode":  `{"status":"1","result":[{"SourceCode":"contract T {}","ABI":` + quoted + `,"Proxy":"0"}]}`,
		"solc metadata":  `{"compiler":{},"language":"Solidity","output":{"abi":` + tokenJSON + `}}`,
		"Sourcify":       `{"match":"exact_match","metadata":{"output":{"abi":` + tokenJSON + `}}}`,
		"a JSON string":  quoted,
		"human-readable": `["constructor(string)","function transfer(address,uint) returns (bool)","error No()","event ` + transfer + `"]`,
		"a repeat":       `["event Transfer(address indexed,address indexed,uint256)",` + tokenJSON[1:],
	} {
		abi, err := Load(Source{JSON: text})
		require.NoError(t, err, name)
		require.Equal(t, []*Event{must.Get(ParseEvent(transfer))}, abi.Events, name)
		_, err = abi.Select([]string{"transfer"})
		require.ErrorContains(t, err, "transfer is a function, not an event", name)
	}
}

func TestTuplesInJSON(t *testing.T) {
	abi := must.Get(Load(Source{JSON: `[{"type":"event","name":"E","anonymous":true,"inputs":[{"name":null,"type":"tuple[2][]",
		"components":[{"name":"a","type":"uint"},{"name":"b","type":"tuple","components":[{"type":"bool"}]}]}]}]`}))
	require.Equal(t, "E((uint256 a,(bool) b)[2][]) anonymous", abi.Events[0].Layout)
}

func TestBadSources(t *testing.T) {
	event := func(input string) string { return `[{"type":"event","name":"E","inputs":[` + input + `]}]` }
	for message, source := range map[string]Source{
		"exactly one":               {},
		"exactly one of":            {Standard: "erc20", JSON: "[]"},
		"erc1155, erc20":            {Standard: "ERC-20"},
		"its implementation":        {JSON: `[{"type":"fallback"}]`},
		"not valid JSON: line 2":    {JSON: "[\n{type: 1}]"},
		"unexpected end":            {JSON: " "},
		"source code not verified":  {JSON: `{"status":"0","result":"Contract source code not verified"}`},
		`has the type "Event"`:      {JSON: `[{"type":"Event","name":"E","inputs":[]}]`},
		"whole project":             {JSON: `{"contracts":{}}`},
		`an object with "abi"`:      {JSON: `{"name":"package"}`},
		`"null" where an ABI`:       {JSON: `{"abi":null}`},
		"outer 12 levels":           {JSON: strings.Repeat("[", 50) + strings.Repeat("]", 50)},
		"the limit is 33554432":     {JSON: strings.Repeat(" ", maxJSONBytes+1)},
		"a tuple needs components":  {JSON: event(`{"type":"tuple"}`)},
		`"E": unknown type "Order"`: {JSON: event(`{"type":"Order"}`)},
		`"a\"b" is not a name`:      {JSON: event(`{"type":"tuple","components":[{"name":"a\"b","type":"bool"}]}`)},
	} {
		_, err := Load(source)
		require.ErrorContains(t, err, message)
	}
}

var typedSignatures = map[string]string{
	"Ping()": "Ping()",
	"event Transfer(address indexed from, address indexed to, uint value);":                     "Transfer(address indexed,address indexed,uint256)",
	"  event  E (\r\n address payable indexed a, // who\n /* what */ int\u00a0b\n) anonymous ;": "E(address indexed,int256) anonymous",
	"E(tuple(uint a, byte b) [ 2 ][] memory items, (bool, string s) memory indexed)":            "E((uint256 a,bytes1 b)[2][],(bool,string) indexed)",
	"event transfer(function callback, fixed)":                                                  "transfer(function,fixed128x18)",
}

func TestSignaturesAsPeopleTypeThem(t *testing.T) {
	for signature, layout := range typedSignatures {
		require.Equal(t, layout, must.Get(ParseEvent(signature)).Layout)
	}
	e := must.Get(ParseEvent(transfer))
	require.Equal(t, "Transfer(address,address,uint256)", e.Signature)
	require.Equal(t, "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef", e.Topic0.Hex())
	require.Equal(t, []Column{
		{"from", "from", "address", "bytea", 1}, {"to", "to", "address", "bytea", 2}, {"value", "value", "uint256", "numeric", -1},
	}, e.Columns)
}

func TestBadSignatures(t *testing.T) {
	for _, c := range [][2]string{
		{"", "expected a name"},
		{"Transfer", `expected "("`},
		{"function rebase(uint256)", "rebase is a function, not an event"},
		{"rebase(uint256) external", "rebase is a function, not an event"},
		{"transfer(address,uint256)", "transfer is a function, not an event"},
		{"error No()", "other than an event"},
		{"E(Order order)", "write a struct as its fields"},
		{"E(IPool.Kind kind)", "an enum as uint8"},
		{"E(uint7)", "steps of 8"},
		{"E(uint264)", "steps of 8"},
		{"E(uint8x1)", "unknown type"},
		{"E(bytes33)", "bytes1 to bytes32"},
		{"E(fixed8x81)", "most decimals"},
		{"E(uint8,)", "expected a type"},
		{"E(uint8 a uint8 b)", `expected "," or ")", found "uint8"`},
		{"E(uint8", "found the end"},
		{"E(uint8 a", "YAML cuts it at a comma"},
		{"E(uint8[0])", "length of 1 or more"},
		{"E(uint8[2)", `expected "]"`},
		{"E(())", "needs components"},
		{"E((bool indexed))", "cannot be indexed"},
		{"E(); F()", `expected the end, found "F"`},
		{"E(bool indexed,bool indexed,bool indexed,bool indexed)", "at most 3 indexed"},
		{"E(bool" + strings.Repeat("[]", 17) + ")", "more than 16 deep"},
		{"E(bool[9223372036854775807])", "takes more than"},
		{"E(" + strings.Repeat("bool,", 256) + "bool)", "the limit is 256"},
		{strings.Repeat("E", 257) + "()", "up to 256"},
		{strings.Repeat("(", 1<<17), "longer than"},
	} {
		_, err := ParseEvent(c[0])
		require.ErrorContains(t, err, c[1])
	}
}

func TestStandards(t *testing.T) {
	topics := map[string]string{ // one well-known topic of each
		"erc20": "0x8c5be1e5", "erc721": "0x17307eab", "erc1155": "0x4a39dc06", "erc4626": "0xfbde797d",
		"uniswap-v2-pair": "0xd78ad95f", "uniswap-v2-factory": "0x0d3648bd", "uniswap-v3-pool": "0xc42079f9",
		"uniswap-v3-factory": "0x783cca1c", "uniswap-v4-pool-manager": "0x40e9cecb",
	}
	require.Len(t, Standards(), len(topics))
	for name, prefix := range topics {
		events := must.Get(Load(Source{Standard: name})).Events
		require.True(t, slices.ContainsFunc(events, func(e *Event) bool { return e.Topic0.Hex()[:10] == prefix }), name)
	}
	_, err := must.Get(Load(Source{Standard: "erc4626"})).Select([]string{"transfer"})
	require.EqualError(t, err, "transfer is a function, not an event; the events are Approval, Deposit, Transfer, Withdraw")
}

func TestSelect(t *testing.T) {
	abi := must.Get(Load(Source{Signatures: []string{"Paused(string,bool)", "Ping()", "Paused(address indexed,string,bool)"}}))
	long, short, ping := abi.Events[0], abi.Events[1], abi.Events[2]
	require.Equal(t, abi.Events, must.Get(abi.Select(nil)))
	require.Equal(t, []*Event{long, short}, must.Get(abi.Select([]string{"Paused", "Paused(string,bool)"})))
	require.Equal(t, []*Event{short, ping}, must.Get(abi.Select([]string{"Ping", "Paused(string, bool)"})))
	require.Equal(t, []*Event{long}, must.Get(abi.Select([]string{"Paused(address,string,bool)"})))

	_, err := abi.Select([]string{"paused"})
	require.EqualError(t, err, `the ABI has no event "paused"; its events are Paused, Ping`)
	_, err = abi.Select([]string{"Paused(address,string indexed,bool)"})
	require.ErrorContains(t, err, "Paused(address indexed,string,bool), Paused(string,bool)")
}

// FuzzParseEvent requires that an event's layout parses to itself.
func FuzzParseEvent(f *testing.F) {
	for signature := range typedSignatures {
		f.Add(signature)
	}
	f.Fuzz(func(t *testing.T, signature string) {
		if e, err := ParseEvent(signature); err == nil {
			again, err := ParseEvent("event " + e.Layout)
			require.NoError(t, err)
			require.Equal(t, e.Topic0, again.Topic0)
		}
	})
}

// FuzzLoad requires that any ABI that loads has usable, distinct names.
func FuzzLoad(f *testing.F) {
	f.Add(tokenJSON)
	f.Add(fmt.Sprintf(`{"result":[%q,"E(bool a,bool A,bool a_1)","e()"]}`, orderFulfilled))
	f.Fuzz(func(t *testing.T, text string) {
		abi, err := Load(Source{JSON: text})
		if err != nil {
			return
		}
		requireDistinctIdentifiers(t, ViewNames("c", abi.Events))
		for _, e := range abi.Events {
			requireDistinctIdentifiers(t, namesOf(e))
		}
	})
}
