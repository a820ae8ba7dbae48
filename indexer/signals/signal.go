// Package signals judges pools, writes what it finds in one order, reads that back by cursor, and scores it later.
package signals

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/dex"
	"github.com/chainindexer/chainindexer/indexer/pools"
)

// Kind is what a signal reports.
type Kind string

// The kinds.
const (
	NetAPR        Kind = "net_apr"
	Burst         Kind = "burst"
	SmartLP       Kind = "smart_lp"
	LiquidityPull Kind = "liquidity_pull"
	Depeg         Kind = "depeg"
	Custom        Kind = "custom"
)

// FromLive is the source of a signal that was raised between two hours.
const FromLive pools.Source = "live"

// Signal is something to report about a pool.
type Signal struct {
	Kind     Kind
	Category v1alpha1.SignalCategory
	Pool     *dex.Pool
	// Rule is set for a custom signal, and Wallet for smart_lp.
	Rule   string
	Wallet *chain.Address
	// AsOf is the chain's time.
	AsOf   time.Time
	Source pools.Source
	// Figures must marshal as a JSON object. A signal that has no such form, as with a NaN, is logged and left out.
	Figures any
}

// subject is what a cooldown is kept for.
type subject struct {
	kind         Kind
	pool         dex.ID
	rule, wallet string
}

func (s *Signal) subject() subject {
	about := subject{kind: s.Kind, pool: s.Pool.ID, rule: s.Rule}
	if s.Wallet != nil {
		about.wallet = string(s.Wallet[:])
	}
	return about
}

// Pair is the symbols of the pool's tokens, which may lie.
func (s *Signal) Pair() string { return s.Pool.Tokens[0].Symbol + "/" + s.Pool.Tokens[1].Symbol }

// cooldown is long enough for a pull to leave the hours that it is compared with.
func cooldown(spec *v1alpha1.Signals, kind Kind) time.Duration {
	if kind == LiquidityPull {
		return max(spec.Cooldown.Duration, time.Duration(spec.LiquidityPull.Hours+1)*time.Hour)
	}
	return spec.Cooldown.Duration
}

const sendSQL = `
	WITH due AS (
		INSERT INTO @._group_cooldowns AS last VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (chain, kind, pool, rule, wallet) DO UPDATE SET as_of = excluded.as_of WHERE excluded.as_of >= last.as_of + $7
		RETURNING *
	), sent AS (
		INSERT INTO @._group_signals (chain, kind, pool, rule, wallet, as_of, resource, category, dex, pair, source, figures, score_due)
		SELECT chain, kind, pool, nullif(rule, ''), nullif(wallet, ''), as_of, $8, $9, $10, $11, $12, $13, $14 FROM due
		RETURNING id, chain
	)
	SELECT pg_notify('lpsignal_signals', json_build_object('chain', chain, 'id', id)::text) FROM sent`

// Send is the only writer of signals. It leaves out those whose cooldown has not passed. The transaction must be one of
// Transact, and should commit next: it holds the lock of the whole group, so that ids commit in order.
func (w *Watcher) Send(ctx context.Context, tx pools.DB, signals ...Signal) error {
	if len(signals) == 0 {
		return nil
	}
	if err := lockGroup(ctx, tx); err != nil {
		return err
	}
	batch, send := &pgx.Batch{}, tx.SQL(sendSQL)
	for i := range signals {
		s, about := &signals[i], signals[i].subject()
		figures, err := json.Marshal(s.Figures)
		if err != nil {
			w.Log.Error("a signal is left out for its figures", "kind", s.Kind, "pool", s.Pool.ID, "error", err)
			continue
		}
		batch.Queue(send, w.ChainID, s.Kind, about.pool, about.rule, []byte(about.wallet), s.AsOf, cooldown(w.Spec, s.Kind),
			w.Resource, s.Category, s.Pool.Dex, s.Pair(), s.Source, figures, s.scoreDue())
	}
	return tx.SendBatch(ctx, batch).Close()
}
