package feed_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
)

// The consumer gets the event in b after it has saved its cursor. A shorter branch then takes the event's
// confirmation away, and only a second reorg the event itself.
//
//	a ─ b ─ · ─ · ─ ·
//	│   └── ·
//	└── c ─ · ─ · ─ ·
func TestAStaleCursorLosesNoRetractionOfWhatIsNoLongerConfirmed(t *testing.T) {
	w := newWorld(t, 0)
	w.Start()
	w.AwaitScanned(w.MineEmpty(20))
	const parameters = "level=confirmed&cursor="
	s, final := w.subscribe(parameters), w.subscribe("level=finalized")
	_, saved := s.history()
	_, savedFinal := final.history()
	w.MineLogs(transfer(1))
	w.MineEmpty(3)
	s.expect("add 1")

	w.AwaitScanned(w.Reorg(3, fakechain.Block{}))
	require.Equal(t, []string{"f"}, w.Rows(`SELECT confirmed FROM token_transfer`))
	between := w.subscribe(parameters + saved.Cursor)
	_, savedBetween := between.history()
	w.AwaitScanned(w.Reorg(2, fakechain.BlockOf(transfer(2)), fakechain.Block{}, fakechain.Block{}, fakechain.Block{}))
	for _, s := range []subscription{s, between, w.subscribe(parameters + saved.Cursor), w.subscribe(parameters + savedBetween.Cursor)} {
		s.expect("retract 1", "add 2")
	}

	t.Log("a block that came after the stream resumed is held back as ever, and no reorg concerns the level finalized")
	w.AwaitScanned(w.MineLogs(transfer(3)))
	w.Reorg(1, fakechain.BlockOf(transfer(4)), fakechain.Block{}, fakechain.Block{}, fakechain.Block{})
	between.expect("add 4")
	w.MineEmpty(fakechain.DefaultFinalityDepth)
	w.subscribe("level=finalized&cursor="+savedFinal.Cursor).expect("add 2", "add 4")
}

func TestAStaleCursorAtTheLevelFinalizedHearsOfARewind(t *testing.T) {
	w := newWorld(t, 0)
	w.Start()
	before := w.MineEmpty(20)
	w.AwaitScanned(before)
	s := w.subscribe("level=finalized")
	_, saved := s.history()
	w.MineLogs(transfer(1))
	w.AwaitScanned(w.MineEmpty(fakechain.DefaultFinalityDepth))
	s.expect("add 1")

	out, err := w.Request("rewind", "--to", fmt.Sprint(before.Number))
	require.NoError(t, err, out)
	w.subscribe("level=finalized&cursor="+saved.Cursor).expect("retract 1", "add 1")
}

func TestAReaderThatIsBehindGetsNoEventBeforeTheRetractionOfItsRival(t *testing.T) {
	w := newWorld(t, 0)
	w.Start()
	w.AwaitScanned(w.MineEmpty(20))
	_, saved := w.subscribe("order=commit").history()
	w.AwaitScanned(w.MineLogs(transfer(1)))
	w.AwaitScanned(w.Reorg(1, fakechain.BlockOf(transfer(2))))
	w.subscribe("order=commit&cursor="+saved.Cursor).expect("retract 1", "add 2")

	t.Log("nor where the reorg is further off than one step looks")
	_, saved = w.subscribe("order=commit").history()
	w.AwaitScanned(w.MineLogs(transfer(3)))
	w.Rows(`INSERT INTO _changes (kind, streams, contracts, from_block, to_block) SELECT 'add', '{}', '{}', 0, 0 FROM generate_series(1, 600)`)
	w.AwaitScanned(w.Reorg(1, fakechain.BlockOf(transfer(4))))
	w.subscribe("order=commit&cursor="+saved.Cursor).expect("retract 3", "add 4")
}

func TestAViewThatEndsIsReset(t *testing.T) {
	w := newWorld(t, 0)
	w.MineLogs(transfer(1), fakechain.Transfer(other, alice, bob, 2))
	only := func(event, contract string) string {
		return strings.Replace(contract, "abi:", "events: ["+event+"], abi:", 1)
	}
	expectReset := func(s subscription, name string) {
		t.Helper()
		m := s.expect("reset")[0]
		require.Equal(t, name, m.Contract+"/"+m.Event)
	}
	w.Start()
	w.AwaitScanned(w.MineEmpty(20))
	all, named, unconcerned := w.subscribe("from=start"), w.subscribe("events=token/transfer"), w.subscribe("events=token/approval")
	_, saved := all.history()
	_, savedNamed := named.history()

	t.Log("an event leaves the spec")
	w.index(only("Approval", contract("token", token)), only("Transfer", contract("other", other)))
	for m := all.event(); m.Type != "add"; m = all.event() {
		assert.Contains(t, []string{"token/transfer", "other/transfer"}, m.Contract+"/"+m.Event)
	}
	expectReset(named, "token/transfer")
	_, passed := w.subscribe("events=token").history()
	expectReset(w.subscribe("events=token/transfer&cursor="+savedNamed.Cursor), "token/transfer")
	code, _ := w.Get("/v1/stream?events=token/transfer&cursor=" + passed.Cursor)
	assert.Equal(t, http.StatusBadRequest, code)

	t.Log("a contract that leaves keeps its rows, and holds nothing back")
	w.index(only("Approval", contract("token", token)))
	w.AwaitRows(`SELECT id FROM indexer_checkpoints`, "token")
	w.AwaitScanned(w.MineEmpty(3))
	kept, progress := w.subscribe("from=start").history()
	assert.Len(t, kept, 1)
	assert.EqualValues(t, w.Head().Number, progress.Block)

	t.Log("until it is dropped, which also a cursor is told that has never heard of it")
	out, err := w.Request("drop", "other")
	require.NoError(t, err, out)
	expectReset(all, "other/transfer")
	resumed := w.subscribe("cursor=" + saved.Cursor)
	expectReset(resumed, "token/transfer")
	expectReset(resumed, "other/transfer")
	w.MineLogs(fakechain.Event(token, fakechain.Word(9).Bytes(), fakechain.Topic("Approval(address,address,uint256)"), fakechain.Word(1), fakechain.Word(2)))
	unconcerned.expect("add 9")
}
