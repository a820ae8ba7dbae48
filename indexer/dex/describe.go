package dex

import (
	"encoding/binary"
	"strings"
	"unicode"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
)

// No more digits than these fit in a balance.
const mostDecimals = 77

// Describe returns the reads that tell what is fixed about a pool, and a function that takes their results and reports
// whether it is one. A pool on Uniswap v4 must have its key already.
func (p *Pool) Describe() ([]*Read, func() bool) {
	if p.IsV4() {
		slots := p.slots()
		return []*Read{slots}, func() bool {
			if slots.Result == nil {
				return false
			}
			fee, protocol := float64(uint24(slots.Result[:6])), uint24(slots.Result[:9])
			for side := range p.ProtocolShare {
				if taken := float64(protocol >> (12 * side) & 0xfff); p.Fee == dynamicFee {
					p.ProtocolShare[side] = taken / 1e6
				} else if taken > 0 { // before the providers' fee
					p.ProtocolShare[side] = taken / (taken + fee - taken*fee/1e6)
				}
			}
			return true
		}
	}
	read := func(function string) *Read { return &Read{To: p.Address, Data: Calldata(function), Length: 32} }
	token0, token1, fee, spacing := read("token0()"), read("token1()"), read("fee()"), read("tickSpacing()")
	protocol := &Read{To: p.Address, Data: callSlot0, Offset: 6*32 - 4, Length: 4}
	reads := []*Read{token0, token1, fee, spacing, protocol}
	return reads, func() bool {
		for _, r := range reads {
			if r.Result == nil {
				return false
			}
		}
		p.Tokens = [2]Token{{Address: chain.Address(token0.Result[12:])}, {Address: chain.Address(token1.Result[12:])}}
		p.Fee, p.TickSpacing = uint24(fee.Result), tickOf(spacing.Result)
		shares := binary.BigEndian.Uint32(protocol.Result)
		for side := range p.ProtocolShare {
			if p.Protocol == v1alpha1.PancakeSwapV3 {
				p.ProtocolShare[side] = float64(shares>>(16*side)&0xffff) / 1e4
			} else if divisor := shares >> (4 * side) & 0xf; divisor > 0 {
				p.ProtocolShare[side] = 1 / float64(divisor)
			}
		}
		return p.TickSpacing > 0 && p.TickSpacing <= MaxTick
	}
}

// Describe returns the reads of a token's symbol and decimals, and a function that takes their results.
func (t *Token) Describe() ([]*Read, func()) {
	if t.Address == (chain.Address{}) {
		return nil, func() { t.Symbol, t.Decimals = "native", 18 }
	}
	decimals := &Read{To: t.Address, Data: Calldata("decimals()"), Length: 32}
	text := &Read{To: t.Address, Data: Calldata("symbol()"), Offset: 64, Length: 32}
	fixed := &Read{To: t.Address, Data: text.Data, Length: 32} // some old tokens return a bytes32
	return []*Read{decimals, text, fixed}, func() {
		if t.Decimals = NoDecimals; decimals.Result != nil {
			if n := number(decimals.Result); n.IsUint64() && n.Uint64() <= mostDecimals {
				t.Decimals = int(n.Uint64())
			}
		}
		if text.Result == nil {
			text = fixed
		}
		t.Symbol = strings.TrimSpace(strings.Map(printable, string(text.Result)))
	}
}

func printable(r rune) rune {
	if r == unicode.ReplacementChar || !unicode.IsPrint(r) {
		return -1
	}
	return r
}
