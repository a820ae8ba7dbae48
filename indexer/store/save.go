package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

func (t *tx) saveAudits(previous, next *Ledger) {
	for endpoint, a := range next.audits {
		if !a.equal(previous.audits[endpoint]) {
			t.queue(`
				INSERT INTO @._audits VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (endpoint) DO UPDATE SET url_digest = $2, audited = $3, samples = $4, missing_logs = $5`,
				endpoint, a.URLDigest, toMultirange(a.Audited), a.Samples, a.MissingLogs)
		}
	}
}

func (t *tx) saveCovers(previous, next *Ledger) {
	var streams []int32
	var endpoints, methods, blocks []string
	var provisional, doubted []bool
	for name, a := range next.accounts {
		old := previous.accounts[name]
		if old == a || old == nil {
			continue
		}
		covers := maps.Clone(old.covers)
		maps.Copy(covers, a.covers)
		for v := range covers {
			if !slices.Equal(old.covers[v], a.covers[v]) {
				streams, endpoints, methods = append(streams, v.stream), append(endpoints, v.Endpoint), append(methods, string(v.Method))
				provisional, doubted = append(provisional, v.Provisional), append(doubted, v.Doubted)
				blocks = append(blocks, toMultirange(a.covers[v]))
			}
		}
	}
	if len(streams) > 0 {
		t.queue(`
			INSERT INTO @._coverage
			SELECT * FROM unnest($1::integer[], $2::text[], $3::text[], $4::boolean[], $5::boolean[], $6::text[]::int8multirange[])
			ON CONFLICT ON CONSTRAINT _coverage_pkey DO UPDATE SET blocks = excluded.blocks, updated_at = now()`,
			streams, endpoints, methods, provisional, doubted, blocks)
	}
}

func (t *tx) saveCheckpoints(previous, next *Ledger) {
	var ids []int32
	var scanned, proven, finalized []int64
	var kept []uint64
	for name, a := range next.accounts {
		if old := previous.accounts[name]; old == nil || old.Checkpoint != a.Checkpoint || old.keptFrom != a.keptFrom {
			ids, scanned, proven, finalized = append(ids, a.id), append(scanned, a.Scanned), append(proven, a.Proven), append(finalized, a.Finalized)
			kept = append(kept, a.keptFrom)
		}
	}
	if len(ids) > 0 {
		t.queue(`
			UPDATE @._contracts c SET scanned_block = scanned, proven_block = proven, finalized_block = finalized, updated_at = now(),
				kept_from = kept, expired_after = CASE WHEN kept > kept_from THEN (SELECT max(id) FROM @._changes) ELSE expired_after END
			FROM unnest($1::integer[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[]) AS p (id, scanned, proven, finalized, kept)
			WHERE c.id = p.id`, ids, scanned, proven, finalized, kept)
	}
}

type multirange = pgtype.Multirange[pgtype.Range[int64]]

// toMultirange returns text, since pgx cannot encode an array of multiranges.
func toMultirange(blocks chain.Ranges) string {
	parts := make([]string, len(blocks))
	for i, r := range blocks {
		parts[i] = fmt.Sprintf("[%d,%d]", r.From, r.To)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func toRanges(blocks multirange) (out chain.Ranges) {
	for _, r := range blocks {
		out = append(out, chain.Range{From: uint64(r.Lower), To: uint64(r.Upper - 1)})
	}
	return out
}
