// Package signals tests opportunities, custom rules and their delivery through the binary, on real DEX contracts.
package signals

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/scene"
)

func TestMain(m *testing.M) { harness.Main(m) }

var at = scene.At

// brief selects a signal's token, its kind or rule, and its hours and minutes since genesis.
const brief = `
	SELECT replace(replace(pair, 'USDC', ''), '/', ''), coalesce(rule, kind),
		to_char(make_interval(secs => extract(epoch FROM as_of - '2026-03-02Z')), 'HH24:MI')`

const (
	sent    = brief + `, source FROM signals ORDER BY as_of, 2, 1`
	inOrder = brief + `, source FROM signals ORDER BY id`
	// anyhow is for hours whose snapshot and archive race.
	anyhow = brief + ` FROM signals ORDER BY as_of, 2, 1`
)

// market is a chain on which nothing is final until a test says so.
type market struct {
	*scene.Scene
	t     *testing.T
	id    int64
	usdc  dex.Token
	pools []*dex.Pool
}

func newMarket(t *testing.T, chainID int64) *market {
	t.Helper()
	m := &market{Scene: scene.Start(t, devnet.Options{ChainID: chainID}), t: t, id: chainID}
	m.usdc = m.Token("USDC", 6)
	return m
}

// pool trades a new token against USDC, on either v3 exchange in turn. All its dollars are in one position of ±1%, so
// a donation divided by them is that range's yield.
func (m *market) pool(symbol string, dollars float64) *dex.Pool {
	return m.pair(m.Exchanges()[len(m.pools)%2], m.Token(symbol, 18), m.usdc, dollars)
}

func (m *market) pair(exchange *dex.Exchange, base, quote dex.Token, worth float64) *dex.Pool {
	p := exchange.Pool(base, quote, 100, 50)
	p.SetProtocolFee(0, 0)
	p.OpenDirectly(1, p.Around(0.01), worth)
	require.NoError(m.t, m.Mine())
	m.pools = append(m.pools, p)
	return p
}

// spec lists the pools, so that they are tracked whatever they hold.
func (m *market) spec(url, signals string) string {
	var dexes []string
	for i, exchange := range m.Exchanges() {
		var ids []string
		for _, p := range m.pools {
			if p.Exchange == exchange {
				ids = append(ids, `"`+p.ID+`"`)
			}
		}
		if ids == nil {
			continue
		}
		protocol := []string{"uniswap-v3", "pancakeswap-v3", fmt.Sprintf(`uniswap-v4, poolManager: "%s"`, exchange.Address)}[i]
		dexes = append(dexes, fmt.Sprintf("{name: dex%d, protocol: %s, pools: [%s]}", i, protocol, strings.Join(ids, ", ")))
	}
	return fmt.Sprintf(`chainId: %d
		endpoints: [{name: node, url: "%s"}]
		headDepth: 0
		pollInterval: 20ms
		pools: {stablecoins: ["%s"], dexes: [%s]}
		signals: {smartLp: {disabled: true}, liquidityPull: {disabled: true}, depeg: {disabled: true}, %s}`,
		m.id, url, m.usdc.Address, strings.Join(dexes, ", "), signals)
}

func (m *market) start(signals string) *harness.Indexer {
	ix := harness.New(m.t, "%s", m.spec(m.Proxy.URL, signals))
	ix.Start("--clock-file", m.Clock)
	return ix
}

// once returns what a new indexer sends on the chain as it is, if its clock is some way ahead of that.
func (m *market) once(url, signals string, ahead time.Duration) []string {
	clock := filepath.Join(m.t.TempDir(), "clock")
	require.NoError(m.t, devnet.SetClock(clock, m.Now().Add(ahead)))
	ix := harness.New(m.t, "%s", m.spec(url, signals))
	ix.Start("--once", "--clock-file", clock)
	require.NoError(m.t, ix.Wait())
	return ix.Rows(anyhow)
}

// usualHours gives each pool a dollar of fees in the middle of each hour up to one, which it begins.
func (m *market) usualHours(until int) {
	for hour := int(m.Now().Sub(scene.Genesis).Hours()); hour < until; hour++ {
		for _, p := range m.pools {
			p.Donate(0, 1)
		}
		m.mine(hour, 30)
	}
	m.mine(until, 0)
}

// busy queues swaps, which are too small to count for more than their number, and some dollars of fees.
func busy(p *dex.Pool, swaps int, fees float64) {
	for range swaps {
		p.Swap(p.Quote, 0.01)
	}
	if fees > 0 {
		p.Donate(0, fees)
	}
}

// daily is the dollars that a position must earn in a day for an annual rate.
func daily(rate, worth float64) float64 { return rate * worth / 365 }

func (m *market) mine(hours, minutes int) { require.NoError(m.t, m.MineAt(at(hours, minutes))) }

func awaitTime(ix *harness.Indexer, sql string, want time.Time) {
	ix.AwaitRows(`SELECT extract(epoch FROM (`+sql+`))::bigint`, fmt.Sprint(want.Unix()))
}

func awaitJudged(ix *harness.Indexer, hour int) {
	awaitTime(ix, `SELECT as_of FROM opp_cursor`, at(hour, 0))
}

func awaitArchived(ix *harness.Indexer, hour int) {
	awaitTime(ix, `SELECT archived_until FROM opp_cursor`, at(hour, 0))
	awaitJudged(ix, hour)
}

// signal is a row as the API sends it.
type signal struct {
	ID, Chain      int64
	Kind, Pool     string
	AsOf           time.Time `json:"as_of"`
	Figures, Score map[string]any
}

type page[T any] struct {
	Items []T
	Next  *string
}

func get[T any](t *testing.T, ix *harness.Indexer, path string) (p page[T]) {
	t.Helper()
	code, body := ix.Get(path)
	require.Equal(t, http.StatusOK, code, body)
	require.NoError(t, json.Unmarshal([]byte(body), &p))
	return p
}
