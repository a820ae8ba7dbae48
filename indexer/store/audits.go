package store

import (
	"context"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Vouch records that an endpoint's sample was clean for some blocks, and in how many with logs it was right.
func (s *Store) Vouch(ctx context.Context, endpoint string, blocks chain.Ranges, samples int) error {
	return s.update(ctx, func(l *Ledger) {
		if a := l.audits[endpoint]; a.MissingLogs == "" {
			a.Audited, a.Samples = a.Audited.Plus(blocks...), a.Samples+int64(samples)
			l.audits[endpoint] = a
		}
	})
}

// unvouch takes blocks out of every audit. An audit vouches in advance for what the follower reads, not for history.
func (l *Ledger) unvouch(blocks chain.Range) {
	for endpoint, a := range l.audits {
		a.Audited = a.Audited.Minus(blocks)
		l.audits[endpoint] = a
	}
}

// Withdraw puts in doubt what an endpoint has served beyond its audit, since it can no longer be asked.
func (s *Store) Withdraw(ctx context.Context, endpoint string) error {
	return s.update(ctx, func(l *Ledger) { l.doubt(endpoint, l.audits[endpoint].Audited) })
}

// Distrust records that an endpoint loses logs, and puts all that rests on its range answers in doubt.
func (s *Store) Distrust(ctx context.Context, endpoint, evidence string) error {
	return s.update(ctx, func(l *Ledger) {
		if a := l.audits[endpoint]; a.MissingLogs == "" {
			l.audits[endpoint] = Audit{URLDigest: a.URLDigest, MissingLogs: evidence}
			l.doubt(endpoint, nil)
		}
	})
}

// Pardon lets an endpoint that was missing logs serve ranges again. They count once it has passed a new audit.
func (s *Store) Pardon(ctx context.Context, endpoint string) error {
	return s.update(ctx, func(l *Ledger) {
		if a := l.audits[endpoint]; a.MissingLogs != "" {
			l.audits[endpoint] = Audit{URLDigest: a.URLDigest}
		}
	})
}

// doubt marks what an endpoint served by range outside the spared blocks, and what later streams built on that.
func (l *Ledger) doubt(endpoint string, spared chain.Ranges) {
	for name, a := range l.accounts {
		served := a.stored(func(v Cover) bool { return v.Method == chain.Ranged && v.Endpoint == endpoint && !v.Doubted }).Minus(spared...)
		if len(served) > 0 {
			l.setbacks++
			l.edit(name).relabel(served, func(v *Cover) { v.Doubted = v.Doubted || !v.Method.ByBlock() })
		}
	}
}

// setEndpoints starts the audit anew for an endpoint whose URL has changed. What an endpoint that is gone had served
// beyond its audit can no longer be vouched for; the rest keeps its standing, under no endpoint's audit.
func (l *Ledger) setEndpoints(urlDigests map[string]string) {
	for endpoint, audit := range l.audits {
		if urlDigests[endpoint] == audit.URLDigest {
			continue
		}
		l.doubt(endpoint, audit.Audited)
		if _, present := urlDigests[endpoint]; !present {
			continue
		}
		for name := range l.accounts {
			l.edit(name).relabel(audit.Audited, func(v *Cover) {
				if v.Method == chain.Ranged && v.Endpoint == endpoint {
					v.Method = chain.Inherited
				}
			})
		}
		delete(l.audits, endpoint)
	}
	for endpoint, digest := range urlDigests {
		if _, known := l.audits[endpoint]; !known {
			l.audits[endpoint] = Audit{URLDigest: digest}
		}
	}
}
