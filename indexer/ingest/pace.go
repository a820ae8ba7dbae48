package ingest

import (
	"cmp"
	"time"

	"github.com/chainindexer/chainindexer/indexer/fetch"
)

const (
	// fastPoll is the default on chains with blocks under a second, where it keeps a poll's five calls under five a second.
	fastPoll = 1200 * time.Millisecond
	// untimedPoll takes its place while logs come without times, which cost about three calls a second more.
	untimedPoll = 3 * time.Second
	// fastStep is the shortest that stepIntervalAt gets by default.
	fastStep = 150 * time.Millisecond
	// callsPerRange are a step's on such a chain: the logs between two headers, and receipts where the bloom casts doubt.
	callsPerRange = 4
	// callsPerBlock are a header and its receipts.
	callsPerBlock = 2
)

// A block time is 0 while it is unknown.
func isFast(blockTime time.Duration) bool { return blockTime > 0 && blockTime < time.Second }

func (c *Config) pollIntervalAt(blockTime time.Duration) time.Duration {
	switch {
	case c.PollInterval > 0:
		return c.PollInterval
	case !c.Preset.Known() && !isFast(blockTime): // its pace may change, as on a node that mines on demand
		return time.Second
	case blockTime < time.Second:
		return fastPoll
	}
	return min(max(blockTime/4, time.Second), 3*time.Second)
}

// stepIntervalAt is the least time between the steps that a WebSocket causes on a fast chain. Who keeps far back from
// the tip gains little from quick steps, and would pay for each.
func (c *Config) stepIntervalAt(blockTime time.Duration) time.Duration {
	return min(max(time.Duration(c.HeadDepth)*blockTime/2, fastStep), c.pollIntervalAt(blockTime))
}

// ReserveForHead keeps as much of each endpoint's budget from history as following the chain may cost.
func (c *Config) ReserveForHead(pool *fetch.Pool, blockTime time.Duration) {
	poll := c.pollIntervalAt(blockTime).Seconds()
	perSecond := (1 + 1.0/finalityPolls) / poll
	switch {
	case !isFast(blockTime) || !pool.TakesRanges():
		perSecond += callsPerBlock / cmp.Or(blockTime, time.Second).Seconds()
	case pool.HasSocket():
		perSecond += callsPerRange / max(c.stepIntervalAt(blockTime), blockTime).Seconds()
	default:
		perSecond += callsPerRange / poll
	}
	for _, budget := range pool.Budgets() {
		budget.Reserve(perSecond)
	}
}
