package page_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// disconnected is what Chromium logs while the indexer is away.
const disconnected = `net::ERR_(CONNECTION_|INCOMPLETE_CHUNKED|EMPTY_RESPONSE)|status of 503 `

func TestThePageThroughAnIndexersLife(t *testing.T) {
	t.Parallel()
	c := newChain(t)
	node := c.Endpoint()
	head, history := node.Hold("eth_getBlockReceipts", ""), node.Hold("eth_getLogs", token.Hex())
	ix := harness.Start(t, "%s", spec(node, "api: {tokenFrom: {secretKeyRef: {name: keys, key: token}}}\n"+secrets))
	ix.AwaitCondition("DatabaseReady", "Connected")
	b := newBrowser(t, originOf(ix), `status of 401 `, disconnected)
	b.open("")

	b.run("asks for the token, and keeps it for the session", func(t *testing.T, b *browser) {
		b.shows("#gate h2", "This indexer needs a token")
		b.shows("main")
		b.submit("#token", "wrong")
		b.shows("#gate [role=alert]", "The indexer refused that token.")
		b.submit("#token", bearer)
		b.shows("#identity", "test chain 31337")
		b.do(chromedp.Reload())
		b.shows("#identity", "test chain 31337")
		b.shows("#gate form")
		assert.Equal(t, []string{bearer}, eval[[]string](b, `Object.values(sessionStorage)`))
		assert.Empty(t, eval[string](b, `Object.values(localStorage).join() + document.cookie`))
		b.log.Lock()
		defer b.log.Unlock()
		assert.NotContains(t, strings.Join(b.log.requests, " "), bearer)
	})

	b.run("says that it is catching up", func(_ *testing.T, b *browser) {
		b.shows("#state", "Catching up")
		b.focus("#state .badge")
		b.mentions("#tip", `is \d+ blocks behind`)
	})

	b.run("says that history is missing", func(_ *testing.T, b *browser) {
		head.Release()
		b.shows("#state", "Backfilling")
		b.coverage("token", "Blocks 1 to 40", "8 blocks provisional", "32 blocks missing")
		b.mentions("#coverage li", "^token 20% · .*not whole yet$")
		b.shows(values, thousands(40, 33)...)
		b.mentions("#events footer", "History is still loading")
		b.mentions(".summary", "history is still loading")
		history.Release()
		b.shows("#state", "Synced")
		b.shows(values, thousands(40, 31)...)
	})

	b.run("outlasts a restart, and a reorg during it", func(_ *testing.T, b *browser) {
		b.shows("#events footer .badge", "Live")
		address := ix.Address("listen")
		ix.Stop()
		b.shows("#state", "Offline")
		b.mentions("#banner", "may be out of date")
		b.shows("#events footer .badge", "Connecting")
		b.shows(values, thousands(40, 31)...)

		c.Reorg(1, fakechain.Block{}, fakechain.BlockOf(fakechain.Transfer(token, alice, bob, 7)))
		ix.Start("--listen", address)
		b.shows("#state", "Synced")
		b.shows(values, append([]string{"7"}, thousands(40, 31)...)...)
		b.shows(rows+".retracted .numeric", "40,000")
		b.shows("#banner p, .problem")
	})

	b.run("says that it has stalled", func(_ *testing.T, b *browser) {
		c.Reorg(20, make([]fakechain.Block, 21)...)
		b.shows("#state", "Stalled")
		b.mentions("#banner", "Someone must act. FinalityViolated: .*rewind")
	})
}

func TestCoverageShowsDoubtedBlocksUntilTheyAreProven(t *testing.T) {
	t.Parallel()
	c := fakechain.New(t)
	for range 100 {
		c.MineLogs(fakechain.Transfer(token, alice, bob, 1))
	}
	node := c.Endpoint(func(f *fakechain.Faults) { f.Hide = func(l *chain.Log) bool { return l.BlockNumber%10 == 0 } })
	ix := harness.Start(t, "%s", spec(node, "verification: {callsPerDay: 330}"))
	ix.AwaitCondition("DatabaseReady", "Connected")
	b := newBrowser(t, originOf(ix), `status of 503 `)
	b.open("")
	b.mentions("#endpoints li", "^main MissingLogs .* by block only")
	b.mentions("#coverage path.doubted", "")
	ix.Apply("%s", spec(node, ""))
	b.coverage("token", "Blocks 1 to 100", "92 blocks proven", "8 blocks provisional")
}
