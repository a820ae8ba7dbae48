package feed_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestHistoryThenLiveThenARetraction(t *testing.T) {
	for name, dial := range transports {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 0)
			w.MineLogs(transfer(1), transfer(2))
			w.Start()
			w.AwaitScanned(w.MineEmpty(20))
			s := subscribe(t, w.Indexer, dial, "from=start")
			history, _ := s.history()
			require.Len(t, history, 2)
			assert.False(t, history[0].Live || history[1].Live)

			w.MineLogs(transfer(3))
			added := s.expect("add 3")[0]
			assert.True(t, added.Live)
			_, page := w.Get("/v1/events/token/transfer?order=desc&limit=1")
			assert.Contains(t, page, string(added.Data))

			w.Reorg(1, fakechain.BlockOf(transfer(3)), fakechain.Block{})
			again := s.expect("retract 3", "add 3")
			assert.Equal(t, added.ID, again[0].ID)
			assert.Equal(t, string(added.Data), string(again[0].Data))
			assert.NotEqual(t, added.ID, again[1].ID)

			subscribe(t, w.Indexer, dial, "cursor="+history[0].Cursor).expect("retract 3", "add 2", "add 3") // it may have been sent before
			subscribe(t, w.Indexer, dial, "cursor="+added.Cursor).expect("retract 3", "add 3")
		})
	}
}

func TestAWebSocketAnswersPingsAndCloses(t *testing.T) {
	w := newWorld(t, 5)
	w.Start()
	w.subscribe("").history()
	dial := func() (*websocket.Conn, <-chan error) {
		conn, _, err := websocket.Dial(t.Context(), "ws://"+w.Address("listen")+"/v1/stream", nil) //nolint:bodyclose // Dial closes it
		require.NoError(t, err)
		ended := make(chan error, 1)
		go func() {
			var err error
			for err == nil {
				_, _, err = conn.Read(t.Context())
			}
			ended <- err
		}()
		return conn, ended
	}
	polite, _ := dial()
	require.NoError(t, polite.Ping(t.Context()))
	require.NoError(t, polite.Close(websocket.StatusNormalClosure, "enough"))

	talker, ended := dial()
	require.NoError(t, talker.Write(t.Context(), websocket.MessageText, []byte("hello")))
	assert.Equal(t, websocket.StatusPolicyViolation, websocket.CloseStatus(<-ended))

	_, ended = dial()
	w.Rows(`UPDATE _changes SET stamp = stamp / 2 + 1`) // as after a restore
	w.MineEmpty(1)
	assert.Equal(t, websocket.StatusTryAgainLater, websocket.CloseStatus(<-ended))
}

func TestLastEventIDResumes(t *testing.T) {
	w := newWorld(t, 0)
	w.MineLogs(transfer(1), transfer(2))
	w.Start()
	first := w.subscribe("from=start").event()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+w.Address("listen")+"/v1/stream?from=start", nil)
	request.Header.Set("Last-Event-ID", first.Cursor)
	s, err := harness.RequestEvents(request)
	require.NoError(t, err)
	subscription{s, t}.expect("add 2")
}

func TestLatestStartsAtTheHeadAndFollowsAReorgBelowIt(t *testing.T) {
	w := newWorld(t, 30)
	w.Start()
	w.AwaitScanned(w.MineEmpty(3))
	s := w.subscribe("")
	history, _ := s.history()
	assert.Empty(t, history)
	w.Reorg(2, fakechain.BlockOf(transfer(7)), fakechain.Block{}, fakechain.Block{})
	assert.True(t, s.expect("add 7")[0].Live)
}

func TestALevelHoldsEventsBack(t *testing.T) {
	w := newWorld(t, 20)
	w.Start()
	w.AwaitScanned(w.MineEmpty(10))
	confirmed, finalized := w.subscribe("level=confirmed"), w.subscribe("level=finalized")
	w.MineLogs(transfer(1))
	w.AwaitScanned(w.MineEmpty(2))
	w.Reorg(3, fakechain.BlockOf(transfer(2)), fakechain.Block{}, fakechain.Block{}, fakechain.Block{})
	assert.True(t, confirmed.expect("add 2")[0].Row.Confirmed)
	w.Reorg(4, fakechain.BlockOf(transfer(3)), fakechain.Block{}, fakechain.Block{}, fakechain.Block{}, fakechain.Block{})
	confirmed.expect("retract 2", "add 3")
	w.MineEmpty(fakechain.DefaultFinalityDepth)
	assert.True(t, finalized.expect("add 3")[0].Row.Finalized)
}

func TestChainOrderWaitsForHistoryAndCommitOrderDoesNot(t *testing.T) {
	w := newWorld(t, 0)
	w.MineLogs(transfer(1))
	w.MineEmpty(40)
	hold := w.node.Hold("eth_getLogs", token.Hex())
	w.Start()
	byChain, byCommit := w.subscribe("from=start"), w.subscribe("from=start&order=commit")
	w.MineLogs(transfer(2))
	byCommit.expect("add 2")
	hold.Release()
	assert.False(t, byCommit.expect("add 1")[0].Live)
	byChain.expect("add 1", "add 2")
}

func TestManyContractsComeInTheChainsOrderOnceEach(t *testing.T) {
	w := newWorld(t, 0)
	var tokens []chain.Address
	var contracts []string
	for i := range uint64(12) {
		tokens = append(tokens, fakechain.Address(100+i))
		contracts = append(contracts, contract(fmt.Sprint("t", i), tokens[i]))
	}
	w.index(contracts...)
	w.MineBlocks(fakechain.RandomBlocks(w.rng, 3000, append(tokens, slices.Repeat(tokens[:1], 12)...)...)...)
	w.Start()
	w.AwaitScanned(w.Head())
	messages, _ := w.subscribe("from=start").history()
	var have, want []row
	for _, m := range messages {
		have = append(have, row{Block: m.Row.Block, Index: m.Row.Index})
	}
	for _, l := range w.Logs() {
		want = append(want, row{Block: int64(l.BlockNumber), Index: int64(l.Index)})
	}
	require.Equal(t, want, have)
}

func TestAnEditSendsOnlyItsDifferenceOrAReset(t *testing.T) {
	w := newWorld(t, 0)
	w.MineLogs(transfer(1), fakechain.Transfer(other, alice, bob, 2))
	w.MineEmpty(20)
	w.Start()
	s := w.subscribe("from=start&events=token/transfer")
	s.expect("add 1")
	w.index(contract("token", token, other))
	s.expect("add 2")
	w.index(contract("token", other))
	s.expect("reset", "add 2")
}

func TestACursorFromBeforeARestoreIsRefused(t *testing.T) {
	w := newWorld(t, 20)
	w.Once()
	restore := w.Backup()
	w.Start()
	_, early := w.subscribe("from=start").history()
	w.AwaitScanned(w.MineLogs(transfer(1)))
	_, late := w.subscribe("from=start").history()
	w.Stop()

	restore()
	w.Start()
	for range 3 { // the lost ids are given out again
		w.AwaitScanned(w.MineLogs(transfer(2)))
	}
	code, body := w.Get("/v1/stream?cursor=" + late.Cursor)
	assert.Equal(t, 4, code/100)
	assert.Contains(t, body, "restore")
	w.subscribe("cursor="+early.Cursor).expect("add 1", "add 2")
}

func TestBadParametersAreNamed(t *testing.T) {
	w := newWorld(t, 5)
	w.Start()
	_, progress := w.subscribe("").history()
	for parameters, named := range map[string]string{
		"level=safe": "level", "order=asc": "order", "from=-1": "from", "from=1&from=2": "from", "events=tokn": "tokn",
		"events=token/mint": "token/mint", "colour=red": "colour", "pending=maybe": "pending", "pending=true": "wsURL", "a;b": "malformed",
		"events=token/transfer&value=much": "value", "confirmed=true": "level", "args.confirmations.gte=2": "level", "finalized.ne=false": "level",
		"cursor=abc": "cursor", "cursor=" + progress.Cursor[:len(progress.Cursor)-1]: "cursor",
	} {
		code, body := w.Get("/v1/stream?" + parameters)
		assert.Equal(t, http.StatusBadRequest, code, parameters)
		assert.Contains(t, body, named)
	}
}

func TestANewTokenEndsTheStreams(t *testing.T) {
	w := newWorld(t, 5)
	w.Start()
	w.AwaitScanned(w.Head())
	s := w.subscribe("")
	w.Apply(`chainId: %d
		endpoints: [{name: node, url: %q}]
		contracts: [%s]
		api: {tokenFrom: {secretKeyRef: {name: api, key: token}}}
		---
		{apiVersion: v1, kind: Secret, metadata: {name: api}, stringData: {token: correct-horse-battery-staple}}`, w.ID(), w.node.URL(), contract("token", token))
	assert.Contains(t, s.event().Message, "changing its token")
}

func TestAStandbyServesTheFeed(t *testing.T) {
	w := newWorld(t, 5)
	w.Start()
	w.AwaitScanned(w.Head())
	standby := w.Twin()
	standby.Start()
	standby.AwaitCondition("Synced", "Standby")
	s := subscribe(t, standby, harness.DialSocket, "")
	w.MineLogs(transfer(1))
	s.expect("add 1")
	w.Kill()
	w.MineLogs(transfer(2))
	s.expect("add 2")
}
