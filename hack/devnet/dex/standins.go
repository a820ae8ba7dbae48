package dex

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/runtime"

	"github.com/chainindexer/chainindexer/hack/devnet/evm"
)

// The contracts of block 0. The first two are where they are on public chains.
var (
	Multicall3      = common.HexToAddress("0xcA11bde05977b3631167028862bE2a173976CA11")
	permit2         = common.HexToAddress("0x000000000022D473030F116dDEE9F6B43aC78BA3")
	pancakeDeployer = common.HexToAddress("0xde00000000000000000000000000000000000001")
	pancakePoolCode = common.HexToAddress("0xde00000000000000000000000000000000000002")
	teller          = common.HexToAddress("0xde00000000000000000000000000000000000003")
)

func genesisContracts(codes map[string][]byte) (types.GenesisAlloc, error) {
	multicall, _, _, err := runtime.Create(codes["Multicall3"], nil)
	return types.GenesisAlloc{
		Multicall3:      {Code: multicall},
		permit2:         {Code: codes["Permit2"]},
		pancakeDeployer: {Code: pancakeDeployerCode()},
		pancakePoolCode: {Code: codes["PancakeV3Pool"]},
		teller:          {Code: tellerCode()},
	}, err
}

// pancakeDeployerCode stands in for PancakeV3PoolDeployer, which no package holds. It creates the real pool, at the
// address that the real periphery expects, and tells it its parameters.
func pancakeDeployerCode() evm.Code {
	var keep evm.Code
	var kept []any
	for i := range 5 {
		keep = append(keep, evm.Op(vm.SSTORE, i, evm.Argument(i))...)
		kept = append(kept, evm.Op(vm.SLOAD, i))
	}
	const keySize = 3 * evm.WordSize
	size := evm.Op(vm.EXTCODESIZE, pancakePoolCode)
	return slices.Concat(
		evm.Function("parameters()", evm.Returns(kept...)),
		evm.Function("deploy(address,address,address,uint24,int24)", keep,
			evm.InMemory(evm.Argument(1), evm.Argument(2), evm.Argument(3)),
			evm.Op(vm.EXTCODECOPY, pancakePoolCode, keySize, 0, size),
			evm.Returns(evm.Op(vm.CREATE2, 0, keySize, size, evm.Op(vm.KECCAK256, 0, keySize)))),
		evm.Revert(),
	)
}

// tellerCode calls a v3 pool for those who use no periphery, and pays what the pool then asks for with new tokens.
// Every callback is (owed0, owed1, data), and data is (token0, token1, more0, more1).
func tellerCode() evm.Code {
	call := func(contract evm.Code, offset, size any) evm.Code {
		return evm.When(evm.Op(vm.ISZERO, evm.Op(vm.CALL, evm.Op(vm.GAS), contract, 0, offset, size, 0, 0)), evm.Revert())
	}
	pay := func(i int) evm.Code {
		amount := evm.Op(vm.ADD, evm.Argument(i), evm.Argument(6+i))
		return slices.Concat(evm.InMemory(evm.Selector("mint(address,uint256)"), evm.Op(vm.CALLER), amount),
			call(evm.Argument(4+i), evm.WordSize-4, 4+2*evm.WordSize))
	}
	return slices.Concat(
		evm.Function("forward(address,bytes)", evm.Op(vm.CALLDATACOPY, 0, 4+3*evm.WordSize, evm.Argument(2)),
			call(evm.Argument(0), 0, evm.Argument(2)), evm.Op(vm.STOP)),
		pay(0), pay(1),
	)
}
