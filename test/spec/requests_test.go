package spec_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

const eventTables = `SELECT count(*) FROM pg_tables WHERE tablename ~ '^_events_\d+$'`

func TestRebuildRedoesTheTables(t *testing.T) {
	w := newWorld(t)
	w.trade(40, usdc, dai)
	w.follow(rolledUp, usdc, dai, 0)
	w.Rows(`CREATE VIEW mine AS TABLE token_transfer`)
	for _, table := range w.Rows(`SELECT '_events_' || number FROM _tables`) {
		w.Rows(`UPDATE ` + table + ` SET a2 = 0`)
	}
	w.node.ResetCounts()

	// A long query holds up the swap, and the tables are built only once meanwhile.
	query, err := w.DB.Begin(t.Context())
	require.NoError(t, err)
	defer query.Rollback(t.Context()) //nolint:errcheck // it has ended unless the test failed
	_, err = query.Exec(t.Context(), `TABLE mine`)
	require.NoError(t, err)
	w.request("rebuild", "token")
	const waiting = `SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'token_transfer'::regclass
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	for _, count := range []string{"1", "0", "1"} {
		w.AwaitRows(waiting, count)
	}
	w.expect(eventTables, "4")
	require.NoError(t, query.Rollback(t.Context()))

	w.awaitTransfers("mine")
	w.expectRollups()
	w.expectFetched(nothing)
	w.AwaitRows(eventTables, "2")

	out, err := w.Request("rebuild", "nobody")
	require.Error(t, err)
	require.Contains(t, out, "no contract nobody")
}

func TestDropLeavesNothingBehind(t *testing.T) {
	w := newWorld(t)
	w.OnCall(answerCalls)
	w.MineLogs(created(maker, child(0)), created(child(0), child(1)))
	w.trade(20, usdc, child(0), child(1))
	kept := token("kept", "", usdc)
	pool := fmt.Sprintf(`{name: token, abi: {standard: erc20}, factory: %s, transactionFields: [from, status],
		calls: [%s, {function: "symbol() returns (string)", once: true}]}`, factory(maker, ""), supplyCall)
	const leaf = `{name: leaf, abi: {standard: erc20}, factory: {contract: token, event: "Created(address child)", argument: child}}`
	all := contracts(kept, pool, leaf) + rollups
	w.follow("%s", all)
	w.Reorg(4, fakechain.RandomBlocks(w.rng, 5, usdc, child(0))...)
	w.awaitHead()
	out, err := w.Request("drop", "token")
	require.Error(t, err)
	require.Contains(t, out, "still in the spec")

	w.edit("%s", contracts(kept))
	w.AwaitRows(`SELECT id FROM indexer_checkpoints`, "kept")
	w.Rows(`CREATE VIEW mine AS TABLE balances`)
	out, err = w.Request("drop", "token")
	require.Error(t, err)
	require.Contains(t, out, "mine depends")
	w.expectRollups()

	w.Rows(`DROP VIEW mine`)
	w.request("drop", "token")
	require.Empty(t, w.views(`^(token|balances|volume)`))
	w.expectTransfers("leaf_transfer", of(child(1)))
	w.request("drop", "leaf")
	w.expect(`SELECT DISTINCT hex(address) FROM raw_logs`, harness.Hex(usdc))
	w.expect(`SELECT DISTINCT hex(contract_address) FROM erc20_transfers`, harness.Hex(usdc))
	w.expect(`SELECT contract FROM coverage UNION SELECT contract FROM changes UNION SELECT contract FROM removed_logs`, "kept")
	w.expect(`SELECT 1 FROM _children UNION SELECT 2 FROM _transactions UNION SELECT 3 FROM _receipts UNION SELECT 4 FROM _calls`)
	w.AwaitRows(`SELECT count(DISTINCT contract) FROM _tables`, "1")
	w.expectTransfers("kept_transfer", of(usdc))

	w.edit("%s", all)
	w.awaitTransfers("token_transfer", of(child(0)))
	w.awaitTransfers("leaf_transfer", of(child(1)))
}

func TestRetention(t *testing.T) {
	w := newWorld(t)
	mine := func(blocks int) {
		for range blocks {
			w.Mine(fakechain.Tx{From: alice, Logs: []fakechain.Log{pay(usdc, 1), pay(dai, 2)}})
		}
	}
	const fields = "transactionFields: [from], "
	const retention = fields + "retention: {blocks: 20}"
	complete := func(view string) { w.expect(`SELECT count(*) FROM `+view+` WHERE tx_from IS NULL`, "0") }
	mine(50)
	w.sync("%s", contracts(token("short", retention, usdc), token("long", fields+"startBlock: 45, endBlock: 55", dai), token("plain", "", dai)))
	w.expectTransfers("short_transfer", of(usdc), between(30, 99))
	require.NotContains(t, w.fetched(), w.logs(of(usdc))[0])

	mine(30)
	w.Start()
	w.awaitTransfers("short_transfer", of(usdc), between(60, 99))
	w.Stop()
	w.expectTransfers("plain_transfer", of(dai))
	w.expect(`SELECT min(block_number) FROM raw_logs WHERE address = bytes('`+harness.Hex(usdc)+`')`, "60")
	w.expect(`SELECT min(from_block) FROM coverage WHERE contract = 'short'`, "60")
	w.expect(`SELECT min(block_number), max(block_number), count(*) FROM _transactions WHERE block_number BETWEEN 30 AND 59`, "45|55|11")
	complete("short_transfer")
	complete("long_transfer")

	w.sync("%s", contracts(token("short", fields, usdc)))
	w.expectTransfers("short_transfer", of(usdc))
	complete("short_transfer")
}
