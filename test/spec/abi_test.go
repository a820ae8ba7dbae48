package spec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestEverySourceOfAnABI(t *testing.T) {
	w := newWorld(t)
	w.trade(20, usdc)
	const array = `[{"type":"function","name":"f","inputs":[]},{"type":"event","name":"Transfer","anonymous":false,"inputs":[` +
		`{"name":"from","type":"address","indexed":true},{"name":"to","type":"address","indexed":true},{"name":"value","type":"uint256","indexed":false}]}]`
	inline := func(text string) string { return fmt.Sprintf("json: %q", text) }
	sources := map[string]string{
		"standard":   "standard: erc20",
		"signatures": fmt.Sprintf("signatures: [%q]", "event "+transferEvent+";"),
		"bare":       inline(array),
		"readable":   inline(fmt.Sprintf(`["function f()", "event %s"]`, transferEvent)),
		"foundry":    inline(`{"abi":` + array + `,"bytecode":{"object":"0x60"},"methodIdentifiers":{}}`),
		"hardhat":    inline(`{"_format":"hh-sol-artifact-1","contractName":"T","abi":` + array + `,"bytecode":"0x60"}`),
		"sourcify":   inline(`{"compiler":{"version":"0.8.20"},"output":{"abi":` + array + `}}`),
		"getabi":     inline(fmt.Sprintf(`{"status":"1","message":"OK","result":%q}`, array)),
		"getsource":  inline(fmt.Sprintf(`{"status":"1","message":"OK","result":[{"SourceCode":"","ABI":%q}]}`, array)),
		"mapped":     "configMapKeyRef: {name: abi, key: value}",
	}
	var contracts []string
	for name, source := range sources {
		contracts = append(contracts, fmt.Sprintf("{name: %s, addresses: [%q], abi: {%s}}", name, usdc, source))
	}
	w.sync("contracts: [%s]%s", strings.Join(contracts, ", "), configMap("abi", `{"abi":`+array+`}`))
	for name := range sources {
		w.expectTransfers(name + "_transfer")
	}
}

func TestEveryStandard(t *testing.T) {
	w := newWorld(t)
	a, b, c := fakechain.AddressWord(alice), fakechain.AddressWord(bob), fakechain.AddressWord(carol)
	event := func(signature string, data []byte, topics ...chain.Hash) fakechain.Log {
		return fakechain.Event(usdc, data, append([]chain.Hash{fakechain.Topic(signature)}, topics...)...)
	}
	cases := []struct {
		standard, query, want string
		log                   fakechain.Log
	}{
		{"erc20", `hex(spender), value FROM %s_approval`, harness.Hex(bob) + "|5", event("Approval(address,address,uint256)", pack("uint256", 5), a, b)},
		{"erc721", `hex("to"), token_id FROM %s_transfer`, harness.Hex(bob) + "|7", event("Transfer(address,address,uint256)", nil, a, b, fakechain.Word(7))},
		{"erc1155", `ids, "values" FROM %s_transfer_batch`, "{1,2}|{3,4}",
			event("TransferBatch(address,address,address,uint256[],uint256[])", pack("uint256[],uint256[]", list{1, 2}, list{3, 4}), a, b, c)},
		{"erc4626", `hex(owner), assets, shares FROM %s_withdraw`, harness.Hex(carol) + "|8|9",
			event("Withdraw(address,address,address,uint256,uint256)", pack("uint256,uint256", 8, 9), a, b, c)},
		{"uniswap-v2-pair", `hex("to"), amount0_in, amount1_out FROM %s_swap`, harness.Hex(bob) + "|1|4",
			event("Swap(address,uint256,uint256,uint256,uint256,address)", pack("uint256,uint256,uint256,uint256", 1, 2, 3, 4), a, b)},
		{"uniswap-v2-factory", `hex(pair), pair_count FROM %s_pair_created`, harness.Hex(carol) + "|6",
			event("PairCreated(address,address,address,uint256)", pack("address,uint256", carol, 6), a, b)},
		{"uniswap-v3-pool", `amount1, sqrt_price_x96, tick FROM %s_swap`, "-2|3|-5",
			event("Swap(address,address,int256,int256,uint160,uint128,int24)", pack("int256,int256,uint160,uint128,int24", 1, -2, 3, 4, -5), a, b)},
		{"uniswap-v3-factory", `fee, tick_spacing, hex(pool) FROM %s_pool_created`, "500|10|" + harness.Hex(carol),
			event("PoolCreated(address,address,uint24,int24,address)", pack("int24,address", 10, carol), a, b, fakechain.Word(500))},
		{"uniswap-v4-pool-manager", `amount0, fee FROM %s_swap`, "-1|6",
			event("Swap(bytes32,address,int128,int128,uint160,uint128,int24,uint24)", pack("int128,int128,uint160,uint128,int24,uint24", -1, 2, 3, 4, 5, 6), a, b)},
	}
	var contracts []string
	for _, c := range cases {
		w.MineLogs(c.log)
		contracts = append(contracts, fmt.Sprintf("{name: %[1]s, addresses: [%q], abi: {standard: %[1]s}, indexes: []}", c.standard, usdc))
	}
	w.sync("contracts: [%s]", strings.Join(contracts, ", "))
	for _, c := range cases {
		w.expect("SELECT "+fmt.Sprintf(c.query, strings.ReplaceAll(c.standard, "-", "_")), c.want)
	}
}

func TestAnUpgradeChangesTheABIAtABlock(t *testing.T) {
	w := newWorld(t)
	for n := range 4 {
		w.MineLogs(emit(usdc, "Paid(uint256)", n+1), emit(usdc, "Paid(uint256,bool)", n+1, true), emit(usdc, "Kept(uint8)", n+1))
	}
	w.bury()
	const spec = `contracts: [{name: proxy, addresses: [%q], abi: {signatures: ["Paid(uint256 amount)", "Kept(uint8 n)"]}, %s}]`
	w.sync(spec, usdc, "")
	w.expect(`SELECT amount FROM proxy_paid ORDER BY 1`, "1", "2", "3", "4")

	w.sync(spec, usdc, `upgrades: [{fromBlock: 3, abi: {signatures: ["Paid(uint256 amount, bool late)", "Kept(uint8 n)"]}}]`)
	w.expectFetched(func(l chain.Log) bool { return l.Topic[0] == fakechain.Topic("Paid(uint256,bool)") })
	w.expect(`SELECT n FROM proxy_kept ORDER BY 1`, "1", "2", "3", "4")
	w.expect(`SELECT amount FROM proxy_paid ORDER BY 1`, "1", "2")
	later := w.views(`^proxy_paid_`)
	require.Len(t, later, 1)
	w.expect(`SELECT amount, late FROM `+later[0]+` ORDER BY 1`, "3|t", "4|t")
}

func TestOverloadsKeepTheirNamesWhenTheABIIsReordered(t *testing.T) {
	w := newWorld(t)
	w.MineLogs(emit(usdc, "Paused(string,bool)", "short", true), emit(usdc, "Paused(address,string,bool)", alice, "long", false))
	w.bury()
	short, long := "Paused(string why, bool on)", "Paused(address by, string why, bool on)"
	reasons := func() (all []string) {
		for _, view := range w.views(`^vault_`) {
			all = append(all, view+" "+strings.Join(w.Rows(`SELECT why FROM `+view), ","))
		}
		return all
	}
	const spec = `contracts: [{name: vault, addresses: [%q], abi: {signatures: [%q, %q]}}]`
	w.sync(spec, usdc, short, long)
	before := reasons()
	require.Len(t, before, 2)
	require.Contains(t, before, "vault_paused_925bc970 short")
	require.True(t, slices.ContainsFunc(before, func(row string) bool { return strings.HasSuffix(row, " long") }), before)

	w.sync(spec, usdc, long, short)
	require.Equal(t, before, reasons())
	w.expectFetched(nothing)
}

func TestAwkwardNames(t *testing.T) {
	w := newWorld(t)
	stem := strings.Repeat("x", 63)
	first, second := stem+"aaaaaaa", stem+"bbbbbbb"
	w.MineLogs(emit(usdc, "Ping()"), emit(usdc, "Bare(uint8,bool)", 1, true), emit(usdc, "Taken(uint8,uint8)", 2, 3),
		emit(usdc, "Long(uint8,uint8)", 4, 5), emit(usdc, first+"(uint8)", 6), emit(usdc, second+"(uint8)", 7))
	w.sync(`contracts: [{name: c, addresses: [%q], abi: {signatures: [
		"Ping()", "Bare(uint8, bool)", "Taken(uint8 from, uint8 block_number)", "Long(uint8 %[2]s, uint8 %[3]s)", "%[2]s(uint8 n)", "%[3]s(uint8 n)"]}}]`,
		usdc, first, second)
	w.expect(`SELECT block_number, log_index FROM c_ping`, "1|0")
	w.expect(`SELECT arg0, arg1 FROM c_bare`, "1|t")
	w.expect(`SELECT "from", arg_block_number, block_number FROM c_taken`, "2|3|1")
	w.expect(`SELECT value FROM c_long v, json_each(row_to_json(v)) WHERE key LIKE 'xxx%'`, "4", "5")
	var values []string
	for _, view := range w.views(`^c_xxx`) {
		values = append(values, w.Rows(`SELECT n FROM `+view)...)
	}
	require.ElementsMatch(t, []string{"6", "7"}, values)
}

// In history, at the head, and after a rebuild from the raw logs.
func TestAwkwardValues(t *testing.T) {
	const (
		highest = "115792089237316195423570985008687907853269984665640564039457584007913129639935"
		lowest  = "-57896044618658097711785492504343953926634992332820282019728792003956564819968"
		nested  = "Nested((string,uint256[],(address,bool))[])"
	)
	w := newWorld(t)
	item := func(label string, amounts ...any) list {
		return list{label, append(list{}, amounts...), list{alice, true}}
	}
	logs := []fakechain.Log{
		emit(usdc, "Named(string)", "a\x00b"), emit(usdc, "Named(string)", "\xff\xc3("),
		emit(usdc, nested, list{}), emit(usdc, nested, list{item("a\x00b", highest)}), emit(usdc, nested, list{item(""), item("\xff\xc3(", 1, 2), item("c", 3)}),
		emit(usdc, "Edges(bytes32[],uint256,int256)", list{}, highest, lowest),
		emit(usdc, "Far(uint8)", 1).WithIndex(0xfffffffc),
		fakechain.Event(usdc, nil, fakechain.Topic("Hashed(string)"), fakechain.Topic("text")),
		fakechain.Event(dai, pack("uint8", 9), fakechain.AddressWord(bob)),
	}
	w.MineLogs(logs...)
	w.bury()
	w.follow(`contracts:
		- {name: c, addresses: [%q], abi: {signatures: [
		    "Named(string name)", "Nested((string label, uint256[] amounts, (address who, bool ok) by)[] items)",
		    "Edges(bytes32[] none, uint256 high, int256 low)", "Far(uint8 n)", "Hashed(string indexed name)"]}}
		- {name: d, addresses: [%q], abi: {signatures: ["Note(address indexed who, uint8 n) anonymous"]}}`, usdc, dai)
	head := w.MineLogs(logs...).Number
	w.awaitHead()
	check := func() {
		for _, block := range []uint64{1, head} {
			in := fmt.Sprintf(" WHERE block_number = %d ORDER BY log_index", block)
			w.expect(`SELECT hex(string_bytes(name)) FROM c_named`+in, "0x610062", "0xffc328")
			w.expect(`SELECT jsonb_array_length(items) FROM c_nested`+in, "0", "1", "3")
			w.expect(`SELECT hex(string_bytes(item->>'label')), item->'amounts', item->'by'->>'who', item->'by'->'ok'
				FROM c_nested, jsonb_array_elements(items) WITH ORDINALITY AS e (item, n)`+in+", n",
				`0x610062|["`+highest+`"]|`+harness.Hex(alice)+"|true", "0x|[]|"+harness.Hex(alice)+"|true",
				`0xffc328|["1", "2"]|`+harness.Hex(alice)+"|true", `0x63|["3"]|`+harness.Hex(alice)+"|true")
			w.expect(`SELECT "none", high, low FROM c_edges`+in, "{}|"+highest+"|"+lowest)
			w.expect(`SELECT log_index FROM c_far`+in, "4294967292")
			w.expect(`SELECT hex(name) FROM c_hashed`+in, fakechain.Topic("text").Hex())
			w.expect(`SELECT hex(who), n FROM d_note`+in, harness.Hex(bob)+"|9")
		}
	}
	check()
	w.request("rebuild", "c")
	w.AwaitOutput("decoded a contract's stored logs anew")
	check()
}

func TestTransfersWithAnyNumberOfTopics(t *testing.T) {
	w := newWorld(t)
	a, b := fakechain.AddressWord(alice), fakechain.AddressWord(bob)
	logs := []fakechain.Log{
		emit(usdc, "Transfer(address,address,uint256)", alice, bob, 1),
		fakechain.Transfer(dai, alice, bob, 3),
		fakechain.Event(weth, nil, fakechain.TransferTopic, a, b, fakechain.Word(4)),
	}
	w.MineLogs(logs...)
	w.bury()
	w.MineLogs(logs...)
	w.follow(`contracts:
		- {name: coin, allAddresses: true, abi: {standard: erc20}}
		- {name: every, allAddresses: true, abi: {signatures: [%q,
		    "Transfer(address from, address to, uint256 value)", "Transfer(address indexed from, address indexed to, uint256 indexed value)"]}}`, transferEvent)
	w.expect(`SELECT value FROM coin_transfer`, "3", "3")
	var values []string
	for _, view := range w.views(`^every_`) {
		values = append(values, w.Rows(`SELECT string_agg(value::text, ',') FROM `+view)...)
	}
	require.ElementsMatch(t, []string{"1,1", "3,3", "4,4"}, values)
	w.expect(`SELECT cardinality(topics), count(*) FROM raw_logs GROUP BY 1 ORDER BY 1`, "1|2", "3|2", "4|2")
	w.Await(func() error {
		if _, metrics := w.Get("/metrics"); !strings.Contains(metrics, `decode_failures_total{contract="coin"} 4`) {
			return fmt.Errorf("the misfits are not counted in\n%s", metrics)
		}
		return nil
	})
}

func TestAnUpgradeThatSwapsArgumentsIsRefused(t *testing.T) {
	w := newWorld(t)
	const spec = `contracts: [{name: proxy, addresses: [%q], events: [%s], abi: {signatures: ["Paid(uint256 amount, uint256 fee)", "Kept(uint8 n)"]},
		upgrades: [{fromBlock: 3, abi: {signatures: ["Paid(uint256 fee, uint256 amount)", "Kept(uint8 renamed)"]}}]}]`
	w.refuses("moves the argument fee of Paid", spec, usdc, "Paid")
	w.sync(spec, usdc, "Kept")
}
