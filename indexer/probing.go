package indexer

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/probe"
)

// awaitHopeless returns an error if all endpoints fail their probes in a way that calls for ending the run:
// on the wrong chain or, with Once, for any reason that waiting does not mend.
func (e *Engine) awaitHopeless(ctx context.Context, pool *fetch.Pool) error {
	for !e.Supervised {
		verdicts, changed := pool.Verdicts()
		var reasons []string
		for _, v := range verdicts {
			if v.Ready {
				return nil
			}
			if v.Reason == probe.WrongChain || e.Once && (fetch.Conclusive(v.Reason) || v.Reason == probe.Unreachable) {
				reasons = append(reasons, fmt.Sprintf("%s: %s: %s", v.Name, v.Reason, v.Message))
			}
		}
		if len(reasons) == len(verdicts) {
			return fatalError{fmt.Errorf("no endpoint can be used. %s", strings.Join(reasons, ". "))}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		}
	}
	return nil
}

// prober keeps one pool's probes running across sessions.
type prober struct {
	pool    *fetch.Pool
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (p *prober) watch(ctx context.Context, pool *fetch.Pool) {
	if pool != p.pool {
		p.stop()
		ctx, p.cancel = context.WithCancel(ctx)
		p.pool = pool
		p.running.Go(func() { pool.Run(ctx) })
	}
}

func (p *prober) stop() {
	if p.cancel != nil {
		p.cancel()
	}
	p.running.Wait()
}
