package page_test

import (
	"regexp"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/ethereum/go-ethereum/accounts/abi"

	"github.com/chainindexer/chainindexer/test/fakechain"
)

const output = "#results pre"

func testExplorer(b *browser, c *fakechain.Chain) {
	b.press(`#tabs [href="#/graphql"]`)

	b.run("runs its example, with variables", func(_ *testing.T, b *browser) {
		b.mentions("#request pre", "token_transfer")
		b.press("#run")
		b.mentions(output, `"value": "40000".*"hasNextPage": true`)
		b.fill("#variables", `{"first": 12}`)
		b.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
		b.mentions(output, `"value": "31000"`)
	})

	b.run("says what is wrong", func(_ *testing.T, b *browser) {
		b.fill("#variables", `{first`)
		b.press("#run")
		b.mentions("#results .problem", "^The variables are not JSON")
		b.fill("#variables", "{}")
		b.fill("#query", "{ nonsense }")
		b.press("#run")
		b.shows("#results .badge", "Errors")
		b.mentions(output, "nonsense")
	})

	b.run("keeps text as text, on a narrow screen too", func(_ *testing.T, b *browser) {
		b.fill("#query", "{ registry_named { nodes { name amount } } }")
		b.press("#run")
		b.mentions(output, `alert\(1\).*\\u202eW+", "amount": "`+regexp.QuoteMeta(abi.MaxUint256.String()))
		b.shows("main :is(img, script)")
		b.resize(narrow, 800)
		defer b.resize(wide, 900)
		b.fits()
	})

	b.run("documents the schema", func(_ *testing.T, b *browser) {
		b.fill("#docs input", "named")
		b.await("#docs .list > li", "the query and the subscription", func(texts []string) bool { return len(texts) == 2 })
		b.press("#docs summary")
		b.fill("#docs input", "registry_named")
		b.mentions("#docs .arguments li", "^first: Int = 100")
		b.press(`#docs [data-key="registry_named"] .link`)
		b.press(`#docs [data-key="nodes"] .link`)
		b.mentions(`#docs [data-key="amount"]`, "^amount: Decimal")
		b.press("#docs .back")
		b.mentions("#docs li", "^pageInfo: ")
	})

	b.run("subscribes", func(_ *testing.T, b *browser) {
		b.press("[name=subscription]")
		b.press("#run")
		// Nothing tells when the subscription has begun, so blocks come until it has seen one.
		b.await(output, "a message", func(texts []string) bool {
			c.MineLogs(fakechain.Transfer(token, alice, bob, 555))
			return len(texts) > 0
		})
		b.mentions(output, `"type": "add".*"value": "555"`)
		b.press("#results header button")
		b.shows("#results .badge", "Stopped")
	})
}
