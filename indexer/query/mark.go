package query

import (
	"context"
	"errors"
)

// ErrRestored refuses a cursor whose place in the change log this database does not have.
var ErrRestored = errors.New("the cursor is from before a restore of the database, from another indexer, or older than retention keeps: start again without it")

// Mark is an entry of the change log. A restored database gives the ids that it lost to other entries, and the
// stamp, which is random, tells those apart.
type Mark struct {
	ID    int64
	Stamp int32
}

// Check returns ErrRestored unless the snapshot follows on from the mark.
func (s *Snapshot) Check(ctx context.Context, mark Mark) error {
	if mark == s.Latest {
		return nil
	}
	var found bool
	err := s.QueryRow(ctx, s.SQL(`SELECT EXISTS (SELECT FROM @._changes WHERE id = $1 AND stamp = $2)`), mark.ID, mark.Stamp).Scan(&found)
	if err == nil && !found {
		return ErrRestored
	}
	return err
}
