package verify

import (
	"cmp"
	"slices"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Answer checks the logs that eth_getLogs returned for a filter and a range, and tidies them in place: they come
// back ordered by position and then content, without identical repeats. It cannot see that a log is missing.
func Answer(f *chain.Filter, r chain.Range, logs []chain.Log) ([]chain.Log, error) {
	tidy := isTidy(logs)
	if !tidy {
		sortLogs(logs)
	}
	for rest := logs; len(rest) > 0; {
		block := firstBlock(rest)
		if err := checkBlock(f, r, block); err != nil {
			return nil, err
		}
		rest = rest[len(block):]
	}
	if !tidy {
		logs = dropRepeats(logs)
	}
	return logs, nil
}

func firstBlock(sorted []chain.Log) []chain.Log {
	end := 1
	for end < len(sorted) && sorted[end].BlockNumber == sorted[0].BlockNumber {
		end++
	}
	return sorted[:end]
}

// checkBlock checks the logs of one block, and gives its time to those that came without.
func checkBlock(f *chain.Filter, r chain.Range, logs []chain.Log) error {
	number, hash := logs[0].BlockNumber, logs[0].BlockHash
	if !r.Has(number) {
		return malformed("a log of block %d, expected %s", number, r)
	}
	var time uint64
	for i := range logs {
		l := &logs[i]
		time = cmp.Or(time, l.BlockTime)
		switch {
		case !f.Matches(l):
			return malformed("log %d of block %d has address %s and topics %s, which were not asked for",
				l.Index, number, l.Address, l.Topics())
		case l.BlockHash != hash:
			return malformed("log %d of block %d has block hash %s, expected %s as in the logs before it",
				l.Index, number, l.BlockHash, hash)
		case l.BlockTime != 0 && l.BlockTime != time:
			return malformed("log %d of block %d has block time %d, expected %d as in the logs before it",
				l.Index, number, l.BlockTime, time)
		}
	}
	for i := range logs {
		logs[i].BlockTime = time
	}
	return nil
}

func compare(a, b *chain.Log) int {
	if order := a.ComparePosition(b); order != 0 {
		return order
	}
	return a.CompareContent(b)
}

// isTidy reports whether the logs are in order and free of repeats.
func isTidy(logs []chain.Log) bool {
	for i := 1; i < len(logs); i++ {
		if compare(&logs[i-1], &logs[i]) >= 0 {
			return false
		}
	}
	return true
}

func sortLogs(logs []chain.Log) {
	slices.SortFunc(logs, func(a, b chain.Log) int { return compare(&a, &b) })
}

func dropRepeats(sorted []chain.Log) []chain.Log {
	return slices.CompactFunc(sorted, func(a, b chain.Log) bool { return compare(&a, &b) == 0 })
}

// likelyCaps are the numbers that people put in a node's configuration. Smaller ones occur too often by chance.
var likelyCaps = []int{
	100, 200, 250, 256, 500, 512, 1000, 1024, 1500, 2000, 2048, 2500, 3000, 4000, 4096, 5000, 8192,
	10_000, 15_000, 16_384, 20_000, 25_000, 30_000, 32_768, 50_000, 65_536, 100_000, 150_000,
}

// LooksCapped reports whether an answer of so many logs may have been cut at a hidden limit.
func LooksCapped(count int) bool { return slices.Contains(likelyCaps, count) }
