package dex

import (
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"

	"github.com/chainindexer/chainindexer/hack/devnet/evm"
	"github.com/chainindexer/chainindexer/test/must"
)

var (
	noData  = []byte{}
	forever = ones(48) // a deadline
)

func calldata(signature string, values ...any) []byte {
	return slices.Concat(evm.Selector(signature), encode(values...))
}

// encode takes the ABI's types from the Go ones. A []any is a tuple of fixed size, and so lies flat.
func encode(values ...any) []byte {
	var arguments abi.Arguments
	var flat []any
	var add func(value any)
	add = func(value any) {
		var kind abi.Type
		switch v := value.(type) {
		case []any:
			for _, member := range v {
				add(member)
			}
			return
		case int:
			add(big.NewInt(int64(v)))
			return
		case common.Hash:
			add(v.Big())
			return
		case common.Address:
			add(v.Big())
			return
		case *big.Int:
			kind = abi.Type{T: abi.IntTy, Size: 256}
		case bool:
			kind.T = abi.BoolTy
		case string:
			kind.T = abi.StringTy
		case []byte:
			kind.T = abi.BytesTy
		case [][]byte:
			kind = abi.Type{T: abi.SliceTy, Elem: &abi.Type{T: abi.BytesTy}}
		}
		arguments, flat = append(arguments, abi.Argument{Type: kind}), append(flat, value)
	}
	add(values)
	return must.Get(arguments.Pack(flat...))
}

func word(data []byte, i int) *big.Int {
	return new(big.Int).SetBytes(data[i*evm.WordSize:][:evm.WordSize])
}

func power(bits uint) *big.Int { return new(big.Int).Lsh(common.Big1, bits) }

func ones(bits uint) *big.Int { return new(big.Int).Sub(power(bits), common.Big1) }

func integer(x float64) *big.Int {
	whole, _ := big.NewFloat(x).Int(nil)
	return whole
}

func float(x *big.Int) float64 {
	nearest, _ := x.Float64()
	return nearest
}

// int24 reads a tick from the low bits of a word.
func int24(x *big.Int) int { return int(int32(new(big.Int).And(x, ones(24)).Int64()<<8) >> 8) }
