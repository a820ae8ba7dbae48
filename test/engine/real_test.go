package engine_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/realdata"
)

var allTransfers = harness.TransfersIn(`(SELECT *, from_address AS "from", to_address AS "to", amount AS value FROM erc20_transfers) t`)

// onlyBlocks is spec.contracts with all tokens in each of some blocks.
func onlyBlocks(blocks ...realdata.Block) string {
	text := "contracts:"
	for _, b := range blocks {
		text += fmt.Sprintf("\n- {name: b%d, allAddresses: true, abi: {standard: erc20}, events: [Transfer], indexes: [], startBlock: %[1]d, endBlock: %[1]d}", b.Number)
	}
	return text
}

func TestRealBlocks(t *testing.T) {
	t.Parallel()
	expected := realdata.Transfers(t)
	for id, blocks := range realdata.ByChain(realdata.Blocks(t)) {
		t.Run(fmt.Sprint(id), func(t *testing.T) {
			t.Parallel()
			c := fakechain.Recorded(t, blocks...)
			ix := harness.New(t, "%s", spec(id, only(c.Endpoint()), "verification: {mode: Full}", onlyBlocks(blocks...)))
			ix.Once()
			assert.NotContains(t, ix.Output(), "MissingLogs")
			assert.Equal(t, harness.Transfers(c.Logs()), ix.Rows(allTransfers))
			for _, b := range blocks {
				stateSync := slices.ContainsFunc(c.LogsIn(chain.Block(b.Number), chain.Filter{}), func(l chain.Log) bool { return chain.PresetFor(id).IsSystemLog(&l) })
				level := map[bool]string{true: "Proven", false: "Anchored"}[b.RootRecomputes && !stateSync]
				assert.Equal(t, []string{level}, levelOf(ix, b.Number), b.Path)

				want := []string{}
				for _, e := range expected[b.BlockID] {
					if !e.ERC721 {
						want = append(want, fmt.Sprintf("%d|%s|%#x|%#x|%#x|%s", e.LogIndex, e.TxHash, e.Token[:], e.From[:], e.To[:], e.Value))
					}
				}
				if expected[b.BlockID] != nil {
					assert.Equal(t, want, ix.Rows(`SELECT log_index, hex(tx_hash), hex(contract_address), hex(from_address), hex(to_address), amount
						FROM erc20_transfers WHERE block_number = $1 ORDER BY 1`, b.Number), b.Path)
				}
			}
		})
	}
}

func TestATamperedRealBlockStaysUncovered(t *testing.T) {
	t.Parallel()
	blocks := realdata.Blocks(t)
	b := blocks[slices.IndexFunc(blocks, func(b realdata.Block) bool { return b.BlockID == realdata.BlockID{ChainID: 8453, Number: 2_000_000} })]
	for name, tamper := range map[string]func(logs []any) []any{
		"removed": func(logs []any) []any { return logs[1:] },
		"altered": func(logs []any) []any { logs[0].(map[string]any)["data"] = "0x01"; return logs },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var receipts []map[string]any
			require.NoError(t, json.Unmarshal(b.Receipts, &receipts))
			victim := receipts[slices.IndexFunc(receipts, func(r map[string]any) bool { return len(r["logs"].([]any)) > 0 })]
			victim["logs"] = tamper(victim["logs"].([]any))
			tampered, err := json.Marshal(receipts)
			require.NoError(t, err)
			c := fakechain.Recorded(t, b)
			node := c.Endpoint(hook(getReceipts, func(*fakechain.Call) *fakechain.Answer { return &fakechain.Answer{Result: string(tampered)} }))

			ix := harness.Start(t, "%s", spec(b.ChainID, only(node, "readBy: Block"), onlyBlocks(b)))
			assert.Contains(t, ix.AwaitCondition("Backfilled", "ReadFailed").Message, "block 2000000")
			assert.Empty(t, ix.Rows(`SELECT FROM coverage UNION ALL SELECT FROM raw_logs`))
			node.Heal()
			ix.AwaitRows(allTransfers, harness.Transfers(c.Logs())...)
		})
	}
}

func TestPolygonRunsEndOnTheSurvivingBranch(t *testing.T) {
	t.Parallel()
	for _, run := range realdata.Runs(t) {
		t.Run(run.Path, func(t *testing.T) {
			t.Parallel()
			replay := fakechain.NewReplay(t, run)
			node := replay.Endpoint(with(faults{FinalityDepth: 70}))
			ix := harness.Start(t, "%s", spec(run.ChainID, only(node), "pollInterval: 10ms",
				fmt.Sprintf("contracts: [{name: all, allAddresses: true, abi: {standard: erc20}, startBlock: %d}]", replay.Head().Number)))
			orphans, highest := 0, uint64(0)
			for i, entry := range run.Entries {
				// Each branch is stored before the one that replaces it is shown.
				if head := replay.Head(); entry.Orphaned && head.Number > highest && !strings.HasPrefix(string(entry.Logs), "null") || i == len(run.Entries)-1 {
					ix.AwaitScanned(head)
					orphans++
				}
				highest = max(highest, replay.Head().Number)
				replay.Next()
			}
			assert.Equal(t, harness.Transfers(replay.Logs()), ix.Rows(allTransfers))
			assert.Equal(t, orphans > 1, len(ix.Rows(reorgs)) > 0)
		})
	}
}
