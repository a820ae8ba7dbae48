package dex

import (
	"math"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	ethmath "github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// The places of a Uniswap v4 pool's mappings, after its first slot, and that of all pools in the PoolManager.
const ticksPlace, bitmapPlace, poolsPlace = 4, 5, 6

var (
	callSlot0     = Calldata("slot0()")
	callLiquidity = Calldata("liquidity()")
	callFeeGrowth = [2][]byte{Calldata("feeGrowthGlobal0X128()"), Calldata("feeGrowthGlobal1X128()")}
)

func word(n int64) chain.Hash { return chain.Hash(ethmath.U256Bytes(big.NewInt(n))) }

func number(raw []byte) *big.Int {
	if raw == nil {
		return nil
	}
	return new(big.Int).SetBytes(raw)
}

func (p *Pool) slot(place int64) chain.Hash {
	first := number(crypto.Keccak256(p.ID[:], word(poolsPlace).Bytes()))
	return common.BigToHash(first.Add(first, big.NewInt(place)))
}

// slots reads slot0, both fee counters and the liquidity of a pool on Uniswap v4.
func (p *Pool) slots() *Read {
	return &Read{To: p.Address, Data: Calldata("extsload(bytes32,uint256)", p.slot(0), word(4)), Offset: 64, Length: 128}
}

func unborn() *State {
	zero := new(big.Int)
	return &State{SqrtPrice: zero, Liquidity: zero, FeeGrowth: [2]*big.Int{zero, zero}}
}

// StateReads returns the reads of a pool's state, and a function that makes it of their results, or nil if they failed.
// On Uniswap v4 it has no balances, which take the ticks.
func (p *Pool) StateReads() ([]*Read, func() *State) {
	if p.IsV4() {
		slots := p.slots()
		return []*Read{slots}, func() *State {
			switch w := words(slots.Result); {
			case slots.Short:
				return unborn()
			case w == nil:
				return nil
			default:
				return &State{SqrtPrice: number(w[12:32]), Tick: tickOf(w[:12]), FeeGrowth: [2]*big.Int{w.unsigned(1), w.unsigned(2)}, Liquidity: w.unsigned(3)}
			}
		}
	}
	slot0 := &Read{To: p.Address, Data: callSlot0, Offset: 12, Length: 52}
	liquidity := &Read{To: p.Address, Data: callLiquidity, Offset: 16, Length: 16}
	var growth, balances [2]*Read
	for side, token := range p.Tokens {
		growth[side] = &Read{To: p.Address, Data: callFeeGrowth[side], Length: 32}
		balances[side] = &Read{To: token.Address, Data: Calldata("balanceOf(address)", chain.Hash(p.ID)), Length: 32}
	}
	return []*Read{slot0, liquidity, growth[0], growth[1], balances[0], balances[1]}, func() *State {
		if slot0.Short {
			return unborn()
		}
		if slot0.Result == nil || liquidity.Result == nil || growth[0].Result == nil || growth[1].Result == nil {
			return nil
		}
		return &State{
			SqrtPrice: number(slot0.Result[:20]), Tick: tickOf(slot0.Result), Liquidity: number(liquidity.Result),
			FeeGrowth: [2]*big.Int{number(growth[0].Result), number(growth[1].Result)},
			Balances:  [2]*big.Int{number(balances[0].Result), number(balances[1].Result)},
		}
	}
}

// Reserves returns what the liquidity in range would hold if it were spread over the full range.
func (s *State) Reserves() [2]*big.Int {
	root := math.Sqrt(s.Ratio())
	return [2]*big.Int{integer(Float(s.Liquidity) / root), integer(Float(s.Liquidity) * root)}
}

// At returns the state with another price.
func (s State) At(ratio float64) *State {
	s.SqrtPrice = integer(math.Ldexp(math.Sqrt(ratio), 96))
	return &s
}

// Slot is a word of a PoolManager's storage: one of a pool's bitmap of ticks, or a tick's liquidity.
type Slot struct {
	Pool  *Pool
	Value chain.Hash

	index int32
	key   chain.Hash
}

func (p *Pool) entry(mapping chain.Hash, index int32) *Slot {
	return &Slot{Pool: p, index: index, key: crypto.Keccak256Hash(word(int64(index)).Bytes(), mapping[:])}
}

// Bitmap returns the words that say which of the pool's ticks are initialized: 6,932 divided by its spacing.
func (p *Pool) Bitmap() (slots []*Slot) {
	mapping, limit := p.slot(bitmapPlace), MaxTick/p.TickSpacing
	for index := -limit >> 8; index <= limit>>8; index++ {
		slots = append(slots, p.entry(mapping, index))
	}
	return slots
}

// Marked returns the ticks that a word of the bitmap marks.
func (s *Slot) Marked() (slots []*Slot) {
	if s.Value == (chain.Hash{}) {
		return nil
	}
	mapping, bits := s.Pool.slot(ticksPlace), s.Value.Big()
	for bit := range bits.BitLen() {
		if bits.Bit(bit) == 1 {
			slots = append(slots, s.Pool.entry(mapping, (s.index<<8+int32(bit))*s.Pool.TickSpacing))
		}
	}
	return slots
}

// Take enters a slot that Marked returned.
func (t Ticks) Take(s *Slot) { t[s.index] = signed(s.Value[:16]) }

// SlotsCalldata asks a PoolManager for slots.
func SlotsCalldata(slots []*Slot) []byte {
	arguments := []chain.Hash{word(32), word(int64(len(slots)))}
	for _, s := range slots {
		arguments = append(arguments, s.key)
	}
	return Calldata("extsload(bytes32[])", arguments...)
}

// TakeSlots hands the slots their values, and reports whether the output has them.
func TakeSlots(slots []*Slot, output []byte) bool {
	if len(output) != 32*(2+len(slots)) {
		return false
	}
	for i, s := range slots {
		s.Value = chain.Hash(words(output).at(2 + i))
	}
	return true
}
