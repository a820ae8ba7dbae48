package chain

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/crypto"
)

const (
	defaultHeadDepth = 5
	defaultLogChunk  = 500

	// From the Madhugiri fork on, Polygon's state sync is a transaction like any other.
	polygonMadhugiri = 80_084_800
	// State sync happens in the first block of a sprint. Sprints have had 64 blocks and 16.
	polygonSprint = 16
)

// Preset is what is known of a chain before any endpoint is asked.
type Preset struct {
	ChainID   uint64
	Name      string        // empty for an unknown chain
	BlockTime time.Duration // 0 where unknown
	HeadDepth uint64
	LogChunk  uint64
	// FinalityDepth stands in for a missing finalized tag, and errs on the deep side. It is 0 where unknown.
	FinalityDepth uint64
	// UnusableRoots and UnusableBlooms mark header fields that do not follow from the block's receipts.
	UnusableRoots, UnusableBlooms bool
	// StrictPositions marks a chain that numbers the transactions and the logs of a block from 0 without
	// a gap, and whose logs all name their transaction. Any other position is then an endpoint's mistake.
	StrictPositions bool

	system systemLogs
}

// systemLogs is the way in which a chain emits logs that its headers do not show.
type systemLogs uint8

const (
	noSystemLogs     systemLogs = iota
	stateSyncLogs               // in a last receipt, whose hash derives from the block's
	gaslessLogs                 // in receipts that have used no gas
	unattributedLogs            // outside the listed transactions
)

var presets = []Preset{
	{ChainID: 1, Name: "Ethereum", BlockTime: 12 * time.Second, FinalityDepth: 128, StrictPositions: true},
	{ChainID: 10, Name: "OP Mainnet", BlockTime: 2 * time.Second, FinalityDepth: 1800, StrictPositions: true},
	{ChainID: 25, Name: "Cronos", FinalityDepth: 64, UnusableRoots: true, UnusableBlooms: true},
	{ChainID: 56, Name: "BNB Smart Chain", BlockTime: 450 * time.Millisecond, FinalityDepth: 1024, StrictPositions: true},
	{ChainID: 100, Name: "Gnosis", BlockTime: 5 * time.Second, FinalityDepth: 128},
	{ChainID: 137, Name: "Polygon PoS", BlockTime: 2 * time.Second, FinalityDepth: 512, system: stateSyncLogs},
	// Monad can show a block before it has executed it.
	{ChainID: 143, Name: "Monad", BlockTime: 400 * time.Millisecond, FinalityDepth: 64, UnusableBlooms: true},
	{ChainID: 314, Name: "Filecoin", BlockTime: 30 * time.Second, FinalityDepth: 900, UnusableRoots: true, UnusableBlooms: true},
	{
		ChainID: 324, Name: "zkSync Era", BlockTime: 200 * time.Millisecond, FinalityDepth: 54_000,
		UnusableRoots: true, UnusableBlooms: true, system: unattributedLogs,
	},
	{ChainID: 420, Name: "OP Goerli", BlockTime: 2 * time.Second, FinalityDepth: 1800, StrictPositions: true},
	{ChainID: 999, Name: "HyperEVM", BlockTime: time.Second, FinalityDepth: 64, system: gaslessLogs},
	{ChainID: 1329, Name: "Sei", FinalityDepth: 64, UnusableRoots: true, UnusableBlooms: true, system: unattributedLogs},
	{ChainID: 2201, Name: "Stable Testnet"},
	{
		ChainID: 4663, Name: "Robinhood Chain", BlockTime: 100 * time.Millisecond, FinalityDepth: 36_000,
		HeadDepth: 50, LogChunk: 5000, StrictPositions: true,
	},
	{ChainID: 8453, Name: "Base", BlockTime: 2 * time.Second, FinalityDepth: 1800, StrictPositions: true},
	// Positions in the blocks from before Nitro have not been checked.
	{ChainID: 42161, Name: "Arbitrum One", BlockTime: 250 * time.Millisecond, FinalityDepth: 14_400},
	{ChainID: 43114, Name: "Avalanche C-Chain", BlockTime: 1700 * time.Millisecond, FinalityDepth: 64},
	{
		ChainID: 46630, Name: "Robinhood Chain Testnet", BlockTime: 100 * time.Millisecond, FinalityDepth: 36_000,
		HeadDepth: 50, LogChunk: 5000, StrictPositions: true,
	},
	{ChainID: 57054, Name: "Sonic Blaze"},
	{ChainID: 84531, Name: "Base Goerli", BlockTime: 2 * time.Second, FinalityDepth: 1800, StrictPositions: true},
	{ChainID: 84532, Name: "Base Sepolia", BlockTime: 2 * time.Second, FinalityDepth: 1800, StrictPositions: true},
	{ChainID: 421614, Name: "Arbitrum Sepolia", BlockTime: 250 * time.Millisecond, FinalityDepth: 14_400, StrictPositions: true},
	{ChainID: 11155111, Name: "Sepolia", BlockTime: 12 * time.Second, FinalityDepth: 128, StrictPositions: true},
	{ChainID: 11155420, Name: "OP Sepolia", BlockTime: 2 * time.Second, FinalityDepth: 1800, StrictPositions: true},
}

// PresetFor returns the chain's preset, or the defaults for a chain that is not known.
func PresetFor(chainID uint64) Preset {
	p := Preset{ChainID: chainID}
	if i := slices.IndexFunc(presets, func(known Preset) bool { return known.ChainID == chainID }); i >= 0 {
		p = presets[i]
	}
	p.HeadDepth = cmp.Or(p.HeadDepth, defaultHeadDepth)
	p.LogChunk = cmp.Or(p.LogChunk, defaultLogChunk)
	return p
}

// Presets lists the known chains by id.
func Presets() []Preset {
	all := make([]Preset, len(presets))
	for i, p := range presets {
		all[i] = PresetFor(p.ChainID)
	}
	return all
}

// Known reports whether the chain has a preset of its own.
func (p Preset) Known() bool { return p.Name != "" }

// IsSystemLog reports whether the log is seen to lie outside its block's receipts root and bloom.
func (p Preset) IsSystemLog(l *Log) bool { return p.isStateSync(l.BlockNumber, l.BlockHash, l.TxHash) }

// HasUnmarkedSystemLogs reports whether only a receipt, and not the log itself, tells a system log from others.
func (p Preset) HasUnmarkedSystemLogs() bool { return p.system == gaslessLogs }

// IsSystemReceipt reports whether the receipt lies outside its block's receipts root and bloom.
func (p Preset) IsSystemReceipt(h *Header, r *Receipt) bool {
	return p.system == gaslessLogs && r.CumulativeGasUsed == 0 || p.isStateSync(h.Number, h.Hash, r.TxHash)
}

// MayHideLogs reports whether the block may hold logs that neither its bloom nor its list of transactions
// shows, so that it must not be skipped.
func (p Preset) MayHideLogs(number uint64) bool {
	if p.system == stateSyncLogs {
		return number < polygonMadhugiri && number%polygonSprint == 0
	}
	return p.system != noSystemLogs
}

func (p Preset) isStateSync(number uint64, block, tx Hash) bool {
	return p.system == stateSyncLogs && number < polygonMadhugiri &&
		tx == crypto.Keccak256Hash(binary.BigEndian.AppendUint64([]byte("matic-bor-receipt-"), number), block[:])
}
