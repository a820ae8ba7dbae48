//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/internal/localpg"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

// replicated reads its history slowly, and reaches its database as it would one of Zalando's.
const replicated = `  replicas: 2
  logChunk: 10
  backfill: {concurrency: 2}
  database:
    host: %s
    name: postgres
    usernameFrom: {secretKeyRef: {name: credentials, key: username}}
    passwordFrom: {secretKeyRef: {name: credentials, key: password}}
    caFrom: {secretKeyRef: {name: ca, key: ca.crt}}
`

func TestReplicasBehindPgBouncer(t *testing.T) {
	postgres, err := localpg.Start(t.Context(), t.TempDir(), "fsync=off")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, postgres.Stop()) })
	database, err := url.Parse(postgres.URL())
	require.NoError(t, err)
	password, _ := database.User.Password()
	pooler, ca := startPgBouncer(t, database)
	chain := busyChain(t, 3000)
	endpoint := chain.Endpoint(func(f *fakechain.Faults) { f.Latency = 200 * time.Millisecond })
	endpointURL := reachable(t, endpoint.URL())
	exact := func(t *testing.T) { awaitRows(t, postgres.URL(), "pair", transfersOf(chain)) }

	install(t)
	otherCA, _, _ := issueCertificate(t, hostIP(t))
	setSecret(t, "rpc", map[string]string{"url": endpointURL})
	setSecret(t, "credentials", map[string]string{"username": database.User.Username(), "password": password})
	setSecret(t, "ca", map[string]string{"ca.crt": otherCA})
	apply(t, onFakeChain("pair", fmt.Sprintf(replicated, pooler)))

	t.Run("the database's certificate must be from the given CA", func(t *testing.T) {
		await(t, "pair", condition(v1alpha1.ConditionDatabaseReady, metav1.ConditionFalse, "certificate"))
		setSecret(t, "ca", map[string]string{"ca.crt": ca})
		await(t, "pair", ready)
	})

	t.Run("PostgreSQL restarts mid-backfill", func(t *testing.T) {
		all := len(transfersOf(chain))
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.Greater(t, len(storedTransfers(t, postgres.URL(), "pair")), all/50)
		}, patience, tick)
		require.Less(t, len(storedTransfers(t, postgres.URL(), "pair")), all/2)
		require.NoError(t, postgres.Restart(t.Context()))
		endpoint.Heal()
		logTakeover(t, chain, postgres.URL(), time.Now())
		exact(t)
	})

	t.Run("the leader is killed", func(t *testing.T) {
		leader, standby := awaitPair(t)
		// Neither a new pod nor the old one's container, started again, is to beat the standby to the lease.
		kubectl(t, "create", "quota", "no-more", "--hard=pods=0")
		defer kubectl(t, "delete", "quota", "no-more")
		kubectl(t, "wait", "quota/no-more", "--for=jsonpath={.status.used.pods}")
		stopMining := keepMining(t, chain)
		signal(t, leader, syscall.SIGKILL)
		killed := time.Now()
		kubectl(t, "delete", "pod", leader, "--force")
		logTakeover(t, chain, postgres.URL(), killed)
		assert.EqualValues(t, 1, metric(t, standby, "chainindexer_leader"))
		stopMining()
		exact(t)
	})

	t.Run("the leader is frozen, and later resumed", func(t *testing.T) {
		leader, standby := awaitPair(t)
		stopMining := keepMining(t, chain)
		signal(t, leader, syscall.SIGSTOP)
		logTakeover(t, chain, postgres.URL(), time.Now())
		stopMining()
		chain.Reorg(2, fakechain.Block{}, fakechain.Block{}, fakechain.Block{})
		exact(t)

		signal(t, leader, syscall.SIGCONT)
		now, _ := awaitPair(t)
		assert.Equal(t, standby, now)
		mine(chain)
		exact(t)
	})

	t.Run("both pods are behind the Service, and the budget keeps one", func(t *testing.T) {
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.Equal(t, "true true", kubectl(t, "get", "endpointslices", "--selector", "kubernetes.io/service-name=pair-indexer", "--output", "jsonpath={..conditions.ready}"))
			assert.Equal(t, "1", kubectl(t, "get", "pdb", "pair-indexer", "--output", "jsonpath={.status.disruptionsAllowed}"))
		}, patience, tick)
		assert.Contains(t, get(t, "services/pair-indexer:http", "/v1/status"), "indexedBlock")
	})

	t.Run("annotations are carried out, and restart nothing", func(t *testing.T) {
		pods := podsOf(t, "pair", "indexer")
		kubectl(t, "annotate", "chainindexer", "pair", "chainindexer.dev/verify=100-120", "chainindexer.dev/rewind=2990",
			"chainindexer.dev/rebuild=token", "chainindexer.dev/reprobe=", "chainindexer.dev/drop=token")
		await(t, "pair", func(t *assert.CollectT, status v1alpha1.ChainIndexerStatus) {
			failed := map[string]bool{}
			for _, r := range status.Requests {
				assert.True(t, r.Done, r.Key)
				failed[r.Kind] = r.Failed
			}
			// The contract to drop is still in the spec.
			assert.Equal(t, map[string]bool{"verify": false, "rewind": false, "rebuild": false, "reprobe": false, "drop": true}, failed, status.Requests)
		})
		exact(t)
		assert.Equal(t, pods, podsOf(t, "pair", "indexer"))
	})

	t.Run("a wrong password leaves the old pods at work, and a rollout loses nothing", func(t *testing.T) {
		const wrong = "n0t-the-passw0rd"
		pods := podsOf(t, "pair", "indexer")
		setSecret(t, "credentials", map[string]string{"username": database.User.Username(), "password": wrong})
		await(t, "pair", condition(v1alpha1.ConditionReady, metav1.ConditionFalse, "authentication failed"))
		mine(chain)
		exact(t)
		assertHidden(t, "pair", wrong, password, fakechain.Secret, endpointURL)

		stopMining := keepMining(t, chain)
		setSecret(t, "credentials", map[string]string{"username": database.User.Username(), "password": password})
		patch(t, "pair", "{confirmations: 3}")
		await(t, "pair", ready)
		kubectl(t, "rollout", "status", "deployment/pair-indexer")
		stopMining()
		exact(t)
		assert.NotContains(t, podsOf(t, "pair", "indexer"), pods[0])
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.Len(t, strings.Fields(kubectl(t, "get", "secrets", "--selector", "app.kubernetes.io/component=config", "--output", "name")), 1)
		}, patience, tick, "the old configurations are deleted")
	})
}

// awaitPair waits until one pod leads and the other is ready to.
func awaitPair(t *testing.T) (leader, standby string) {
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		pods := podsOf(t, "pair", "indexer")
		require.Len(t, pods, 2)
		i := slices.IndexFunc(pods, func(pod string) bool {
			return strings.Contains(get(t, "pods/"+pod+":8080", "/v1/status"), v1alpha1.ReasonStandby)
		})
		require.NotEqual(t, -1, i)
		leader, standby = pods[1-i], pods[i]
		assert.EqualValues(t, 1, metric(t, leader, "chainindexer_leader"))
	}, patience, tick)
	return leader, standby
}

// signal needs to see the pod's process, as root does on a node and on the machine that runs kind.
func signal(t *testing.T, pod string, signal syscall.Signal) {
	files, err := filepath.Glob("/proc/[0-9]*/environ")
	require.NoError(t, err)
	for _, file := range files {
		if environment, _ := os.ReadFile(file); bytes.Contains(environment, []byte("HOSTNAME="+pod+"\x00")) {
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			require.NoError(t, err)
			require.NoError(t, syscall.Kill(pid, signal))
			return
		}
	}
	t.Skipf("the process of pod %s cannot be seen from here", pod)
}

func mine(chain *fakechain.Chain) uint64 {
	return chain.MineLogs(fakechain.Transfer(token, fakechain.Address(2), fakechain.Address(3), 1)).Number
}

// keepMining keeps the writer busy, so that a fault is apt to find it within a transaction.
func keepMining(t *testing.T, chain *fakechain.Chain) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var miner sync.WaitGroup
	miner.Go(func() {
		for pace := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-pace {
			mine(chain)
		}
	})
	return func() {
		cancel()
		miner.Wait()
	}
}

// logTakeover mines a block, and says how long after a fault its row is stored.
func logTakeover(t *testing.T, chain *fakechain.Chain, databaseURL string, fault time.Time) {
	block := mine(chain)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.NotEmpty(t, query(t, databaseURL, fmt.Sprint("SELECT '' FROM pair.erc20_transfers WHERE block_number = ", block)))
	}, patience, 100*time.Millisecond)
	t.Logf("new rows are stored again after %.1f s", time.Since(fault).Seconds())
}
