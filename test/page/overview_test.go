package page_test

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

const (
	markup = `<img src=x onerror=alert(1)><script>alert(2)</script>`
	// overviewTab also clears a search.
	overviewTab = `#tabs [href="#/"]`
)

// webhook is spec.sinks with a receiver that answers with a status. It ends the spec.
func webhook(t *testing.T, name, from string, status int) string {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
	t.Cleanup(receiver.Close)
	return fmt.Sprintf("- {name: %s, from: %s, webhook: {url: %q, secretFrom: {secretKeyRef: {name: keys, key: hook}}}}\n", name, from, receiver.URL)
}

const (
	bearer  = "open-sesame-0123456789abcdef"
	secrets = `---
		{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {token: ` + bearer + `, hook: whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=}}`
)

// belowPrefix serves an indexer at /indexer/, as an ingress may.
func belowPrefix(t *testing.T, ix *harness.Indexer) string {
	target, err := url.Parse(originOf(ix))
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.StripPrefix("/indexer", proxy))
	t.Cleanup(server.Close)
	return server.URL + "/indexer/"
}

func TestThePage(t *testing.T) {
	t.Parallel()
	c := newChain(t, named(t, markup+"\u202e"+strings.Repeat("W", 3000), abi.MaxUint256, math.MinInt64+1))
	clamping := c.Endpoint(func(f *fakechain.Faults) { f.Clamp = true })
	ix := harness.Start(t, "%s", spec(c.Endpoint(), fmt.Sprintf("- {name: clamping, url: %q}\nsinks:\n", clamping.URL())+
		webhook(t, "orders", "start", http.StatusOK)+webhook(t, "broken", "start", http.StatusUnauthorized)+secrets))
	ix.AwaitCondition("Backfilled", "Complete")
	b := newBrowser(t, belowPrefix(t, ix), `status of 409 .*cursor=`, `status of 4\d\d .*/graphql$`)
	b.open("")

	b.run("explains its state on hover and on focus", func(_ *testing.T, b *browser) {
		b.shows("#state", "Synced")
		b.shows("#identity", "test chain 31337")
		b.shows("#tip")
		b.hover("#state .badge")
		b.mentions("#tip", "within a minute of the chain's tip")
		b.hover("h1")
		b.shows("#tip")
		b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab))
		b.mentions("#tip", "within a minute of the chain's tip")
		b.do(chromedp.KeyEvent(kb.Escape))
		b.shows("#tip")
	})

	b.run("shows heights, coverage, endpoints and sinks", func(_ *testing.T, b *browser) {
		b.shows(".heights > div", "Chain head 40 newest block seen", "Indexed 40 at the head", "Confirmed 38 2 blocks behind", "Finalized 32 8 blocks behind")
		b.shows("#coverage li", "registry whole to 30", "token whole to 40")
		b.coverage("token", "Blocks 1 to 40", "32 blocks anchored", "8 blocks provisional")
		b.coverage("registry", "Blocks 1 to 30", "30 blocks anchored")
		b.mentions("#endpoints li", `^main FailClosed Probe 20 of 20 refused .* Audit 32 blocks agreed · would catch a loss of 8.9%$`)
		b.mentions("#endpoints li", `^clamping FailOpen .*readBy: Block.* Probe 0 of \d+ refused · \d+ answered`)
		b.mentions("#sinks li", `^orders Delivering 41 messages acknowledged, through block 40$`)
		b.mentions("#sinks li", `^broken Unauthorized .*401.* 0 messages acknowledged`)
		b.mentions("#reorgs", "No reorgs")
	})

	b.run("charts events over time", func(t *testing.T, b *browser) {
		b.shows("#activity .summary strong", "41 events")
		b.choose("#activity select", "token/transfer")
		b.press(`#activity [value="1h"]`)
		b.shows("#activity .summary", "40 events in 1 hour, UTC")
		// The blocks are 12 seconds apart, from 22:13:32 to 22:21:20.
		assert.InDeltaSlice(t, []float64{3, 5, 5, 5, 5, 5, 5, 5, 2}, eval[[]float64](b,
			`[...document.querySelectorAll(".marks rect")].map((e, _, all) => 5 * e.height.baseVal.value / all[1].height.baseVal.value)`), 0.01)
		b.focus(".chart")
		b.shows(".readout", "2 events 2023-11-14 22:21:00 to 2023-11-14 22:22:00")
		b.do(chromedp.KeyEvent(kb.ArrowLeft))
		b.shows(".readout", "5 events 2023-11-14 22:20:00 to 2023-11-14 22:21:00")
	})

	b.run("pages through events", func(_ *testing.T, b *browser) {
		newest := logOf(c, 40)
		b.shows(rows+":first-child td", "40", stamp(newest.BlockTime), short(newest.TxHash[:]), short(carol[:]), short(bob[:]), "40,000", "Unconfirmed")
		b.shows(rows+":is(:nth-child(3), :last-child) .badge", "Confirmed", "Finalized")
		for top := 40; top > 10; top -= 10 {
			b.shows(values, thousands(top, top-9)...)
			b.press("[name=older]")
		}
		b.shows(values, thousands(10, 1)...)
		b.shows(`#events [aria-disabled="true"]`, "Older")
		b.press("[name=newer]")
		b.shows(values, thousands(20, 11)...)
	})

	b.run("searches", func(_ *testing.T, b *browser) {
		b.submit(search, carol.Hex())
		b.shows(values, "40,000", "30,000", "20,000", "10,000")
		b.shows(".scope button", "from", "to", "Contract")
		b.press(`.scope [value="to"]`)
		b.mentions("#events .empty", "^No event matches")
		b.submit(search, logOf(c, 7).TxHash.Hex())
		b.shows(values, "7,000")
		b.submit(search, "12")
		b.shows(values, "12,000")
		b.submit(search, "<= 3,000")
		b.press(`.scope [value="value"]`)
		b.shows(values, thousands(3, 1)...)
		b.do(chromedp.Reload())
		b.shows(`.scope [aria-pressed="true"]`, "value")
		b.shows(values, thousands(3, 1)...)
		b.submit(search, "0x123")
		b.mentions("#events .empty", "^No column of this event can hold that")
	})

	b.run("keeps the chain's text as text, and its numbers exact", func(t *testing.T, b *browser) {
		b.press(overviewTab)
		b.shows(values, thousands(40, 31)...)
		b.choose("#events select", "registry/named")
		b.shows(rows+" td:is(:nth-child(4), .numeric)", markup[:32]+"…", "115,792,089,… 78 digits", "-9,223,372,036,854,775,807")
		b.press(rows + " button")
		b.shows("dialog dl > :nth-child(-n + 3) dd", markup+`\u202e`+strings.Repeat("W", 3000), abi.MaxUint256.String(), "-9223372036854775807")
		assert.Zero(t, eval[int](b, `document.querySelectorAll("main :is(img, script)").length`))
		b.fits()
		b.resize(narrow, 800)
		defer b.resize(wide, 900)
		b.fits()
		b.do(chromedp.KeyEvent(kb.Escape))
		b.shows("dialog")
		b.mentions(".summary", "41 events")
		b.fits()
	})

	b.run("runs under a policy that forbids markup from strings", func(t *testing.T, b *browser) {
		policy := eval[string](b, `fetch(".").then(response => response.headers.get("Content-Security-Policy"))`)
		assert.Regexp(t, `^default-src 'none';.* connect-src 'self';.* require-trusted-types-for 'script'; trusted-types 'none'$`, policy)
		assert.NotRegexp(t, `unsafe|\*|:`, policy)
	})

	b.run("shows a new block, and takes it back after a reorg", func(_ *testing.T, b *browser) {
		b.press(overviewTab)
		b.shows(values, thousands(40, 31)...)
		b.shows("#events footer .badge", "Live")
		c.MineLogs(fakechain.Transfer(token, alice, bob, 41_000))
		b.shows(values, thousands(41, 32)...)
		b.shows("#indexedBlock .figure", "41")

		c.Reorg(1, fakechain.BlockOf(fakechain.Transfer(token, alice, bob, 7)), fakechain.Block{})
		b.shows(values, append([]string{"7"}, thousands(41, 32)...)...)
		b.shows(rows+".retracted :is(.numeric, .badge)", "41,000", "Retracted")
		b.mentions("#reorgs li", "^Block 41 .* Reorg of 1 block · 1 log removed$")
	})

	b.run("marks a retraction while paused", func(_ *testing.T, b *browser) {
		b.press("[name=pause]")
		c.Reorg(2, fakechain.BlockOf(fakechain.Transfer(token, alice, bob, 8)), fakechain.Block{}, fakechain.Block{})
		b.shows(rows+".retracted .numeric", "41,000", "7")
		b.shows("#indexedBlock .figure", "43")
		b.shows(rows+":not(.retracted) .numeric", thousands(40, 32)...)
		b.press("[name=resume]")
		b.shows(rows+":first-child .numeric", "8")
	})

	b.run("leaves an older page that a reorg has overtaken", func(_ *testing.T, b *browser) {
		b.press("[name=older]")
		b.shows(values, thousands(31, 22)...)
		c.Reorg(3, fakechain.BlockOf(fakechain.Transfer(token, alice, bob, 9)), fakechain.Block{}, fakechain.Block{}, fakechain.Block{})
		b.mentions("#events footer", "The chain changed under that page.* Page 1 ")
		b.shows(rows+":first-child .numeric", "9")
	})

	b.run("explores GraphQL", func(_ *testing.T, b *browser) { testExplorer(b, c) })
	b.run("a resource without pools has no tabs for them", func(_ *testing.T, b *browser) {
		b.open("#/signals")
		b.mentions("main", "^This resource has no pools")
		b.shows("#tabs a", "Overview", "GraphQL")
	})
}
