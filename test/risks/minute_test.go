package risks

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
)

func TestTheMinuteCheckWantsTwoSoundReadings(t *testing.T) {
	s := newStage(t)
	forked, torn, slow := s.tokenPool("forked", s.UniswapV4), s.tokenPool("torn", s.UniswapV3), s.tokenPool("slow", s.PancakeV3)
	stalled, refused, killed := s.tokenPool("stalled", s.UniswapV3), s.tokenPool("refused", s.UniswapV4), s.tokenPool("killed", s.UniswapV4)
	stale := s.tokenPool("stale", s.UniswapV3)
	s.open("liquidityPull: {hours: 5}")
	var want []string
	fires := func(name, when string) {
		t.Helper()
		want = append(want, "liquidity_pull "+name+" live "+when)
		s.sent(want...)
	}

	// The new branch has the pull too, but has been read only once.
	again := *forked
	forked.Close()
	s.read(at(2, 2))
	again.Close()
	require.NoError(t, s.Reorg(1, at(2, 2).Add(time.Second), at(2, 3)))
	s.ix.AwaitMetric("risk_live_block", float64(s.head()))
	s.sent()
	s.read(at(2, 4))
	fires("forked", "2:04")

	// The second reading's block is replaced after its state has been read.
	torn.Close()
	s.read(at(2, 5))
	s.skips("reorg", func() {
		second := s.head() + 1
		var read atomic.Bool
		s.replaceHead(func(r devnet.Request) bool {
			if r.Method == "eth_call" && r.From == second {
				read.Store(true)
			}
			return r.Method == "eth_getBlockByNumber" && read.Load()
		})
		s.mine(at(2, 6))
	})
	s.sent(want...)
	s.read(at(2, 8))
	fires("torn", "2:08")

	// Readings confirm each other from 1 to 10 minutes apart.
	slow.Close()
	s.read(at(2, 9))
	s.mine(at(2, 10).Add(-time.Second))
	s.ix.AwaitRows(`SELECT max(timestamp) = '2026-03-02 02:09:59Z' FROM blocks`, "t")
	s.read(at(2, 19).Add(time.Second))
	s.sent(want...)
	s.read(at(2, 29).Add(time.Second))
	fires("slow", "2:29")

	stalled.Close()
	s.read(at(2, 31))
	s.Proxy.Stall()
	s.skips("no_progress", func() { s.mine(at(2, 32).Add(40 * time.Second)) })
	s.skips("stale_tip", func() { s.mine(at(2, 35)) })
	s.sent(want...)
	s.Proxy.Lag(0)
	s.ix.AwaitMetric("risk_live_block", float64(s.head()))
	fires("stalled", "2:35")

	refused.Close()
	s.read(at(2, 36))
	s.Proxy.RefuseState(func(uint64) bool { return true })
	s.skips("unreadable", func() { s.mine(at(2, 37)) })
	s.sent(want...)
	s.Proxy.RefuseState(nil)
	s.read(at(2, 38))
	fires("refused", "2:38")

	killed.Close()
	s.read(at(2, 39))
	s.restart()
	s.ix.AwaitMetric("risk_live_block", float64(s.head()))
	s.sent(want...)
	s.read(at(2, 40))
	fires("killed", "2:40")

	// The archive ends at 2:00, and its last close is still within the five hours.
	stale.Close()
	for minute := 1; minute <= 3; minute++ {
		s.skips("stale_archive", func() { s.mine(at(4, minute)) })
	}
	s.sent(want...)
	s.archive(4)
	s.ix.AwaitMetric("risk_live_block", float64(s.head()))
	s.read(at(4, 4))
	fires("stale", "4:04")
}

func TestTheMinuteCheckKeepsHeadDepthBehindTheTip(t *testing.T) {
	s := newStage(t)
	pulled := s.tokenPool("pulled", s.UniswapV4)
	s.headDepth = 2
	s.mine(at(0, 1))
	for minute := range 3 {
		s.mine(at(2, minute))
	}
	s.start("")
	s.archive(2)
	pulled.Close()
	for minute := 3; minute <= 5; minute++ {
		s.read(at(2, minute))
	}
	s.sent()
	s.read(at(2, 6))
	s.sent("liquidity_pull pulled live 2:04")
}
