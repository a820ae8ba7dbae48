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

func involves(accounts ...chain.Address) func(chain.Log) bool {
	return func(l chain.Log) bool {
		return slices.Contains(accounts, chain.Address(l.Topic[1][12:])) || slices.Contains(accounts, chain.Address(l.Topic[2][12:]))
	}
}

// circle mines a payment of each value from 1 to 3 between any two of the accounts.
func (w *world) circle(token chain.Address, accounts ...chain.Address) {
	for _, from := range accounts {
		for _, to := range accounts {
			w.MineLogs(fakechain.Transfer(token, from, to, 1), fakechain.Transfer(token, from, to, 2), fakechain.Transfer(token, from, to, 3))
		}
	}
}

func TestWhereIsPushedIntoTopics(t *testing.T) {
	w := newWorld(t)
	w.circle(usdc, alice, bob, carol)
	w.bury()
	const spec = `contracts: [{name: token, allAddresses: true, abi: {standard: erc20}, events: [Transfer], where: [%s]}]`
	either := func(accounts ...chain.Address) string {
		return fmt.Sprintf(`{arguments: [from, to], in: %s}`, strings.ReplaceAll(fmt.Sprintf("%q", accounts), " ", ", "))
	}
	w.sync(spec, either(alice))
	w.expectTransfers("token_transfer", involves(alice))
	w.expectFetched(involves(alice))

	w.sync(spec, either(alice, bob))
	w.expectTransfers("token_transfer", involves(alice, bob))
	w.expectFetched(involves(bob))
	require.NotContains(t, w.Output(), "anew")

	w.sync(spec, either(bob)+`, {arguments: [value], min: "2", max: "2"}`)
	w.expectTransfers("token_transfer", involves(bob), func(l chain.Log) bool { return l.Data[31] == 2 })
	w.expectFetched(nothing)

	w.sync(spec, fmt.Sprintf(`{arguments: [from], in: [%q]}, {arguments: [to], in: [%q]}, {arguments: [value], in: ["1", "3"]}`, alice, carol))
	w.expect(`SELECT hex("from"), hex("to"), value FROM token_transfer ORDER BY 3`, harness.Hex(alice)+"|"+harness.Hex(carol)+"|1", harness.Hex(alice)+"|"+harness.Hex(carol)+"|3")
	w.expectFetched(nothing)
}

func TestWhereOnAHashedArgument(t *testing.T) {
	w := newWorld(t)
	set := func(key string, n int) fakechain.Log {
		return fakechain.Event(usdc, pack("int8", n), fakechain.Topic("Set(string,int8)"), fakechain.Topic(key))
	}
	w.MineLogs(set("url", -3), set("url", -1), set("avatar", 2), emit(usdc, "Ping()"))
	w.sync(`contracts: [{name: c, addresses: [%q], abi: {signatures: ["Set(string indexed key, int8 n)", "Ping()"]},
		where: [{arguments: [key], in: [url]}, {arguments: ["n"], min: "-2"}]}]`, usdc)
	w.expect(`SELECT n FROM c_set`, "-1")
	w.expect(`SELECT count(*) FROM c_ping`, "1")
}

func TestAWatchlistOfFiftyThousand(t *testing.T) {
	const count, perMap = 50_000, 20_000
	var listed, sources, documents []string
	for i := range count {
		listed = append(listed, harness.Hex(child(i)))
	}
	for some := range slices.Chunk(listed, perMap) {
		name := fmt.Sprint("list", len(sources))
		sources = append(sources, fmt.Sprintf("{configMapKeyRef: {name: %s, key: value}}", name))
		documents = append(documents, configMap(name, "# part of the list\n"+strings.Join(some, "\n")))
	}
	watched := []chain.Address{child(0), child(perMap), child(count - 1)}
	for name, c := range map[string]struct {
		fields string
		keeps  func(chain.Log) bool
	}{
		"as contracts": {"addressesFrom: [%s]", of(watched...)},
		"as arguments": {"allAddresses: true, where: [{arguments: [from, to], inFrom: [%s]}]", involves(watched...)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, func(f *fakechain.Faults) { f.MaxAddresses = 1000 })
			for range 2 {
				w.bury()
				for _, address := range append(watched, usdc) {
					w.MineLogs(pay(address, 1), fakechain.Transfer(usdc, address, bob, 2), fakechain.Transfer(usdc, alice, address, 3))
				}
			}
			w.sync(`contracts: [{name: token, abi: {standard: erc20}, events: [Transfer], %s}]%s`,
				fmt.Sprintf(c.fields, strings.Join(sources, ", ")), strings.Join(documents, ""))
			w.expectTransfers("token_transfer", c.keeps)
		})
	}
}

func TestAWatchlistThatIsEditedOftenIsNotKeptForEachEdit(t *testing.T) {
	w := newWorld(t)
	w.circle(usdc, child(0), child(1), child(102))
	list := func(first int) {
		var listed []string
		for i := range 100 {
			listed = append(listed, harness.Hex(child(first+i)))
		}
		w.bury()
		w.sync(`contracts: [{name: token, allAddresses: true, abi: {standard: erc20}, events: [Transfer],
			where: [{arguments: [from, to], inFrom: [{configMapKeyRef: {name: list, key: value}}]}]}]%s`, configMap("list", strings.Join(listed, " ")))
	}
	for first := range 5 {
		list(first)
	}
	w.expectTransfers("token_transfer", involves(child(102)))
	w.expect(`SELECT count(*) <= 3 FROM _streams WHERE length(definition) > 5000`, "t")
	list(0)
	w.expectTransfers("token_transfer", involves(child(0), child(1)))
	w.expectFetched(nothing)
}

func TestAnEmptyWatchlistMatchesNothingUntilItIsFilled(t *testing.T) {
	w := newWorld(t)
	w.circle(usdc, alice, bob, carol)
	w.circle(dai, alice, bob)
	const spec = `contracts:
		- {name: token, abi: {standard: erc20}, addressesFrom: [{configMapKeyRef: {name: list, key: value}}]}
		- {name: wallet, abi: {standard: erc20}, events: [Transfer], allAddresses: true,
		   where: [{arguments: [from, to], inFrom: [{configMapKeyRef: {name: list, key: value}}]}]}%s`
	w.follow(spec, configMap("list", "# nobody yet"))
	w.expect(`SELECT count(*) FROM raw_logs`, "0")
	w.expectFetched(nothing)

	w.edit(spec, configMap("list", harness.Hex(dai)+", "+harness.Hex(carol)))
	w.awaitTransfers("token_transfer", of(dai))
	w.awaitTransfers("wallet_transfer", involves(carol))

	w.edit(spec, configMap("list", ""))
	w.awaitTransfers("token_transfer", nothing)
	w.awaitTransfers("wallet_transfer", nothing)
}

func TestOverlappingContractsShowALogOnce(t *testing.T) {
	w := newWorld(t)
	w.trade(30, usdc, dai, weth)
	w.sync(`contracts:
		- {name: one, addresses: [%q, %q], abi: {standard: erc20}}
		- {name: two, addresses: [%[2]q, %q], abi: {standard: erc20}}
		- {name: every, allAddresses: true, abi: {signatures: [%q]}}`, usdc, dai, weth, transferEvent)
	w.expectTransfers("one_transfer", of(usdc, dai))
	w.expectTransfers("two_transfer", of(dai, weth))
	w.expectTransfers(`(SELECT *, from_address AS "from", to_address AS "to", amount AS value FROM erc20_transfers) t`)
	w.expectTransfers(`(SELECT *, substr(topics[2], 13) AS "from", substr(topics[3], 13) AS "to",
		('x' || encode(substr(data, 25), 'hex'))::bit(64)::bigint AS value FROM raw_logs) t`)
}
