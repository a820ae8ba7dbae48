package pools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// Status is the condition SignalsReady. It holds no secret and none of a provider's words.
type Status struct {
	Ready           bool
	Reason, Message string
}

type problem struct {
	Status
	logged time.Time
}

// quality counts, of the archive's last WindowHours, those that have rows and those that lacked their state and, of
// its last hour's rows, those that feed no signal and those with a token that does not say its balance.
type quality struct{ hours, estimatedHours, estimatedRows, unweighedRows int }

func (db DB) quality(ctx context.Context) (q quality, err error) {
	err = db.QueryRow(ctx, db.SQL(`
		WITH hours AS (SELECT * FROM @._archive_hours ORDER BY hour DESC LIMIT $1)
		SELECT (SELECT count(*) FROM hours, LATERAL (SELECT FROM @._archive_rows r WHERE r.hour = hours.hour LIMIT 1) AS one),
			(SELECT count(*) FROM hours WHERE NOT exact),
			count(*) FILTER (WHERE NOT fee_exact), count(*) FILTER (WHERE fee_exact AND (balance0 IS NULL OR balance1 IS NULL))
		FROM @._archive_rows WHERE hour = (SELECT max(hour) FROM hours)`), WindowHours).Scan(&q.hours, &q.estimatedHours, &q.estimatedRows, &q.unweighedRows)
	return q, err
}

// note records how a part's last attempt ended.
func (k *Keeper) note(part string, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err == nil {
		delete(k.problems, part)
		return
	}
	p, detail := k.problems[part], store.Describe(err)
	p.Reason, p.Message = "DatabaseError", part+": "+detail
	if failure, ok := errors.AsType[*fetch.Failure](err); ok {
		p.Reason, p.Message, detail = "ReadFailed", part+": "+failure.Summary(), err.Error()
	}
	if time.Since(p.logged) > 10*time.Second {
		p.logged = time.Now()
		k.Log.Warn("will try again", "part", "pools' "+part, "error", detail)
	}
	k.problems[part] = p
}

// Status says whether there are enough exact hours for signals, and else why not.
func (k *Keeper) Status() Status {
	if k.Amend != nil {
		return k.Amend(k.status())
	}
	return k.status()
}

func (k *Keeper) status() Status {
	k.mu.Lock()
	s, problems := k.state, maps.Clone(k.problems)
	k.mu.Unlock()
	var status Status
	switch q := s.quality; {
	case len(problems) > 0:
		return problems[slices.Min(slices.Collect(maps.Keys(problems)))].Status
	case s.Archived.IsZero():
		return Status{Reason: "Starting"}
	case !k.Fresh(s.Archived):
		status = Status{false, "ArchiveBehind", "the archive is whole only up to " + s.Archived.Format(time.RFC3339)}
	case len(s.Pools) == 0:
		status = Status{false, "NoPools", "no pool is tracked yet"}
	case q.estimatedHours > 0:
		status = Status{false, "MissingState", fmt.Sprintf(
			"the endpoints lack the old state for %d of the last %d hours, whose fees are estimates: add an archive endpoint, or wait for hours that are seen live",
			q.estimatedHours, WindowHours)}
	case q.hours < WindowHours:
		status = Status{false, "TooFewHours", fmt.Sprintf("the archive has %d of the %d hours that a backtest takes", q.hours, WindowHours)}
	default:
		status = Status{true, "EnoughHours", fmt.Sprintf("%d pools are tracked", len(s.Pools))}
	}
	status.Message = strings.Join(append([]string{status.Message}, s.remarks()...), ". ")
	return status
}

// remarks are about single pools, which do not hold up the others.
func (s *state) remarks() (remarks []string) {
	if s.registered && len(s.unknown) > 0 {
		remarks = append(remarks, fmt.Sprintf("Listed pools that are not on the chain, or were created before their DEX's startBlock: %d, such as %s", len(s.unknown), s.unknown[0]))
	}
	if q := s.quality; q.estimatedRows > 0 && q.estimatedHours == 0 {
		remarks = append(remarks, fmt.Sprintf("Pools whose last hour has no exact fees: %d", q.estimatedRows))
	}
	if q := s.quality; q.unweighedRows > 0 {
		remarks = append(remarks, fmt.Sprintf("Pools with a token whose balance cannot be read: %d", q.unweighedRows))
	}
	return remarks
}

// statusWriter returns a step that leaves the status where a standby finds it.
func (k *Keeper) statusWriter() func(context.Context) error {
	var written Status
	return func(ctx context.Context) error {
		status := k.Status()
		if status == written {
			return nil
		}
		err := k.Transact(ctx, func(tx DB) error {
			return tx.exec(ctx, `UPDATE @._pool_status SET ready = $1, reason = $2, message = $3`, status.Ready, status.Reason, status.Message)
		})
		if err == nil {
			written = status
		}
		return err
	}
}

// Status returns what the writer last said.
func (db DB) Status(ctx context.Context) (s Status, err error) {
	err = db.QueryRow(ctx, db.SQL(`SELECT ready, reason, message FROM @._pool_status`)).Scan(&s.Ready, &s.Reason, &s.Message)
	return s, err
}
