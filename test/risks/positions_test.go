package risks

import (
	"fmt"
	"math"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet/dex"
)

// trueResult goes by the tokens that the position's wallet really paid and got.
func trueResult(p *dex.Position) float64 {
	return (p.Pool.Worth(p.Withdrawn)+p.Pool.Worth(p.Fees))/p.Pool.Worth(p.Deposited) - 1
}

func TestResultsAreWhatTheWalletsReallyGot(t *testing.T) {
	s := newStage(t)
	pools := s.smartPools()
	dynamic := s.DynamicPool(pools[0].Base, s.usdc, 100)
	dynamic.OpenDirectly(7, dynamic.Around(0.05), 1e6)
	dynamic.SetFee(10000)
	dynamic.SetProtocolFee(1000, 300)
	pools = append(pools, dynamic)
	pools[0].SetProtocolFee(4, 6)
	pools[2].SetProtocolFee(1000, 300)
	s.mine(at(0, 1))
	var positions []*dex.Position
	for _, p := range pools {
		positions = append(positions,
			p.Open(1, p.Around(0.3), 50_000), p.Open(2, p.Around(0.3), 20_000), p.Open(3, p.Between(102, 105), 10_000), p.OpenDirectly(4, p.Around(0.01), 30_000))
	}
	s.mine(at(2, 0))
	s.swapAllTo(at(2, 30), pools, 104, 96, 101)
	for i := 0; i < len(positions); i += 4 {
		positions[i].Collect()
		positions[i+1].Remove(0.4)
		positions[i+2].GiveTo(5)
	}
	s.mine(at(3, 10))
	s.start(s.smartLP(""))
	s.awaitRanking(3)
	s.restart()
	dynamic.SetFee(2000)
	s.swapAllTo(at(3, 30), pools, 120, 90, 103)
	for _, position := range positions {
		position.Close()
	}
	s.mine(at(4, 10))
	var truth []float64
	for _, position := range positions {
		truth = append(truth, trueResult(position))
	}
	s.swapAllTo(at(4, 20), pools, 70)
	s.mine(at(5, 0))
	s.awaitRanking(5)

	for i, position := range positions {
		owner, want := i%4+1, truth[i]
		const result = `SELECT result FROM lp_position WHERE pool = bytes($1) AND `
		var got float64
		switch {
		case position.TokenID != nil:
			got = s.ix.Number(result+`wallet = bytes($2) AND token_id = $3`, position.Pool.ID, wallet(owner), common.BigToHash(position.TokenID))
		case position.Pool.Exchange == s.UniswapV4: // which knows only the router
			got = s.ix.Number(result+`manager IS NULL`, position.Pool.ID)
		default:
			got = s.ix.Number(result+`wallet = bytes($2) AND manager IS NULL`, position.Pool.ID, wallet(owner))
		}
		require.Greater(t, math.Abs(want), 1e-3)
		require.InDelta(t, want, got, 1e-7, "wallet %d in %s", owner, position.Pool)
	}
	require.EqualValues(t, len(positions), s.ix.Number(`SELECT count(*) FROM lp_position`))
}

func TestAnEditOrARewindBuildsThePositionsAgain(t *testing.T) {
	s := newStage(t)
	p := s.smartPools()[0]
	s.mine(at(0, 1))
	position := p.Open(1, p.Around(0.1), 10_000)
	s.mine(at(2, 0))
	s.swapAllTo(at(2, 30), []*dex.Pool{p}, 104, 100)
	position.Close()
	s.mine(at(3, 30))
	closing := s.head()
	s.mine(at(4, 0))
	s.Finalize(s.head())
	s.start(s.smartLP("minPositionValue: 20000"))
	s.awaitRanking(4)
	require.Zero(t, s.ix.Number(`SELECT count(*) FROM lp_position`))
	s.ix.Apply(spec, s.Proxy.URL, 0, s.everyPool(), s.smartLP(""))
	s.ix.AwaitRows(fmt.Sprintf(`SELECT abs(result - %v) < 1e-7 FROM lp_position`, trueResult(position)), "t")

	// A rewind onto a branch on which it stays open.
	s.ix.Kill()
	require.NoError(t, s.Reorg(2, at(3, 31), at(4, 1), at(5, 0)))
	s.restart()
	s.ix.AwaitCondition("Stalled", "FinalityViolated")
	output, err := s.ix.Request("rewind", "--to", fmt.Sprint(closing-1))
	require.NoError(t, err, output)
	s.awaitRanking(5)
	require.Equal(t, []string{"t"}, s.ix.Rows(`SELECT closed_at IS NULL FROM lp_position`))
}
