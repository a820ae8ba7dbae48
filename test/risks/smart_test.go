package risks

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
)

func wallet(n int) string { return strings.ToLower(devnet.Traders()[n].Hex()) }

// smartPools returns a pool on each DEX that takes 1% of a swap.
func (s *stage) smartPools() (pools []*dex.Pool) {
	token := s.Token("T", 18)
	for _, e := range s.Exchanges() {
		pools = append(pools, s.pool(e.Name, e, token, s.usdc, 10000, 100, 1e6).Pool)
	}
	return pools
}

func (s *stage) smartLP(settings string) string {
	return fmt.Sprintf(`smartLp: {positionManagers: %s, %s}`, s.PositionManagersSpec(), settings)
}

func (s *stage) awaitRanking(hour int) {
	s.archive(hour)
	s.ix.AwaitRows(fmt.Sprintf(`SELECT ranked_until = to_timestamp(%d) FROM _position_state`, at(hour, 0).Unix()), "t")
}

// awaitSearch waits until all stored blocks, up to the head, have been searched for openings.
func (s *stage) awaitSearch() {
	s.ix.AwaitRows(fmt.Sprintf(`
		SELECT opened_change >= (SELECT max(id) FROM changes WHERE kind = 'add') AND (SELECT min(last_scanned_block) FROM indexer_checkpoints) = %d
		FROM _position_state`, s.head()), "t")
}

func (s *stage) swapAllTo(t time.Time, pools []*dex.Pool, prices ...float64) {
	for _, price := range prices {
		for _, p := range pools {
			p.SwapTo(price)
		}
	}
	s.mine(t)
}

func TestOnlySteadyWinnersAreRankedAndFollowed(t *testing.T) {
	s := newStage(t)
	pools := s.smartPools()
	const best, second, lucky, dust, splitter, sniper = 1, 2, 3, 4, 5, 6
	s.mine(at(0, 1))
	var held []*dex.Position
	for _, p := range pools {
		luck := p.FullRange()
		if p == pools[0] { // one big win, and two that are next to nothing
			luck = p.Around(0.03)
		}
		held = append(held, p.Open(best, p.Around(0.1), 10_000), p.Open(second, p.Around(0.4), 10_000), p.Open(lucky, luck, 10_000),
			p.Open(dust, p.Around(0.1), 990), pools[0].Open(splitter, pools[0].Around(0.1), 10_000))
	}
	s.mine(at(2, 0))
	var brief []*dex.Position
	for _, p := range pools {
		brief = append(brief, p.Open(sniper, p.Around(0.1), 10_000))
	}
	s.mine(at(2, 10))
	s.swapAllTo(at(2, 30), pools, 104, 96, 100)
	for _, position := range brief {
		position.Close()
	}
	s.mine(at(3, 9))
	for _, position := range held {
		position.Close()
	}
	s.mine(at(3, 30))
	s.mine(at(4, 0))
	s.start(s.smartLP("top: 1, minClosedPositions: 3"))
	s.awaitRanking(4)
	require.Equal(t, []string{"1|" + wallet(best) + "|3", "2|" + wallet(second) + "|3"}, s.ix.Rows(`SELECT rank, hex(wallet), closed_positions FROM lp_wallet ORDER BY rank`))
	require.Equal(t, []string{"15"}, s.ix.Rows(`SELECT count(*) FROM lp_position WHERE result > 0`), "all of them gained")

	var sum, squares float64
	for i := 0; i < len(held); i += 5 {
		sum, squares = sum+trueResult(held[i]), squares+math.Pow(trueResult(held[i]), 2)
	}
	score := sum/3 - 2*math.Sqrt((squares-sum*sum/3)/2/3)

	var opened []*dex.Position
	for _, p := range pools {
		opened = append(opened, p.Open(best, p.Around(0.1), 5000))
		for other := second; other <= sniper; other++ {
			p.Open(other, p.Around(0.1), 5000)
		}
	}
	s.mine(at(4, 1))
	s.awaitSearch()
	s.sent("smart_lp UniswapV3 live 4:01", "smart_lp PancakeV3 live 4:01", "smart_lp UniswapV4 live 4:01")
	require.Equal(t, []string{wallet(best)}, s.ix.Rows(`SELECT DISTINCT hex(wallet) FROM signals`))
	for _, position := range opened {
		id, _ := position.TokenID.Float64()
		for name, want := range map[string]float64{"wallet_score": score, "rank": 1, "value_usd": 5000, "token_id": id, "tick_lower": float64(position.Lower)} {
			require.InEpsilon(t, want, s.figure(position.Pool, name), 1e-4, name)
		}
	}

	// At 2:00 the wallet had no rank yet.
	s.mine(at(5, 0))
	s.awaitRanking(5)
	report, err := s.ix.Request("backtest", "smart_lp")
	require.NoError(t, err, report)
	require.Equal(t, 3, strings.Count(report, "04:01"), report)
	require.NotContains(t, report, "02:00")
}

func TestAListedWalletsOpeningIsSentOnceAndOnlyIfItStands(t *testing.T) {
	s := newStage(t)
	pools := s.smartPools()
	thin := s.pool("thin", s.UniswapV3, s.Token("T", 18), s.usdc, 3000, 100, 90_000).Pool
	var listed []string
	for n := 1; n <= 6; n++ {
		listed = append(listed, `"`+wallet(n)+`"`)
	}
	s.open(s.smartLP("top: 0, wallets: [" + strings.Join(listed, ", ") + "]"))
	var want []string
	fires := func(when string, pools ...*dex.Pool) {
		t.Helper()
		for _, p := range pools {
			want = append(want, "smart_lp "+p.Exchange.Name+" live "+when)
		}
		s.awaitSearch()
		s.sent(want...)
	}
	openAll := func(wallet int, worth float64) {
		for _, p := range pools {
			p.Open(wallet, p.Around(0.1), worth)
		}
	}

	openAll(1, 990)
	thin.Open(1, thin.Around(0.1), 5000)
	pools[0].OpenDirectly(2, pools[0].Around(0.1), 5000).Close()
	gift := pools[1].Open(7, pools[1].Around(0.1), 5000)
	s.mine(at(2, 2))
	gift.GiveTo(1)
	s.mine(at(2, 3))
	fires("")

	openAll(1, 1010)
	pools[1].OpenDirectly(2, pools[1].Around(0.1), 5000)
	s.mine(at(2, 4))
	fires("2:04", append(pools, pools[1])...)
	openAll(1, 5000)
	s.mine(at(2, 5))
	fires("") // within the cooldown

	// The follower stores the block, and the node drops it before it is asked again. The v4 manager's logs commit before
	// those of the factories' pools.
	openAll(3, 5000)
	orphan := s.head() + 1
	stored := func(devnet.Request) bool {
		rows, _ := s.ix.Query(`SELECT FROM uniswap4_modify_liquidity WHERE block_number = $1`, orphan)
		return len(rows) > 0
	}
	replaced := s.replaceHead(stored)
	s.mine(at(2, 5).Add(30 * time.Second))
	<-replaced
	fires("")

	// A new branch replaces blocks that have been searched.
	openAll(4, 5000)
	require.NoError(t, s.Reorg(2, at(2, 7), at(2, 8), at(2, 9)))
	fires("2:07", pools...)

	s.ix.Kill()
	openAll(5, 5000)
	s.mine(at(2, 10))
	s.mine(at(2, 40))
	s.restart()
	fires("2:10", pools...)

	// It is killed after it has found them, and before it has sent them.
	openAll(6, 5000)
	lock, err := s.ix.DB.Begin(t.Context())
	require.NoError(t, err)
	_, err = lock.Exec(t.Context(), `LOCK _cooldowns`)
	require.NoError(t, err)
	s.mine(at(2, 41))
	s.ix.AwaitRows(`SELECT count(*) > 0 FROM pg_locks WHERE relation = '_cooldowns'::regclass AND NOT granted`, "t")
	s.ix.Kill()
	require.NoError(t, lock.Rollback(t.Context()))
	s.restart()
	fires("2:41", pools...)

	// While the archive is stale it waits.
	pools[2].Open(2, pools[2].Around(0.1), 5000)
	s.skips("stale_archive", func() { s.mine(at(4, 30)) })
	s.ix.AwaitRows(fmt.Sprintf(`SELECT count(*) FROM uniswap4_modify_liquidity WHERE block_number = %d`, s.head()), "1")
	s.sent(want...)
	s.archive(4)
	fires("4:30", pools[2])
}

func TestAGiftIsNoOpening(t *testing.T) {
	s := newStage(t)
	pools := s.smartPools()
	const followed, stranger = 1, 2
	s.open(s.smartLP(fmt.Sprintf("top: 0, wallets: [%q, %q]", wallet(followed), s.UniswapV4.LiquidityRouter)))
	for _, p := range pools {
		p.OpenFor(stranger, followed, p.Around(0.1), 5000)
	}
	pools[0].Open(followed, pools[0].Around(0.2), 7000)
	s.mine(at(2, 2))
	s.awaitSearch()
	s.sent("smart_lp UniswapV3 live 2:02")
	require.InEpsilon(t, 7000, s.figure(pools[0], "value_usd"), 1e-4)
	s.ix.AwaitOutput("leaves out a position that another opened")

	// A gift starts no cooldown, and a contract that is called acts for itself.
	pools[1].Open(followed, pools[1].Around(0.1), 5000)
	pools[2].OpenDirectly(stranger, pools[2].Around(0.1), 5000)
	s.mine(at(2, 3))
	s.awaitSearch()
	s.sent("smart_lp UniswapV3 live 2:02", "smart_lp PancakeV3 live 2:03", "smart_lp UniswapV4 live 2:03")
}
