package api_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/must"
)

func TestExports(t *testing.T) {
	w := newWorld(t)
	const notes, count = "/v1/events/big/note", 200 // 20 MB, which is more than the sockets' buffers hold
	note := emit("Note(bytes)", make([]byte, 50_000))
	for range count / 10 {
		w.MineLogs(note, note, note, note, note, note, note, note, note, note)
	}
	w.follow(fmt.Sprintf("contracts: [{name: big, addresses: [%q], abi: {signatures: ['Note(bytes text)']}}]", token))
	positions := w.Rows(`SELECT block_number, log_index FROM big_note ORDER BY 1, 2`)
	require.Len(t, positions, count)

	large := w.page(notes)
	assert.True(t, len(large.Items) < 50 && large.Next != nil, "a page ends at 4 MB")
	assert.Contains(t, w.graph(`{ big_note { nodes { a: text b: text c: text d: text e: text } } }`, nil).Errors[0].Message, "16 MB")

	r := w.get(notes + "?format=csv")
	assert.Equal(t, "20", r.Header.Get("Whole-Through"))
	var got []string
	for _, record := range must.Get(csv.NewReader(bytes.NewReader(r.body)).ReadAll())[1:] {
		got = append(got, record[0]+"|"+record[3])
	}
	assert.Equal(t, positions, got)

	// These have read the newest blocks, and then wait for their clients.
	var stalled []*http.Response
	for _, format := range []string{"csv", "ndjson", "csv", "csv"} {
		response := w.open(http.MethodGet, notes+"?order=desc&format="+format, nil)
		defer response.Body.Close()
		require.Equal(t, http.StatusOK, response.StatusCode)
		stalled = append(stalled, response) //nolint:bodyclose // deferred above
	}
	w.refused(notes+"?format=csv", http.StatusTooManyRequests, "4 exports")
	w.AwaitRows(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'`, "0")
	w.AwaitScanned(w.Reorg(1, fakechain.Block{}, fakechain.Block{}))
	for i, response := range stalled[:2] {
		body, err := io.ReadAll(response.Body)
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
		last := string(body[bytes.LastIndexByte(body, '\n')+1:])
		assert.True(t, strings.Contains(last, "FAILED") && strings.Contains(last, "toBlock=20"), last)
		if i == 0 {
			_, err = csv.NewReader(bytes.NewReader(body)).ReadAll()
			assert.ErrorIs(t, err, csv.ErrQuote)
		}
	}
}
