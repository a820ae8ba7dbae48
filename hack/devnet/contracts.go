package devnet

import (
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"github.com/chainindexer/chainindexer/hack/devnet/evm"
)

// The first topics of the tokens' logs.
var (
	TransferTopic = crypto.Keccak256Hash([]byte("Transfer(address,address,uint256)"))
	ApprovalTopic = crypto.Keccak256Hash([]byte("Approval(address,address,uint256)"))
)

// tokenCode creates an ERC-20 token. A balance is kept in the slot that its holder's address numbers.
func tokenCode(symbol string) []byte {
	grant := new(big.Int).Mul(big.NewInt(1e6), big.NewInt(params.Ether))
	var mint evm.Code
	for _, trader := range traders {
		mint = slices.Concat(mint, evm.Op(vm.SSTORE, trader.address, grant), logAmount(TransferTopic, 0, trader.address, grant))
	}
	caller := evm.Op(vm.CALLER)
	text := evm.Returns(evm.WordSize, len(symbol), common.RightPadBytes([]byte(symbol), evm.WordSize))
	return evm.Creation(mint,
		evm.Function("transfer(address,uint256)", move(caller, evm.Argument(0), evm.Argument(1)), evm.Returns(1)),
		evm.Function("transferFrom(address,address,uint256)",
			debit(allowanceSlot(evm.Argument(0), caller), evm.Argument(2)), move(evm.Argument(0), evm.Argument(1), evm.Argument(2)), evm.Returns(1)),
		evm.Function("approve(address,uint256)",
			evm.Op(vm.SSTORE, allowanceSlot(caller, evm.Argument(0)), evm.Argument(1)),
			logAmount(ApprovalTopic, caller, evm.Argument(0), evm.Argument(1)), evm.Returns(1)),
		evm.Function("allowance(address,address)", evm.Returns(evm.Op(vm.SLOAD, allowanceSlot(evm.Argument(0), evm.Argument(1))))),
		evm.Function("balanceOf(address)", evm.Returns(evm.Op(vm.SLOAD, evm.Argument(0)))),
		evm.Function("totalSupply()", evm.Returns(evm.Op(vm.MUL, grant, len(traders)))),
		evm.Function("decimals()", evm.Returns(18)),
		evm.Function("symbol()", text),
		evm.Function("name()", text),
		evm.Revert(),
	)
}

func move(from, to, amount evm.Code) evm.Code {
	credit := evm.Op(vm.SSTORE, to, evm.Op(vm.ADD, evm.Op(vm.SLOAD, to), amount))
	return slices.Concat(debit(from, amount), credit, logAmount(TransferTopic, from, to, amount))
}

func debit(slot, amount evm.Code) evm.Code {
	held := evm.Op(vm.SLOAD, slot)
	return slices.Concat(evm.When(evm.Op(vm.LT, held, amount), evm.Revert()), evm.Op(vm.SSTORE, slot, evm.Op(vm.SUB, held, amount)))
}

func allowanceSlot(owner, spender evm.Code) evm.Code {
	return slices.Concat(evm.InMemory(owner, spender), evm.Op(vm.KECCAK256, 0, 2*evm.WordSize))
}

func logAmount(topic common.Hash, first, second, amount any) evm.Code {
	return slices.Concat(evm.InMemory(amount), evm.Op(vm.LOG3, 0, evm.WordSize, topic, first, second))
}

// DeployEmitter mines a block with a new contract for Emit. A fork that replaces the block removes the contract.
func (n *Node) DeployEmitter() (common.Address, error) {
	contracts, err := n.deploy(emitterCode())
	if err != nil {
		return common.Address{}, err
	}
	return contracts[0], nil
}

// Emit has an emitter log any data under up to four topics.
func Emit(emitter common.Address, topics []common.Hash, data []byte) Call {
	input := common.BigToHash(big.NewInt(int64(len(topics)))).Bytes()
	for _, topic := range topics {
		input = append(input, topic[:]...)
	}
	return Call{To: &emitter, Data: append(input, data...)}
}

// emitterCode creates a contract whose input is the number of topics, the topics, and the data.
func emitterCode() []byte {
	var cases []evm.Code
	var topics []any
	for count, log := range []vm.OpCode{vm.LOG0, vm.LOG1, vm.LOG2, vm.LOG3, vm.LOG4} {
		next := (1 + count) * evm.WordSize
		size := evm.Op(vm.SUB, evm.Op(vm.CALLDATASIZE), next)
		cases = append(cases, evm.When(evm.Op(vm.EQ, evm.Op(vm.CALLDATALOAD, 0), count),
			evm.Op(vm.CALLDATACOPY, 0, next, size), evm.Op(log, append([]any{0, size}, topics...)...), evm.Op(vm.STOP)))
		topics = append(topics, evm.Op(vm.CALLDATALOAD, next))
	}
	return evm.Creation(nil, append(cases, evm.Revert())...)
}
