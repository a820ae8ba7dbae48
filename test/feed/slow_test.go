package feed_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/must"
)

func TestASlowSubscriberIsDroppedWithItsCursor(t *testing.T) {
	w := newWorld(t, 0)
	const events, size = 120, 50_000 // more than the sockets' buffers hold
	w.Apply("chainId: %d\nheadDepth: 0\nendpoints: [{name: node, url: %q}]\ncontracts: [{name: big, addresses: [%q], abi: {signatures: ['Note(bytes text)']}}]",
		w.ID(), w.node.URL(), token)
	data := slices.Concat(fakechain.Word(32).Bytes(), fakechain.Word(size).Bytes(), make([]byte, size+32-size%32))
	for range events {
		w.MineLogs(fakechain.Event(token, data, fakechain.Topic("Note(bytes)")))
	}
	w.Start("--slow-after", "200ms")
	w.AwaitScanned(w.Head())

	byEvents, bySocket := w.subscribe("from=start"), subscribe(t, w.Indexer, harness.DialSocket, "from=start")
	request := must.Get(http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+w.Address("listen")+"/graphql",
		strings.NewReader(`{"query": "subscription { events(from: \"start\") { data } }"}`)))
	request.Header.Set("Content-Type", "application/json")
	graphQL := must.Get(harness.RequestEvents(request))
	w.Await(func() error { return harness.Expect(strings.Count(w.Output(), "too slow") >= 3, "three to be dropped") })

	got := 0
	for _, err := graphQL.Next(); err == nil; _, err = graphQL.Next() {
		got++
		require.Less(t, got, events)
	}
	var last message
	for _, s := range []subscription{byEvents, bySocket} {
		for got, last = 0, s.event(); last.Type == "add"; last = s.event() {
			got++
			require.Less(t, got, events)
		}
		require.Contains(t, last.Message, "too slow")
	}

	t.Log("its cursor brings the rest, however a devnet's clock leaps meanwhile")
	w.Stop()
	clock := filepath.Join(t.TempDir(), "clock")
	w.Start("--clock-file", clock)
	for rest := w.subscribe("cursor=" + last.Cursor); got < events; got++ {
		require.NoError(t, os.WriteFile(clock, fmt.Append(nil, 4_000_000_000+60*got), 0o600))
		m := rest.event()
		require.Equal(t, "add", m.Type, m.Message)
		assert.EqualValues(t, got+1, m.Row.Block)
	}
}
