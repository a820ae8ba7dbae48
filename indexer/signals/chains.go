package signals

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// delayedAfter is well beyond the time that finality takes on Ethereum and its L2s.
const delayedAfter = 45 * time.Minute

// Chain is how a member of a group stands.
type Chain struct {
	ID       int64  `json:"chain"`
	Resource string `json:"resource"`
	// State is Synced or Delayed.
	State string `json:"state"`
	// Lag is the seconds since the end of the first hour that the archive lacks. These three are nil until it has begun.
	Lag      *int64     `json:"lag_seconds"`
	Archived *time.Time `json:"archived_until"`
	Judged   *time.Time `json:"judged_until"`
}

// Chains returns the members of a schema's group. The reader judges their state, since one that has died cannot.
func Chains(ctx context.Context, db *query.DB, now time.Time) (chains []Chain, err error) {
	err = db.Read(ctx, func(s *query.Snapshot) error {
		rows, _ := s.Query(ctx, s.SQL(`SELECT chain, resource, archived_until, judged_until FROM @.signal_chains ORDER BY chain, resource`))
		chains, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (Chain, error) {
			c := Chain{State: "Delayed"}
			if err := row.Scan(&c.ID, &c.Resource, &c.Archived, &c.Judged); err != nil || c.Archived == nil {
				return c, err
			}
			lag := max(0, now.Sub(c.Archived.Add(time.Hour)))
			if c.Lag, c.Archived, c.Judged = new(int64(lag.Seconds())), new(c.Archived.UTC()), new(c.Judged.UTC()); lag <= delayedAfter {
				c.State = "Synced"
			}
			return c, nil
		})
		return err
	})
	return chains, err
}
