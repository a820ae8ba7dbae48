package chain

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/assert"
)

func TestPresetDefaults(t *testing.T) {
	unknown := PresetFor(31337)
	assert.Equal(t, Preset{ChainID: 31337, HeadDepth: 5, LogChunk: 500}, unknown)
	assert.False(t, unknown.Known())

	robinhood := PresetFor(4663)
	assert.Equal(t, [2]uint64{50, 5000}, [2]uint64{robinhood.HeadDepth, robinhood.LogChunk})
}

func TestPresetsAreOrderedAndCoherent(t *testing.T) {
	var previous uint64
	for _, p := range Presets() {
		assert.Greater(t, p.ChainID, previous)
		assert.True(t, p.Known(), p.ChainID)
		assert.True(t, p.FinalityDepth == 0 || p.FinalityDepth > p.HeadDepth, p.Name)
		previous = p.ChainID
	}
}

func TestPolygonStateSync(t *testing.T) {
	polygon := PresetFor(137)
	h := &Header{Number: 10_000_000, Hash: common.HexToHash("0x57d179b4ed2379580c46d9809c8918e28c4f1debea8e15013749694f37c14105")}
	tx := common.HexToHash("0x591ca00bf6b404e24e21732023abc0416673beff9586f37e61fb0f07ca560940")

	assert.True(t, polygon.IsSystemReceipt(h, &Receipt{TxHash: tx}))
	assert.True(t, polygon.IsSystemLog(&Log{BlockNumber: h.Number, BlockHash: h.Hash, TxHash: tx}))
	assert.False(t, polygon.IsSystemReceipt(h, &Receipt{TxHash: Hash{1}}))
	assert.False(t, PresetFor(1).IsSystemReceipt(h, &Receipt{TxHash: tx}))

	assert.True(t, polygon.MayHideLogs(80_084_784))
	assert.False(t, polygon.MayHideLogs(80_084_785), "not the start of a sprint")
	assert.False(t, polygon.MayHideLogs(80_084_800), "state sync has become a transaction")
}

func TestOtherSystemLogs(t *testing.T) {
	hyper := PresetFor(999)
	assert.True(t, hyper.IsSystemReceipt(&Header{}, &Receipt{}))
	assert.False(t, hyper.IsSystemReceipt(&Header{}, &Receipt{CumulativeGasUsed: 21_000}))
	for id, want := range map[uint64]bool{999: true, 324: true, 1329: true, 1: false, 31337: false} {
		assert.Equal(t, want, PresetFor(id).MayHideLogs(7), id)
	}
}
