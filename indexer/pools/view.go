package pools

import (
	"context"
	"time"

	"github.com/chainindexer/chainindexer/indexer/dex"
)

// WindowHours is how long before an hour's end the tested positions were opened.
const WindowHours = 24

// Source is where an hour's rows come from.
type Source string

// The sources.
const (
	FromArchive Source = "archive"
	FromHead    Source = "head"
)

// View is all that an hour is judged on. Nothing in it is from after the hour's end.
type View struct {
	// Hour is the start, and AsOf the end.
	Hour, AsOf time.Time
	Source     Source
	// Windows has one for each pool that has a row for the hour, in the order of their ids.
	Windows []*Window
	// MaySend is set by the evaluator, unless the hour is history or the archive is too far behind.
	MaySend bool
}

// Window is a pool's last hours.
type Window struct {
	*dex.Pool
	// Hours are up to WindowHours in a row, and end with the view's.
	Hours []*dex.Bucket
	// Metrics has one for each of dex.Widths, or none while there are too few hours.
	Metrics []Metric
}

// Metric is a row of pool_metric. It must not feed a signal unless FeeExact.
type Metric struct {
	// Width is in basis points to either side.
	Width int
	dex.Result
}

// Last returns the view's own hour.
func (w *Window) Last() *dex.Bucket { return w.Hours[len(w.Hours)-1] }

// ArchiveView returns the view that the evaluator has of an hour when all its rows are the archive's.
func (db DB) ArchiveView(ctx context.Context, hour time.Time) (*View, error) {
	return db.view(ctx, hour, FromArchive)
}

// LatestView is ArchiveView, with snapshots for the hours that the archive lacks.
func (db DB) LatestView(ctx context.Context, hour time.Time) (*View, error) {
	return db.view(ctx, hour, FromHead)
}

func (db DB) view(ctx context.Context, hour time.Time, source Source) (*View, error) {
	v := &View{Hour: hour.UTC(), AsOf: hour.UTC().Add(time.Hour), Source: source}
	relation := `@._archive_rows`
	if source == FromHead {
		relation = allHours
	}
	rows, err := db.buckets(ctx, relation+` WHERE hour >= $1 AND hour <= $2`, v.AsOf.Add(-WindowHours*time.Hour), hour)
	if err != nil {
		return nil, err
	}
	pools, err := db.Pools(ctx)
	for _, p := range pools {
		hours := rows[p.ID]
		first := len(hours)
		for next := v.AsOf; first > 0 && hours[first-1].Start.Add(time.Hour).Equal(next); next = hours[first].Start {
			first--
		}
		if first < len(hours) {
			v.Windows = append(v.Windows, newWindow(p, hours[first:]))
		}
	}
	return v, err
}

func newWindow(p *dex.Pool, hours []*dex.Bucket) *Window {
	w := &Window{Pool: p, Hours: hours}
	if len(hours) == WindowHours {
		for _, width := range dex.Widths {
			w.Metrics = append(w.Metrics, Metric{width, dex.Backtest(p.RangeAround(hours[0].OpenTick, width), hours)})
		}
	}
	return w
}
