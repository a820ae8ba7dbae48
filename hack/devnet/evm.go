package devnet

import (
	"slices"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
)

const wordSize = 32

// code is EVM code that runs at any offset, so that pieces can be nested like expressions.
type code []byte

// op applies an opcode to its operands, each of which is code or a constant.
func op(opcode vm.OpCode, operands ...any) code {
	p := program.New()
	for _, operand := range slices.Backward(operands) {
		if piece, ok := operand.(code); ok {
			p.Append(piece)
		} else {
			p.Push(operand)
		}
	}
	return p.Op(opcode).Bytes()
}

func when(condition code, steps ...code) code {
	const pcAddJumpi = 3 // bytes
	body := slices.Concat(steps...)
	end := op(vm.ADD, op(vm.PC), pcAddJumpi+len(body))
	return slices.Concat(op(vm.JUMPI, end, op(vm.ISZERO, condition)), body, op(vm.JUMPDEST))
}

func function(signature string, steps ...code) code {
	return when(op(vm.EQ, op(vm.SHR, 224, op(vm.CALLDATALOAD, 0)), selector(signature)), steps...)
}

func selector(signature string) []byte { return crypto.Keccak256([]byte(signature))[:4] }

func argument(i int) code { return op(vm.CALLDATALOAD, 4+i*wordSize) }

// inMemory writes words from the start of memory.
func inMemory(words ...any) (steps code) {
	for i, word := range words {
		steps = append(steps, op(vm.MSTORE, i*wordSize, word)...)
	}
	return steps
}

func returns(words ...any) code {
	return slices.Concat(inMemory(words...), op(vm.RETURN, 0, len(words)*wordSize))
}

func revert() code { return op(vm.REVERT, 0, 0) }

// creation runs the constructor and leaves runtime as the contract's code.
func creation(constructor code, runtime ...code) []byte {
	return program.New().Append(constructor).ReturnViaCodeCopy(slices.Concat(runtime...)).Bytes()
}
