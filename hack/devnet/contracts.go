package devnet

import (
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
)

// The first topics of the tokens' logs.
var (
	TransferTopic = crypto.Keccak256Hash([]byte("Transfer(address,address,uint256)"))
	ApprovalTopic = crypto.Keccak256Hash([]byte("Approval(address,address,uint256)"))
)

// tokenCode creates an ERC-20 token. A balance is kept in the slot that its holder's address numbers.
func tokenCode(symbol string) []byte {
	grant := new(big.Int).Mul(big.NewInt(1e6), big.NewInt(params.Ether))
	var mint code
	for _, trader := range traders {
		mint = slices.Concat(mint, op(vm.SSTORE, trader.address, grant), logAmount(TransferTopic, 0, trader.address, grant))
	}
	caller := op(vm.CALLER)
	text := returns(wordSize, len(symbol), common.RightPadBytes([]byte(symbol), wordSize))
	return creation(mint,
		function("transfer(address,uint256)", move(caller, argument(0), argument(1)), returns(1)),
		function("transferFrom(address,address,uint256)",
			debit(allowanceSlot(argument(0), caller), argument(2)), move(argument(0), argument(1), argument(2)), returns(1)),
		function("approve(address,uint256)",
			op(vm.SSTORE, allowanceSlot(caller, argument(0)), argument(1)),
			logAmount(ApprovalTopic, caller, argument(0), argument(1)), returns(1)),
		function("allowance(address,address)", returns(op(vm.SLOAD, allowanceSlot(argument(0), argument(1))))),
		function("balanceOf(address)", returns(op(vm.SLOAD, argument(0)))),
		function("totalSupply()", returns(op(vm.MUL, grant, len(traders)))),
		function("decimals()", returns(18)),
		function("symbol()", text),
		function("name()", text),
		revert(),
	)
}

func move(from, to, amount code) code {
	credit := op(vm.SSTORE, to, op(vm.ADD, op(vm.SLOAD, to), amount))
	return slices.Concat(debit(from, amount), credit, logAmount(TransferTopic, from, to, amount))
}

func debit(slot, amount code) code {
	held := op(vm.SLOAD, slot)
	return slices.Concat(when(op(vm.LT, held, amount), revert()), op(vm.SSTORE, slot, op(vm.SUB, held, amount)))
}

func allowanceSlot(owner, spender code) code {
	return slices.Concat(inMemory(owner, spender), op(vm.KECCAK256, 0, 2*wordSize))
}

func logAmount(topic common.Hash, first, second, amount any) code {
	return slices.Concat(inMemory(amount), op(vm.LOG3, 0, wordSize, topic, first, second))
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
	var cases []code
	var topics []any
	for count, log := range []vm.OpCode{vm.LOG0, vm.LOG1, vm.LOG2, vm.LOG3, vm.LOG4} {
		next := (1 + count) * wordSize
		size := op(vm.SUB, op(vm.CALLDATASIZE), next)
		cases = append(cases, when(op(vm.EQ, op(vm.CALLDATALOAD, 0), count),
			op(vm.CALLDATACOPY, 0, next, size), op(log, append([]any{0, size}, topics...)...), op(vm.STOP)))
		topics = append(topics, op(vm.CALLDATALOAD, next))
	}
	return creation(nil, append(cases, revert())...)
}
