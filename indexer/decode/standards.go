package decode

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

type standard struct {
	extends   string
	events    []string
	functions string // the names that people mistake for events
}

var standards = map[string]standard{
	"erc20": {
		events: []string{
			"event Transfer(address indexed from, address indexed to, uint256 value)",
			"event Approval(address indexed owner, address indexed spender, uint256 value)",
		},
		functions: "transfer transferFrom approve allowance balanceOf totalSupply name symbol decimals permit mint burn",
	},
	"erc721": {
		events: []string{
			"event Transfer(address indexed from, address indexed to, uint256 indexed tokenId)",
			"event Approval(address indexed owner, address indexed approved, uint256 indexed tokenId)",
			"event ApprovalForAll(address indexed owner, address indexed operator, bool approved)",
		},
		functions: "transferFrom safeTransferFrom approve setApprovalForAll getApproved isApprovedForAll " +
			"balanceOf ownerOf tokenURI name symbol mint burn",
	},
	"erc1155": {
		events: []string{
			"event TransferSingle(address indexed operator, address indexed from, address indexed to, uint256 id, uint256 value)",
			"event TransferBatch(address indexed operator, address indexed from, address indexed to, uint256[] ids, uint256[] values)",
			"event ApprovalForAll(address indexed account, address indexed operator, bool approved)",
			"event URI(string value, uint256 indexed id)",
		},
		functions: "safeTransferFrom safeBatchTransferFrom setApprovalForAll isApprovedForAll balanceOf balanceOfBatch uri",
	},
	"erc4626": {
		extends: "erc20",
		events: []string{
			"event Deposit(address indexed sender, address indexed owner, uint256 assets, uint256 shares)",
			"event Withdraw(address indexed sender, address indexed receiver, address indexed owner, uint256 assets, uint256 shares)",
		},
		functions: "deposit withdraw redeem asset totalAssets convertToShares convertToAssets",
	},
	"uniswap-v2-pair": {
		extends: "erc20",
		events: []string{
			"event Mint(address indexed sender, uint256 amount0, uint256 amount1)",
			"event Burn(address indexed sender, uint256 amount0, uint256 amount1, address indexed to)",
			"event Swap(address indexed sender, uint256 amount0In, uint256 amount1In, uint256 amount0Out, uint256 amount1Out, " +
				"address indexed to)",
			"event Sync(uint112 reserve0, uint112 reserve1)",
		},
		functions: "swap sync skim getReserves token0 token1",
	},
	"uniswap-v2-factory": {
		// The contract leaves the last argument unnamed: it counts the pairs so far.
		events:    []string{"event PairCreated(address indexed token0, address indexed token1, address pair, uint256 pairCount)"},
		functions: "createPair getPair allPairs allPairsLength",
	},
	"uniswap-v3-pool": {
		events: []string{
			"event Initialize(uint160 sqrtPriceX96, int24 tick)",
			"event Mint(address sender, address indexed owner, int24 indexed tickLower, int24 indexed tickUpper, " +
				"uint128 amount, uint256 amount0, uint256 amount1)",
			"event Collect(address indexed owner, address recipient, int24 indexed tickLower, int24 indexed tickUpper, " +
				"uint128 amount0, uint128 amount1)",
			"event Burn(address indexed owner, int24 indexed tickLower, int24 indexed tickUpper, " +
				"uint128 amount, uint256 amount0, uint256 amount1)",
			"event Swap(address indexed sender, address indexed recipient, int256 amount0, int256 amount1, " +
				"uint160 sqrtPriceX96, uint128 liquidity, int24 tick)",
			"event Flash(address indexed sender, address indexed recipient, uint256 amount0, uint256 amount1, " +
				"uint256 paid0, uint256 paid1)",
			"event IncreaseObservationCardinalityNext(uint16 observationCardinalityNextOld, uint16 observationCardinalityNextNew)",
			"event SetFeeProtocol(uint8 feeProtocol0Old, uint8 feeProtocol1Old, uint8 feeProtocol0New, uint8 feeProtocol1New)",
			"event CollectProtocol(address indexed sender, address indexed recipient, uint128 amount0, uint128 amount1)",
		},
		functions: "initialize mint collect burn swap flash setFeeProtocol collectProtocol slot0 liquidity token0 token1",
	},
	"uniswap-v3-factory": {
		events: []string{
			"event PoolCreated(address indexed token0, address indexed token1, uint24 indexed fee, int24 tickSpacing, address pool)",
			"event FeeAmountEnabled(uint24 indexed fee, int24 indexed tickSpacing)",
			"event OwnerChanged(address indexed oldOwner, address indexed newOwner)",
		},
		functions: "createPool getPool enableFeeAmount setOwner",
	},
	"uniswap-v4-pool-manager": {
		events: []string{
			"event Initialize(bytes32 indexed id, address indexed currency0, address indexed currency1, uint24 fee, " +
				"int24 tickSpacing, address hooks, uint160 sqrtPriceX96, int24 tick)",
			"event ModifyLiquidity(bytes32 indexed id, address indexed sender, int24 tickLower, int24 tickUpper, " +
				"int256 liquidityDelta, bytes32 salt)",
			"event Swap(bytes32 indexed id, address indexed sender, int128 amount0, int128 amount1, " +
				"uint160 sqrtPriceX96, uint128 liquidity, int24 tick, uint24 fee)",
			"event Donate(bytes32 indexed id, address indexed sender, uint256 amount0, uint256 amount1)",
			"event ProtocolFeeUpdated(bytes32 indexed id, uint24 protocolFee)",
			"event ProtocolFeeControllerUpdated(address indexed protocolFeeController)",
			"event Transfer(address caller, address indexed from, address indexed to, uint256 indexed id, uint256 amount)",
			"event Approval(address indexed owner, address indexed spender, uint256 indexed id, uint256 amount)",
			"event OperatorSet(address indexed owner, address indexed operator, bool approved)",
			"event OwnershipTransferred(address indexed user, address indexed newOwner)",
		},
		functions: "initialize modifyLiquidity swap donate unlock settle take sync mint burn transfer transferFrom approve",
	},
}

// Standards lists the ABIs that are built in.
func Standards() []string { return slices.Sorted(maps.Keys(standards)) }

func (a *ABI) addStandard(name string) error {
	s, known := standards[name]
	if !known {
		return fmt.Errorf("unknown standard %s; the standards are %s", quote(name), strings.Join(Standards(), ", "))
	}
	if s.extends != "" {
		if err := a.addStandard(s.extends); err != nil {
			return err
		}
	}
	a.functions = append(a.functions, strings.Fields(s.functions)...)
	return a.addEvents(s.events)
}

func isStandardFunction(name string) bool {
	for _, s := range standards {
		if slices.Contains(strings.Fields(s.functions), name) {
			return true
		}
	}
	return false
}
