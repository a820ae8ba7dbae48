//go:build e2e

package e2e

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
)

const soakFinality = 40

var sideTokens = []string{fakechain.Address(2).Hex(), fakechain.Address(3).Hex()}

// soaked is a chain that keeps mining, its resource, and its consumers.
type soaked struct {
	*fakechain.Chain
	name     string
	troubled *fakechain.Endpoint
	// fixed is the part of the manifest that no edit changes.
	fixed string

	// mining is held to keep the chain still.
	mining sync.Mutex
	rng    *rand.Rand

	copies      map[string]*replica
	webhookDown atomic.Bool
	pages       atomic.Int64
}

func soak(t *testing.T, name string, blockSeconds uint64, broker *broker, seed uint64) *soaked {
	c := &soaked{
		Chain: fakechain.New(t, fakechain.BlockSeconds(blockSeconds)), name: name, rng: rand.New(rand.NewPCG(seed, blockSeconds)),
		copies: map[string]*replica{"feed": {}, "webhook": {}, "broker": {}},
	}
	c.grow(0, 2000)
	c.troubled = c.Endpoint(faulty(fakechain.Faults{}))
	c.fixed = fmt.Sprintf(`apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata: {name: %[1]s}
spec:
  chainId: %[2]d
  replicas: 2
  headDepth: 0
  pollInterval: 250ms
  endpoints:
    - {name: troubled, url: %[3]q, wsURL: %[4]q}
    - {name: sound, url: %[5]q, priority: 1}
  database: {urlFrom: {secretKeyRef: {name: soak, key: database}}}
  api: {tokenFrom: {secretKeyRef: {name: soak, key: token}}}
  sinks:
    - {name: hook, from: start, events: [token], webhook: {url: %[6]q, secretFrom: {secretKeyRef: {name: soak, key: signing}}}}
    - {name: bus, from: start, events: [token], order: commit, nats: {url: %[7]q, subject: soak.%[1]s}}
  contracts:
    - {name: token, addresses: ["%#[8]x"], abi: {standard: erc20}, events: [Transfer]}
`, name, c.ID(), reachable(t, c.troubled.URL()), reachable(t, c.troubled.WSURL()), reachable(t, c.Endpoint(faulty(fakechain.Faults{})).URL()),
		serve(t, c.webhook()), broker.subscribe(t, name, c.copies["broker"]), token[:])
	c.apply(t, rand.New(rand.NewPCG(seed, 1)))
	go func() {
		for pace := time.Tick(250 * time.Millisecond); t.Context().Err() == nil; <-pace {
			c.fork(0)
		}
	}()
	return c
}

// apply gives the resource a second contract with other addresses or blocks.
func (c *soaked) apply(t *testing.T, rng *rand.Rand) {
	addresses := [][]string{sideTokens[:1], sideTokens[1:], sideTokens}[rng.IntN(3)]
	apply(t, c.fixed+fmt.Sprintf(`    - {name: side, addresses: ["%s"], abi: {standard: erc20}, startBlock: %d}`, strings.Join(addresses, `", "`), rng.IntN(2000)))
}

func (c *soaked) grow(drop, blocks int) {
	c.Reorg(drop, fakechain.RandomBlocks(c.rng, blocks, token, token, fakechain.Address(2), fakechain.Address(3))...)
}

func (c *soaked) fork(depth int) {
	c.mining.Lock()
	defer c.mining.Unlock()
	c.grow(depth, depth+1)
}

func faulty(faults fakechain.Faults) func(*fakechain.Faults) {
	faults.FinalityDepth = soakFinality
	return func(f *fakechain.Faults) { *f = faults }
}

func (c *soaked) trouble(rng *rand.Rand) {
	troubles := []fakechain.Faults{
		{}, {}, {}, {Flaky: 0.3}, {Null: true}, {Down: true}, {Lag: 5, LagShare: 0.4}, {Lag: 60}, {Stuck: 0.5}, {SilentSocket: true}, {RateLimit: 3},
		{Latency: time.Second}, {MaxRange: 4, MaxResults: 8, Refusal: fakechain.Vague}, {Repeat: true, Removed: true, Timestamps: fakechain.NoTimestamps}, {NoReceipts: true},
	}
	c.troubled.Set(faulty(troubles[rng.IntN(len(troubles))]))
}

func (c *soaked) truth() (rows []string) {
	for _, log := range c.Logs() {
		if log.Address == token {
			rows = append(rows, fmt.Sprintf("token_transfer:%s:%d:%d %s", log.BlockHash, log.TxIndex, log.Index, new(big.Int).SetBytes(log.Data)))
		}
	}
	return slices.Sorted(slices.Values(rows))
}

// settle heals all and stops the chain, until the rows and each consumer's copy are the chain's.
func (c *soaked) settle(t *testing.T, databaseURL string) {
	c.troubled.Set(faulty(fakechain.Faults{}))
	c.webhookDown.Store(false)
	await(t, c.name, ready)
	await(t, c.name, backfilled)
	c.mining.Lock()
	defer c.mining.Unlock()
	want := c.truth()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		rows := query(t, databaseURL, `SELECT concat_ws(':', 'token_transfer', `+c.name+`.hex(block_hash), tx_index, log_index) || ' ' || value FROM `+c.name+`.token_transfer`)
		assert.True(t, slices.Equal(want, slices.Sorted(slices.Values(rows))), "%s stores %d rows, which are not the chain's %d", c.name, len(rows), len(want))
		for name, held := range c.copies {
			rows := held.rows()
			assert.True(t, slices.Equal(want, rows), "%s's %s has %d rows, which are not the chain's %d", c.name, name, len(rows), len(want))
		}
	}, patience, 2*tick)
}
