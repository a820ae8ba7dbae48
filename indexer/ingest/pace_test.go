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
