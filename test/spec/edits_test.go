package spec_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// token returns a contract of ERC-20 tokens.
func token(name, more string, addresses ...chain.Address) string {
	return fmt.Sprintf(`{name: %s, abi: {standard: erc20}, addresses: %s, %s}`, name, strings.ReplaceAll(fmt.Sprintf("%q", addresses), " ", ", "), more)
}

func contracts(all ...string) string { return "contracts: [" + strings.Join(all, ", ") + "]" }

func TestAnEditFetchesOnlyItsDifference(t *testing.T) {
	w := newWorld(t)
	w.trade(40, usdc, dai, weth)
	approvals := fakechain.Topic("Approval(address,address,uint256)")
	w.MineLogs(fakechain.Event(usdc, pack("uint256", 7), approvals, fakechain.AddressWord(alice), fakechain.AddressWord(bob)))
	w.bury()
	transfers := func(l chain.Log) bool { return l.Topic[0] != approvals }
	w.sync("%s", contracts(token("token", "events: [Transfer], startBlock: 20", usdc)))

	other := token("other", "", weth)
	w.sync("%s", contracts(token("token", "events: [Transfer], startBlock: 20", usdc), other))
	w.expectFetched(of(weth))
	w.expectTransfers("other_transfer", of(weth))

	w.sync("%s", contracts(token("token", "events: [Transfer], startBlock: 20", usdc, dai), other))
	w.expectFetched(of(dai), between(20, 99))

	w.sync("%s", contracts(token("token", "startBlock: 20", usdc, dai), other))
	w.expectFetched(func(l chain.Log) bool { return !transfers(l) })
	w.expect(`SELECT value FROM token_approval`, "7")

	w.sync("%s", contracts(token("token", "", usdc, dai), other))
	w.expectFetched(of(usdc, dai), between(0, 19))
	w.expectTransfers("token_transfer", of(usdc, dai))
	require.NotContains(t, w.Output(), "anew")
}

func TestTheRestStaysAtTheHeadWhileAnEditBackfills(t *testing.T) {
	w := newWorld(t)
	w.trade(30, usdc, dai, weth)
	w.follow("%s", contracts(token("token", "", usdc)))
	final := w.Finalized()
	history := w.node.Hold("eth_getLogs", fakechain.TransferTopic.Hex())
	w.edit("%s", contracts(token("token", "", usdc, dai), token("other", "", weth)))
	w.AwaitRows(`SELECT count(*) FROM indexer_checkpoints`, "2")
	atTheHead := func() {
		w.awaitTransfers("token_transfer", func(l chain.Log) bool { return l.Address == usdc || l.Address == dai && l.BlockNumber > final })
		w.awaitTransfers("other_transfer", of(weth), between(final+1, 99))
	}
	atTheHead() // before a new block makes one more of them history
	w.MineLogs(pay(usdc, 1), pay(dai, 2), pay(weth, 3))
	atTheHead()

	history.Release()
	w.awaitHead()
	w.expectTransfers("token_transfer", of(usdc, dai))
	w.expectTransfers("other_transfer", of(weth))
}

func TestHiddenRowsComeBackWithoutAFetch(t *testing.T) {
	w := newWorld(t)
	w.trade(40, usdc, dai)
	w.bury()
	whole := contracts(token("token", "", usdc, dai))
	w.sync("%s", whole)
	for narrower, keeps := range map[string]func(chain.Log) bool{
		token("token", "", dai):                                   of(dai),
		token("token", "startBlock: 10, endBlock: 30", usdc, dai): between(10, 30),
		token("token", "events: [Approval]", usdc, dai):           nothing,
	} {
		w.sync("%s", contracts(narrower))
		w.expectFetched(nothing)
		w.expect(harness.TransfersIn("token_transfer"), harness.Transfers(w.logs(keeps))...)
		w.expect(`SELECT count(*) FROM erc20_transfers`, fmt.Sprint(len(w.logs(keeps))))
		w.sync("%s", whole)
		w.expectFetched(nothing)
		w.expectTransfers("token_transfer")
	}
}

func TestANewDecodingNeedsNoNodeAndSwapsInAtOnce(t *testing.T) {
	w := newWorld(t)
	w.trade(40, usdc)
	const spec = `contracts: [{name: token, addresses: [%q], abi: {signatures: [%q]}}]`
	w.follow(spec, usdc, "Transfer(address from, address to, uint256 value)")
	w.expect(`SELECT count(*) FROM token_transfer`, "0")

	w.node.Set(func(f *fakechain.Faults) { f.Down = true })
	w.edit(spec, usdc, transferEvent)
	w.Await(func() error {
		rows := w.Rows(harness.TransfersIn("token_transfer"))
		if len(rows) == 0 {
			return fmt.Errorf("the view is as it was")
		}
		require.Equal(t, harness.Transfers(w.Logs()), rows)
		return nil
	})
	w.node.ResetCounts()
	w.node.Heal()
	w.MineLogs(pay(usdc, 1))
	w.awaitTransfers("token_transfer")
	w.expectFetched(nothing)
}

func (w *world) newRole() string {
	role := "role_" + strings.ToLower(rand.Text())
	w.Rows(`CREATE ROLE ` + role)
	return role
}

func TestGrantsAndDependentViewsSurvive(t *testing.T) {
	w := newWorld(t)
	w.trade(20, usdc, dai)
	reader, guest := w.newRole(), w.newRole()
	sync := func(readers, contract string) {
		t.Helper()
		w.sync("database: {urlFrom: {secretKeyRef: {name: db, key: url}}, readers: [%s]}\ncontracts: [{name: token, %s}]", readers, contract)
	}
	may := func(role, view string) string {
		return fmt.Sprintf(`SELECT has_table_privilege('%s', '%s', 'SELECT')`, role, view)
	}
	sync(reader, fmt.Sprintf(`addresses: [%q, %q], abi: {standard: erc20}`, usdc, dai))
	w.Rows(`GRANT SELECT ON token_transfer TO ` + guest)
	w.Rows(`GRANT SELECT (tx_hash) ON token_approval TO ` + guest)
	w.Rows(`CREATE VIEW mine AS SELECT block_number, value FROM token_transfer UNION ALL SELECT 0, 0 FROM raw_logs, erc20_transfers WHERE false`)

	// Other rows, another name for an argument, and a further column.
	const renamed = `addresses: [%q], abi: {signatures: ["Transfer(address indexed from, address indexed to, uint256 wad)", "Approval(uint8 n)"]}, %s`
	sync(reader, fmt.Sprintf(renamed, dai, "transactionFields: [from]"))
	w.expect(`SELECT count(*), sum(value) FROM mine`, w.Rows(`SELECT count(*), sum(wad) FROM token_transfer`)...)
	w.expect(`SELECT count(*) FROM mine`, fmt.Sprint(len(w.logs(of(dai)))))
	w.expect(fmt.Sprintf(`SELECT has_column_privilege('%s', 'token_approval', 'tx_hash', 'SELECT')`, guest), "t")

	// A column goes, which takes a new view.
	w.Rows(`DROP VIEW mine`)
	sync(reader, fmt.Sprintf(renamed, dai, ""))
	w.expect(may(guest, "token_transfer"), "t")
	for _, view := range w.views("") {
		w.expect(may(reader, view), "t")
	}

	// A view that a user has dropped comes back.
	w.Rows(`DROP VIEW token_approval`)
	sync("", fmt.Sprintf(renamed, dai, ""))
	w.expect(may(reader, "token_approval"), "f")
	w.expect(may(reader, "token_transfer"), "f")
	w.expect(may(guest, "token_transfer"), "t")
}

func TestABadEditLeavesTheOldSpecRunning(t *testing.T) {
	w := newWorld(t)
	w.trade(20, usdc)
	good := token("token", "", usdc)
	w.follow("%s", contracts(good))
	w.Rows(`CREATE VIEW mine AS SELECT value FROM token_transfer`)
	w.Rows(`CREATE TABLE taken_transfer ()`)
	for _, c := range []struct{ spec, message string }{
		{"contracts: [", "yaml"},
		{contracts(token("token", "events: [Tranfser]", usdc)), "Tranfser"},
		{contracts(token("token", `where: [{arguments: [amount], min: "1"}]`, usdc)), "amount"},
		{contracts(good, token("taken", "", dai)), "taken_transfer"},
		{contracts(fmt.Sprintf(`{name: token, addresses: [%q], abi: {signatures: ["Transfer(bytes32 id)"]}}`, usdc)), "view test.mine depends"},
		{contracts(token("token", "indexes: [[nope]]", usdc)), "nope"},
		{contracts(fmt.Sprintf(`{name: token, addresses: [%q], abi: {signatures: ["Transfer(address indexed to, address indexed from, uint256 value)"]},
			startBlock: 5}`, usdc)), "view test.mine depends"},
	} {
		w.edit("%s", c.spec)
		w.Await(func() error {
			if stalled := w.AwaitCondition("Stalled", "InvalidSpec"); !strings.Contains(strings.ToLower(stalled.Message), strings.ToLower(c.message)) {
				return fmt.Errorf("%q does not name %s", stalled.Message, c.message)
			}
			return nil
		})
		w.MineLogs(pay(usdc, 1))
		w.awaitTransfers("token_transfer")
	}
	w.edit("%s", contracts(good))
	w.AwaitCondition("Ready", "Indexing")
}

func TestARemovedContractKeepsItsRowsAndHoldsNothingBack(t *testing.T) {
	w := newWorld(t)
	w.trade(30, usdc, dai)
	both := contracts(token("token", "", usdc), token("other", "", dai))
	w.follow("%s", both)
	w.edit("%s", contracts(token("token", "", usdc)))
	w.AwaitRows(`SELECT id FROM indexer_checkpoints`, "token")
	w.expectTransfers("other_transfer", of(dai))

	w.Reorg(4, fakechain.RandomBlocks(w.rng, 20, usdc, dai)...)
	w.bury()
	w.AwaitRows(`SELECT last_finalized_block FROM indexer_checkpoints`, fmt.Sprint(w.Finalized()))
	w.expectTransfers("other_transfer", of(dai), between(0, 26))

	w.Stop()
	w.sync("%s", both)
	w.expectTransfers("other_transfer", of(dai))
	for _, l := range w.fetched() {
		require.True(t, l.Address == dai && l.BlockNumber > 22, "block %d was fetched again", l.BlockNumber)
	}
}

func TestStartBlocksAtAndBeyondTheHead(t *testing.T) {
	w := newWorld(t)
	w.trade(20, usdc, dai)
	spec := contracts(token("fresh", "startBlock: latest", usdc), token("future", "startBlock: 30", dai))
	w.sync("%s", spec)
	w.trade(20, usdc, dai)
	w.sync("%s", spec)
	w.expectTransfers("fresh_transfer", of(usdc), between(20, 99))
	w.expectTransfers("future_transfer", of(dai), between(30, 99))
}

func TestIndexes(t *testing.T) {
	w := newWorld(t)
	w.trade(30, usdc)
	// Arguments are stored as a0, a1 and a2, in a table for the head and one for history.
	const indexes = `SELECT substring(indexdef FROM '\((.*)\)'), count(*) FROM pg_indexes 
		WHERE indexname LIKE '\_lookup%' AND indexdef NOT LIKE '%UNIQUE%' GROUP BY 1 ORDER BY 1`
	w.sync("%s", contracts(token("token", "events: [Transfer]", usdc)))
	w.expect(indexes, "a0, block_number, tx_index, log_index|2", "a1, block_number, tx_index, log_index|2", "block_time|2", "tx_hash|2")
	w.sync("%s", contracts(token("token", "events: [Transfer], indexes: [[to, value]], startBlock: 5", usdc)))
	w.expect(indexes, "a1, a2, block_number, tx_index, log_index|2", "block_time|2")
	w.sync("%s", contracts(token("token", "events: [Transfer], indexes: [], startBlock: 5", usdc)))
	w.expect(indexes)
	w.expectFetched(nothing)
}
