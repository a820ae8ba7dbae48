package pgtest_test

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/pgtest"
)

func TestEachDatabaseIsFreshAndDropped(t *testing.T) {
	for range 2 {
		var url string
		t.Run("with a connection left open", func(t *testing.T) {
			url = pgtest.URL(t)
			conn, err := pgx.Connect(t.Context(), url)
			require.NoError(t, err)
			_, err = conn.Exec(t.Context(), "CREATE TABLE mine ()")
			require.NoError(t, err)
		})
		_, err := pgx.Connect(t.Context(), url)
		assert.ErrorContains(t, err, "does not exist")
	}
}

func TestNothingOutlivesTheTestBinary(t *testing.T) {
	tmp := t.TempDir()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=TestEachDatabaseIsFreshAndDropped")
	cmd.Env = append(os.Environ(), "TMPDIR="+tmp, "TEST_DATABASE_URL=")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "--- PASS")
	assert.Eventually(t, func() bool {
		left, err := os.ReadDir(tmp)
		return err == nil && len(left) == 0
	}, time.Minute, 20*time.Millisecond)
}
