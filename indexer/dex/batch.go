package dex

import (
	"slices"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// A creation may have this much code (EIP-3860), and return this much (EIP-170).
const maxInitCode, maxReturned = 49152, 24576

// Read is a call of a view function, of whose result Length bytes from Offset are wanted. It gets 200,000 gas.
type Read struct {
	To chain.Address
	// Data has at most 255 bytes.
	Data           []byte
	Offset, Length uint8

	// Result is set if the call succeeded and returned enough. Short says that it succeeded with less, as it does
	// where there is no contract.
	Result []byte
	Short  bool
}

// Calldata returns a function's selector, followed by arguments of one word each.
func Calldata(signature string, arguments ...chain.Hash) []byte {
	data := slices.Clip(crypto.Keccak256([]byte(signature))[:4])
	for _, argument := range arguments {
		data = append(data, argument[:]...)
	}
	return data
}

// Batch is reads that go in one eth_call. It has no `to`: its code runs as a creation, and so needs no deployed
// contract and works at any block.
type Batch []*Read

// Batches cuts reads into as few batches as the limits on a creation allow.
func Batches(reads []*Read) (batches []Batch) {
	code, returned := maxInitCode, 0
	for _, r := range reads {
		in, out := entryHead+len(r.Data), 1+int(r.Length)
		if code+in > maxInitCode || returned+out > maxReturned {
			batches, code, returned = append(batches, nil), len(program), 0
		}
		last := len(batches) - 1
		batches[last], code, returned = append(batches[last], r), code+in, returned+out
	}
	return batches
}

// Code returns the call's data: the program, and an entry for each read.
func (b Batch) Code() []byte {
	code := slices.Clone(program)
	for _, r := range b {
		code = append(append(append(code, r.To[:]...), byte(len(r.Data)), r.Offset, r.Length), r.Data...)
	}
	return code
}

// Take hands the reads their results, and reports whether the output is the program's.
func (b Batch) Take(output []byte) bool {
	for _, r := range b {
		size := 1 + int(r.Length)
		if len(output) < size || output[0] > 2 {
			return false
		}
		if r.Result, r.Short = nil, output[0] == 1; output[0] == 2 {
			r.Result = output[1:size]
		}
		output = output[size:]
	}
	return len(output) == 0
}
