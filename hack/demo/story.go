package main

import (
	"context"
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/jackc/pgx/v5"
)

// A scene lasts until the indexer has sent a signal of its kind for its pool.
type scene struct {
	kind string
	pool *tradedPool
	tale string
	// begin queues calls for the scene's first block, and each for every one.
	begin, each func()
}

func (m *market) story() []scene {
	return []scene{
		{kind: "net_apr", pool: m.lucrative, tale: "has traded sideways for a day, so a narrow range has earned well."},
		{kind: "burst", pool: m.busy, tale: "is suddenly traded thirty times as often.", each: func() {
			for range 6 {
				m.busy.Wander()
			}
		}},
		{kind: "smart_lp", pool: m.lucrative, tale: "gets a new position from a wallet whose last ones all beat holding.", begin: func() {
			m.lucrative.Open(expert, m.lucrative.Around(0.01), 25_000)
		}},
		{kind: "liquidity_pull", pool: m.drained, tale: "loses its largest provider.", begin: m.drained.whales.Close},
		{kind: "depeg", pool: m.pegged, tale: "falls to 98 cents.", begin: func() {
			m.pegged.Mid = 0.98
			m.pegged.Wander()
		}},
	}
}

// perform tells the story, and then goes on trading.
func (m *market) perform(ctx context.Context, db *pgx.Conn, pageURL string) error {
	seen := &audience{db: db, fired: map[firing]bool{}}
	if err := seen.awaitArchive(ctx, m.Time(m.Finalized()).Truncate(time.Hour)); err != nil {
		return err
	}
	for _, s := range m.story() {
		fmt.Printf("\n%s  %s %s\n", m.Now().Format("15:04"), s.pool, s.tale)
		if s.begin != nil {
			s.begin()
		}
		for !seen.fired[firing{s.kind, common.HexToHash(s.pool.ID)}] {
			if s.each != nil {
				s.each()
			}
			if err := m.advance(ctx, seen); err != nil {
				return err
			}
		}
	}
	fmt.Printf("\nThe story is over. Each signal is on the page, with its figures and, later, its score:\n\n  %s/#/signals\n\n", pageURL)
	for {
		if err := m.advance(ctx, seen); err != nil {
			return err
		}
	}
}

// advance mines a block, and waits for the indexer, so that a slow machine sees the same story.
func (m *market) advance(ctx context.Context, seen *audience) error {
	at := m.Now().Add(liveStep)
	m.trade(at, liveStep)
	if err := m.MineAt(at); err != nil {
		return err
	}
	if err := sleep(ctx, livePause); err != nil {
		return err
	}
	if err := seen.await(ctx, `SELECT min(last_scanned_block) >= $1 FROM demo.indexer_checkpoints`, m.Head().Number.Int64()); err != nil {
		return err
	}
	return seen.showSignals(ctx)
}

// audience reads the database as any user would.
type audience struct {
	db     *pgx.Conn
	lastID int64
	fired  map[firing]bool
}

type firing struct {
	kind string
	pool common.Hash
}

// await waits until a query gives true.
func (a *audience) await(ctx context.Context, sql string, arguments ...any) error {
	for {
		var holds bool
		if err := a.db.QueryRow(ctx, "SELECT ("+sql+") IS TRUE", arguments...).Scan(&holds); err != nil || holds {
			return err
		}
		if err := sleep(ctx, refreshInterval); err != nil {
			return err
		}
	}
}

func (a *audience) awaitArchive(ctx context.Context, until time.Time) error {
	if err := a.await(ctx, `SELECT least(as_of, archived_until) >= $1 FROM demo.opp_cursor`, until); err != nil {
		return err
	}
	var hours, pools, swaps int
	err := a.db.QueryRow(ctx, `SELECT count(DISTINCT hour), count(DISTINCT pool), sum(swap_count) FROM demo.pool_hour WHERE fee_exact`).
		Scan(&hours, &pools, &swaps)
	if err == nil {
		fmt.Printf("The archive has %d exact hours of %d pools, with %d swaps.\n", hours, pools, swaps)
	}
	return err
}

func (a *audience) showSignals(ctx context.Context) error {
	var kind, pair, dex, source string
	var pool []byte
	var asOf time.Time
	rows, _ := a.db.Query(ctx, `SELECT id, kind, pool, pair, dex, source, as_of FROM demo.signals WHERE id > $1 ORDER BY id`, a.lastID)
	_, err := pgx.ForEachRow(rows, []any{&a.lastID, &kind, &pool, &pair, &dex, &source, &asOf}, func() error {
		a.fired[firing{kind, common.BytesToHash(pool)}] = true
		_, err := fmt.Printf("%s  signal %d: %s for %s on %s (%s)\n", asOf.UTC().Format("15:04"), a.lastID, kind, pair, dex, source)
		return err
	})
	return err
}
