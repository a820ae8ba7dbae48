package engine_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestPrunedHistoryHoldsUpOnlyTheContractsThatWantIt(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(130)
	const pruned, late = 20, 23
	node := w.Endpoint(with(faults{PrunedBelow: pruned}))
	contracts := fmt.Sprintf(`contracts: [
		{name: old, addresses: [%[1]q], abi: {standard: erc20}},
		{name: edge, addresses: [%[1]q], abi: {standard: erc20}, startBlock: %d},
		{name: token, addresses: [%[1]q], abi: {standard: erc20}, startBlock: %[3]d}]`, token, pruned-1, late)
	ix := w.start(only(node), contracts)
	heldUp := func() {
		head := w.Head().Number
		ix.AwaitRows(`SELECT id, last_scanned_block FROM indexer_checkpoints ORDER BY id`, fmt.Sprint("edge|", pruned-2), "old|-1", fmt.Sprint("token|", head))
		assert.Equal(t, w.truth(late, head), ix.Rows(transfers))
		assert.Contains(t, ix.AwaitCondition("Backfilled", "ReadFailed").Message, "audit of node")
	}
	heldUp()

	ix.Stop()
	w.mineTransfers(30)
	ix.Start()
	heldUp()

	// The node gets its history back. The audit finds what its first answers lacked.
	node.Heal()
	ix.AwaitScanned(w.Head())
	assert.Equal(t, w.truth(0, w.Head().Number), ix.Rows(harness.TransfersIn("old_transfer")))
}

func TestReceiptsFromBeforeByzantiumWithoutTheirStateRoot(t *testing.T) {
	w := newWorld(t, 0, fakechain.ChainID(1))
	w.mineTransfers(30)
	head := w.MineLogs(transfer(1)).Number
	// The headers' roots cover what the receipts leave out.
	root := regexp.MustCompile(`"receiptsRoot":"0x\w+"`)
	ix := w.start(only(w.Endpoint(hook(getHeader, func(call *fakechain.Call) *fakechain.Answer {
		answer := call.Usual()
		answer.Result = root.ReplaceAllString(answer.Result, fmt.Sprintf(`"receiptsRoot":%q`, fakechain.Word(1)))
		return answer
	}))))
	w.exact(ix)
	assert.Equal(t, []string{"Anchored"}, levelOf(ix, head))
}

func TestAReceiptWithoutAStatusDoesNotReadAsFailed(t *testing.T) {
	w := newWorld(t, 0, fakechain.ChainID(1))
	w.mineTransfers(10)
	ix := w.start(contract("transactionFields: [status, gasUsed]"), only(w.Endpoint(hook(getReceipts, func(call *fakechain.Call) *fakechain.Answer {
		answer := call.Usual()
		answer.Result = strings.ReplaceAll(answer.Result, `"status":"0x1"`, `"status":null`)
		return answer
	}))))
	w.exact(ix)
	assert.Equal(t, []string{"t|t"}, ix.Rows(`SELECT DISTINCT tx_status IS NULL, tx_gas_used > 0 FROM token_transfer`))
}
