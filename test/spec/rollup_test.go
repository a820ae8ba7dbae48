package spec_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

const rollups = `
	rollups:
	- name: balances
	  keys: [contract_address, account]
	  values: [{name: balance, aggregate: Sum}]
	  from:
	  - {contract: token, event: Transfer, columns: {account: from, balance: -value}}
	  - {contract: token, event: Transfer, columns: {account: to, balance: value}}
	- name: volume
	  bucket: Minute
	  values:
	  - {name: total, aggregate: Sum}
	  - {name: transfers, aggregate: Count}
	  - {name: least, aggregate: Min}
	  - {name: most, aggregate: Max}
	  - {name: payee, aggregate: Last}
	  - {name: block_time, aggregate: Max}
	  from: [{contract: token, event: Transfer, columns: {total: value, least: value, most: value, payee: to}}]`

const rolledUp = `contracts: [{name: token, addresses: [%q, %q], abi: {standard: erc20}, startBlock: %d}]` + rollups

// expectRollups checks the rollups against plain SQL over the rows, in one snapshot.
func (w *world) expectRollups() {
	w.t.Helper()
	for view, query := range map[string]string{
		"balances": `SELECT contract_address, account, sum(amount)
			FROM token_transfer, LATERAL (VALUES ("from", -value), ("to", value)) AS side (account, amount) GROUP BY 1, 2`,
		"volume": `SELECT date_trunc('minute', block_time), sum(value), count(*), min(value), max(value),
			(array_agg("to" ORDER BY block_number DESC, log_index DESC))[1], max(block_time) FROM token_transfer GROUP BY 1`,
	} {
		w.expect(fmt.Sprintf(`(TABLE %s EXCEPT ALL %s) UNION ALL (%[2]s EXCEPT ALL TABLE %[1]s)`, view, query))
	}
}

// awaitFolded waits until the rollups' tables hold the final blocks, and then checks rows and rollups.
func (w *world) awaitFolded(tests ...func(chain.Log) bool) {
	w.t.Helper()
	w.awaitTransfers("token_transfer", tests...)
	w.expectRollups()
	w.AwaitRows(`SELECT DISTINCT folded FROM _rollups`, fmt.Sprint(w.Finalized()))
	w.expectRollups()
}

func TestRollupsThroughReorgRewindAndEdits(t *testing.T) {
	w := newWorld(t)
	w.trade(60, usdc, dai, weth)
	w.follow(rolledUp, usdc, dai, 30)
	w.awaitFolded(of(usdc, dai), between(30, 999))

	w.Reorg(5, fakechain.RandomBlocks(w.rng, 17, usdc, dai)...)
	w.awaitFolded(of(usdc, dai), between(30, 999))

	w.edit(rolledUp, usdc, dai, 0)
	w.awaitFolded(of(usdc, dai))

	w.edit(rolledUp, usdc, weth, 0)
	w.awaitFolded(of(usdc, weth))

	w.Reorg(30, fakechain.RandomBlocks(w.rng, 31, usdc, weth)...)
	w.AwaitCondition("Stalled", "FinalityViolated")
	w.request("rewind", "--to", "40")
	w.expectRollups()
	w.awaitFolded(of(usdc, weth))
}

func TestRollupsThroughARepair(t *testing.T) {
	w := newWorld(t)
	w.SetBlockSeconds(0) // so that the head is read by range
	w.trade(60, usdc, dai)
	w.follow(rolledUp, usdc, dai, 0)

	// These blocks come after the audit, so that the loss is folded in.
	lost := w.Head().Number + 1
	w.node.Set(func(f *fakechain.Faults) {
		f.Hide = func(l *chain.Log) bool { return l.BlockNumber == lost && l.Index == 0 }
	})
	w.MineBlocks(append([]fakechain.Block{fakechain.BlockOf(pay(usdc, 1e18), pay(usdc, 5))}, fakechain.RandomBlocks(w.rng, 20, usdc, dai)...)...)
	w.awaitFolded(func(l chain.Log) bool { return l.BlockNumber != lost || l.Index > 0 })
	w.request("verify", "--from", fmt.Sprint(lost), "--to", fmt.Sprint(lost))
	w.expectTransfers("token_transfer")
	w.expectRollups()
}

func TestRollupsWhileHistoryArrivesOutOfOrder(t *testing.T) {
	w := newWorld(t)
	w.trade(60, usdc, dai)
	history := w.node.Hold("eth_getLogs", `"fromBlock":"0xa".*`+fakechain.TransferTopic.Hex())
	w.edit("logChunk: 10\n"+rolledUp, usdc, dai, 0)
	w.Start()
	w.awaitTransfers("token_transfer", func(l chain.Log) bool { return l.BlockNumber/10 != 1 })
	w.expectRollups()
	history.Release()
	w.awaitFolded()
}

func TestARollupComesAndGoesWithoutAFetch(t *testing.T) {
	w := newWorld(t)
	w.trade(20, usdc, dai)
	w.bury()
	const bare = `contracts: [{name: token, addresses: [%q, %q], abi: {standard: erc20}}]`
	w.sync(bare, usdc, dai)
	w.sync(rolledUp, usdc, dai, 0)
	w.expectFetched(nothing)
	w.expectRollups()

	// A restart does not fold them again.
	const tables = `SELECT tablename FROM pg_tables WHERE tablename ~ '^_rollup_' ORDER BY 1`
	folded := w.Rows(tables)
	require.Len(t, folded, 2)
	w.Once()
	w.expect(tables, folded...)

	w.sync(bare, usdc, dai)
	w.expect(`SELECT count(*) FROM balances`, "0")
	w.expect(tables)
	w.sync(rolledUp, usdc, dai, 0)
	w.expectRollups()

	// With its contract, it stays as it was.
	w.sync(`contracts: [{name: other, addresses: [%q], abi: {standard: erc20}}]`, weth)
	w.expectTransfers("token_transfer")
	w.expectRollups()
}

func TestARollupKeepsItsRowsUntilAllOfItsSourcesAreRebuilt(t *testing.T) {
	w := newWorld(t)
	w.MineLogs(created(maker, dai))
	w.trade(20, usdc, dai, weth)
	const spec = `contracts: [%s, {name: slow, abi: {standard: erc20}, %s}]
		rollups: [{name: total, values: [{name: "n", aggregate: Count}], from: [{contract: token, event: Transfer}, {contract: slow, event: Transfer}]}]`
	w.follow(spec, token("token", "", usdc, weth), fmt.Sprintf("addresses: [%q]", dai))
	before := w.Rows(`TABLE total`)

	w.node.Set(func(f *fakechain.Faults) { f.Down = true }) // one source now waits for its factory's history
	w.edit(spec, token("token", "", usdc), "factory: "+factory(maker, ""))
	w.awaitTransfers("token_transfer", of(usdc))
	w.expect(`TABLE total`, before...)

	// Even if it leaves the spec meanwhile.
	w.Stop()
	w.node.Heal()
	w.sync("%s", contracts(token("other", "", weth)))
	w.expect(`TABLE total`, before...)
	w.sync(spec, token("token", "", usdc), "factory: "+factory(maker, ""))
	w.expect(`TABLE total`, fmt.Sprint(len(w.logs(of(usdc, dai)))))
	w.expect(`SELECT count(*) FROM _tables WHERE view IS NULL`, "0")
}

func TestRollupBucketsAndKinds(t *testing.T) {
	w := newWorld(t)
	w.SetBlockSeconds(40_000)
	for n := range 100 {
		w.MineLogs(emit(usdc, "Set(string,uint8[],bool)", fmt.Sprint("key", n%3), list{n, 1}, n%2 == 0))
	}
	spec := `contracts: [{name: c, addresses: [%q], abi: {signatures: ["Set(string key, uint8[] items, bool on)"]}}]
		rollups:
		- {name: total, values: [{name: "n", aggregate: Count}, {name: key, aggregate: Last}, {name: "on", aggregate: Last}], from: [{contract: c, event: Set}]}
		- {name: latest, keys: [key], values: [{name: block_number, aggregate: Last}], from: [{contract: c, event: Set}]}`
	buckets := []string{"Hour", "Day", "Week", "Month"}
	for i, bucket := range buckets {
		spec += fmt.Sprintf(`
			- {name: by%d, bucket: %s, keys: [key, "on"], values: [{name: items, aggregate: Last}], from: [{contract: c, event: Set}]}`, i, bucket)
	}
	w.sync(spec, usdc)
	w.expect(`TABLE total`, "100|key0|f")
	w.expect(`TABLE latest ORDER BY 1`, "key0|100", "key1|98", "key2|99")
	for i, bucket := range buckets {
		want := w.Rows(`SELECT DISTINCT ON (1, 2, 3) date_trunc($1, block_time), key, "on", items FROM c_set ORDER BY 1, 2, 3, block_number DESC`, bucket)
		require.NotEmpty(t, want)
		w.expect(fmt.Sprintf(`SELECT bucket, key, "on", items FROM by%d ORDER BY 1, 2, 3`, i), want...)
	}
}
