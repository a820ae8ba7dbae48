package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

// pager reads a list as the manual says.
type pager struct {
	descending bool
	rows       []object
	// restart bounds the list after a conflict.
	restart, cursor string
	done            bool
	conflicts       int
}

func (p *pager) step(w *world) {
	r := w.get(transfers + map[bool]string{false: "?limit=5", true: "?limit=2&order=desc"}[p.descending] + p.restart + p.cursor)
	if r.StatusCode == http.StatusConflict {
		changed := parse[problem](w.t, r.body)
		p.rows = slices.DeleteFunc(p.rows, func(row object) bool {
			return p.descending && blockOf(row) <= changed.ToBlock || !p.descending && blockOf(row) >= changed.FromBlock
		})
		if p.restart, p.cursor = fmt.Sprint("&fromBlock=", changed.FromBlock), ""; p.descending {
			p.restart = fmt.Sprint("&toBlock=", changed.ToBlock)
		}
		p.conflicts++
		return
	}
	require.Equal(w.t, http.StatusOK, r.StatusCode, "%s", r.body)
	got := parse[page](w.t, r.body)
	if p.rows, p.done = append(p.rows, got.Items...), got.Next == nil; !p.done {
		p.cursor = "&cursor=" + *got.Next
	}
}

// Readers begin at random times while the chain grows and forks. Each must end with the chain as it is then.
func TestPagingGivesEachRowOnceThroughReorgs(t *testing.T) {
	w := newWorld(t)
	w.fork(0, 10)
	w.follow(tokenContract)
	var pagers []*pager
	conflicts, finished := map[bool]int{}, map[bool]int{}
	for round := 0; len(pagers) > 0 || round == 0; round++ {
		if round < 30 {
			drop := w.rng.IntN(2) * w.rng.IntN(6)
			w.AwaitScanned(w.fork(drop, drop+1))
			pagers = append(pagers, &pager{descending: round%2 == 0})
		}
		for _, p := range pagers {
			for steps := w.rng.IntN(8); steps > 0 && !p.done; steps-- {
				p.step(w)
			}
			if !p.done {
				continue
			}
			want := w.truth()
			if p.descending { // it has not asked for what came after its start
				want = w.truth(func(l chain.Log) bool { return l.BlockNumber <= blockOf(p.rows[0]) })
				slices.Reverse(want)
			}
			require.Equal(t, want, lines(p.rows), "round %d, descending: %t, %s", round, p.descending, p.restart)
			conflicts[p.descending] += p.conflicts
			finished[p.descending]++
		}
		pagers = slices.DeleteFunc(pagers, func(p *pager) bool { return p.done })
	}
	assert.Equal(t, map[bool]int{false: 15, true: 15}, finished)
	assert.Positive(t, conflicts[false])
	assert.Positive(t, conflicts[true])
}

func TestNewBlocksLeaveCursorsGood(t *testing.T) {
	w := newWorld(t)
	w.fork(0, 30)
	w.follow(tokenContract + balances)
	w.AwaitRows(`SELECT last_finalized_block FROM indexer_checkpoints`, fmt.Sprint(w.Finalized()))
	const up, down, final, sums = transfers + "?limit=9", transfers + "?limit=9&order=desc", transfers + "?limit=9&order=desc&finalized=true", "/v1/rollups/balances?limit=9"
	first := map[string]page{}
	for _, path := range []string{up, down, final, sums} {
		first[path] = w.page(path)
	}
	before := w.truth()
	slices.Reverse(before)

	w.AwaitScanned(w.fork(0, 3))
	rows, _ := w.pages(up, first[up])
	assert.Equal(t, w.truth(), lines(rows))
	rows, _ = w.pages(down, first[down])
	assert.Equal(t, before, lines(rows))
	w.page(after(sums, first[sums]))

	w.AwaitScanned(w.fork(7, 8))
	w.page(after(up, first[up]))
	w.page(after(final, first[final]))
	assert.EqualValues(t, 27, w.refused(after(down, first[down]), http.StatusConflict, "toBlock=").FromBlock)
	w.refused(after(sums, first[sums]), http.StatusConflict, "start again")
}

// 0 ── stored ── 20 ── held ── 52 ── followed ── 60
func TestAPageStopsAtBlocksThatAreNotStoredYet(t *testing.T) {
	w := newWorld(t)
	w.fork(0, 60)
	w.edit(strings.Replace(tokenContract, "abi:", "endBlock: 20, abi:", 1) + balances)
	w.Once()
	history := w.node.Hold("eth_getLogs", fakechain.TransferTopic.Hex())
	w.edit(tokenContract + balances)
	w.Start()
	gap := &blocks{21, w.Finalized()}
	w.AwaitRows(`SELECT max(to_block) FROM coverage`, "60")
	below := w.truth(func(l chain.Log) bool { return l.BlockNumber < gap.FromBlock })
	above := w.truth(func(l chain.Log) bool { return l.BlockNumber > gap.ToBlock })

	const up, down, skipping = transfers + "?limit=7", transfers + "?limit=7&order=desc", transfers + "?limit=7&gaps=skip"
	old, stopped := w.pages(up, w.page(up))
	assert.Equal(t, below, lines(old))
	assert.Equal(t, page{stopped.Items, stopped.Next, 20, 60, gap, true}, stopped)
	again := w.page(after(up, stopped))
	assert.Equal(t, page{[]object{}, again.Next, 20, 60, gap, true}, again)

	recent, waiting := w.pages(down, w.page(down))
	assert.ElementsMatch(t, above, lines(recent))
	assert.True(t, waiting.Waiting)

	assert.Equal(t, below, lines(w.all(up+"&toBlock=20")))
	assert.Equal(t, above, lines(w.all(up+"&fromBlock=53")))
	assert.NotEmpty(t, w.all(fmt.Sprint(up, "&fromTime=", w.Header(58).Time)))
	assert.Equal(t, slices.Concat(below, above), lines(w.all(skipping)))
	past := fmt.Sprint(transfers, "?gaps=skip&limit=", len(below)+1)
	skipped := w.page(past)
	assert.Equal(t, gap, skipped.Gap)
	for _, path := range []string{"/v1/rollups/balances", "/v1/logs?fromBlock=21", "/v1/blocks?fromBlock=21"} {
		p := w.page(path)
		assert.True(t, p.Waiting && len(p.Items) == 0 && p.Next != nil, path)
		assert.NotEmpty(t, w.page(strings.Split(path, "?")[0]+"?gaps=skip").Items)
	}
	assert.Equal(t, *gap, w.refused(transfers+"?format=csv", http.StatusConflict, "not stored").blocks)
	assert.Equal(t, len(below)+len(above), strings.Count(string(w.get(transfers+"?format=ndjson&gaps=skip").body), "\n"))
	assert.Equal(t, `{"token_transfer":{"nodes":[],"waiting":true,"wholeThrough":20,"gap":{"toBlock":52},"pageInfo":{"hasNextPage":true}}}`,
		string(w.graph(`{ token_transfer(fromBlock: 21) { nodes { value } waiting wholeThrough gap { toBlock } pageInfo { hasNextPage } } }`, nil).Data))

	history.Release()
	w.AwaitScanned(w.Head())
	rest, _ := w.pages(up, w.page(after(up, again)))
	assert.Equal(t, w.truth(), lines(append(old, rest...)))
	rest, _ = w.pages(down, w.page(after(down, waiting)))
	recent = append(recent, rest...)
	slices.Reverse(recent)
	assert.Equal(t, w.truth(), lines(recent))
	assert.Equal(t, *gap, w.refused(after(past, skipped), http.StatusConflict, "fromBlock=21").blocks)
}

func TestARepairAnEditOrARestoreRefusesACursor(t *testing.T) {
	w := newWorld(t)
	w.fork(0, 9)
	w.MineLogs(fakechain.Transfer(token, alice, bob, 1))
	w.fork(0, 30)
	w.edit(tokenContract)
	w.Once()
	// As if the node had left block 10's log out, and the audit's sample had missed that.
	w.Rows(`DELETE FROM _logs WHERE block_number = 10`)
	w.Rows(fmt.Sprintf(`DELETE FROM _events_%s WHERE block_number = 10`, w.Rows(`SELECT number FROM _tables WHERE view = 'token_transfer'`)[0]))
	restore := w.Backup()
	w.Start()
	const near, far = transfers + "?limit=1", transfers + "?limit=40"
	before, beyond := w.page(near), w.page(far)

	out, err := w.Request("verify", "--from", "5", "--to", "15")
	require.NoError(t, err, out)
	w.AwaitRows(`SELECT value FROM token_transfer WHERE block_number = 10`, "1")
	w.AwaitScanned(w.Head())
	assert.Equal(t, blocks{10, 10}, w.refused(after(far, beyond), http.StatusConflict, "fromBlock=10").blocks)
	rows, _ := w.pages(near, before)
	assert.Equal(t, w.truth(), lines(rows))
	late := w.page(near)

	w.Stop()
	restore()
	w.Start()
	for range 3 { // the lost ids are given out again
		w.AwaitScanned(w.fork(0, 1))
	}
	w.refused(after(near, late), http.StatusGone, "restore")
	w.page(after(near, before))

	w.edit(strings.Replace(tokenContract, "abi:", "startBlock: 20, abi:", 1))
	w.AwaitRows(`SELECT min(block_number) >= 20 FROM token_transfer`, "t")
	w.refused(after(near, before), http.StatusConflict, "start again")
}
