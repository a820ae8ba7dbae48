package engine_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// outlast holds a transaction open until one of the indexer's statements has waited for it longer than its timeout.
func outlast(t *testing.T, ix *harness.Indexer, hold, statement string, cause func()) {
	t.Helper()
	tx, err := ix.DB.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = tx.Rollback(t.Context()) }()
	_, err = tx.Exec(t.Context(), hold)
	require.NoError(t, err)
	cause()
	ix.AwaitRows(`
		SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'
		AND query ~ '`+statement+`' AND query_start < clock_timestamp() - interval '2.3 seconds'`, "t")
}

func TestWorkThatGrowsWithTheDataOutlastsTheRolesTimeout(t *testing.T) {
	w := newWorld(t, 0)
	w.mineTransfers(30)
	node := only(w.Endpoint())
	ix := w.indexer(node)
	ix.Once()
	address, err := url.Parse(ix.URL)
	require.NoError(t, err)
	options := address.Query()
	options.Set("statement_timeout", "2s")
	address.RawQuery = options.Encode()
	ix.URL = address.String()

	outlast(t, ix, `LOCK _children`, "_children", func() { ix.Start() })
	outlast(t, ix, `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT FROM token_transfer`, "INDEX CONCURRENTLY", func() {
		ix.Apply("%s", spec(w.ID(), node, contract("indexes: [[value]]")))
	})
	ix.AwaitRows(`SELECT count(*) > 0, bool_and(indisvalid) FROM pg_index WHERE pg_get_indexdef(indexrelid) ~ '\(a2\M'`, "t|t")
	outlast(t, ix, `LOCK _removed_logs IN SHARE MODE`, "_removed_logs", func() { w.Reorg(1, fakechain.Block{}, fakechain.Block{}) })
	w.exact(ix)
	assert.NotContains(t, ix.Output(), "statement timeout")
}
