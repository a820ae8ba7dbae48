// Package risks tests liquidity_pull, depeg and smart_lp through the binary, on real DEX contracts.
package risks

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/scene"
)

func TestMain(m *testing.M) { harness.Main(m) }

var at = scene.At

// stage is a chain on which nothing is final until a test says so, and its indexer.
type stage struct {
	*scene.Scene
	t          *testing.T
	ix         *harness.Indexer
	headDepth  uint64
	usdc, usdt dex.Token
	names      map[string]string // of pools, by id
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	s := &stage{Scene: scene.Start(t, devnet.Options{Alloc: dex.FeeHook()}), t: t, names: map[string]string{}}
	s.usdc, s.usdt = s.Token("USDC", 6), s.Token("USDT", 18)
	return s
}

// pool returns the only position, 5% to either side, of a new pool.
func (s *stage) pool(name string, e *dex.Exchange, base, quote dex.Token, fee int, price, worth float64) *dex.Position {
	p := e.Pool(base, quote, fee, price)
	s.names[p.ID] = name
	return p.OpenDirectly(7, p.Around(0.05), worth)
}

// tokenPool is pool, for a million dollars in a new token against USDC.
func (s *stage) tokenPool(name string, e *dex.Exchange) *dex.Position {
	return s.pool(name, e, s.Token("T", 18), s.usdc, 3000, 100, 1e6)
}

// pegPool is pool, for a million dollars in the two stablecoins.
func (s *stage) pegPool(name string, e *dex.Exchange, fee int) *dex.Position {
	return s.pool(name, e, s.usdt, s.usdc, fee, 1, 1e6)
}

const spec = `chainId: 1337
	endpoints: [{name: node, url: "%s"}]
	headDepth: %d
	pollInterval: 20ms
	pools: %s
	signals: {burst: {disabled: true}, %s}`

// everyPool is a value for spec.pools that tracks pools whatever they hold, so that only the signals' floor keeps them out.
func (s *stage) everyPool() string {
	return strings.ReplaceAll(s.PoolsSpec(48*time.Hour, s.usdc, s.usdt), "protocol:", "minValueLocked: 0, protocol:")
}

func (s *stage) start(signals string) {
	s.ix = harness.New(s.t, spec, s.Proxy.URL, s.headDepth, s.everyPool(), signals)
	s.ix.Start("--clock-file", s.Clock)
}

// open mines what is queued, and starts the indexer with two hours in its archive and a reading at 2:01.
func (s *stage) open(signals string) {
	s.mine(at(0, 1))
	s.mine(at(2, 0))
	s.start(signals)
	s.archive(2)
	s.read(at(2, 1))
}

func (s *stage) restart() {
	s.ix.Kill()
	s.ix.Start("--clock-file", s.Clock)
}

func (s *stage) head() uint64 { return s.Head().Number.Uint64() }

func (s *stage) mine(t time.Time) { require.NoError(s.t, s.MineAt(t)) }

// read mines a block, and waits until the minute check has read the one that is headDepth behind it.
func (s *stage) read(t time.Time) {
	s.t.Helper()
	s.mine(t)
	s.ix.AwaitMetric("risk_live_block", float64(s.head()-s.headDepth))
}

// archive makes the chain final, and waits until the backstop has judged the hours before one.
func (s *stage) archive(until int) {
	s.t.Helper()
	s.Finalize(s.head() - s.headDepth)
	s.ix.AwaitRows(fmt.Sprintf(`SELECT risks_until = to_timestamp(%d) FROM _signal_state`, at(until, 0).Unix()), "t")
}

// replaceHead has an empty branch take the head's place, ahead of the first call that matches. Those that match meanwhile wait.
func (s *stage) replaceHead(matches func(devnet.Request) bool) <-chan struct{} {
	done := make(chan struct{})
	replace := sync.OnceFunc(func() {
		defer close(done)
		assert.NoError(s.t, s.Grow(1, devnet.Block{At: s.Now().Add(time.Second)}, devnet.Block{}))
	})
	s.Proxy.Before(func(r devnet.Request) {
		select {
		case <-done:
		default:
			if matches(r) {
				replace()
			}
		}
	})
	return done
}

// skips waits until the minute check has skipped a round for what a step has done.
func (s *stage) skips(reason string, step func()) {
	s.t.Helper()
	series := `risk_live_skipped_total{reason="` + reason + `"}`
	before := s.ix.Metric(series)
	step()
	s.ix.AwaitMetric(series, before+1)
}

// sent checks all signals so far, each as its kind, its pool's name, its source and its time.
func (s *stage) sent(want ...string) {
	s.t.Helper()
	var got []string
	for _, row := range s.ix.Rows(`SELECT kind, hex(pool), source, to_char(as_of AT TIME ZONE 'UTC', 'FMHH24:MI') FROM signals`) {
		columns := strings.Split(row, "|")
		columns[1] = s.names[columns[1]]
		got = append(got, strings.Join(columns, " "))
	}
	require.ElementsMatch(s.t, want, got)
}

// onEachDEX repeats signals three times.
func onEachDEX(signals ...string) []string { return slices.Repeat(signals, 3) }

func (s *stage) figure(p *dex.Pool, name string) float64 {
	s.t.Helper()
	return s.ix.Number(`SELECT (figures ->> $2)::float8 FROM signals WHERE pool = bytes($1)`, p.ID, name)
}

func TestMistakesInTheSpecAreRefused(t *testing.T) {
	const address = `"0x1111111111111111111111111111111111111111"`
	const pools = `{stablecoins: [` + address + `], dexes: [{name: uni, protocol: uniswap-v3, factory: ` + address + `}]}`
	for signals, message := range map[string]string{
		`depeg: {pairs: [{token: usdc, peg: ` + address + `}]}`:                 "signals.depeg.pairs",
		`depeg: {pairs: [{token: ` + address + `, peg: ` + address + `}]}`:      "pegged to itself",
		`smartLp: {wallets: [alice]}`:                                           "signals.smartLp.wallets",
		`smartLp: {wallets: [` + address + `]}`:                                 "no DEX has a known position manager",
		`smartLp: {positionManagers: [{dex: sushi, address: ` + address + `}]}`: `there is no dex "sushi"`,
		`smartLp: {positionManagers: [{dex: uni, address: nft}]}`:               "signals.smartLp.positionManagers",
	} {
		ix := harness.New(t, spec, "http://127.0.0.1:1", 0, pools, signals)
		ix.Start("--once")
		require.Error(t, ix.Wait(), signals)
		require.Contains(t, ix.Output(), message)
	}
}
