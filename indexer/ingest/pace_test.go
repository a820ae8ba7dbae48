package ingest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

func TestAFastChainIsPolledWithUnderFiveCallsASecond(t *testing.T) {
	for _, id := range []uint64{4663, 31337} {
		config := Config{Preset: chain.PresetFor(id)}
		assert.Less(t, (1+callsPerRange)/config.pollIntervalAt(100*time.Millisecond).Seconds(), 4.5)
	}
}

func TestAWebSocketOnAFastChainIsPacedByTheHeadDepth(t *testing.T) {
	for depth, want := range map[uint64]time.Duration{0: fastStep, 5: 250 * time.Millisecond, 50: fastPoll} {
		config := Config{Preset: chain.PresetFor(4663), HeadDepth: depth}
		assert.Equal(t, want, config.stepIntervalAt(100*time.Millisecond))
	}
}
