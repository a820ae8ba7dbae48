// Package page_test drives the page in headless Chromium, against the binary.
package page_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const wide, narrow = 1280, 390

// browser has one tab. When its test ends, no request may have left the origin, and the console must be clean.
type browser struct {
	t      *testing.T
	ctx    context.Context
	origin string
	log    *record
}

type record struct {
	sync.Mutex
	requests, console []string
}

// newBrowser starts Chromium. It tolerates the console messages that match one of the patterns.
func newBrowser(t *testing.T, origin string, tolerated ...string) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	require.NoError(t, err, "run hack/tools.sh chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("font-render-hinting", "none"))
	ctx, quit := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	log := &record{}
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok {
			log.Lock()
			defer log.Unlock()
			log.requests = append(log.requests, sent.Request.URL)
		}
	}))
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err == nil && message.Type != "debug" {
				log.Lock()
				log.console = append(log.console, message.Text+" "+message.URL)
				log.Unlock()
			}
		}
	}()
	t.Cleanup(func() {
		log.Lock()
		defer log.Unlock()
		assert.Contains(t, log.requests, origin+"assets/main.js")
		assert.Empty(t, slices.DeleteFunc(log.requests, func(url string) bool { return strings.HasPrefix(url, origin) }))
		assert.Empty(t, slices.DeleteFunc(log.console, func(text string) bool {
			return slices.ContainsFunc(tolerated, func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(text) })
		}))
	})
	// Without a window, a page gets no focus events before the first input.
	_, err = chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	require.NoError(t, err)
	b := &browser{t, ctx, origin, log}
	b.resize(wide, 900)
	return b
}

func originOf(ix *harness.Indexer) string { return "http://" + ix.Address("listen") + "/" }

// run runs a subtest on the same tab.
func (b *browser) run(name string, test func(*testing.T, *browser)) {
	b.t.Run(name, func(t *testing.T) { test(t, &browser{t, b.ctx, b.origin, b.log}) })
}

func result[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return value
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	result(b, chromedp.Steps(steps...))
}

// eval runs JavaScript, in which each %s stands for an argument as JSON.
func eval[T any](b *browser, format string, args ...any) T {
	b.t.Helper()
	for i, arg := range args {
		text, err := json.Marshal(arg)
		require.NoError(b.t, err)
		args[i] = text
	}
	return result(b, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
}

// open loads the page afresh.
func (b *browser) open(fragment string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.origin+fragment))
}

func (b *browser) resize(width, height int64) { b.do(chromedp.EmulateViewport(width, height)) }

func (b *browser) prefer(scheme string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}})
	require.NoError(b.t, err)
}

// texts returns what each visible match of a selector shows, on one line.
func (b *browser) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, `[...document.querySelectorAll(%s)].filter(e => e.checkVisibility())
		.map(e => (e.innerText ?? e.textContent).replace(/\s+/g, " ").trim())`, selector)
}

func (b *browser) await(selector string, want any, holds func(texts []string) bool) {
	b.t.Helper()
	tick, deadline := time.Tick(50*time.Millisecond), time.Now().Add(harness.Patience)
	for texts := b.texts(selector); !holds(texts); texts = b.texts(selector) {
		if now := <-tick; now.After(deadline) {
			require.Failf(b.t, "the page is not as expected", "%s shows\n%q and not\n%q\non the page %q", selector, texts, want, b.texts("body"))
		}
	}
}

// shows waits until the matches of a selector have exactly these texts.
func (b *browser) shows(selector string, want ...string) {
	b.t.Helper()
	b.await(selector, want, func(texts []string) bool { return slices.Equal(texts, want) })
}

// mentions waits until a match of a selector has a text that fits the pattern.
func (b *browser) mentions(selector, pattern string) {
	b.t.Helper()
	b.await(selector, pattern, func(texts []string) bool { return slices.ContainsFunc(texts, regexp.MustCompile(pattern).MatchString) })
}

// middle scrolls to an element, and returns where it then is.
func (b *browser) middle(selector string) (x, y float64) {
	b.t.Helper()
	b.mentions(selector, "")
	point := eval[[2]float64](b, `{ const e = document.querySelector(%s); e.scrollIntoView({block: "nearest"});
		const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2] }`, selector)
	return point[0], point[1]
}

func (b *browser) hover(selector string) {
	b.t.Helper()
	x, y := b.middle(selector)
	b.do(chromedp.MouseEvent(chromedp.MouseMoved, x, y))
}

func (b *browser) focus(selector string) {
	b.t.Helper()
	b.mentions(selector, "")
	require.True(b.t, eval[bool](b, `{ const e = document.querySelector(%s); e.focus(); e === document.activeElement }`, selector), "%s takes no focus", selector)
}

// press works a control by the keyboard, which a layout that is still moving cannot miss.
func (b *browser) press(selector string) {
	b.t.Helper()
	b.focus(selector)
	b.do(chromedp.KeyEvent(kb.Enter))
}

// fill replaces what a field holds.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.focus(selector)
	eval[bool](b, `document.activeElement.select(), document.execCommand("insertText", false, %s)`, text)
}

func (b *browser) submit(selector, text string) {
	b.t.Helper()
	b.fill(selector, text)
	b.do(chromedp.KeyEvent(kb.Enter))
}

func (b *browser) choose(selector, option string) {
	b.t.Helper()
	b.await(selector, option, func(texts []string) bool { return strings.Contains(strings.Join(texts, ""), option) })
	eval[bool](b, `{ const e = document.querySelector(%s); e.value = %s; e.dispatchEvent(new Event("change")) }`, selector, option)
}

// fits checks that the page does not scroll sideways, and that nothing sticks out of a card.
func (b *browser) fits() {
	b.t.Helper()
	assert.Empty(b.t, eval[[]string](b, `[...document.querySelectorAll("html, .card")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.id || e.tagName)`))
}
