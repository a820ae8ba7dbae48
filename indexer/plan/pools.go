package plan

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
)

const poolCreated = "PoolCreated(address indexed token0, address indexed token1, uint24 indexed fee, int24 tickSpacing, address pool)"

var pancakeEvents = []string{
	"Initialize(uint160 sqrtPriceX96, int24 tick)",
	"Mint(address sender, address indexed owner, int24 indexed tickLower, int24 indexed tickUpper, uint128 amount, uint256 amount0, uint256 amount1)",
	"Burn(address indexed owner, int24 indexed tickLower, int24 indexed tickUpper, uint128 amount, uint256 amount0, uint256 amount1)",
	"Collect(address indexed owner, address recipient, int24 indexed tickLower, int24 indexed tickUpper, uint128 amount0, uint128 amount1)",
	"Swap(address indexed sender, address indexed recipient, int256 amount0, int256 amount1, uint160 sqrtPriceX96, uint128 liquidity, " +
		"int24 tick, uint128 protocolFeesToken0, uint128 protocolFeesToken1)",
}

// Pools is spec.pools, checked.
type Pools struct {
	History     time.Duration
	Stablecoins []chain.Address
	Dexes       []*Dex
}

// Dex is a DEX of the spec, and the contracts that store its logs.
type Dex struct {
	Name     string
	Protocol v1alpha1.Protocol
	// Manager is the PoolManager of Uniswap v4.
	Manager chain.Address
	// Listed are pool ids, or addresses padded as topics are.
	Listed []chain.Hash
	// Open says that any other of its pools is tracked once it holds Floor dollars.
	Open  bool
	Floor float64
	// Events has the swaps and the liquidity events, from History back. Keys has Uniswap v4's Initialize, which alone
	// names a pool's tokens, from the DEX's start; it is nil for the other protocols.
	Events, Keys *Contract
}

// Stores reports whether the DEX's logs include those that an address emits.
func (d *Dex) Stores(address chain.Address, children *Children) bool {
	return d.Events.Stream.has(address, chain.Forever, children)
}

// Lists reports whether the spec names a pool.
func (d *Dex) Lists(pool chain.Hash) bool {
	_, found := slices.BinarySearchFunc(d.Listed, pool, chain.Hash.Cmp)
	return found
}

// Contracts returns those that the archive is built from.
func (p *Pools) Contracts() (all []*Contract) {
	for _, d := range p.Dexes {
		if all = append(all, d.Events); d.Keys != nil {
			all = append(all, d.Keys)
		}
	}
	return all
}

// Dex returns the DEX of that name, or nil.
func (p *Pools) Dex(name string) *Dex {
	if i := slices.IndexFunc(p.Dexes, func(d *Dex) bool { return d.Name == name }); i >= 0 {
		return p.Dexes[i]
	}
	return nil
}

func (b *builder) pools(spec *v1alpha1.ChainIndexerSpec) (*Pools, error) {
	if spec.Pools == nil {
		return nil, nil
	}
	p := &Pools{History: 48 * time.Hour}
	if spec.Pools.History != nil {
		p.History = spec.Pools.History.Duration
	}
	for _, text := range spec.Pools.Stablecoins {
		address, err := decode.ParseAddress(text)
		if err != nil {
			return nil, fmt.Errorf("stablecoins: %w", err)
		}
		p.Stablecoins = append(p.Stablecoins, address)
	}
	for i := range spec.Pools.Dexes {
		d, err := b.dex(&spec.Pools.Dexes[i], p)
		if err != nil {
			return nil, fmt.Errorf("dex %s: %w", spec.Pools.Dexes[i].Name, err)
		}
		p.Dexes = append(p.Dexes, d)
	}
	more, err := signalContracts(spec)
	for i := 0; i < len(more) && err == nil; i++ {
		_, err = b.derived(more[i], p.History)
	}
	return p, err
}

func (b *builder) dex(spec *v1alpha1.Dex, p *Pools) (d *Dex, err error) {
	d = &Dex{Name: spec.Name, Protocol: spec.Protocol, Open: spec.Factory != "" || len(spec.Pools) == 0, Floor: 100_000}
	if spec.MinValueLocked != nil {
		d.Floor = float64(*spec.MinValueLocked)
	}
	if d.Open && d.Floor > 0 && len(p.Stablecoins) == 0 {
		return nil, errors.New("minValueLocked is in dollars, which takes pools.stablecoins")
	}
	if d.Listed, err = parsePools(spec); err != nil {
		return nil, fmt.Errorf("pools: %w", err)
	}
	events := v1alpha1.Contract{Name: spec.Name, StartBlock: intstr.FromString("latest")}
	if spec.Protocol == v1alpha1.UniswapV4 {
		if d.Manager, err = decode.ParseAddress(spec.PoolManager); err != nil {
			return nil, fmt.Errorf("poolManager: %w", err)
		}
		events.Addresses, events.ABI.Standard = []string{spec.PoolManager}, "uniswap-v4-pool-manager"
		events.Events, events.Indexes = []string{"Swap", "ModifyLiquidity"}, &[][]string{{"id"}}
		if !d.Open {
			events.Where = []v1alpha1.Condition{{Arguments: []string{"id"}, In: spec.Pools}}
		}
		keys := events
		keys.Name, keys.Events, keys.StartBlock = spec.Name+"_keys", []string{"Initialize"}, intstr.FromInt32(spec.StartBlock)
		if d.Keys, err = b.derived(keys, 0); err != nil {
			return nil, err
		}
	} else {
		events.Addresses, events.ABI.Standard = spec.Pools, "uniswap-v3-pool"
		events.Events, events.Indexes = []string{"Initialize", "Swap", "Mint", "Burn", "Collect"}, &[][]string{{"contract_address"}}
		if spec.Protocol == v1alpha1.PancakeSwapV3 {
			events.ABI = v1alpha1.ABI{Signatures: pancakeEvents}
		}
		if d.Open {
			events.Factory = &v1alpha1.Factory{Address: spec.Factory, Event: poolCreated, Argument: "pool", StartBlock: new(int64(spec.StartBlock))}
		}
	}
	if d.Events, err = b.derived(events, p.History); err != nil {
		return nil, err
	}
	for _, other := range p.Dexes {
		if d.Keys != nil && other.Keys != nil { // a pool id does not say whose it is
			return nil, fmt.Errorf("dex %s is uniswap-v4 too, and there can be only one", other.Name)
		}
		if len(without(d.Listed, other.Listed)) < len(d.Listed) {
			return nil, fmt.Errorf("dex %s lists one of its pools too", other.Name)
		}
	}
	return d, nil
}

func parsePools(spec *v1alpha1.Dex) (ids []chain.Hash, err error) {
	for _, text := range spec.Pools {
		id, err := hexutil.Decode(text)
		if spec.Protocol != v1alpha1.UniswapV4 {
			_, err = decode.ParseAddress(text)
		} else if len(id) != common.HashLength {
			err = fmt.Errorf("%q is not a pool id, which is 0x and 64 hex digits", text)
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, common.BytesToHash(id))
	}
	return chain.Sorted(ids), nil
}

// derived adds a contract that the spec implies.
func (b *builder) derived(spec v1alpha1.Contract, lookback time.Duration) (*Contract, error) {
	if named(b.contracts, spec.Name) != nil {
		return nil, fmt.Errorf("it needs the name %s, which a contract has: rename one", spec.Name)
	}
	c, err := b.contract(&spec)
	if err != nil {
		return nil, err
	}
	if c.FromLatest {
		c.Lookback = lookback
	}
	b.contracts = append(b.contracts, c)
	return c, nil
}
