package ingest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

func TestStrataCoverTheBlocksOnceAndSetTheEndsApart(t *testing.T) {
	for _, blocks := range []chain.Ranges{
		{chain.Block(7)}, {{From: 0, To: 1}}, {{From: 0, To: 299}}, {{From: 5, To: 20_000_000}}, {{From: 10, To: 5000}, {From: 9000, To: 9064}},
	} {
		all := strata(blocks, SampleSize)
		var total uint64
		for _, r := range all {
			total += r.Len()
		}
		assert.Equal(t, blocks, chain.RangesOf(all...))
		assert.Equal(t, blocks.Len(), total)
		assert.InDelta(t, min(blocks.Len(), SampleSize), len(all), 6)
		for _, r := range blocks {
			assert.Subset(t, all, []chain.Range{chain.Block(r.From), chain.Block(r.To)})
		}
	}
}

func TestASpanLongerThanTheSampleGetsAllOfIt(t *testing.T) {
	for _, length := range []uint64{301, 450, 601, 1000} {
		assert.InDelta(t, SampleSize, len(strata(chain.Ranges{{From: 1, To: length}}, SampleSize)), 2, "%d blocks", length)
	}
}
