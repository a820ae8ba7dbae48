package limits_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestRequests(t *testing.T) {
	t.Parallel()
	c := fakechain.New(t)
	c.MineEmpty(200)
	ix := harness.Start(t, `chainId: %d
		endpoints: [{name: main, url: %q}]
		contracts: [{name: c, allAddresses: true, abi: {signatures: ["E((bool a) pair)"]}, startBlock: 190}]`, c.ID(), c.Endpoint().URL())
	const list = "/v1/events/c/e?gaps=skip&"
	serving := func() error {
		if status, body := ix.Get(list); status != http.StatusOK {
			return fmt.Errorf("%d: %s", status, body)
		}
		return nil
	}
	ix.Await(serving)

	nested := strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)
	for name, r := range map[string]struct {
		path, body string
		status     int
		want       string
	}{
		"a long URL":         {path: list + strings.Repeat("x", 272<<10), status: 431},
		"many values":        {path: list + strings.Repeat("log_index=1&", 1000) + "log_index=1", status: 400, want: "1000 in all"},
		"nested JSON":        {path: list + "pair=" + url.QueryEscape(nested), status: 400, want: "not JSON"},
		"a huge number":      {path: list + "pair=1e999999999", status: 400, want: "overflows"},
		"the same, streamed": {path: "/v1/stream?from=start&pair=1e999999999", want: "overflows"},
		"a long cursor":      {path: "/v1/stream?cursor=" + strings.Repeat("A", 200<<10), status: 400, want: "cursor is not"},
		"a long body":        {path: "/graphql", body: strings.Repeat(" ", 257<<10), status: 413, want: "256 KB"},
		"a nested query":     {path: "/graphql", body: `{"query":"` + strings.Repeat("{a", 50_000) + `"}`, want: "5000"},
		"nested variables":   {path: "/graphql", body: `{"query":"{__typename}","variables":{"a":` + nested + "}}", want: "exceeded max depth"},
	} {
		t.Run(name, func(t *testing.T) {
			method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[r.body == ""]
			request, err := http.NewRequestWithContext(t.Context(), method, "http://"+ix.Address("listen")+r.path, strings.NewReader(r.body))
			require.NoError(t, err)
			request.Header.Set("Content-Type", "application/json")
			request.Close = true
			reply, err := (&http.Client{Timeout: harness.Patience}).Do(request)
			require.NoError(t, err)
			defer reply.Body.Close()
			text, _ := io.ReadAll(reply.Body)
			if r.status != 0 { // GraphQL and streams may have their errors in the body
				assert.Equal(t, r.status, reply.StatusCode)
			}
			assert.Contains(t, fmt.Sprintf("%.1000s", text), r.want)
		})
	}
	t.Run("many waiting", func(t *testing.T) { testWaitingRequests(t, ix, list) })
	ix.Await(serving)
}

// ask returns a reply's status and body, or why there is none. Its request ends with the test.
func ask(t *testing.T, ix *harness.Indexer, path string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+ix.Address("listen")+path, nil)
	if err != nil {
		return err.Error()
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return reply.Status + " " + string(text)
}

func testWaitingRequests(t *testing.T, ix *harness.Indexer, path string) {
	const limit, excess = 512, 8
	tx, err := ix.DB.Begin(t.Context())
	require.NoError(t, err)
	defer func() { assert.NoError(t, tx.Rollback(t.Context())) }()
	// This locks the view alone. LOCK would take its tables too, and could deadlock with the writer.
	_, err = tx.Exec(t.Context(), "ALTER VIEW c_e SET (security_barrier = false)")
	require.NoError(t, err)
	replies := make(chan string, limit+excess)
	for range cap(replies) {
		go func() { replies <- ask(t, ix, path) }()
	}
	for range excess {
		assert.Regexp(t, "^503 .* 512 may wait", <-replies)
	}
	assert.Empty(t, replies, "the others wait")
}
