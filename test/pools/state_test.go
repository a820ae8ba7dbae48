package pools

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestAnOrdinaryNodeGivesExactFeesForHoursSeenLive(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.Options{Pruned: true})
	forget := func() { require.NoError(t, m.MineEvery(time.Second, m.Now().Add(140*time.Second), nil)) }
	m.trade(15*time.Minute, 2)
	m.pass(2)
	forget()
	m.FinalizeAll()
	ix := m.start(m.listed())
	awaitArchive(ix, 2)
	assert.Contains(t, ix.AwaitCondition(v1alpha1.ConditionSignalsReady, "MissingState").Message, "the endpoints lack the old state")

	for n := 2; n < 4; n++ {
		m.trade(15*time.Minute, n+1)
		if n == 3 { // no capture succeeds, and its readings serve the archive all the same
			swaps := m.swaps(m.pools[0], n)
			m.drop(swaps[len(swaps)-1])
		}
		m.pass(n + 1)
		ix.AwaitOutput(map[int]string{2: `took a head snapshot"`, 3: `will try again"`}[n] + " hour=" + hour(n).Format(time.RFC3339))
		forget()
	}
	ix.Kill()
	m.Proxy.DropLogs(nil)
	m.FinalizeAll()
	ix.Once()
	// Hour 2 ended under the indexer's eyes, but had begun before.
	assert.Equal(t, []string{"0|f|f|3", "1|f|f|3", "2|f|t|3", "3|t|t|3"}, ix.Rows(`
		SELECT DISTINCT extract(hour FROM hour), fee_exact, balance0 IS NOT NULL, count(price0_usd + price1_usd) OVER (PARTITION BY hour) FROM pool_hour ORDER BY 1`))
}

func TestEstimatesAreMarkedAndGiveWayToTheState(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.Options{})
	for i, fee := range []int{5, 3000, 500} {
		m.pools[i].SetProtocolFee(fee, fee)
	}
	m.trade(10*time.Minute, 3)
	m.pass(3)
	m.FinalizeAll()
	lost := m.LastBefore(hour(2))
	m.Proxy.RefuseState(func(block uint64) bool { return block == lost })
	ix := harness.New(t, spec, m.Proxy.URL, m.listed())
	ix.Once()
	const exact = `SELECT DISTINCT extract(hour FROM hour), fee_exact FROM pool_hour ORDER BY 1`
	assert.Equal(t, []string{"0|t", "1|f", "2|f"}, ix.Rows(exact))
	ix.Rows(`CREATE TABLE estimates AS SELECT * FROM pool_hour WHERE NOT fee_exact`)

	m.Proxy.RefuseState(nil)
	ix.Once()
	assert.Equal(t, []string{"0|t", "1|t", "2|t"}, ix.Rows(exact))
	assert.Less(t, ix.Number(`
		SELECT max(abs((e.fee_growth0 + 1) / (h.fee_growth0 + 1) - 1) + abs((e.fee_growth1 + 1) / (h.fee_growth1 + 1) - 1))::float8
		FROM estimates e JOIN pool_hour h USING (pool, hour)`), 0.001, "no swap crosses a tick, so only rounding is left")
	assert.Less(t, ix.Number(`
		SELECT max(abs(e.price0_usd * e.price1_usd / (h.price0_usd * h.price1_usd) - 1)) FROM estimates e JOIN pool_hour h USING (pool, hour)`),
		0.011, "another of the three pools, which are within 1% of each other, may set the price")
	const shown = `SELECT pool, hour, swap_count, open_tick, close_tick, low_tick, high_tick, liquidity, close_price FROM `
	assert.Equal(t, ix.Rows(shown+`estimates ORDER BY 1, 2`), ix.Rows(shown+`pool_hour WHERE hour > `+at(0)+` ORDER BY 1, 2`))
}

func TestARepairBuildsItsHourAgain(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.Options{})
	m.trade(15*time.Minute, 3)
	m.pass(3)
	m.FinalizeAll()
	ix := harness.New(t, spec, m.Proxy.URL, m.listed())
	ix.Once()
	const rows = `SELECT hour, ` + hourColumns + ` FROM pool_hour ORDER BY hour, pool`
	truth := ix.Rows(rows)
	require.Len(t, truth, 9)

	// The store loses a pool's last swap of hour 1, as it would to an endpoint whose loss the sample misses.
	swaps := m.swaps(m.pools[0], 1)
	block := swaps[len(swaps)-1].BlockNumber
	ix.Rows(`UPDATE _logs SET logs = ARRAY(SELECT log FROM unnest(logs) AS log WHERE substr(log, 49, 20) <> bytes($2)) WHERE block_number = $1`, block, m.pools[0].ID)
	for _, table := range ix.Rows(`SELECT '_events_' || number FROM _tables WHERE view = 'uni_swap'`) {
		ix.Rows(`DELETE FROM `+table+` WHERE block_number = $1 AND contract_address = bytes($2)`, block, m.pools[0].ID)
	}
	ix.Rows(`UPDATE _archive_hours SET stale = true WHERE hour = ` + at(1))
	ix.Start("--clock-file", m.Clock)
	ix.AwaitRows(`SELECT hex(pool), extract(hour FROM hour), swap_count FROM pool_hour WHERE NOT fee_exact`, m.pools[0].ID+"|1|3")

	out, err := ix.Request("verify")
	require.NoError(t, err, out)
	ix.AwaitRows(rows, truth...)
	assert.Contains(t, ix.Output(), "a pool's stored logs contradict its state")
	assert.Zero(t, ix.Metric(`judged_hours_total{source="archive"}`), "no hour is judged again")
}

func TestANodeWithNeitherOldBlocksNorCallsStillGetsIndexed(t *testing.T) {
	t.Parallel()
	const oldest = 400
	token, node := fakechain.Address(1), fakechain.New(t, fakechain.BlockSeconds(12))
	node.MineEmpty(1500) // 5 hours
	head := node.MineLogs(fakechain.Transfer(token, token, token, 7))
	endpoint := node.Endpoint(func(f *fakechain.Faults) {
		f.Hook = func(call *fakechain.Call) *fakechain.Answer {
			var number hexutil.Uint64
			switch {
			case call.Method == "eth_call":
				return &fakechain.Answer{Error: &fakechain.Error{Code: -32601, Message: "method not found"}}
			case call.Method == "eth_getBlockByNumber" && json.Unmarshal(call.Params[0], &number) == nil && number < oldest:
				return &fakechain.Answer{Result: "null"}
			}
			return nil
		}
	})
	ix := harness.Start(t, `chainId: %d
		endpoints: [{name: node, url: "%s"}]
		headDepth: 0
		contracts: [{name: token, addresses: ["%s"], abi: {standard: erc20}, startBlock: 1400}]
		pools: {history: 8h, dexes: [{name: uni, protocol: uniswap-v3, pools: ["%s"]}]}`, node.ID(), endpoint.URL(), token, fakechain.Address(2))
	ix.AwaitScanned(head)
	assert.Equal(t, []string{"7"}, ix.Rows(`SELECT value FROM token_transfer`))
	assert.Contains(t, ix.AwaitCondition(v1alpha1.ConditionSignalsReady, "ReadFailed").Message, "eth_call: unsupported")
	ix.AwaitCondition(v1alpha1.ConditionReady, "Indexing")

	first := node.Header(uint64(ix.Number(`SELECT min(from_block)::float8 FROM coverage WHERE contract = 'uni'`)))
	assert.Equal(t, time.Unix(int64(head.Time), 0).Add(-2*time.Hour).Truncate(time.Hour), time.Unix(int64(first.Time), 0).Truncate(time.Minute))
	ix.AwaitOutput("the endpoints lack the blocks for pools.history")
}
