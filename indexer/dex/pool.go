// Package dex knows concentrated-liquidity pools: their events, their state, and the figures that follow from them.
// It does no I/O. Wherever there are two of something, they are for token0 and token1.
package dex

import (
	"math"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
)

// ID is a Uniswap v4 pool's id, or another pool's address padded as a topic is. pgx takes it for a bytea.
type ID chain.Hash

// IDOf returns the ID that has these 20 or 32 bytes.
func IDOf(raw []byte) ID { return ID(common.BytesToHash(raw)) }

// Bytes returns an address as 20 bytes, and an id as 32.
func (id ID) Bytes() []byte {
	if [12]byte(id[:]) == [12]byte{} {
		return id[12:]
	}
	return id[:]
}

func (id ID) String() string { return hexutil.Encode(id.Bytes()) }

// Cmp orders IDs.
func (id ID) Cmp(other ID) int { return chain.Hash(id).Cmp(chain.Hash(other)) }

// MarshalText returns hex.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText takes hex.
func (id *ID) UnmarshalText(text []byte) error {
	raw, err := hexutil.Decode(string(text))
	*id = IDOf(raw)
	return err
}

// BytesValue implements pgtype.BytesValuer.
func (id ID) BytesValue() ([]byte, error) { return id.Bytes(), nil }

// ScanBytes implements pgtype.BytesScanner.
func (id *ID) ScanBytes(raw []byte) error {
	*id = IDOf(raw)
	return nil
}

// NoDecimals stands for the decimals of a token that does not say. Its smallest unit then counts as a whole token.
const NoDecimals = -1

// Token is an ERC-20 token or, with the zero address, the chain's own coin. Symbol is the token's word, and may be a lie.
type Token struct {
	Address  chain.Address
	Symbol   string
	Decimals int
}

// Whole turns an amount in the token's smallest unit into whole tokens.
func (t Token) Whole(amount float64) float64 { return amount / math.Pow10(max(t.Decimals, 0)) }

// dynamicFee says that a hook sets the fee.
const dynamicFee = 0x800000

// Pool is what is fixed about a pool.
type Pool struct {
	ID       ID
	Dex      string
	Protocol v1alpha1.Protocol
	// Address emits its events: the pool itself, or the PoolManager.
	Address chain.Address
	Tokens  [2]Token
	// Fee is in millionths of a swap's input. On Uniswap v4 it may be dynamicFee.
	Fee         uint32
	TickSpacing int32
	Hooks       chain.Address
	// ProtocolShare is the part of the fee that providers did not get when the pool was first seen. No exact figure uses it.
	// Where the fee is dynamic, it is a part of the swap's input instead, which stays the same whatever the hook sets.
	ProtocolShare [2]float64
}

// IsV4 reports whether the pool lives in a PoolManager.
func (p *Pool) IsV4() bool { return p.Protocol == v1alpha1.UniswapV4 }

// feeOf returns a swap's fee in millionths of its input on one side, and the share of that which providers got.
func (p *Pool) feeOf(swap *Event, side int) (fee, providers float64) {
	if fee = float64(p.Fee); p.IsV4() {
		fee = float64(swap.Fee)
	}
	if p.Fee == dynamicFee {
		return fee, max(0, 1-p.ProtocolShare[side]*1e6/max(fee, 1))
	}
	return fee, 1 - p.ProtocolShare[side]
}

// Price turns a ratio of smallest units into whole token1 for a whole token0.
func (p *Pool) Price(ratio float64) float64 { return p.Tokens[1].Whole(ratio) / p.Tokens[0].Whole(1) }

// State is a pool after a block. Before its Initialize, all is zero.
type State struct {
	SqrtPrice *big.Int    `json:"p"` // Q64.96
	Tick      int32       `json:"t"`
	Liquidity *big.Int    `json:"l"` // in range
	FeeGrowth [2]*big.Int `json:"g"` // feeGrowthGlobal, Q128.128
	// Balances are nil where the token does not say. Those of Uniswap v4 follow from its ticks, and leave out unclaimed fees.
	Balances [2]*big.Int `json:"b"`
}

// States has an entry for each pool that could be read.
type States map[ID]*State

// Initialized reports whether the state was read, and has a price.
func (s *State) Initialized() bool { return s != nil && s.SqrtPrice.Sign() > 0 }

// Ratio is the price of token0 in token1, both in their smallest units.
func (s *State) Ratio() float64 { return ratioOf(s.SqrtPrice) }
