package engine_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

const watermarks = `SELECT max(block_number) FILTER (WHERE confirmed), max(block_number) FILTER (WHERE finalized),
	min(block_number + confirmations), max(block_number + confirmations) FROM token_transfer`

// mineTransfers adds blocks that each have one transfer.
func (w *world) mineTransfers(blocks int) {
	for range blocks {
		w.MineLogs(transfer(w.Head().Number + 1))
	}
}

func TestHeadDepthAndConfirmations(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(40)
	node := only(w.Endpoint(with(faults{FinalityDepth: 20})))
	ix := w.start(node, "headDepth: null")
	ix.AwaitScanned(w.Header(35))
	assert.Equal(t, w.truth(0, 35), ix.Rows(transfers))
	ix.AwaitRows(watermarks, "20|20|40|40")

	ix.Apply("%s", spec(w.ID(), node, "headDepth: 2", "confirmations: 10"))
	w.mineTransfers(5)
	ix.AwaitRows(watermarks, "35|25|45|45")
	ix.Await(func() error {
		s := ix.Status()
		return harness.Expect(s.HeadBlock == 45 && s.IndexedBlock == 43 && s.ConfirmedBlock == 35 && s.FinalizedBlock == 25, "the same in the status")
	})

	w.fork(2, 3)
	ix.AwaitScanned(w.Header(44))
	assert.Empty(t, ix.Rows(`SELECT FROM reorgs`), "a fork within the head depth touches no row")
}

func TestLogChunkBoundsEveryRange(t *testing.T) {
	w := newWorld(t, 100, fast)
	node := w.Endpoint(with(faults{FinalityDepth: 40}))
	ix := w.start(only(node), "logChunk: 7")
	w.exact(ix)
	widest := uint64(0)
	for _, r := range rangeQueries(node) {
		widest = max(widest, r.Len())
	}
	assert.EqualValues(t, 7, widest)
}

func TestRangesStartAt500BlocksAndAdapt(t *testing.T) {
	w := newWorld(t, 10)
	w.MineEmpty(6000)
	node := w.Endpoint()
	w.exact(w.start(only(node)))
	assert.Contains(t, rangeQueries(node), chain.Range{From: 0, To: 499})
	assert.Less(t, len(rangeQueries(node)), 10)
}

func TestStartAndEndBlock(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(40)
	ix := w.start(only(w.Endpoint()), contract("startBlock: 10", "endBlock: 45"))
	ix.AwaitScanned(w.Head())
	w.mineTransfers(10)
	ix.AwaitRows(`SELECT max(block_number) FROM blocks`, "50")
	ix.AwaitScanned(w.Header(45))
	ix.AwaitCondition("Backfilled", "Complete")
	assert.Equal(t, w.truth(10, 45), ix.Rows(transfers))
}

func TestLatestIsResolvedOnce(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(30)
	ix := w.indexer(only(w.Endpoint()), contract("startBlock: latest"))
	ix.Once()
	assert.Equal(t, w.truth(30, 30), ix.Rows(transfers))
	w.mineTransfers(20)
	ix.Once()
	assert.Equal(t, w.truth(30, 50), ix.Rows(transfers))
	assert.Equal(t, []string{"42"}, ix.Rows(finalized))
}

func TestDecodesSignaturesAndJSON(t *testing.T) {
	w := newWorld(t, 0)
	staked := fakechain.Event(other, fakechain.Word(7).Bytes(), fakechain.Topic("Staked(address,uint256)"), fakechain.AddressWord(alice))
	w.MineLogs(staked, transfer(5))
	w.MineEmpty(20)
	w.MineLogs(staked)
	ix := w.indexer(only(w.Endpoint()), fmt.Sprintf(`contracts:
		- {name: vault, addresses: [%q], abi: {signatures: ["event Staked(address indexed who, uint256 amountIn)"]}}
		- {name: coin, addresses: [%q], abi: {json: %s}}`, other, token, strconv.Quote(`[{"type": "event", "name": "Transfer", "inputs": [`+
		`{"name": "src", "type": "address", "indexed": true}, {"name": "dst", "type": "address", "indexed": true}, {"name": "wad", "type": "uint256"}]}]`)))
	ix.Once()
	assert.Equal(t, []string{"1|7", "22|7"}, ix.Rows(`SELECT block_number, amount_in FROM vault_staked WHERE who = bytes($1) ORDER BY 1`, alice.Hex()))
	assert.Equal(t, []string{fmt.Sprintf("%#x|5", bob[:])}, ix.Rows(`SELECT hex(dst), wad FROM coin_transfer`))
	assert.Empty(t, ix.Rows(`SELECT FROM erc20_transfers`))
}

func TestSharedViews(t *testing.T) {
	w := newWorld(t, 30)
	nft := fakechain.Event(token, nil, fakechain.TransferTopic, fakechain.AddressWord(alice), fakechain.AddressWord(bob), fakechain.Word(9))
	w.MineLogs(nft, transfer(1))
	w.MineEmpty(2)
	ix := w.start(only(w.Endpoint()), fmt.Sprintf(`contracts:
		- {name: token, addresses: [%q], abi: {standard: erc20}}
		- {name: both, addresses: [%[1]q, %q], abi: {standard: erc20}}`, token, other))
	w.exact(ix)
	head, final := w.Head().Number, w.Finalized()

	assert.Equal(t, harness.Transfers(w.Logs()),
		ix.Rows(harness.TransfersIn(`(SELECT *, from_address AS "from", to_address AS "to", amount AS value FROM erc20_transfers) t`)))

	var raw, blocks []string
	for _, l := range w.Logs() {
		raw = append(raw, fmt.Sprintf("%d|%d|%#x|%d|%s|0x%x", l.BlockNumber, l.Index, l.Address[:], l.TopicCount, l.Topic[2], l.Data))
	}
	assert.Equal(t, raw, ix.Rows(`SELECT block_number, log_index, hex(address), cardinality(topics), hex(topics[3]), hex(data) FROM raw_logs ORDER BY 1, 2`))
	assert.EqualValues(t, 1, ix.Metric(`decode_failures_total{contract="token"}`))

	for n := range head + 1 {
		if h := w.Header(n); n >= final || len(w.LogsIn(chain.Block(n), chain.Filter{})) > 0 {
			blocks = append(blocks, fmt.Sprintf("%d|%s|%d", n, h.Hash, h.Time))
		}
	}
	assert.Equal(t, blocks, ix.Rows(`SELECT block_number, hex(block_hash), extract(epoch FROM timestamp)::bigint FROM blocks ORDER BY 1`))
	assert.Equal(t, []string{w.Head().Parent.Hex()}, ix.Rows(`SELECT hex(parent_hash) FROM blocks WHERE block_number = $1`, head))

	assert.Equal(t, []string{fmt.Sprintf("0|%d|Anchored|node|f", final), fmt.Sprintf("%d|%d|Proven|node|t", final+1, head)},
		ix.Rows(`SELECT from_block, to_block, level, endpoint, provisional FROM coverage WHERE contract = 'token' ORDER BY 1`))
	assert.Equal(t, []string{fmt.Sprintf("add|{[0,%d)}", head+1)},
		ix.Rows(`SELECT kind, range_agg(int8range(from_block, to_block, '[]')) FROM changes WHERE contract = 'token' GROUP BY 1`))
}

func TestReadersMaySelectFromViewsOnly(t *testing.T) {
	w := newWorld(t, 20)
	ix := w.indexer(only(w.Endpoint()))
	role := ix.Rows(`SELECT current_database()`)[0] // roles are shared between databases
	ix.Apply("%s", spec(w.ID(), only(w.Endpoint()), fmt.Sprintf("database: {readers: [%s]}", role)))

	ix.Start("--supervised")
	assert.Contains(t, ix.AwaitCondition("Stalled", "InvalidSpec").Message, role)
	ix.Rows(`CREATE ROLE ` + role)
	w.exact(ix)
	ix.AwaitCondition("Ready", "Indexing")

	as := func(sql string) error {
		_, err := ix.DB.Exec(t.Context(), `SET LOCAL ROLE `+role+`; `+sql)
		return err
	}
	for _, view := range []string{"token_transfer", "raw_logs", "erc20_transfers", "blocks", "indexer_checkpoints", "coverage", "changes", "reorgs", "removed_logs"} {
		require.NoError(t, as(`SELECT hex(bytes('0xab')), * FROM `+view), view)
	}
	require.ErrorContains(t, as(`SELECT FROM _lease`), "permission denied")
	require.ErrorContains(t, as(`DELETE FROM reorgs`), "permission denied")
	ix.Stop()
	ix.Rows(`DROP OWNED BY ` + role + `; DROP ROLE ` + role)
}
