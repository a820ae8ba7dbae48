// Package upgrade_test opens what earlier releases stored.
package upgrade_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
	"github.com/chainindexer/chainindexer/internal/localpg"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/scene"
)

func TestMain(m *testing.M) { harness.Main(m) }

var release = flag.String("release", "", "write this version's dump to testdata")

// story is a chain that is the same each time, and a spec with every feature that stores something.
// The dumps rest on both, so a release with more features needs a story of its own.
type story struct {
	*scene.Scene
	t     *testing.T
	pools []*dex.Pool
	spec  string

	mu   sync.Mutex
	sent []string // the types of the messages to the webhook
}

func newStory(t *testing.T) *story {
	s := &story{Scene: scene.Start(t, devnet.Options{}), t: t}
	usdc, weth := s.Token("USDC", 6), s.Token("WETH", 18)
	for _, exchange := range []*dex.Exchange{s.UniswapV3, s.UniswapV4} {
		p := exchange.Pool(weth, usdc, 3000, 2000)
		p.OpenDirectly(1, p.Around(0.05), 1e6)
		s.pools = append(s.pools, p)
	}
	s.trade(1)
	position := s.pools[0].Open(2, s.pools[0].Around(0.05), 1e4)
	s.trade(4)
	position.Close()
	s.trade(26)

	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Messages []struct{ Type string } }
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&body))
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, m := range body.Messages {
			s.sent = append(s.sent, m.Type)
		}
	}))
	t.Cleanup(hook.Close)
	s.spec = fmt.Sprintf(`chainId: %d
		endpoints: [{name: node, url: %q}]
		headDepth: 0
		pollInterval: 20ms
		contracts:
		- {name: usdc, addresses: [%q], abi: {standard: erc20}, events: [Transfer], transactionFields: [from, status],
		  calls: [{function: "decimals() returns (uint8)", once: true}]}
		rollups:
		- {name: received, keys: [account], values: [{name: total, aggregate: Sum}], from: [{contract: usdc, event: Transfer, columns: {account: to, total: value}}]}
		pools: %s
		signals: {group: all, smartLp: {positionManagers: %s}, rules: [{name: traded, category: opportunity, expression: "hour.swap_count > 0"}]}
		sinks: [{name: hook, from: start, events: [usdc], webhook: {url: %q, secretFrom: {secretKeyRef: {name: hook, key: secret}}}}]
		---
		{apiVersion: v1, kind: Secret, metadata: {name: hook}, stringData: {secret: whsec_%s}}`,
		devnet.ChainID, s.HTTPURL(), usdc.Address, s.PoolsSpec(100*time.Hour, usdc), s.PositionManagersSpec(), hook.URL, strings.Repeat("A", 32))
	return s
}

// trade swaps in each hour up to one, and begins that.
func (s *story) trade(until int) {
	for hour := int(s.Now().Sub(scene.Genesis).Hours()); hour < until; hour++ {
		for _, p := range s.pools {
			p.SwapTo(1990 + float64(7*(hour%3)))
		}
		require.NoError(s.t, s.MineAt(scene.At(hour, 30)))
	}
	require.NoError(s.t, s.MineAt(scene.Hour(until)))
}

// forks lets an indexer see a branch that is then replaced, and leaves the last hour unfinalized.
func (s *story) forks(run func()) {
	s.FinalizeAll()
	s.trade(27)
	run()
	require.NoError(s.t, s.Reorg(2))
	s.trade(28)
	run()
}

func (s *story) run(ix *harness.Indexer) {
	ix.Start("--once", "--clock-file", s.Clock)
	require.NoError(s.t, ix.Wait())
}

func postgres(t *testing.T, program string, args ...string) *exec.Cmd {
	folder, err := localpg.Find(t.Context())
	require.NoError(t, err)
	return exec.CommandContext(t.Context(), filepath.Join(folder, program), args...)
}

// TestWriteTheReleasesDump is run once for each release, on the oldest PostgreSQL that it supports.
func TestWriteTheReleasesDump(t *testing.T) {
	if *release == "" {
		t.Skip("it needs -release")
	}
	s := newStory(t)
	ix := harness.New(t, "%s", s.spec)
	s.forks(func() { s.run(ix) })
	ix.Rows(`UPDATE _lease SET holder = ''`) // it names this host
	var dump bytes.Buffer
	packer, pgDump := gzip.NewWriter(&dump), postgres(t, "pg_dump", "--no-owner", ix.URL)
	pgDump.Stdout, pgDump.Stderr = packer, os.Stderr
	require.NoError(t, pgDump.Run())
	require.NoError(t, packer.Close())
	require.NoError(t, os.WriteFile("testdata/"+*release+".sql.gz", dump.Bytes(), 0o600))
}

func restore(t *testing.T, file string, ix *harness.Indexer) {
	packed, err := os.Open(file)
	require.NoError(t, err)
	defer packed.Close()
	psql := postgres(t, "psql", "--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", ix.URL)
	psql.Stdin, err = gzip.NewReader(packed)
	require.NoError(t, err)
	output, err := psql.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestEachReleasesDatabaseCarriesOn(t *testing.T) {
	dumps, err := filepath.Glob("testdata/*.sql.gz")
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	for _, file := range dumps {
		t.Run(filepath.Base(file), func(t *testing.T) {
			s := newStory(t)
			s.forks(func() {})
			old := harness.New(t, "%s", s.spec)
			restore(t, file, old)
			require.Equal(t, []string{s.Head().Hash().Hex()}, old.Rows(`SELECT DISTINCT hex(last_scanned_block_hash) FROM indexer_checkpoints`), "the story has changed")
			kept := map[string][]string{}
			for _, sql := range []string{
				`SELECT r::text FROM reorgs r`, `SELECT r::text FROM removed_logs r`, `SELECT id, kind, pool, as_of FROM signals`,
				`SELECT hour, pool, range_bps, net_apr FROM pool_metric`, `SELECT id, contract, from_block FROM changes`,
			} {
				kept[sql] = old.Rows(sql)
				require.NotEmpty(t, kept[sql], sql)
			}
			transfers := len(old.Rows(`SELECT 1 FROM usdc_transfer`))

			s.trade(30)
			s.FinalizeAll()
			s.run(old)
			for sql, rows := range kept {
				assert.Subset(t, old.Rows(sql), rows, sql)
			}
			assert.Len(t, s.sent, len(old.Rows(`SELECT 1 FROM usdc_transfer`))-transfers, "the sink gets only what is new")
			assert.NotContains(t, s.sent, "reset")

			fresh := harness.New(t, "%s", s.spec)
			s.run(fresh)
			for _, view := range []string{"usdc_transfer", "raw_logs", "received", "pool_hour", "lp_position"} {
				sql := "SELECT to_jsonb(v)::text FROM " + view + " v ORDER BY 1"
				require.NotEmpty(t, fresh.Rows(sql), view)
				assert.Equal(t, fresh.Rows(sql), old.Rows(sql), view)
			}
			const layout = `
				SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable) FROM information_schema.columns WHERE table_schema = 'test'
				UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'test' ORDER BY 1`
			assert.ElementsMatch(t, fresh.Rows(layout), old.Rows(layout), "a migration has been edited: add one instead")
		})
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	s := newStory(t)
	ix := harness.New(t, "%s", s.spec)
	restore(t, "testdata/v0.1.0.sql.gz", ix)
	ix.Rows(`UPDATE _version SET version = 1000`)
	ix.Start("--once")
	require.Error(t, ix.Wait())
	assert.Contains(t, ix.Output(), "a newer version of chainindexer has migrated it")
}
