//go:build e2e

package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/pgtest"
)

const crewed = `  logChunk: 10
  backfill: {workers: %d, concurrency: 2}
  database: {urlFrom: {secretKeyRef: {name: pg-app, key: uri}}}
`

func TestWorkers(t *testing.T) {
	chain, database := busyChain(t, 2000), pgtest.URL(t)
	want := transfersOf(chain)
	endpointURL := reachable(t, chain.Endpoint(func(f *fakechain.Faults) { f.Latency = 500 * time.Millisecond }).URL())
	install(t)
	setSecret(t, "rpc", map[string]string{"url": endpointURL})
	setSecret(t, "pg-app", map[string]string{"uri": reachable(t, database)})

	// Both wait on the endpoint rather than on the processor, so they run side by side. A clock starts with the first row.
	took := map[string]chan time.Duration{"alone": make(chan time.Duration, 1), "crewed": make(chan time.Duration, 1)}
	for name, workers := range map[string]int{"alone": 0, "crewed": 3} {
		apply(t, onFakeChain(name, fmt.Sprintf(crewed, workers)))
		go func() {
			awaitCount := func(least int) time.Time {
				assert.EventuallyWithT(t, func(t *assert.CollectT) {
					assert.NotEmpty(t, query(t, database, fmt.Sprintf("SELECT '' FROM %s.erc20_transfers HAVING count(*) >= %d", name, least)))
				}, patience, tick)
				return time.Now()
			}
			start := awaitCount(1)
			took[name] <- awaitCount(len(want)).Sub(start)
		}()
	}

	var workers []string
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		workers = podsOf(t, "crewed", "worker")
		require.Len(t, workers, 3)
		for _, worker := range workers {
			assert.Positive(t, metric(t, worker, "chainindexer_rpc_calls_total"))
		}
		assert.Greater(t, len(storedTransfers(t, database, "crewed")), len(want)/3)
	}, patience, tick)
	signal(t, workers[0], syscall.SIGKILL)
	assertHidden(t, "crewed", fakechain.Secret, endpointURL)

	alone, crew := <-took["alone"], <-took["crewed"]
	t.Logf("one pod took %.1f s, and three workers, one of them killed, %.1f s: %.1f times as fast", alone.Seconds(), crew.Seconds(), float64(alone)/float64(crew))
	assert.Greater(t, metric(t, podsOf(t, "crewed", "indexer")[0], "chainindexer_worker_blocks_total"), 1000.0, "the workers read most of the 2000 blocks")
	for name := range took {
		awaitRows(t, database, name, want)
	}
	kubectl(t, "wait", "job/crewed-backfill", "--for=condition=Complete", "--timeout", patience.String())
}
