package decode

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/must"
)

func namesOf(e *Event) (names []string) {
	for _, c := range e.Columns {
		names = append(names, c.Name)
	}
	return names
}

func requireDistinctIdentifiers(t *testing.T, names []string) {
	for i, name := range names {
		require.Regexp(t, `^[a-z][a-z0-9_]{0,62}$`, name)
		require.NotContains(t, names[:i], name)
	}
}

func TestIdentifier(t *testing.T) {
	for name, want := range map[string]string{
		"sqrtPriceX96": "sqrt_price_x96", "amount0In": "amount0_in", "token0": "token0", "URI": "uri", "_from": "from",
		"NFTMinted": "nft_minted", "tokenIDs": "token_ids", "NFTsMinted": "nfts_minted", "ERC20Received": "erc20_received",
		"LOG_SWAP": "log_swap", "my-token_Transfer": "my_token_transfer", `a"; DROP`: "a_drop",
		strings.Repeat("a", 63): strings.Repeat("a", 63),
		strings.Repeat("a", 64): strings.Repeat("a", 54) + "_ffe054fe",
	} {
		require.Equal(t, want, Identifier(name))
		require.Equal(t, want, Identifier(want))
	}
}

func TestColumnNames(t *testing.T) {
	for arguments, want := range map[string][]string{
		"bool, bool _, bool _2":                                {"arg0", "arg1", "arg_2"},
		"bool from, bool block_number, bool txHash, bool xmin": {"from", "arg_block_number", "arg_tx_hash", "arg_xmin"},
		"bool _value, bool value, bool Value":                  {"value_0", "value", "value_2"},
		"bool, bool arg0":                                      {"arg0_0", "arg0"},
		"bool a, bool a, bool a_1":                             {"a", "a_4", "a_1"},
	} {
		require.Equal(t, want, namesOf(must.Get(ParseEvent("E("+arguments+")"))))
	}
	long := "bool " + strings.Repeat("a", 63)
	requireDistinctIdentifiers(t, namesOf(must.Get(ParseEvent("E("+long+"bbbbbbb,"+long+"ccccccc,"+long+"ccccccc,"+long+")"))))
}

func TestViewNamesDoNotDependOnOrder(t *testing.T) {
	var events []*Event
	for _, signature := range []string{
		"Ping()", "Paused(string,bool)", "Paused(address,string,bool)", "Paused(address indexed,string,bool)",
		"SetURI()", "SetUri()", "Filled((bool a))", "Filled((bool b))",
		strings.Repeat("A", 70) + "()", strings.Repeat("A", 70) + "(bool)", strings.Repeat("A", 69) + "B()",
	} {
		events = append(events, must.Get(ParseEvent(signature)))
	}
	names := ViewNames("my-token", events)
	requireDistinctIdentifiers(t, names)
	require.Equal(t, []string{"my_token_ping", "my_token_paused_925bc970"}, names[:2])

	slices.Reverse(events)
	slices.Reverse(names)
	require.Equal(t, names, ViewNames("my-token", events))

	renamed := []*Event{must.Get(ParseEvent("Set(bool a)")), must.Get(ParseEvent("Set(bool b)"))}
	require.Equal(t, []string{"c_set", "c_set"}, ViewNames("c", renamed))
}
