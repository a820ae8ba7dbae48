package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/must"
)

var guarded = []string{transfers, transfers + "?format=csv", "/v1/catalog", "/v1/activity", "/openapi.json", "/graphql?query={__typename}"}

func withToken(secret string) string {
	return tokenContract + "api: {tokenFrom: {secretKeyRef: {name: api, key: token}}}\n---\n" +
		fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: api}, stringData: {token: %s}}", secret)
}

func (w *world) expectStatus(status int, paths ...string) {
	w.t.Helper()
	for _, path := range paths {
		assert.Equal(w.t, status, w.get(path).StatusCode, "%s with %v", path, w.header)
	}
}

func (w *world) awaitStatus(status int, path string) {
	w.Await(func() error { return harness.Expect(w.get(path).StatusCode == status, "%d for %s", status, path) })
}

func TestAccess(t *testing.T) {
	w := newWorld(t)
	w.fork(0, 5)
	w.follow(tokenContract)
	own := w.Address("listen")

	w.run("without a token, other sites are refused", func(w *world) {
		all := append([]string{"/v1/status", "/v1/stream"}, guarded...)
		w.header = http.Header{"Host": {"rebound.example:8080"}}
		w.expectStatus(http.StatusForbidden, all...)
		for _, origin := range []string{"https://site.example", "http://127.0.0.1:1", "null"} {
			w.header = http.Header{"Origin": {origin}}
			w.expectStatus(http.StatusForbidden, all...)
			_, err := w.dial(nil)
			assert.ErrorContains(w.t, err, "403")
		}
		for _, host := range []string{own, "localhost:8080", "[::1]:8080"} {
			w.header = http.Header{"Host": {host}, "Origin": {"http://" + host}}
			w.expectStatus(http.StatusOK, guarded...)
		}
	})

	const secret = "correct-horse-battery-staple"
	w.edit(withToken(secret))
	w.awaitStatus(http.StatusUnauthorized, transfers)
	w.run("with a token, only the probes, the status and the page are open", func(w *world) {
		w.awaitStatus(http.StatusOK, "/readyz")
		w.expectStatus(http.StatusOK, "/healthz", "/v1/status", "/")
		for _, wrong := range []string{"", "Bearer", "Bearer wrong", "Bearer " + secret[1:], "Basic " + secret, secret} {
			w.header.Set("Authorization", wrong)
			w.expectStatus(http.StatusUnauthorized, append([]string{"/v1/stream", "/v1/nothing"}, guarded...)...)
			assert.Equal(w.t, "Bearer", w.send(http.MethodPost, "/graphql", document("{__typename}", nil)).Header.Get("WWW-Authenticate"))
			_, err := w.dial(object{"Authorization": wrong})
			assert.Error(w.t, err, wrong)
		}
		w.header = http.Header{"Upgrade": {"websocket"}}
		assert.NotContains(w.t, string(w.send(http.MethodPost, "/graphql", document("{__typename}", nil)).body), "Query")

		w.header = http.Header{"Origin": {"https://app.example"}}
		s, err := w.dial(object{"Authorization": "Bearer " + secret})
		require.NoError(w.t, err)
		assert.JSONEq(w.t, `{"data":{"__typename":"Query"}}`, string(s.subscribe("{__typename}")()))
		w.header = http.Header{"Authorization": {"bearer " + secret}, "Host": {"indexer.example"}}
		w.expectStatus(http.StatusOK, guarded...)
		_, err = w.dial(nil)
		assert.NoError(w.t, err)
		assert.Contains(w.t, string(w.get("/openapi.json").body), `"scheme":"bearer"`)
	})
	assert.NotContains(t, w.Output(), secret)
}

func TestQueriesAreReadOnly(t *testing.T) {
	w := newWorld(t)
	w.fork(0, 5)
	w.edit(tokenContract)
	w.Start()
	w.AwaitScanned(w.Head())
	view := strings.TrimSuffix(w.Rows(`SELECT pg_get_viewdef('token_transfer')`)[0], ";")
	w.Rows(`CREATE OR REPLACE VIEW token_transfer AS SELECT * FROM (` + view + `) v WHERE current_setting('transaction_read_only')::boolean`)
	require.Empty(t, w.Rows(`SELECT 1 FROM token_transfer`))
	require.NotEmpty(t, w.truth())
	assert.Len(t, w.page(transfers).Items, len(w.truth()))
}

func TestADatabaseThatIsSlowOrDown(t *testing.T) {
	w := newWorld(t)
	w.fork(0, 5)
	w.edit(tokenContract)
	w.Start("--supervised")
	w.AwaitScanned(w.Head())
	w.page(transfers)

	lock := must.Get(w.DB.Begin(t.Context()))
	must.Get(lock.Exec(t.Context(), `ALTER VIEW token_transfer SET (security_barrier = false)`)) // locks the view alone, so no deadlock with the writer
	w.refused(transfers, http.StatusGatewayTimeout, "10s")
	require.NoError(t, lock.Rollback(t.Context()))

	database := must.Get(url.Parse(w.URL))
	name := database.Path[1:]
	database.Path = "postgres"
	admin := must.Get(pgx.Connect(t.Context(), database.String()))
	defer admin.Close(t.Context())
	must.Get(admin.Exec(t.Context(), "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false"))
	must.Get(admin.Exec(t.Context(), "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = $1", name))
	for _, path := range guarded {
		message := w.refused(path, http.StatusServiceUnavailable, "").Error
		assert.Equal(t, "the database is not available, or has no schema yet: see /v1/status", message)
	}
	must.Get(admin.Exec(t.Context(), "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true"))
	w.awaitStatus(http.StatusOK, transfers)
}
