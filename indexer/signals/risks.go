package signals

import (
	"context"
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// priceHours is how old a close may be that says what a pool holds and what its tokens are worth.
const priceHours = 3

// risk is a kind that both the minute check and its hourly backstop judge.
type risk interface {
	// baselines returns those of a pool's rows that a reading at a time is judged against. Without any, it is not.
	baselines(p *dex.Pool, rows []*dex.Bucket, at time.Time) []*dex.Bucket
	// judge returns the figures of a reading that shows the risk, or nil. The rows end with the newest.
	judge(p *dex.Pool, rows []*dex.Bucket, r reading) finding
	backstop() Rule
}

// finding is a risk's figures at one reading.
type finding interface {
	// confirms reports whether an earlier finding was of the same event, and takes note of that one.
	confirms(first finding) bool
	setBlocks(first, second uint64)
}

// readAt is the part of the figures that only the minute check has.
type readAt struct {
	FirstBlock uint64 `json:"first_block,omitempty"`
	Block      uint64 `json:"block,omitempty"`
}

func (r *readAt) setBlocks(first, second uint64) { r.FirstBlock, r.Block = first, second }

// reading is a pool at a block or at an hour's close, in smallest units.
type reading struct {
	at       time.Time
	ratio    float64
	balances [2]float64
}

func endOf(row *dex.Bucket) time.Time { return row.Start.Add(time.Hour) }

func closeOf(row *dex.Bucket) reading {
	return reading{endOf(row), row.CloseRatio, [2]float64{dex.Float(row.Balances[0]), dex.Float(row.Balances[1])}}
}

func weighed(row *dex.Bucket) bool {
	return row.FeeExact && row.Balances[0] != nil && row.Balances[1] != nil
}

// closesAbove returns the exact rows that ended in the hours up to a time, and held a floor.
func closesAbove(rows []*dex.Bucket, at time.Time, hours int32, floor float64) []*dex.Bucket {
	return slices.DeleteFunc(slices.Clone(rows), func(row *dex.Bucket) bool {
		age := at.Sub(endOf(row))
		return age < 0 || age > time.Duration(hours)*time.Hour || !weighed(row) || row.ValueLocked < floor
	})
}

// risksOf returns the kinds that are switched on, of a spec that Check has passed.
func risksOf(spec *v1alpha1.Signals, p *plan.Plan) (risks []risk) {
	if !spec.LiquidityPull.Disabled {
		risks = append(risks, pull{&spec.LiquidityPull})
	}
	if d, err := newDepeg(&spec.Depeg, p.Pools); err == nil && !spec.Depeg.Disabled {
		risks = append(risks, d)
	}
	return risks
}

// backstops returns the hourly rules of liquidity_pull and depeg, unless they are disabled.
func backstops(spec *v1alpha1.Signals, p *plan.Plan) (rules []Rule) {
	for _, r := range risksOf(spec, p) {
		rules = append(rules, r.backstop())
	}
	return rules
}

// judgeClose judges the close of the last of some hours.
func judgeClose(r risk, p *dex.Pool, hours []*dex.Bucket) finding {
	if len(hours) == 0 || !weighed(hours[len(hours)-1]) {
		return nil
	}
	return r.judge(p, hours, closeOf(hours[len(hours)-1]))
}

// recentRows returns the archive's rows that ended in the hours up to a time, or after it.
func recentRows(ctx context.Context, db pools.DB, at time.Time, hours int32, until time.Time, only ...dex.ID) (map[dex.ID][]*dex.Bucket, error) {
	return db.Archive(ctx, at.Add(-time.Duration(hours+1)*time.Hour), until, only...)
}
