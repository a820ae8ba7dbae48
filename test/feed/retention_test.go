package feed_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

func TestRetentionIsNeverSilent(t *testing.T) {
	w := newWorld(t, 0)
	grow := func(blocks int) {
		for range blocks {
			w.MineLogs(transfer(w.Head().Number + 1))
		}
	}
	retain := func(blocks string) {
		w.index(strings.Replace(contract("token", token), "abi:", "retention: {blocks: "+blocks+"}, abi:", 1), contract("whole", token))
	}
	const oldest, list = `SELECT min(block_number) FROM token_transfer`, "/v1/events/token/transfer?limit=1"
	gone := func(path, blocks string) {
		t.Helper()
		status, body := w.Get(path)
		require.Equal(t, http.StatusGone, status, "%s: %s", path, body)
		assert.Contains(t, body, "in blocks "+blocks, path)
	}
	next := func(path string) string {
		t.Helper()
		status, body := w.Get(path)
		require.Equal(t, http.StatusOK, status, "%s: %s", path, body)
		var page struct{ Next string }
		require.NoError(t, json.Unmarshal([]byte(body), &page))
		return strings.Split(path, "&cursor=")[0] + "&cursor=" + page.Next
	}
	grow(50)
	retain("20")
	w.Start()
	w.AwaitScanned(w.Head())
	w.AwaitRows(oldest, "30") // the backfill may have begun under a lower head

	t.Log("the start is what is kept, and a block below that is refused")
	history, _ := w.subscribe("events=token&from=start").history()
	require.Len(t, history, 21)
	assert.EqualValues(t, 30, history[0].Row.Block)
	w.subscribe("events=token&from=30").expect("add 30")
	gone("/v1/stream?events=token&from=29", "29 to 29")
	gone(list+"&fromBlock=29", "29 to 29")
	next(list + "&fromBlock=29&gaps=skip")
	up, down := next(list+"&fromBlock=30"), next("/v1/events/token/transfer?order=desc&limit=19")
	behind, among := next("/v1/logs?limit=1"), next("/v1/logs?limit=1&fromBlock=31")
	ahead := next(list + "&fromBlock=35")

	t.Log("cursors that it overtakes are refused, and no others")
	grow(5)
	w.AwaitRows(oldest, "35")
	gone("/v1/stream?events=token&cursor="+history[3].Cursor, "33 to 34")
	w.subscribe("events=token&cursor=" + history[5].Cursor).expect("add 36")
	gone(up, "30 to 34")
	gone(down, "0 to 32")
	gone(among, "31 to 34")
	next(behind)
	next(ahead)

	t.Log("a retraction outlives the retention")
	s := w.subscribe("events=token")
	s.history()
	grow(1)
	orphan := s.expect("add 56")[0]
	w.Reorg(1)
	w.MineEmpty(2)
	s.expect("retract 56")
	grow(25)
	w.AwaitRows(oldest, "62")
	gone("/v1/stream?events=token&cursor="+orphan.Cursor, "56 to 61")
	w.index(contract("token", token))
	w.AwaitRows(oldest, "1")
	for resumed := w.subscribe("events=token&cursor=" + orphan.Cursor); ; {
		if m := resumed.event(); m.Type != "add" {
			assert.Equal(t, "retract "+orphan.ID, m.Type+" "+m.ID)
			break
		}
	}
}

// The reader has passed the blocks, and would hear of their rows only from the change log.
func TestHistoryThatExpiresUnreadEndsAReaderByCommit(t *testing.T) {
	w := newWorld(t, 0)
	for i := range uint64(50) {
		w.MineLogs(transfer(i + 1))
	}
	with := func(fields string) { w.index(strings.Replace(contract("token", token), "abi:", fields+", abi:", 1)) }
	const oldest, parameters = `SELECT min(block_number) FROM token_transfer`, "order=commit&from=start"
	with("retention: {blocks: 20}")
	w.Start()
	w.AwaitScanned(w.Head())
	_, progress := w.subscribe(parameters).history()
	with("retention: {blocks: 40}")
	w.AwaitRows(oldest, "10")
	with("retention: {blocks: 20}")
	w.AwaitRows(oldest, "30")
	last := w.subscribe(parameters + "&cursor=" + progress.Cursor).event()
	assert.Equal(t, "error", last.Type)
	assert.Regexp(t, `retention has deleted .* in blocks \d+ to 29`, last.Message)
}

func TestRetentionTrimsTheChangeLog(t *testing.T) {
	w := newWorld(t, 0)
	short := func(name string, address chain.Address) string {
		return strings.Replace(contract(name, address), "abi:", "retention: {blocks: 12}, abi:", 1)
	}
	// The log is trimmed as far as the expiry before has gone, so this has two.
	age := func() {
		w.Rows(`UPDATE _changes SET created_at = now() - '8 days'::interval`)
		for range 2 {
			for range 14 {
				w.MineLogs(transfer(w.Head().Number + 1))
			}
			w.Once()
		}
	}
	const kept = `SELECT min(id) = 0, (SELECT count(*) FROM _retracted) FROM _changes`
	w.index(short("token", token), contract("whole", other))
	w.MineEmpty(10)
	w.MineLogs(transfer(1))
	w.Start()
	w.AwaitScanned(w.Head())
	_, overtaken := w.subscribe("events=token").history()
	_, waiting := w.subscribe("events=token&from=1000").history()
	w.AwaitScanned(w.Reorg(1, fakechain.Block{}))
	w.Stop()
	age()
	assert.Equal(t, []string{"t|1"}, w.Rows(kept), "a contract without retention needs all")

	w.index(short("token", token), short("whole", other))
	age()
	assert.Equal(t, []string{"f|0"}, w.Rows(kept))
	w.Start()
	w.subscribe("from=start").expect(fmt.Sprint("add ", w.Head().Number-12))
	for cursor, why := range map[string]string{overtaken.Cursor: "in blocks 12 to", waiting.Cursor: "older than retention keeps"} {
		status, body := w.Get("/v1/stream?events=token&cursor=" + cursor)
		assert.Equal(t, http.StatusGone, status)
		assert.Contains(t, body, why)
	}
}
