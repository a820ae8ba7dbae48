package feed_test

import (
	"fmt"
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/params"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestPendingTransactionsAreMarkedAndNotStored(t *testing.T) {
	t.Parallel()
	key, err := crypto.GenerateKey()
	require.NoError(t, err)
	sender := crypto.PubkeyToAddress(key.PublicKey)
	node, err := devnet.Start(devnet.Options{Alloc: types.GenesisAlloc{sender: {Balance: new(big.Int).Lsh(big.NewInt(1), 100)}}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, node.Close()) })
	require.NoError(t, node.Trade(5))
	client, err := ethclient.Dial(node.HTTPURL())
	require.NoError(t, err)
	defer client.Close()
	watched := node.Tokens()[0]
	ix := harness.Start(t, "chainId: %d\nheadDepth: 0\nendpoints: [{name: geth, url: %q, wsURL: %q}]\ncontracts: [%s]",
		devnet.ChainID, node.HTTPURL(), node.WSURL(), contract("token", watched))
	ix.AwaitScanned(chain.Header{Number: node.Head().Number.Uint64(), Hash: node.Head().Hash()})
	stored := ix.Rows(`SELECT count(*) FROM raw_logs`)

	s := subscribe(t, ix, harness.DialSocket, "pending=true")
	first := make(chan message, 1)
	go func() {
		m, err := next(s.Stream)
		for err == nil && m.Type == "progress" {
			m, err = next(s.Stream)
		}
		first <- m
	}()
	// The node's subscription begins a moment after ours, so transactions are sent until one is seen.
	var nonce uint64
	var want []string
	ix.Await(func() error {
		for _, to := range []chain.Address{other, watched} {
			tx := types.MustSignNewTx(key, types.LatestSignerForChainID(big.NewInt(devnet.ChainID)), &types.LegacyTx{
				Nonce: nonce, To: &to, Gas: 100_000, GasPrice: big.NewInt(100 * params.GWei), Value: big.NewInt(5), Data: []byte{0xab},
			})
			require.NoError(t, client.SendTransaction(t.Context(), tx))
			if nonce++; to == watched {
				want = append(want, fmt.Sprintf(`{"tx_from":"%#x","tx_hash":"%s","tx_input":"0xab","tx_nonce":"%d","tx_to":"%#x","tx_value":"5"}`, sender, tx.Hash(), tx.Nonce(), to))
			}
		}
		if len(first) == 0 {
			return fmt.Errorf("none of %d transactions was announced", nonce)
		}
		return nil
	})
	m := <-first
	assert.Equal(t, []string{"pending", "token"}, []string{m.Type, m.Contract}, m.Message)
	assert.Contains(t, want, string(m.Data))
	assert.Equal(t, stored, ix.Rows(`SELECT count(*) FROM raw_logs`))
}
