package page_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

var screenshots = os.Getenv("PAGE_SCREENSHOTS")

// everyLook checks that the page fits at each width. If there is a folder for screenshots, it takes one in each scheme.
func (b *browser) everyLook(name string) {
	b.t.Helper()
	for _, width := range []int64{narrow, wide} {
		b.resize(width, 800)
		b.resize(width, eval[int64](b, `document.documentElement.scrollHeight`))
		eval[float64](b, `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`)
		b.fits()
		for _, scheme := range []string{"dark", "light"} {
			if screenshots != "" {
				b.prefer(scheme)
				require.NoError(b.t, os.WriteFile(filepath.Join(screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), result(b, chromedp.CaptureScreenshot()), 0o600))
			}
		}
	}
}

// illustrate rewrites a picture in docs, if screenshots are wanted.
func (b *browser) illustrate(name string) {
	if screenshots == "" {
		return
	}
	picture := result(b, chromedp.CaptureScreenshot())
	require.Less(b.t, len(picture), 250_000)
	require.NoError(b.t, os.WriteFile("../../docs/"+name, picture, 0o600))
}

// TestScreenshots writes docs/page.png, and pictures of each tab at each width and in each scheme into the folder that
// PAGE_SCREENSHOTS names.
func TestScreenshots(t *testing.T) {
	if screenshots == "" {
		t.Skip("PAGE_SCREENSHOTS is not set")
	}
	const day = 24 * 3600 / fakechain.DefaultBlockSeconds
	usdc, weth, dai := fakechain.Address(11), fakechain.Address(12), fakechain.Address(13)
	rng := rand.New(rand.NewPCG(1, 2))
	transfer := func(token chain.Address) fakechain.Log {
		return fakechain.Transfer(token, fakechain.Address(100+rng.Uint64N(500)), fakechain.Address(100+rng.Uint64N(500)), uint64(math.Exp(20+2.2*rng.NormFloat64()))/1e4*1e4)
	}
	c := fakechain.New(t)
	c.SetBlockSeconds(uint64(time.Now().Add(-24*time.Hour).Unix()) - fakechain.GenesisTime)
	c.MineEmpty(1)
	c.SetBlockSeconds(fakechain.DefaultBlockSeconds)
	for n, mood := 0, 0.0; n < day; n++ {
		mood = 0.99*mood + 0.035*rng.NormFloat64()
		var logs []fakechain.Log
		for range int(math.Exp(mood)*(3+1.5*math.Sin(2*math.Pi*float64(n)/day-1.8)) + rng.Float64()) {
			logs = append(logs, transfer([]chain.Address{usdc, usdc, weth, dai}[rng.IntN(4)]))
		}
		c.MineLogs(logs...)
	}
	finality := func(f *fakechain.Faults) { f.FinalityDepth = 64 }
	ix := harness.New(t, `chainId: 31337
		headDepth: 0
		pollInterval: 100ms
		confirmations: 3
		endpoints: [{name: primary, url: %q}, {name: fallback, url: %q}]
		contracts:
		- {name: usdc, addresses: [%q], abi: {standard: erc20}, startBlock: 2}
		- {name: weth, addresses: [%q], abi: {standard: erc20}, events: [Approval], startBlock: 2}
		- {name: dai, addresses: [%q], abi: {standard: erc20}, events: [Approval], startBlock: 3000}
		sinks:
		%s`, c.Endpoint(finality).URL(), c.Endpoint(finality).URL(), usdc, weth, dai,
		webhook(t, "payments", "start", http.StatusOK)+webhook(t, "alerts", "latest", http.StatusOK)+secrets)
	ix.SetMetadata("{name: devnet}")
	ix.Start()
	ix.AwaitCondition("Backfilled", "Complete")
	out, err := ix.Request("verify", "--from", "6200", "--to", "7100")
	require.NoError(t, err, out)

	b := newBrowser(t, originOf(ix), disconnected)
	b.open("")
	b.shows("#events footer .badge", "Live")
	for _, depth := range []int{2, 1} {
		for range 3 {
			c.MineLogs(transfer(usdc))
		}
		b.shows(rows+":first-child button", fmt.Sprintf("%d,%03d", c.Head().Number/1000, c.Head().Number%1000))
		fork := []fakechain.Block{fakechain.BlockOf(transfer(usdc), transfer(usdc)), fakechain.BlockOf(transfer(usdc)), fakechain.BlockOf(transfer(usdc))}
		c.Reorg(depth, fork[:depth+1]...)
		b.mentions("#reorgs li", fmt.Sprint("Reorg of ", depth))
		if depth == 2 {
			c.MineLogs(transfer(usdc), transfer(usdc), transfer(usdc), transfer(usdc))
		}
	}
	b.mentions("#coverage li", fmt.Sprintf("whole to %d,%03d", c.Head().Number/1000, c.Head().Number%1000))

	b.everyLook("overview")
	b.illustrate("page.png")

	b.submit(search, fakechain.Address(100).Hex())
	b.press(rows + " button")
	b.everyLook("event")
	b.open("#/graphql")
	b.mentions("#request pre", "usdc_transfer")
	b.press("#run")
	b.mentions(output, "nodes")
	b.mentions("#docs li", "")
	b.everyLook("graphql")

	b.open("")
	b.mentions(rows, "")
	b.mentions(".summary", "events")
	b.mentions("#coverage li", "")
	ix.Stop()
	b.shows("#state", "Offline")
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab))
	b.everyLook("offline")
}
