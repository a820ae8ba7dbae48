// Package evm writes small contracts as Go expressions, so that no compiler is needed.
package evm

import (
	"slices"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
)

const WordSize = 32

// Code is EVM code that runs at any offset, so that pieces can be nested like expressions.
type Code []byte

// Op applies an opcode to its operands, each of which is code or a constant.
func Op(opcode vm.OpCode, operands ...any) Code {
	p := program.New()
	for _, operand := range slices.Backward(operands) {
		if piece, ok := operand.(Code); ok {
			p.Append(piece)
		} else {
			p.Push(operand)
		}
	}
	return p.Op(opcode).Bytes()
}

func When(condition Code, steps ...Code) Code {
	const pcAddJumpi = 3 // bytes
	body := slices.Concat(steps...)
	end := Op(vm.ADD, Op(vm.PC), pcAddJumpi+len(body))
	return slices.Concat(Op(vm.JUMPI, end, Op(vm.ISZERO, condition)), body, Op(vm.JUMPDEST))
}

func Function(signature string, steps ...Code) Code {
	return When(Op(vm.EQ, Op(vm.SHR, 224, Op(vm.CALLDATALOAD, 0)), Selector(signature)), steps...)
}

func Selector(signature string) []byte { return crypto.Keccak256([]byte(signature))[:4] }

func Argument(i int) Code { return Op(vm.CALLDATALOAD, 4+i*WordSize) }

// InMemory writes words from the start of memory.
func InMemory(words ...any) (steps Code) {
	for i, word := range words {
		steps = append(steps, Op(vm.MSTORE, i*WordSize, word)...)
	}
	return steps
}

func Returns(words ...any) Code {
	return slices.Concat(InMemory(words...), Op(vm.RETURN, 0, len(words)*WordSize))
}

func Revert() Code { return Op(vm.REVERT, 0, 0) }

// Creation runs the constructor and leaves runtime as the contract's code.
func Creation(constructor Code, runtime ...Code) []byte {
	return program.New().Append(constructor).ReturnViaCodeCopy(slices.Concat(runtime...)).Bytes()
}
