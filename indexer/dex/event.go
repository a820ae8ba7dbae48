package dex

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Kind is what an event does to a pool.
type Kind uint8

// The kinds. Modify stands for Mint, Burn and ModifyLiquidity.
const (
	Initialize Kind = iota + 1
	Swap
	Modify
	Collect
)

func topic(signature string) chain.Hash { return crypto.Keccak256Hash([]byte(signature)) }

var (
	initializeV3 = topic("Initialize(uint160,int24)")
	swapV3       = topic("Swap(address,address,int256,int256,uint160,uint128,int24)")
	swapPancake  = topic("Swap(address,address,int256,int256,uint160,uint128,int24,uint128,uint128)")
	mintV3       = topic("Mint(address,address,int24,int24,uint128,uint256,uint256)")
	burnV3       = topic("Burn(address,int24,int24,uint128,uint256,uint256)")
	collectV3    = topic("Collect(address,address,int24,int24,uint128,uint128)")
	initializeV4 = topic("Initialize(bytes32,address,address,uint24,int24,address,uint160,int24)")
	swapV4       = topic("Swap(bytes32,address,int128,int128,uint160,uint128,int24,uint24)")
	modifyV4     = topic("ModifyLiquidity(bytes32,address,int24,int24,int256,bytes32)")
)

// Event is a pool's log in terms that are the same for all protocols.
type Event struct {
	Kind         Kind
	Pool         ID
	Block, Index uint64
	TxIndex      uint32
	// Time is the block's, or 0 where the log came without.
	Time   uint64
	TxHash chain.Hash

	// Amounts are positive into the pool. A Burn's are negative, though they leave only with a Collect.
	// ModifyLiquidity and Initialize have none.
	Amounts [2]*big.Int
	// SqrtPrice and Tick are those after a Swap or an Initialize.
	SqrtPrice *big.Int
	Tick      int32
	// Liquidity is what is in range after a Swap, or what a Modify adds, which may be negative.
	Liquidity *big.Int
	// Fee is what a swap on Uniswap v4 was charged, in millionths.
	Fee uint32

	// Owner, Range and Salt name the position of a Modify or a Collect. The owner is most often a position manager,
	// and on Uniswap v4 that one's salt is the NFT's id.
	Owner chain.Address
	Range Range
	Salt  chain.Hash
}

// Compare orders events as the chain does.
func Compare(a, b Event) int {
	return cmp.Or(cmp.Compare(a.Block, b.Block), cmp.Compare(a.TxIndex, b.TxIndex), cmp.Compare(a.Index, b.Index))
}

// words is ABI-encoded data.
type words []byte

func (w words) at(i int) []byte         { return w[32*i : 32*i+32] }
func (w words) unsigned(i int) *big.Int { return new(big.Int).SetBytes(w.at(i)) }
func (w words) signed(i int) *big.Int   { return signed(w.at(i)) }
func (w words) tick(i int) int32        { return tickOf(w.at(i)) }

func negated(x *big.Int) *big.Int { return x.Neg(x) }

func signed(raw []byte) *big.Int {
	x := new(big.Int).SetBytes(raw)
	if raw[0] >= 0x80 {
		x.Sub(x, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return x
}

// uint24 and tickOf read the last three bytes.
func uint24(raw []byte) uint32 {
	raw = raw[len(raw)-3:]
	return uint32(raw[0])<<16 | uint32(raw[1])<<8 | uint32(raw[2])
}

func tickOf(raw []byte) int32 { return int32(uint24(raw)<<8) >> 8 }

// Decode reports false for a log that is no pool's event. It does not check who emitted it.
func Decode(l *chain.Log) (Event, bool) {
	e := Event{Pool: IDOf(l.Address[:]), Block: l.BlockNumber, Index: l.Index, TxIndex: l.TxIndex, Time: l.BlockTime, TxHash: l.TxHash}
	w := words(l.Data)
	is := func(event chain.Hash, topics uint8, count int) bool {
		return l.Topic[0] == event && l.TopicCount == topics && len(w) >= 32*count
	}
	switch {
	case is(swapV3, 3, 5), is(swapPancake, 3, 7):
		e.Kind, e.Amounts = Swap, [2]*big.Int{w.signed(0), w.signed(1)}
		e.SqrtPrice, e.Liquidity, e.Tick = w.unsigned(2), w.unsigned(3), w.tick(4)
	case is(swapV4, 3, 6): // its amounts are the swapper's
		e.Kind, e.Pool, e.Amounts = Swap, ID(l.Topic[1]), [2]*big.Int{negated(w.signed(0)), negated(w.signed(1))}
		e.SqrtPrice, e.Liquidity, e.Tick, e.Fee = w.unsigned(2), w.unsigned(3), w.tick(4), uint24(w.at(5))
	case is(initializeV3, 1, 2):
		e.Kind, e.SqrtPrice, e.Tick = Initialize, w.unsigned(0), w.tick(1)
	case is(initializeV4, 4, 5):
		e.Kind, e.Pool, e.SqrtPrice, e.Tick = Initialize, ID(l.Topic[1]), w.unsigned(3), w.tick(4)
	case is(modifyV4, 3, 4):
		e.Kind, e.Pool, e.Owner = Modify, ID(l.Topic[1]), chain.Address(l.Topic[2][12:])
		e.Range, e.Liquidity, e.Salt = Range{w.tick(0), w.tick(1)}, w.signed(2), chain.Hash(w.at(3))
	case is(mintV3, 4, 4):
		e.Kind, e.Liquidity, e.Amounts = Modify, w.unsigned(1), [2]*big.Int{w.unsigned(2), w.unsigned(3)}
	case is(burnV3, 4, 3):
		e.Kind, e.Liquidity, e.Amounts = Modify, negated(w.unsigned(0)), [2]*big.Int{negated(w.unsigned(1)), negated(w.unsigned(2))}
	case is(collectV3, 4, 3):
		e.Kind, e.Amounts = Collect, [2]*big.Int{negated(w.unsigned(1)), negated(w.unsigned(2))}
	default:
		return e, false
	}
	if e.Kind != Initialize && l.TopicCount == 4 {
		e.Owner, e.Range = chain.Address(l.Topic[1][12:]), Range{tickOf(l.Topic[2][:]), tickOf(l.Topic[3][:])}
	}
	return e, true
}

// filterLength is the most addresses or pool ids in a filter, which all providers take.
const filterLength = 100

// PriceFilters select the events that set the pools' prices: Swap and Initialize.
func PriceFilters(pools []*Pool) (filters []chain.Filter) {
	var addresses []chain.Address
	var ids []chain.Hash
	var manager []chain.Address
	for _, p := range pools {
		if p.IsV4() {
			ids, manager = append(ids, chain.Hash(p.ID)), []chain.Address{p.Address}
		} else {
			addresses = append(addresses, p.Address)
		}
	}
	for part := range slices.Chunk(chain.Sorted(addresses), filterLength) {
		filters = append(filters, chain.Filter{Addresses: part, Topics: [4][]chain.Hash{chain.Sorted([]chain.Hash{initializeV3, swapV3, swapPancake})}})
	}
	for part := range slices.Chunk(chain.Sorted(ids), filterLength) {
		filters = append(filters, chain.Filter{Addresses: manager, Topics: [4][]chain.Hash{chain.Sorted([]chain.Hash{initializeV4, swapV4}), part}})
	}
	return filters
}

// ModifyFilter selects the ModifyLiquidity of all a PoolManager's pools.
func ModifyFilter(manager chain.Address) chain.Filter {
	return chain.Filter{Addresses: []chain.Address{manager}, Topics: [4][]chain.Hash{{modifyV4}}}
}
