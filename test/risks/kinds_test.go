package risks

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet/dex"
)

func TestAPullFiresAndAPriceMoveDoesNot(t *testing.T) {
	s := newStage(t)
	type cast struct{ pulled, almost, dip, crash, soar, rug, small, worthless *dex.Position }
	var casts []cast
	for _, e := range s.Exchanges() {
		a, b := s.Token("A", 18), s.Token("B", 6)
		s.pool("what gives A a price", e, a, s.usdc, 3000, 100, 5000)
		casts = append(casts, cast{
			s.tokenPool("pulled", e), s.tokenPool("almost", e), s.tokenPool("dip", e), s.tokenPool("crash", e), s.tokenPool("soar", e), s.tokenPool("rug", e),
			s.pool("small", e, s.Token("T", 18), s.usdc, 3000, 100, 95_000), s.pool("worthless", e, b, a, 3000, 1, 1e9),
		})
	}
	s.open("cooldown: 1h")

	for _, c := range casts {
		c.pulled.Remove(0.505)
		c.almost.Remove(0.495)
		c.crash.Pool.SwapTo(1)
		c.soar.Pool.SwapTo(10_000)
		c.rug.Pool.SwapTo(50)
		for _, position := range []*dex.Position{c.dip, c.rug, c.small, c.worthless} {
			position.Close()
		}
	}
	s.read(at(2, 2))
	s.sent()
	for _, c := range casts {
		c.dip.Pool.OpenDirectly(7, c.dip.Range, 1e6)
	}
	calls := s.ix.Metric("risk_live_calls_total")
	s.read(at(2, 3))
	require.InDelta(t, 7, s.ix.Metric("risk_live_calls_total")-calls, 1, "the tip, three for the ticks, the state, and both readings' blocks")
	want := onEachDEX("liquidity_pull pulled live 2:03", "liquidity_pull rug live 2:03")
	s.sent(want...)
	for _, c := range casts {
		p := c.pulled.Pool
		require.InEpsilon(t, 0.505, s.figure(p, "drop"), 1e-6)
		require.InEpsilon(t, 1e6, s.figure(p, "value_locked_usd"), 0.05)
		require.InEpsilon(t, p.Tokens[0].Whole(c.pulled.Deposited[0]), s.figure(p, "baseline_balance0"), 1e-6)
		require.EqualValues(t, s.head()-1, s.figure(p, "first_block"))
	}

	// Neither a new process, nor the backstop, nor the end of the short cooldown reports them again.
	s.restart()
	for hour := 3; hour <= 5; hour++ {
		s.mine(at(hour, 0))
		s.archive(hour)
		s.read(at(hour, 4))
		s.read(at(hour, 5))
	}
	s.sent(want...)
	for _, c := range casts {
		for _, moved := range []*dex.Position{c.crash, c.soar} {
			require.Less(t, s.ix.Number(`
				SELECT (late.balance0 * price + late.balance1) / (early.balance0 * price + early.balance1)
				FROM pool_hour early JOIN pool_hour late USING (pool), power(1.0001::float8, late.close_tick) AS price
				WHERE pool = bytes($1) AND early.hour = $2 AND late.hour = $3`, moved.Pool.ID, at(1, 0), at(2, 0)), 0.1,
				"at the new price alone, the move looks like a pull")
		}
	}
}

func TestADepegFiresOnTwoReadings(t *testing.T) {
	s := newStage(t)
	weth, steth := s.Token("WETH", 18), s.Token("stETH", 18)
	s.pool("what gives WETH a price", s.UniswapV3, weth, s.usdc, 3000, 2000, 1e7)
	type cast struct{ below, above, almost, dip, emptied, paired, unpegged *dex.Position }
	var casts []cast
	for _, e := range s.Exchanges() {
		casts = append(casts, cast{
			s.pegPool("below", e, 100), s.pegPool("above", e, 500), s.pegPool("almost", e, 2500), s.pegPool("dip", e, 3000), s.pegPool("emptied", e, 10000),
			s.pool("paired", e, steth, weth, 500, 1, 1000), s.pool("unpegged", e, s.Token("T", 6), s.usdc, 500, 1, 1e6),
		})
	}
	s.open(fmt.Sprintf(`liquidityPull: {disabled: true}, depeg: {pairs: [{token: "%s", peg: "%s"}]}`, steth.Address, weth.Address))

	for _, c := range casts {
		c.emptied.Remove(0.99)
		for position, price := range map[*dex.Position]float64{
			c.below: 0.99, c.above: 1.0101, c.almost: 1.0099, c.dip: 0.97, c.emptied: 0.97, c.paired: 0.5, c.unpegged: 0.97,
		} {
			position.Pool.SwapTo(price)
		}
	}
	s.read(at(2, 2))
	s.sent()
	for _, c := range casts {
		c.almost.Pool.SwapTo(0.9902)
		c.dip.Pool.SwapTo(1.03) // off again, but the other way
	}
	s.read(at(2, 3))
	for _, c := range casts {
		c.dip.Pool.SwapTo(1)
	}
	s.read(at(2, 4))
	want := onEachDEX("depeg below live 2:03", "depeg above live 2:03", "depeg paired live 2:03")
	s.sent(want...)
	for _, c := range casts {
		require.InEpsilon(t, 1/0.99-1, s.figure(c.below.Pool, "deviation"), 1e-6)
		require.InEpsilon(t, 0.0101, s.figure(c.above.Pool, "deviation"), 1e-6)
	}

	s.mine(at(4, 0))
	s.archive(4)
	s.sent(want...)
}

// Blocks more than 10 minutes apart leave it all to the backstop.
func TestTheBackstopReportsWhatTheMinuteCheckCannot(t *testing.T) {
	s := newStage(t)
	type cast struct{ pulled, almost, dip, late, off, once *dex.Position }
	var casts []cast
	for _, e := range s.Exchanges() {
		casts = append(casts, cast{
			s.tokenPool("pulled", e), s.tokenPool("almost", e), s.tokenPool("dip", e), s.tokenPool("late", e), s.pegPool("off", e, 100), s.pegPool("once", e, 500),
		})
	}
	s.open("")

	for _, c := range casts {
		c.pulled.Remove(0.505)
		c.almost.Remove(0.495)
		c.dip.Close()
		c.off.Pool.SwapTo(0.98)
		c.once.Pool.SwapTo(0.98)
	}
	s.read(at(2, 59))
	for _, c := range casts {
		c.dip.Pool.OpenDirectly(7, c.dip.Range, 1e6)
		c.once.Pool.SwapTo(1)
	}
	s.read(at(3, 10))
	s.sent()
	s.archive(3)
	want := onEachDEX("liquidity_pull pulled archive 3:00")
	s.sent(want...)

	s.ix.Kill()
	s.mine(at(4, 0))
	s.restart()
	s.archive(4)
	want = append(want, onEachDEX("depeg off archive 4:00")...)
	s.sent(want...)
	s.read(at(4, 1))
	s.read(at(4, 2))
	s.sent(want...)

	// Without the state at 5:00, the next hour's fees are estimates.
	s.ix.Kill()
	for _, c := range casts {
		c.late.Close()
	}
	s.mine(at(5, 30))
	s.mine(at(6, 0))
	lost := s.LastBefore(at(5, 0))
	s.Proxy.RefuseState(func(block uint64) bool { return block == lost })
	s.restart()
	s.archive(6)
	require.Equal(t, []string{"f|t"}, s.ix.Rows(`SELECT DISTINCT fee_exact, balance0 IS NOT NULL FROM pool_hour WHERE hour = $1`, at(5, 0)))
	s.sent(want...)
}
