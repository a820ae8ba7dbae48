package spec_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the property test")
	seeds     = flag.Uint64("seeds", 3, "how many seeds the property test tries")
)

// choices has, for each part of a contract, what it may be. The first is how a contract starts.
var choices = [][]string{
	{
		fmt.Sprintf("addresses: [%q]", usdc), fmt.Sprintf("addresses: [%q, %q]", usdc, dai), fmt.Sprintf("addresses: [%q, %q]", dai, child(0)),
		"allAddresses: true", "factory: " + factory(maker, ""), "factory: " + factory(maker, "startBlock: 15"),
		fmt.Sprintf("addresses: [%q], factories: [%s, %s]", usdc, factory(maker, ""), arrayFactory(rival)),
		`factory: {contract: root, event: "Created(address child)", argument: child}`,
	},
	{
		"abi: {standard: erc20}", "abi: {standard: erc20}, events: [Transfer]",
		`abi: {signatures: ["Transfer(address indexed from, address indexed to, uint256 indexed value)"]}`,
		fmt.Sprintf(`abi: {signatures: [%q, "Created(address child)"]}`, transferEvent),
		fmt.Sprintf(`abi: {signatures: [%q, "Note(address indexed from, uint256 n) anonymous"]}`, transferEvent),
		fmt.Sprintf(`abi: {signatures: ["Created(address made)"]}, upgrades: [{fromBlock: 20, abi: {signatures: [%q]}}]`, transferEvent),
	},
	{"startBlock: 10", "startBlock: 0", "startBlock: 25", "startBlock: 5, endBlock: 35"},
	{
		"", "", fmt.Sprintf("where: [{arguments: [from, to], in: [%q]}]", alice), fmt.Sprintf("where: [{arguments: [from, to], in: [%q, %q]}]", alice, bob),
		fmt.Sprintf(`where: [{arguments: [to], in: [%q]}, {arguments: [value], max: "70"}]`, bob), `where: [{arguments: [value], min: "50"}]`,
	},
	{"", "", "transactionFields: [nonce]", "calls: [" + supplyCall + "]", "transactionFields: [status, nonce], calls: [" + supplyCall + "]"},
	{"", "indexes: []", "indexes: [[to]]"},
}

// design is a spec: the choices of each contract, or nil for one that is left out, and a kind of rollup.
type design struct {
	contracts [2][]int
	root      int
	rollup    int
}

func (d *design) mutate(rng *rand.Rand) {
	c := &d.contracts[rng.IntN(len(d.contracts))]
	switch roll := rng.IntN(12); {
	case *c == nil:
		*c = make([]int, len(choices))
	case roll == 0:
		*c = nil
	case roll == 1:
		d.root = rng.IntN(3)
	case roll == 2:
		d.rollup = rng.IntN(3)
	default:
		part := max(rng.IntN(len(choices)+1)-1, 0)
		(*c)[part] = rng.IntN(len(choices[part]))
	}
}

func (d *design) spec() string {
	root := []string{"factory: " + factory(maker, ""), "factory: " + arrayFactory(rival), fmt.Sprintf("addresses: [%q, %q]", maker, child(1))}[d.root]
	all, sources := []string{`{name: root, abi: {standard: erc20}, events: [Transfer], indexes: [], ` + root + `}`}, []string{"{contract: root, event: Transfer}"}
	for i, chosen := range d.contracts {
		if chosen == nil {
			continue
		}
		parts := []string{fmt.Sprint("name: c", i)}
		for part, choice := range chosen {
			parts = append(parts, choices[part][choice])
		}
		all = append(all, "{"+strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")+"}")
		sources = append(sources, fmt.Sprintf("{contract: c%d, event: Transfer}", i))
	}
	const rollup = `
		rollups: [{name: sums, %s, from: [%s],
		  values: [{name: value, aggregate: Sum}, {name: "n", aggregate: Count}, {name: block_number, aggregate: Min}, {name: tx_hash, aggregate: Last}]}]`
	text := contracts(all...)
	if grouping := []string{"keys: [to]", "keys: [from], bucket: Minute", ""}[d.rollup]; grouping != "" {
		text += fmt.Sprintf(rollup, grouping, strings.Join(sources, ", "))
	}
	return text
}

func randomBlocks(rng *rand.Rand, n int) []fakechain.Block {
	pick := func(from ...chain.Address) chain.Address { return from[rng.IntN(len(from))] }
	account := func() chain.Address { return pick(alice, bob, carol) }
	someChild := func() chain.Address { return child(rng.IntN(12)) }
	blocks := make([]fakechain.Block, n)
	for i := range blocks {
		for range rng.IntN(6) {
			emitter, value := pick(usdc, dai, someChild(), someChild()), rng.Uint64N(100)
			l := fakechain.Transfer(emitter, account(), account(), value)
			switch rng.IntN(16) {
			case 0:
				l = created(maker, someChild())
			case 1:
				l = created(emitter, someChild())
			case 2:
				l = createdAll(rival, someChild(), someChild())
			case 3:
				l.Topics[0] = fakechain.Topic("Approval(address,address,uint256)")
			case 4, 5:
				l.Topics, l.Data = append(l.Topics, fakechain.Word(value)), nil
			case 6:
				l.Topics = l.Topics[1:2]
			}
			blocks[i].Txs = append(blocks[i].Txs, fakechain.Tx{From: account(), Nonce: rng.Uint64N(1000), Logs: []fakechain.Log{l}})
		}
	}
	return blocks
}

// history is a world whose spec is edited at random.
type history struct {
	*world
	now, before design
}

func (h *history) mutate(changes int) {
	now := h.now
	for i, chosen := range now.contracts {
		now.contracts[i] = slices.Clone(chosen)
	}
	for range changes {
		now.mutate(h.rng)
	}
	if h.rng.IntN(4) == 0 {
		now = h.before
	}
	h.now, h.before = now, h.now
	h.t.Log(now.spec())
	h.edit("logChunk: 16\n%s", now.spec())
}

// disturb edits the spec of a running indexer, and goes on with the chain, perhaps with a kill and a request.
func (h *history) disturb() {
	h.mutate(1 + h.rng.IntN(2))
	// A request that makes no sense now is refused, which does no harm.
	name := fmt.Sprint("c", h.rng.IntN(2))
	if requests := [][]string{{"rebuild", name}, {"drop", name}, {"rewind", "--to", fmt.Sprint(15 + h.rng.IntN(30))}}; h.rng.IntN(5) == 0 {
		h.request(append(requests[h.rng.IntN(len(requests))], "--no-wait")...)
	}
	for range 2 {
		time.Sleep(time.Duration(h.rng.IntN(400)) * time.Millisecond) // so that the next blow falls anywhere
		if h.rng.IntN(4) == 0 {
			h.Kill()
			h.Start()
		}
		depth := h.rng.IntN(2) * h.rng.IntN(6)
		h.Reorg(depth, randomBlocks(h.rng, depth+1+h.rng.IntN(3))...)
	}
}

// compare waits for the running indexer to equal a fresh run, and checks that it still does when all its work is done.
func (h *history) compare() {
	fresh := h.beside()
	fresh.sync("%s", h.now.spec())
	queries := map[string][]string{}
	for _, view := range fresh.views(`^(root_|c\d_|sums)`) {
		query := `SELECT to_jsonb(v) - 'confirmations' - 'confirmed' - 'finalized' FROM ` + view + ` v ORDER BY 1`
		queries[query] = fresh.Rows(query)
		h.AwaitRows(query, queries[query]...)
	}
	fresh.DB.Close()
	h.Kill()
	h.Once()
	for query, want := range queries {
		h.expect(query, want...)
	}
	require.NotRegexp(h.t, "level=ERROR|will open the database again|part=upkeep", h.Output())
}

func TestAnyEditsGiveTheViewsOfAFreshRun(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := &history{world: newWorld(t)}
			h.rng = rand.New(rand.NewPCG(seed, 5))
			h.SetBlockSeconds(12 * (seed % 2)) // a fast chain is followed by range
			h.OnCall(answerCalls)
			h.MineBlocks(randomBlocks(h.rng, 45)...)
			h.mutate(8)
			h.Once()
			for range 5 {
				h.Start()
				for range 1 + h.rng.IntN(2) {
					h.disturb()
				}
				h.compare()
			}
		})
	}
}
