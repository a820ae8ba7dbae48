package devnet

import (
	"math/big"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func start(t *testing.T, options Options) (*Node, *ethclient.Client) {
	t.Helper()
	n, err := Start(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, n.Close()) })
	return n, dial(t, n.HTTPURL())
}

func dial(t *testing.T, url string) *ethclient.Client {
	t.Helper()
	client, err := ethclient.DialContext(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func read(t *testing.T, client *ethclient.Client, token common.Address, signature string, arguments ...*big.Int) []byte {
	t.Helper()
	out, err := client.CallContract(t.Context(), ethereum.CallMsg{To: &token, Data: calldata(signature, arguments...)}, nil)
	require.NoError(t, err)
	return out
}

func number(word []byte) *big.Int { return new(big.Int).SetBytes(word) }

func TestBalancesAndGetLogsAgreeWithTheTruthAfterForks(t *testing.T) {
	n, client := start(t, Options{Seed: 1, Tokens: 2})
	require.NoError(t, n.Trade(20))
	require.NoError(t, n.Fork(5))
	require.NoError(t, n.Replace(7, 2))
	require.NoError(t, n.Trade(3))
	assert.EqualValues(t, 20, n.Head().Number.Uint64())

	served, err := client.FilterLogs(t.Context(), ethereum.FilterQuery{})
	require.NoError(t, err)
	assert.Equal(t, n.Logs(), served)

	require.Len(t, n.Tokens(), 2)
	for _, token := range n.Tokens() {
		seen := map[common.Hash]int{}
		for _, trader := range Traders() {
			balance, topic := new(big.Int), common.BytesToHash(trader[:])
			for _, log := range n.Logs(token) {
				seen[log.Topics[0]]++
				if log.Topics[0] == TransferTopic && log.Topics[1] == topic {
					balance.Sub(balance, number(log.Data))
				}
				if log.Topics[0] == TransferTopic && log.Topics[2] == topic {
					balance.Add(balance, number(log.Data))
				}
			}
			assert.Equal(t, balance, number(read(t, client, token, "balanceOf(address)", trader.Big())))
		}
		assert.Positive(t, seen[ApprovalTopic])
	}
}

func TestTokenIsAnERC20(t *testing.T) {
	n, client := start(t, Options{})
	token, owner, spender, stranger := n.Tokens()[0], Traders()[0], Traders()[1], common.Address{0xaa}
	symbol, err := abi.Arguments{{Type: abi.Type{T: abi.StringTy}}}.Unpack(read(t, client, token, "symbol()"))
	require.NoError(t, err)
	assert.Equal(t, []any{"TOK0"}, symbol)
	assert.EqualValues(t, 18, number(read(t, client, token, "decimals()")).Int64())
	supply := number(read(t, client, token, "totalSupply()"))
	assert.Equal(t, "8000000000000000000000000", supply.String())

	minted := len(n.Logs())
	spend := Call{From: 1, To: &token, Data: calldata("transferFrom(address,address,uint256)", owner.Big(), stranger.Big(), big.NewInt(7))}
	require.NoError(t, n.Mine(Transfer(token, 0, stranger, supply), Approve(token, 0, spender, big.NewInt(10)), spend, spend))
	assert.Len(t, n.Logs(), minted+2, "the overdraft and the second spend revert")
	assert.EqualValues(t, 7, number(read(t, client, token, "balanceOf(address)", stranger.Big())).Int64())
	assert.EqualValues(t, 3, number(read(t, client, token, "allowance(address,address)", owner.Big(), spender.Big())).Int64())
}

func TestForkIsAnnouncedAsOneNewHead(t *testing.T) {
	n, _ := start(t, Options{})
	require.NoError(t, n.Trade(4))
	kept, replaced := n.Header(2).Hash(), n.Header(3).Hash()
	heads := make(chan *types.Header, 8)
	subscription, err := dial(t, n.WSURL()).SubscribeNewHead(t.Context(), heads)
	require.NoError(t, err)
	defer subscription.Unsubscribe()

	require.NoError(t, n.Fork(3))
	head := <-heads
	for head.Number.Uint64() < 6 { // announcements from before the fork may still be on their way
		if number := head.Number.Uint64(); number > 2 {
			require.NotEqual(t, n.Header(number).Hash(), head.Hash())
		}
		head = <-heads
	}
	assert.Equal(t, n.Head().Hash(), head.Hash())
	assert.Equal(t, kept, n.Header(2).Hash())
	assert.NotEqual(t, replaced, n.Header(3).Hash())
	assert.ErrorContains(t, n.Fork(6), "the head is block 6")
}

func TestFinalizedTrailsTheHead(t *testing.T) {
	n, client := start(t, Options{})
	assertFinal := func(want uint64) {
		t.Helper()
		header, err := client.HeaderByNumber(t.Context(), big.NewInt(rpc.FinalizedBlockNumber.Int64()))
		require.NoError(t, err)
		assert.Equal(t, n.Header(want).Hash(), header.Hash())
	}
	require.NoError(t, n.Trade(9))
	assertFinal(0)
	n.SetFinalityDepth(3)
	assertFinal(7)
	require.NoError(t, n.Mine())
	assertFinal(8)
	n.SetFinalityDepth(10)
	assertFinal(8)
	require.NoError(t, n.Fork(5))
	assertFinal(8)
}

func TestTheSeedDecidesTheChain(t *testing.T) {
	head := func(seed uint64) common.Hash {
		n, _ := start(t, Options{Seed: seed, Genesis: time.Unix(1e9, 0)})
		require.NoError(t, n.Trade(3))
		require.NoError(t, n.Fork(1))
		return n.Head().Hash()
	}
	first := head(1)
	assert.Equal(t, first, head(1))
	assert.NotEqual(t, first, head(2))
}

func TestEmitterLogsWhatItIsGiven(t *testing.T) {
	n, _ := start(t, Options{})
	emitter, err := n.DeployEmitter()
	require.NoError(t, err)
	topics, data := []common.Hash{{1}, {}, {3}, {4}}, []byte("with a \x00, and longer than one word of the EVM")
	var calls []Call
	for count := range 5 {
		calls = append(calls, Emit(emitter, topics[:count], data[:count*11]))
	}
	require.NoError(t, n.Mine(calls...))
	logs := n.Logs(emitter)
	require.Len(t, logs, 5)
	for count, log := range logs {
		assert.Equal(t, topics[:count], log.Topics)
		assert.Equal(t, data[:count*11], log.Data)
	}
}

func TestClampingFailsOpenWhereTheNodeFailsClosed(t *testing.T) {
	n, honest := start(t, Options{})
	require.NoError(t, n.Trade(3))
	server := httptest.NewServer(Clamping(n))
	defer server.Close()
	clamping := dial(t, server.URL)

	pastHead := ethereum.FilterQuery{ToBlock: big.NewInt(50)}
	_, err := honest.FilterLogs(t.Context(), pastHead)
	require.Error(t, err)
	logs, err := clamping.FilterLogs(t.Context(), pastHead)
	require.NoError(t, err)
	assert.Equal(t, n.Logs(), logs)

	var chainID string
	batch := []rpc.BatchElem{
		{Method: "eth_getLogs", Args: []any{map[string]string{"fromBlock": "0x10", "toBlock": "0x20"}}, Result: &logs},
		{Method: "eth_chainId", Result: &chainID},
	}
	require.NoError(t, clamping.Client().BatchCallContext(t.Context(), batch))
	require.NoError(t, batch[0].Error)
	assert.Empty(t, logs)
	assert.Equal(t, "0x539", chainID)
}
