package devnet

import (
	"crypto/ecdsa"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"github.com/chainindexer/chainindexer/hack/devnet/evm"
)

const mostTradesInABlock = 6

type trader struct {
	key     *ecdsa.PrivateKey
	address common.Address
}

var traders = func() (all [8]trader) {
	for i := range all {
		key := crypto.ToECDSAUnsafe(crypto.Keccak256([]byte("devnet"), []byte{byte(i)}))
		all[i] = trader{key, crypto.PubkeyToAddress(key.PublicKey)}
	}
	return all
}()

// Traders are the accounts that send every transaction. Each starts with a million of each token.
func Traders() []common.Address {
	addresses := make([]common.Address, len(traders))
	for i, trader := range traders {
		addresses[i] = trader.address
	}
	return addresses
}

// Transfer sends tokens. It reverts when the sender has too few.
func Transfer(token common.Address, from int, to common.Address, amount *big.Int) Call {
	return Call{From: from, To: &token, Data: calldata("transfer(address,uint256)", to.Big(), amount)}
}

func Approve(token common.Address, owner int, spender common.Address, amount *big.Int) Call {
	return Call{From: owner, To: &token, Data: calldata("approve(address,uint256)", spender.Big(), amount)}
}

func calldata(signature string, arguments ...*big.Int) []byte {
	data := evm.Selector(signature)
	for _, argument := range arguments {
		data = append(data, common.BigToHash(argument).Bytes()...)
	}
	return data
}

// randomTrades is one block's worth: mostly transfers of up to a thousand tokens, and some approvals.
func (n *Node) randomTrades() []Call {
	calls := make([]Call, n.random.IntN(mostTradesInABlock+1))
	for i := range calls {
		trade := Transfer
		if n.random.IntN(5) == 0 {
			trade = Approve
		}
		token := n.tokens[n.random.IntN(len(n.tokens))]
		from, to := n.random.IntN(len(traders)), traders[n.random.IntN(len(traders))].address
		amount := new(big.Int).Mul(big.NewInt(n.random.Int64N(params.Ether)), big.NewInt(1000))
		calls[i] = trade(token, from, to, amount)
	}
	return calls
}
