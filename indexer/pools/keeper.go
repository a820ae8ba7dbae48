// Package pools keeps hourly figures of liquidity pools: the archive from final blocks, snapshots of the hours since,
// and the evaluator that judges each hour once.
package pools

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/metrics"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// Judge is called once for each hour, in order, inside the transaction that stores the hour's metrics and moves
// opp_cursor. After an error nothing is stored, and the hour is judged again.
type Judge func(ctx context.Context, tx DB, v *View) error

// Config is what a Keeper works with.
type Config struct {
	ChainID uint64
	Schema  string
	Store   *store.Store
	// Reader reads the chain.
	Reader *Reader
	// Now is the clock against which the chain's freshness is judged.
	Now     func() time.Time
	Metrics *metrics.Metrics
	Log     *slog.Logger
}

// Keeper keeps the pools of one applied plan. It is used once.
type Keeper struct {
	Config
	// DB is for reads.
	DB DB
}

// Progress is how far the keeper has got. All of its times are the chain's, and zero until they are known.
type Progress struct {
	// Top is the block headDepth behind the tip, as far as the follower has got. It has a number, a hash and a time.
	Top chain.Header
	// Archived is the end of the hours that the archive has without a gap, and Judged that of the last judged one.
	Archived, Judged time.Time
	// Pools are those that are tracked.
	Pools []*dex.Pool
	// Outdated is closed when any of this changes.
	Outdated <-chan struct{}
}

// New prepares to keep the pools of the store's plan.
func New(config Config) *Keeper {
	return &Keeper{Config: config, DB: Open(config.Store, config.Schema)}
}

// Progress returns how far the keeper has got.
func (k *Keeper) Progress() Progress { return Progress{} }

// Fresh reports whether something that was true at a time of the chain may still be sent: neither that time nor the
// archive is more than 2 hours behind the later of the top block and the clock.
func (k *Keeper) Fresh(asOf time.Time) bool { return false }

// Run works until the context ends or, once indexed is closed, until it has caught up. Faults are retried and reported.
func (k *Keeper) Run(ctx context.Context, judge Judge, indexed <-chan struct{}) error { return nil }

// Reader reads pools from the chain. It is safe for concurrent use.
type Reader struct{ Endpoints *fetch.Pool }

// NewReader makes no call. logChunk is the most blocks in one request for logs.
func NewReader(endpoints *fetch.Pool, pools *plan.Pools, preset chain.Preset, logChunk uint64) *Reader {
	return &Reader{endpoints}
}

var errUnfinished = errors.New("pools cannot be read yet")

// Call answers reads at a block, by hash and only while that is canonical, in one eth_call for several hundred.
func (r *Reader) Call(ctx context.Context, at chain.Header, reads []*dex.Read) error {
	return errUnfinished
}

// States reads pools at a block, by hash and only while that is canonical. It takes a call for about 120 pools, and
// walks the ticks of those on Uniswap v4.
func (r *Reader) States(ctx context.Context, at chain.Header, pools []*dex.Pool) (dex.States, error) {
	return nil, errUnfinished
}

// Follow is States for frequent use: it brings the ticks of its last reading up to date from the logs since, in three calls.
func (r *Reader) Follow(ctx context.Context, at chain.Header, pools []*dex.Pool) (dex.States, error) {
	return nil, errUnfinished
}

// Prices values tokens at a reading.
func (r *Reader) Prices(pools []*dex.Pool, states dex.States) dex.Prices { return nil }

// Boundary returns the last block stamped before a time, which top must not be.
func (r *Reader) Boundary(ctx context.Context, t time.Time, top chain.Header) (chain.Header, error) {
	return top, errUnfinished
}

// Capture is a span of time, taken whole.
type Capture struct {
	// Open is the last block before it, and Close its own last. They are the same if it has no block.
	Open, Close chain.Header
	Buckets     []*dex.Bucket
	Swaps       int
}

// Discarded is the error of a capture. Its reason is "incomplete" or "reorg".
type Discarded struct {
	Reason string
	Err    error
}

func (d *Discarded) Error() string { return d.Reason + ": " + d.Err.Error() }

// Capture takes any span that ended at or before top's time. It remembers the closing states, which open the next span.
func (r *Reader) Capture(ctx context.Context, from, to time.Time, top chain.Header, pools []*dex.Pool) (*Capture, error) {
	return nil, errUnfinished
}
