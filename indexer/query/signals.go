package query

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// A mark of signals is one of them, or the row 0 before them all. It is the same on every member of a group.
const (
	signalsView     = "signals"
	signalBeforeSQL = `SELECT id, stamp FROM @._group_signals WHERE id < $1 ORDER BY id DESC LIMIT 1`
	lastSignalSQL   = `SELECT id, stamp FROM @._group_signals ORDER BY id DESC LIMIT 1`
	hasSignalSQL    = `SELECT EXISTS (SELECT FROM @._group_signals WHERE id = $1 AND stamp = $2)`
)

// Signal is a row of the view.
type Signal struct {
	Mark
	Kind string
	JSON []byte
}

// LastSignal returns the newest mark.
func (db *DB) LastSignal(ctx context.Context) (last Mark, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	err = db.pool.QueryRow(ctx, db.SQL(lastSignalSQL)).Scan(&last.ID, &last.Stamp)
	return last, err
}

// SignalBefore returns the mark after which the signals from an id on follow.
func (s *Snapshot) SignalBefore(ctx context.Context, id int64) (before Mark, err error) {
	err = s.QueryRow(ctx, s.SQL(signalBeforeSQL), max(id, 1)).Scan(&before.ID, &before.Stamp)
	return before, err
}

// Signals returns the first signals after a mark that pass a filter, and the newest mark.
func (s *Snapshot) Signals(ctx context.Context, after Mark, filter Filter, limit int) (signals []Signal, last Mark, err error) {
	view := s.Catalog.Relations[signalsView]
	if view == nil {
		return nil, last, errStale
	}
	where, err := filter.Conditions(view)
	if err != nil {
		return nil, last, err
	}
	test, args := allOf(append(where, Condition{"e.id > ?", []any{after.ID}}))
	batch := &pgx.Batch{}
	batch.Queue(s.SQL(hasSignalSQL), after.ID, after.Stamp).QueryRow(func(row pgx.Row) error {
		var known bool
		if err := row.Scan(&known); err != nil || known {
			return err
		}
		return ErrRestored
	})
	batch.Queue(s.SQL(lastSignalSQL)).QueryRow(scanInto(&last.ID, &last.Stamp))
	batch.Queue(fmt.Sprintf(`SELECT e.id, (%s), e.kind, %s FROM %s e WHERE %s ORDER BY e.id LIMIT %d`,
		s.SQL(`SELECT stamp FROM @._group_signals g WHERE g.id = e.id`), view.selectList, view.qualified, test, limit), args...).
		Query(func(rows pgx.Rows) error {
			for rows.Next() {
				values := rows.RawValues()
				mark := Mark{int64(binary.BigEndian.Uint64(values[0])), int32(binary.BigEndian.Uint32(values[1]))}
				signals = append(signals, Signal{mark, string(values[2]), NewEncoder(rows.FieldDescriptions()[3:]).Object(nil, values[3:])})
			}
			return nil
		})
	err = s.SendBatch(ctx, batch).Close()
	return signals, last, err
}

// queueSignalMarks is queueTouched for signals, which are never taken back, and gives the page the newest mark.
func (r *reading) queueSignalMarks(c *connection, latest *Mark, verdict *error) {
	c.queue(true, r.db.SQL(lastSignalSQL)).QueryRow(scanInto(&latest.ID, &latest.Stamp))
	if r.after == nil {
		return
	}
	c.queue(true, r.db.SQL(hasSignalSQL), r.after.Change, r.after.Stamp).QueryRow(func(row pgx.Row) error {
		var known bool
		err := row.Scan(&known)
		if !known {
			*verdict = ErrRestored
		}
		return err
	})
}
