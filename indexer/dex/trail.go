package dex

import (
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

var (
	transferNFT = topic("Transfer(address,address,uint256)")
	increaseNFT = topic("IncreaseLiquidity(uint256,uint128,uint256,uint256)")
	decreaseNFT = topic("DecreaseLiquidity(uint256,uint128,uint256,uint256)")
	collectNFT  = topic("Collect(uint256,address,uint256,uint256)")
)

// Move is a pool's event with what a position manager has said about it.
type Move struct {
	Event
	// NFT says that Owner is a position manager, and Salt the NFT's id.
	NFT bool
	// Opens says that it adds the first liquidity of an NFT, or any of a position that has none. Wallet is then whoever
	// holds the NFT at the end of the transaction, or else Owner.
	Opens  bool
	Wallet chain.Address
	// Fleeting says that the same block takes out again all that it opens with.
	Fleeting bool
}

// PositionKey tells a position from all others that are open.
type PositionKey struct {
	Pool  ID
	Owner chain.Address
	Range Range
	Salt  chain.Hash
}

// Key names the position of a Modify or a Collect.
func (m *Move) Key() PositionKey { return PositionKey{m.Pool, m.Owner, m.Range, m.Salt} }

// Trail gathers the logs of some pools and of their position managers, in any order.
type Trail struct {
	Pools    map[ID]*Pool
	Managers []chain.Address
	// Swaps keeps the events that set prices too.
	Swaps bool

	steps []step
}

// step is a pool's event or, without a Pool, a manager's: a Modify or a Collect that names the NFT of the pool's event
// before it, or, without a Kind, a transfer to Wallet.
type step struct {
	Move
	mints bool
}

// Add ignores a log that is neither a pool's nor a manager's.
func (t *Trail) Add(l *chain.Log) {
	if e, ok := Decode(l); ok {
		if p := t.Pools[e.Pool]; p != nil && p.Address == l.Address && (t.Swaps || e.SqrtPrice == nil) {
			t.steps = append(t.steps, step{Move: Move{Event: e, NFT: p.IsV4() && slices.Contains(t.Managers, e.Owner)}})
		}
		return
	}
	s := step{Move: Move{Event: Event{Block: l.BlockNumber, TxIndex: l.TxIndex, Index: l.Index, Owner: l.Address, Salt: l.Topic[1]}}}
	switch event, w := l.Topic[0], words(l.Data); {
	case !slices.Contains(t.Managers, l.Address):
		return
	case event == transferNFT && l.TopicCount == 4:
		s.Salt, s.Wallet, s.mints = l.Topic[3], chain.Address(l.Topic[2][12:]), l.Topic[1] == chain.Hash{}
	case event == increaseNFT && len(w) >= 32:
		s.Kind, s.Liquidity = Modify, w.unsigned(0)
	case event == decreaseNFT && len(w) >= 32:
		s.Kind, s.Liquidity = Modify, negated(w.unsigned(0))
	case event == collectNFT:
		s.Kind = Collect
	default:
		return
	}
	t.steps = append(t.steps, s)
}

// Moves returns the pools' events in order, without those of a manager that belong to no NFT.
func (t *Trail) Moves() (moves []*Move) {
	slices.SortFunc(t.steps, func(a, b step) int { return Compare(a.Event, b.Event) })
	t.steps = slices.CompactFunc(t.steps, func(a, b step) bool { return Compare(a.Event, b.Event) == 0 })
	for rest := t.steps; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Block == rest[0].Block && rest[n].TxIndex == rest[0].TxIndex {
			n++
		}
		moves, rest = t.appendTransaction(moves, rest[:n]), rest[n:]
	}
	markFleeting(moves)
	return moves
}

func markFleeting(moves []*Move) {
	opened := map[PositionKey]*Move{}
	for _, m := range moves {
		if m.Opens {
			opened[m.Key()] = m
		} else if first := opened[m.Key()]; first != nil && m.Kind == Modify && m.Block == first.Block && m.Liquidity.CmpAbs(first.Liquidity) >= 0 {
			first.Fleeting = first.Fleeting || m.Liquidity.Sign() < 0
		}
	}
}

func (t *Trail) appendTransaction(moves []*Move, steps []step) []*Move {
	holders := nameNFTs(steps)
	for i := range steps {
		m := &steps[i].Move
		if m.Pool == (ID{}) || !m.NFT && slices.Contains(t.Managers, m.Owner) {
			continue
		}
		if moves = append(moves, m); m.Kind != Modify || m.Liquidity.Sign() <= 0 {
			continue
		}
		if m.Wallet = m.Owner; m.NFT {
			m.Wallet = holders[nft{m.Owner, m.Salt}]
			delete(holders, nft{m.Owner, m.Salt})
		}
		m.Opens = m.Wallet != chain.Address{}
	}
	return moves
}

type nft struct {
	manager chain.Address
	id      chain.Hash
}

// nameNFTs gives a transaction's events their NFTs, and returns who ends up with those that it mints.
func nameNFTs(steps []step) map[nft]chain.Address {
	holders := map[nft]chain.Address{}
	var unnamed *step
	for i := range steps {
		switch s := &steps[i]; {
		case s.Pool != ID{}:
			if s.Kind == Modify || s.Kind == Collect {
				unnamed = s
			}
		case s.Kind == 0:
			if _, minted := holders[nft{s.Owner, s.Salt}]; minted || s.mints {
				holders[nft{s.Owner, s.Salt}] = s.Wallet
			}
		case unnamed != nil && unnamed.Owner == s.Owner && unnamed.Kind == s.Kind && (s.Kind == Collect || unnamed.Liquidity.Cmp(s.Liquidity) == 0):
			unnamed.NFT, unnamed.Salt = true, s.Salt
			unnamed = nil
		}
	}
	return holders
}
