package spec_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestTransactionFields(t *testing.T) {
	for _, whole := range []bool{true, false} {
		t.Run(fmt.Sprint("receipts by block: ", whole), func(t *testing.T) {
			w := newWorld(t, func(f *fakechain.Faults) { f.NoBlockReceipts = !whole })
			block := func(nonce uint64) fakechain.Block {
				return fakechain.Block{Txs: []fakechain.Tx{
					{From: carol, To: &dai, Value: 1<<64 - 1, Nonce: nonce, Input: []byte{0, 1}, Logs: []fakechain.Log{pay(usdc, 1), pay(usdc, 2)}},
					{From: bob, Nonce: nonce, Logs: []fakechain.Log{pay(usdc, 3)}},
				}}
			}
			rows := func(nonces ...int) (all []string) {
				for _, nonce := range nonces {
					call := fmt.Sprintf("%s|%s|18446744073709551615|%d|0x0001|1|t", harness.Hex(carol), harness.Hex(dai), nonce)
					all = append(all, call, call, fmt.Sprintf("%s||0|%d|0x|1|t", harness.Hex(bob), nonce))
				}
				return all
			}
			const query = `SELECT hex(tx_from), hex(tx_to), tx_value, tx_nonce, hex(tx_input), tx_status,
				num_nulls(tx_gas, tx_type, tx_gas_used, tx_effective_gas_price) = 0 FROM token_transfer ORDER BY block_number, log_index`
			w.MineBlocks(block(1))
			w.bury()
			w.MineBlocks(block(2))
			w.follow(`contracts: [{name: token, addresses: [%q], abi: {standard: erc20},
				transactionFields: [from, to, value, nonce, gas, input, type, status, gasUsed, effectiveGasPrice]}]`, usdc)
			w.expect(query, rows(1, 2)...)
			w.Reorg(1, block(3), block(4))
			w.awaitHead()
			w.expect(query, rows(1, 3, 4)...)
		})
	}
}

func TestSystemLogsWithAZeroTransactionHash(t *testing.T) {
	w := newWorld(t)
	for range 2 {
		w.bury()
		w.Mine(fakechain.Tx{From: carol, Logs: []fakechain.Log{pay(usdc, 1)}},
			fakechain.Tx{Logs: []fakechain.Log{pay(usdc, 2).WithZeroTxHash(), pay(usdc, 3).WithZeroTxHash()}})
	}
	w.sync(`contracts: [{name: token, addresses: [%q], abi: {standard: erc20}, transactionFields: [from, status]}]`, usdc)
	w.expect(`SELECT value, hex(tx_from), tx_status, count(*) FROM token_transfer GROUP BY 1, 2, 3 ORDER BY 1`, "1|"+harness.Hex(carol)+"|1|2", "2|||2", "3|||2")
}

// answerCalls gives dai no functions, and other addresses a supply that is the block's time.
func answerCalls(at chain.Header, to chain.Address, input []byte) ([]byte, error) {
	is := func(signature string) bool { return bytes.Equal(input, fakechain.Topic(signature).Bytes()[:4]) }
	switch {
	case to == dai:
		return nil, errors.New("no such function")
	case is("totalSupply()"):
		return pack("uint256", at.Time), nil
	case is("symbol()"):
		return pack("string", "T\x00"+harness.Hex(to)), nil
	case is("getReserves()"):
		return pack("uint112,uint112", 1, 2), nil
	}
	return nil, nil
}

const supplyCall = `{function: "totalSupply() returns (uint256)"}`

func TestCalls(t *testing.T) {
	w := newWorld(t)
	w.OnCall(answerCalls)
	for range 3 {
		w.MineLogs(pay(usdc, 1), pay(usdc, 2), pay(dai, 3))
	}
	w.bury()
	w.follow(`contracts: [{name: token, addresses: [%q, %q], abi: {standard: erc20}, calls: [%s,
		{function: "symbol() returns (string)", once: true},
		{function: "symbol() returns (string)", once: true, name: payee, target: to},
		{function: "getReserves() returns (uint112 a, uint112 b)", once: true},
		{function: "decimals() returns (uint8)", once: true}]}]`, usdc, dai, supplyCall)
	check := func(blocks int) {
		t.Helper()
		w.expect(`SELECT total_supply = extract(epoch FROM block_time), encode(string_bytes(symbol), 'escape'), right(payee, 42), get_reserves->>'b', decimals, count(*)
			FROM token_transfer GROUP BY 1, 2, 3, 4, 5 ORDER BY 1`,
			fmt.Sprintf(`t|T\000%s|%s|2||%d`, harness.Hex(usdc), harness.Hex(bob), 2*blocks), fmt.Sprintf("||%s|||%d", harness.Hex(bob), blocks))
	}
	check(3)

	w.Stop()
	w.node.ResetCounts()
	w.MineLogs(pay(usdc, 1), pay(usdc, 2), pay(dai, 3))
	w.Once()
	check(4)
	require.Equal(t, 2, w.node.Count("eth_call"), "only the supply of each token in the new block is not known")
}

func TestColumnsThatAreTurnedOnLater(t *testing.T) {
	w := newWorld(t)
	w.OnCall(answerCalls)
	approval := fakechain.Event(usdc, pack("uint256", 1), fakechain.Topic("Approval(address,address,uint256)"), fakechain.AddressWord(alice), fakechain.AddressWord(bob))
	w.MineLogs(approval)
	w.trade(20, usdc)
	w.bury()
	const (
		spec     = `contracts: [{name: token, addresses: [%q], abi: {standard: erc20}, %s}]`
		extras   = `transactionFields: [from], calls: [` + supplyCall + `]`
		complete = `SELECT bool_and((tx_from = "from" AND total_supply = extract(epoch FROM block_time)) IS TRUE) FROM token_transfer`
	)
	w.sync(spec, usdc, "events: [Transfer]")
	w.sync(spec, usdc, "events: [Transfer], "+extras)
	w.expectTransfers("token_transfer")
	w.expect(complete, "t")

	w.sync(spec, usdc, extras)
	w.expectFetched(between(1, 1))
	w.expect(`SELECT total_supply = extract(epoch FROM block_time) FROM token_approval`, "t")

	w.sync(spec, usdc, "")
	w.expectFetched(nothing)
	w.sync(spec, usdc, extras)
	w.expect(complete, "t")
	require.Zero(t, w.node.Count("eth_call"))
}
