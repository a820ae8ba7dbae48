package spec_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestFieldsAreNotLeftNullByAnAnswerThatLacksThem(t *testing.T) {
	var gutted, emptied, sparing atomic.Bool
	list := regexp.MustCompile(`"transactions":.*`)
	w := newWorld(t, func(f *fakechain.Faults) {
		f.Hook = func(call *fakechain.Call) *fakechain.Answer {
			switch {
			case call.Method == "eth_getBlockByHash" && string(call.Params[1]) == "true" && !gutted.Swap(true):
				return &fakechain.Answer{Result: list.ReplaceAllString(call.Usual().Result, `"transactions":[]}`)}
			case call.Method == "eth_getBlockReceipts" && sparing.Load() && !emptied.Swap(true):
				return &fakechain.Answer{Result: "[]"}
			}
			return nil
		}
	})
	w.Mine(fakechain.Tx{From: carol, Logs: []fakechain.Log{pay(usdc, 1)}})
	w.bury()
	w.sync(`contracts: [{name: token, addresses: [%q], abi: {standard: erc20}}]`, usdc)
	sparing.Store(true) // the audit, which would take the answer, is over
	w.sync(`contracts: [{name: token, addresses: [%q], abi: {standard: erc20}, transactionFields: [from, status]}]`, usdc)
	require.True(t, gutted.Load() && emptied.Load())
	w.expect(`SELECT hex(tx_from), tx_status FROM token_transfer`, harness.Hex(carol)+"|1")
}

func TestReceiptFieldsFromAPlanThatWithholdsBlockReceipts(t *testing.T) {
	w := newWorld(t, func(f *fakechain.Faults) {
		f.Hook = func(call *fakechain.Call) *fakechain.Answer {
			if call.Method != "eth_getBlockReceipts" {
				return nil
			}
			return &fakechain.Answer{Error: &fakechain.Error{Code: -32002, Message: "requires a paid plan", Status: http.StatusForbidden}}
		}
	})
	w.MineLogs(pay(usdc, 1))
	w.sync(`contracts: [{name: token, addresses: [%q], abi: {standard: erc20}, transactionFields: [status]}]`, usdc)
	w.expect(`SELECT tx_status FROM token_transfer`, "1")
}

func TestACallThatTheEVMAbortsIsNull(t *testing.T) {
	// The first three are go-ethereum's, and the others reth's.
	words := []string{"return data out of bounds", "gas uint64 overflow", "stack limit reached 1024 (1023)", "EVM error: OpcodeNotFound", "EVM error: StackOverflow"}
	w := newWorld(t)
	failures := map[chain.Address]string{}
	for i, message := range words {
		failures[fakechain.Address(uint64(50+i))] = message
		w.MineLogs(pay(fakechain.Address(uint64(50+i)), 1))
	}
	w.OnCall(func(_ chain.Header, to chain.Address, _ []byte) ([]byte, error) {
		return nil, &fakechain.Error{Code: -32000, Message: failures[to]}
	})
	w.sync(`contracts: [{name: token, allAddresses: true, abi: {standard: erc20}, calls: [%s]}]`, supplyCall)
	w.expect(`SELECT count(*), count(total_supply) FROM token_transfer`, fmt.Sprint(len(words), "|0"))
}

func TestStateThatTheNodeHasDroppedHoldsUpNeitherTheHeadNorOtherContracts(t *testing.T) {
	w := newWorld(t)
	var archive atomic.Bool
	w.OnCall(func(at chain.Header, to chain.Address, input []byte) ([]byte, error) {
		if at.Number < 3 && !archive.Load() {
			return nil, &fakechain.Error{Code: -32000, Message: "historical state is not available"}
		}
		return answerCalls(at, to, input)
	})
	for range 3 {
		w.MineLogs(pay(usdc, 1), pay(dai, 2))
	}
	w.edit(`contracts: [{name: plain, addresses: [%q], abi: {standard: erc20}}, {name: token, addresses: [%q], abi: {standard: erc20}, calls: [%s]}]`, dai, usdc, supplyCall)
	w.Start()
	const scanned = `SELECT id, last_scanned_block FROM indexer_checkpoints ORDER BY id`
	w.AwaitRows(scanned, "plain|3", "token|0")
	w.Await(func() error {
		if text := fmt.Sprint(w.Status().Conditions); !strings.Contains(text, "takes an archive node") {
			return fmt.Errorf("the status does not say why: %s", text)
		}
		return nil
	})
	w.MineLogs(pay(usdc, 1), pay(dai, 2))
	w.AwaitRows(scanned, "plain|4", "token|0")
	w.expect(`SELECT block_number FROM token_transfer WHERE total_supply > 0`, "4")

	archive.Store(true)
	w.awaitHead()
	w.expect(`SELECT count(total_supply) FROM token_transfer`, "4")
}

func TestALongQueryHoldsUpAnEditAndNotTheHead(t *testing.T) {
	w := newWorld(t)
	w.trade(10, usdc, dai)
	w.follow("%s", contracts(token("first", "events: [Transfer]", usdc)))
	query, err := w.DB.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = query.Rollback(t.Context()) }()
	_, err = query.Exec(t.Context(), `SELECT FROM erc20_transfers`)
	require.NoError(t, err)

	w.edit("%s", contracts(token("first", "events: [Transfer]", usdc), token("second", "events: [Transfer]", dai)))
	w.AwaitOutput("the edit waits for a query")
	w.trade(3, usdc, dai)
	w.awaitHead()
	require.NoError(t, query.Rollback(t.Context()))
	w.AwaitRows(`SELECT id, last_scanned_block FROM indexer_checkpoints ORDER BY id`, "first|13", "second|13")
	w.expectTransfers("second_transfer", of(dai))
}
