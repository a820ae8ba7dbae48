package ingest

import (
	"cmp"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

const (
	// A job aims at this many bytes of JSON and this many logs.
	strideBytes, strideLogs = 3 << 20, 5200
	// The most blocks in a job by range, where logChunk is not set, and in one by block.
	maxRange, maxBlocks = 100_000, 200
)

// stride learns how many blocks to read at once.
type stride struct {
	blocks, limit uint64
	// density is bytes for each block.
	density float64
	// mostLogs is the longest answer so far, and logs how long one should be.
	mostLogs, logs int
	// crowds are the stretches that turned out to need narrower ranges than their neighbours.
	crowds []crowd
}

type crowd struct {
	chain.Range
	blocks uint64
}

type strideKey struct {
	contract *plan.Contract
	byBlock  bool
}

type strides map[strideKey]*stride

func (all *strides) of(c *plan.Contract, byBlock bool, config *Config) *stride {
	key := strideKey{c, byBlock}
	if *all == nil {
		*all = strides{}
	}
	if (*all)[key] == nil {
		s := &stride{blocks: cmp.Or(config.LogChunk, config.Preset.LogChunk), limit: cmp.Or(config.LogChunk, maxRange), logs: strideLogs}
		if byBlock {
			s.blocks, s.limit = 8, maxBlocks
		}
		(*all)[key] = s
	}
	return (*all)[key]
}

// at returns how many blocks to read from a block on.
func (s *stride) at(from uint64) uint64 {
	for _, c := range slices.Backward(s.crowds) {
		if c.Has(from) {
			return min(c.blocks, c.To-from+1)
		}
	}
	return min(s.blocks, s.limit)
}

// expect estimates the bytes of the next job in a range.
func (s *stride) expect(r chain.Range) int {
	return min(int(s.density*float64(min(r.Len(), s.at(r.From)))), strideBytes)
}

// failed narrows the next ranges, since their size may be the cause of any failure, whatever the endpoint makes of it.
func (s *stride) failed(planned chain.Range) {
	s.blocks, s.crowds = min(s.blocks, max(planned.Len()/4, 1)), nil
}

func (s *stride) learn(planned, got chain.Range, bytes, logs int, crowded bool) {
	s.mostLogs = max(s.mostLogs, logs)
	if crowded {
		s.logs = min(max(s.mostLogs*3/4, 100), strideLogs)
	} else {
		s.logs = min(s.logs+1+s.logs/100, strideLogs)
	}
	s.density = float64(bytes) / float64(got.Len())
	growth := min(float64(strideBytes)/float64(bytes+1), float64(s.logs)/float64(logs+1))
	fitting := max(uint64(min(growth*float64(got.Len()), maxRange)), 1)
	s.blocks = min(fitting, max(s.blocks, 4*got.Len()))
	if crowded && got.To < planned.To {
		s.crowds = append(s.crowds[max(0, len(s.crowds)-DefaultConcurrency):], crowd{chain.Range{From: got.To + 1, To: planned.To}, min(fitting, 2*got.Len()+16)})
	}
}
