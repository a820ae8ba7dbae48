package ingest

import (
	"slices"
	"time"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// crewRest is how long the workers get no job after one of them has failed.
const crewRest = 5 * time.Second

// purpose is why final blocks are read, the most urgent first.
type purpose int

const (
	confirm   purpose = iota // they were read before they were final
	load                     // they are not stored
	repair                   // they are in doubt
	requested                // a user asked for their proof
	prove                    // the mode is Full
)

// wants returns the final blocks that a contract needs read for a purpose, and that no job has.
func (s *scheduler) wants(l *store.Ledger, c *plan.Contract, why purpose) chain.Ranges {
	a := l.Account(c)
	var blocks chain.Ranges
	switch why {
	case confirm:
		blocks = a.Blocks(func(v store.Cover) bool { return v.Provisional && !v.Doubted })
	case load:
		blocks = chain.RangesOf(a.Wanted).Minus(a.Blocks(store.Any)...)
	case repair:
		blocks = a.Blocks(func(v store.Cover) bool { return v.Doubted })
	case requested:
		if s.verification != nil {
			blocks = s.verification.left[c.Index]
		}
	case prove:
		if s.Full {
			blocks = a.Blocks(func(v store.Cover) bool { return !v.Method.ByBlock() })
		}
	}
	if len(blocks) == 0 || blocks[0].From > l.Final.Number {
		return nil
	}
	return blocks.Within(chain.Range{To: l.Final.Number}).Within(l.Readable(c)...).Minus(s.claimed[c.Index]...)
}

// next plans the most urgent job, if there is one and a place for it.
func (s *scheduler) next(l *store.Ledger) *job {
	here, there := s.fetching < s.window, s.warm && s.remote < s.crew.places() && time.Since(s.crewFailed) > crewRest
	if here && s.failures.allowed {
		if j := s.nextRetry(l); j != nil {
			return j
		}
	}
	for why := confirm; why <= prove && (here || there); why++ {
		contracts, r := lowestGap(s.plan.Contracts, func(c *plan.Contract) chain.Ranges {
			return s.wants(l, c, why).Minus(s.failures.blocks[lane{c, why}]...)
		})
		if len(contracts) == 0 {
			continue
		}
		j := s.newJob(contracts, why)
		if j.remote = !here || !s.memory.hasRoom(j.stride.expect(r)); j.remote && !there {
			return nil
		}
		return s.cut(l, j, r)
	}
	return nil
}

func (s *scheduler) nextRetry(l *store.Ledger) *job {
	f := s.failures
	f.allowed = false
	chosen, from, ok := f.pick(
		func(at lane) chain.Ranges { return s.wants(l, at.contract, at.why) },
		func(at lane) uint64 { return s.newJob([]*plan.Contract{at.contract}, at.why).stride.blocks })
	if !ok {
		f.retry.Reset()
		s.note(Backfill, nil)
		return nil
	}
	contracts, r := lowestGap(s.plan.Contracts, func(c *plan.Contract) chain.Ranges {
		if !readTogether(c, chosen.contract) {
			return nil
		}
		return f.blocks[lane{c, chosen.why}].Within(chain.Onward(from))
	})
	j := s.newJob(contracts, chosen.why)
	j.retries, f.trying = true, true
	return s.cut(l, j, r)
}

// readTogether keeps the contracts that need more than logs, such as an archive's state, from holding up the others.
func readTogether(a, b *plan.Contract) bool {
	return (len(a.Stream.Extras) == 0) == (len(b.Stream.Extras) == 0)
}

func (s *scheduler) newJob(contracts []*plan.Contract, why purpose) *job {
	first := contracts[0]
	j := &job{why: why, byBlock: !s.pool.ServesRanges() || why >= requested || why == confirm && s.Full}
	j.Contracts = slices.DeleteFunc(contracts, func(c *plan.Contract) bool { return !readTogether(c, first) })
	j.charged = j.byBlock && (why == repair || why == prove || why == load && s.pool.LacksLogs())
	j.stride = s.strides.of(first, j.byBlock, &s.Config)
	return j
}

// cut gives a job as much of a range as it should read at once.
func (s *scheduler) cut(l *store.Ledger, j *job, r chain.Range) *job {
	if r = r.First(j.stride.at(r.From)); !j.byBlock {
		r = r.First(s.pool.Width())
	}
	for _, c := range j.Contracts {
		var scope []*plan.Stream
		scope, r = l.Needs(c, r)
		j.Scopes = append(j.Scopes, scope)
	}
	j.Basis, j.planned, j.expected = l, r, j.stride.expect(r)
	return j
}
