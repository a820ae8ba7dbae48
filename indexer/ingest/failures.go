package ingest

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// failures sets aside the blocks that could not be read, so that they hold up no others. Each failure sets aside as much
// again as all before it, so a pruned stretch or an outage costs few calls. One job at a time then tries a part of them,
// and its success brings back the blocks above it.
type failures struct {
	blocks map[lane]chain.Ranges
	retry  *backoff.ExponentialBackOff
	// due fires when the next try may start. It is nil while one is under way, or while there are no failures.
	due <-chan time.Time
	// trying says that a try is under way, and allowed that one may start.
	trying, allowed bool
}

type lane struct {
	contract *plan.Contract
	why      purpose
}

func newFailures() *failures {
	return &failures{blocks: map[lane]chain.Ranges{}, retry: newBackOff(15 * time.Second)}
}

// pick returns a contract and a block from which to try again, after forgetting what is no longer wanted.
func (f *failures) pick(wants func(lane) chain.Ranges, stride func(lane) uint64) (chosen lane, from uint64, ok bool) {
	for l, blocks := range f.blocks {
		if f.blocks[l] = blocks.Within(wants(l)...); len(f.blocks[l]) == 0 {
			delete(f.blocks, l)
		}
	}
	if len(f.blocks) == 0 {
		return chosen, 0, false
	}
	lanes := slices.Collect(maps.Keys(f.blocks))
	chosen = lanes[rand.N(len(lanes))]
	r := f.blocks[chosen][rand.N(len(f.blocks[chosen]))]
	if r.Len() <= 2*stride(chosen) {
		return chosen, r.From, true
	}
	// What nodes lack is old, so the newer blocks get more of the tries.
	return chosen, r.To - rand.N(r.Len())>>rand.N(6), true
}

func (f *failures) failed(j *job) {
	for _, c := range j.Contracts {
		l := lane{c, j.why}
		aside := j.planned
		if !j.retries {
			aside = chain.Onward(aside.From).First(max(aside.Len(), f.blocks[l].Len()))
		}
		f.blocks[l] = f.blocks[l].Plus(aside)
	}
}

func (f *failures) succeeded(j *job) {
	if !j.retries {
		return
	}
	f.retry.Reset()
	for _, c := range j.Contracts {
		l := lane{c, j.why}
		if i := slices.IndexFunc(f.blocks[l], func(r chain.Range) bool { return r.Has(j.From) }); i >= 0 {
			f.blocks[l] = f.blocks[l].Minus(chain.Range{From: j.From, To: f.blocks[l][i].To})
		}
	}
}

// schedule sets the time of the next try, if one is called for.
func (f *failures) schedule() {
	if len(f.blocks) > 0 && f.due == nil && !f.trying && !f.allowed {
		f.due = time.After(f.retry.NextBackOff())
	}
}
