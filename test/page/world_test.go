package page_test

import (
	"fmt"
	"math/big"
	"regexp"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

var (
	token, registry   = fakechain.Address(1), fakechain.Address(2)
	alice, bob, carol = fakechain.Address(3), fakechain.Address(4), fakechain.Address(5)
)

// The cells of the table of events.
const (
	rows   = "#events tbody tr"
	values = rows + " td.numeric"
	search = "#events input"
)

// spec indexes the token and the registry from block 1, through an endpoint named main.
func spec(node *fakechain.Endpoint, more string) string {
	return fmt.Sprintf(`chainId: 31337
		headDepth: 0
		pollInterval: 100ms
		confirmations: 2
		contracts:
		- {name: token, addresses: [%q], abi: {standard: erc20}, startBlock: 1}
		- {name: registry, addresses: [%q], abi: {signatures: ["Named(string name, uint256 amount, int64 offset)"]}, startBlock: 1, endBlock: 30}
		endpoints:
		- {name: main, url: %q}
		%s`, token, registry, node.URL(), more)
}

// newChain has 40 blocks, each with a transfer to Bob of 1,000 times its number: from Carol in every tenth, and else
// from Alice. The first one has the further logs too.
func newChain(t *testing.T, further ...fakechain.Log) *fakechain.Chain {
	c := fakechain.New(t)
	for n := uint64(1); n <= 40; n++ {
		from := alice
		if n%10 == 0 {
			from = carol
		}
		c.MineLogs(append(further, fakechain.Transfer(token, from, bob, 1000*n))...)
		further = nil
	}
	return c
}

// thousands returns the values of the transfers in some of those blocks, newest first.
func thousands(newest, oldest int) (texts []string) {
	for n := newest; n >= oldest; n-- {
		texts = append(texts, fmt.Sprintf("%d,000", n))
	}
	return texts
}

func named(t *testing.T, name string, amount *big.Int, offset int64) fakechain.Log {
	var arguments abi.Arguments
	for _, kind := range []string{"string", "uint256", "int64"} {
		typ, err := abi.NewType(kind, "", nil)
		require.NoError(t, err)
		arguments = append(arguments, abi.Argument{Type: typ})
	}
	data, err := arguments.Pack(name, amount, offset)
	require.NoError(t, err)
	return fakechain.Event(registry, data, fakechain.Topic("Named(string,uint256,int64)"))
}

func logOf(c *fakechain.Chain, block uint64) chain.Log {
	return c.LogsIn(chain.Range{From: block, To: block}, chain.Filter{})[0]
}

func short(bytes []byte) string { return fmt.Sprintf("%#x…%x", bytes[:3], bytes[len(bytes)-3:]) }

func stamp(seconds uint64) string { return time.Unix(int64(seconds), 0).UTC().Format(time.DateTime) }

// coverage waits until a contract's bar explains itself with these lines, and has drawn the levels in them.
func (b *browser) coverage(contract string, lines ...string) {
	b.t.Helper()
	bar := fmt.Sprintf(`#coverage li[data-key=%q] .bar`, contract)
	b.focus(bar)
	pattern, levels := "", []string{}
	for _, line := range lines {
		pattern += " " + line
		levels = append(levels, regexp.MustCompile(`\w+$`).FindString(line))
	}
	b.mentions("#tip", "^"+pattern[1:]+"$")
	require.Equal(b.t, levels[1:], eval[[]string](b, `[...document.querySelectorAll(%s)].map(e => e.classList[0])`, bar+" path"))
}
