package plan

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/decode"
)

// signalViews are the fixed views of signals.
var signalViews = []string{"signals", "signal_chains", "lp_position", "lp_wallet"}

const managersSuffix = "_nft"

// On Uniswap v4 the first is enough, since the pool's own event names the NFT.
var managerEvents = []string{
	"Transfer(address indexed from, address indexed to, uint256 indexed tokenId)",
	"IncreaseLiquidity(uint256 indexed tokenId, uint128 liquidity, uint256 amount0, uint256 amount1)",
	"DecreaseLiquidity(uint256 indexed tokenId, uint128 liquidity, uint256 amount0, uint256 amount1)",
	"Collect(uint256 indexed tokenId, address recipient, uint256 amount0, uint256 amount1)",
}

// knownManagers has the makers' position managers on some chains, by the factory or the PoolManager that they serve.
var knownManagers = []struct {
	chains        []int64
	core, manager string
}{
	{[]int64{1, 10, 137, 42161}, "0x1f98431c8ad98523631ae4a59f267346ea31f984", "0xc36442b4a4522e871399cd717abdd847ab11fe88"},
	{[]int64{56}, "0xdb1d10011ad0ff90774d0c6bb92e5c5c8b4461f7", "0x7b8a01b39d58278b5de7e48c8449c9f4f5170613"},
	{[]int64{4663}, "0x1f7d7550b1b028f7571e69a784071f0205fd2efa", "0x73991a25c818bf1f1128deaab1492d45638de0d3"},
	{[]int64{8453}, "0x33128a8fc17869897dce68ed026d694621f6fdfd", "0x03a520b32c04bf3beef7beb72e919cf822ed34f1"},

	{[]int64{1, 56, 8453, 42161}, "0x0bfbcf9fa4f9c56b0f40a671ad40e0805a091865", "0x46a15b0b27311cedf172ab29e4f4766fbe7f4364"},

	{[]int64{1}, "0x000000000004444c5dc75cb358380d2e3de08a90", "0xbd216513d74c8cf14cf4747e6aaa6420ff64ee9e"},
	{[]int64{10}, "0x9a13f98cb987694c9f086b1f5eb990eea8264ec3", "0x3c3ea4b57a46241e54610e5f022e5c45859a1017"},
	{[]int64{56}, "0x28e2ea090877bf75740558f6bfb36a5ffee9e9df", "0x7a4a5c919ae2541aed11041a1aeee68f1287f95b"},
	{[]int64{137}, "0x67366782805870060151383f4bbff9dab53e5cd6", "0x1ec2ebf4f37e7363fdfe3551602425af0b3ceef9"},
	{[]int64{4663}, "0x8366a39cc670b4001a1121b8f6a443a643e40951", "0x58daec3116aae6d93017baaea7749052e8a04fa7"},
	{[]int64{8453}, "0x498581ff718922c3f8e6a244956af099b2652b2b", "0x7c5f5a4bbd8fd63184577525326123b519429bdc"},
	{[]int64{42161}, "0x360e68faccca8ca495c1b759fd9eee466db9fb32", "0xd88f38f930b7952f2db2432cb002e7abbf3dd869"},
}

// Managers returns the contract with the logs of a DEX's position managers, or nil if smart_lp does not follow the DEX.
func (p *Plan) Managers(d *Dex) *Contract {
	if c := p.Contract(d.Name + managersSuffix); c != nil && c.Lookback > 0 { // and so none of the spec's own
		return c
	}
	return nil
}

// signalContracts returns the contracts that signals need beside the pools' own. One that starts at `latest` starts
// pools.history back, as those do.
func signalContracts(spec *v1alpha1.ChainIndexerSpec) (contracts []v1alpha1.Contract, err error) {
	if spec.Signals == nil || spec.Signals.SmartLP.Disabled {
		return nil, nil
	}
	managers := map[string][]string{}
	for _, m := range spec.Signals.SmartLP.PositionManagers {
		if !slices.ContainsFunc(spec.Pools.Dexes, func(d v1alpha1.Dex) bool { return d.Name == m.Dex }) {
			return nil, fmt.Errorf("there is no dex %q, which signals.smartLp.positionManagers names", m.Dex)
		}
		if _, err := decode.ParseAddress(m.Address); err != nil {
			return nil, fmt.Errorf("dex %s in signals.smartLp.positionManagers: %w", m.Dex, err)
		}
		managers[m.Dex] = append(managers[m.Dex], m.Address)
	}
	for _, d := range spec.Pools.Dexes {
		c := v1alpha1.Contract{
			Name: d.Name + managersSuffix, Addresses: managers[d.Name], ABI: v1alpha1.ABI{Signatures: managerEvents},
			StartBlock: intstr.FromString("latest"), Indexes: &[][]string{},
		}
		for _, known := range knownManagers {
			if slices.Contains(known.chains, spec.ChainID) && strings.EqualFold(known.core, d.Factory+d.PoolManager) {
				c.Addresses = append(c.Addresses, known.manager)
			}
		}
		if d.Protocol == v1alpha1.UniswapV4 {
			c.ABI.Signatures = managerEvents[:1]
		}
		if len(c.Addresses) > 0 {
			contracts = append(contracts, c)
		}
	}
	return contracts, nil
}
