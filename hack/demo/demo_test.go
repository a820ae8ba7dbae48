package main

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
)

func TestDemo(t *testing.T) {
	bin, dir := t.TempDir(), t.TempDir()
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, ".", "../../cmd/chainindexer").CombinedOutput()
	require.NoError(t, err, "%s", out)

	// All run in one folder, as a user's do.
	for _, run := range []struct {
		name, flag, row string
		signal          syscall.Signal
		check           func(*testing.T, *pgx.Conn)
	}{
		{"shows transfers", "--signals=false", "+ block", syscall.SIGINT, assertHistory},
		{"plays each signal", "--signals", "The story is over", syscall.SIGTERM, assertStory},
	} {
		t.Run(run.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
			defer cancel()
			demo := exec.CommandContext(ctx, filepath.Join(bin, "demo"), run.flag, "-dir", dir, "-binary", filepath.Join(bin, "chainindexer"))
			demo.Stderr = os.Stderr
			stdout, err := demo.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, demo.Start())
			lines, printed := bufio.NewScanner(stdout), ""
			for !strings.HasPrefix(lines.Text(), run.row) {
				require.True(t, lines.Scan(), "the demo ended after:\n%s", printed)
				printed += lines.Text() + "\n"
			}

			out, err := exec.CommandContext(ctx, "sh", "-c", `. "$0" && echo "$RPC_URL" "$DATABASE_URL" "$API_URL"`, filepath.Join(dir, "env")).Output()
			require.NoError(t, err)
			urls := strings.Fields(string(out))
			require.Len(t, urls, 3)
			assert.Contains(t, printed, urls[2])
			assertServing(t, urls[0], urls[2])

			db, err := pgx.Connect(ctx, urls[1])
			require.NoError(t, err)
			run.check(t, db)
			suggested := regexp.MustCompile(`-c '([^']+)'`).FindStringSubmatch(printed)
			require.NotNil(t, suggested)
			result, err := db.Exec(ctx, suggested[1])
			require.NoError(t, err)
			assert.Positive(t, result.RowsAffected())
			require.NoError(t, db.Close(ctx))

			require.NoError(t, demo.Process.Signal(run.signal))
			require.NoError(t, demo.Wait())
			assert.NoFileExists(t, filepath.Join(dir, "env"))
			assert.NoFileExists(t, filepath.Join(dir, "postgres", "data", "postmaster.pid"))
			for _, address := range urls {
				parsed, err := url.Parse(address)
				require.NoError(t, err)
				_, err = net.Dial("tcp", parsed.Host)
				assert.ErrorIs(t, err, syscall.ECONNREFUSED, parsed.Scheme)
			}
		})
	}
}

func assertServing(t *testing.T, rpcURL, apiURL string) {
	t.Helper()
	for _, path := range []string{"/", "/v1/status"} {
		reply, err := http.Get(apiURL + path)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		assert.Equal(t, http.StatusOK, reply.StatusCode, path)
	}

	chain, err := ethclient.DialContext(t.Context(), rpcURL)
	require.NoError(t, err)
	defer chain.Close()
	head, err := chain.BlockNumber(t.Context())
	require.NoError(t, err)
	assert.GreaterOrEqual(t, head, uint64(historyBlocks))
}

func assertHistory(t *testing.T, db *pgx.Conn) {
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		var mints int
		require.NoError(c, db.QueryRow(t.Context(), "SELECT count(*) FROM demo.token_transfer WHERE block_number = 1").Scan(&mints))
		assert.Equal(c, len(devnet.Traders()), mints)
	}, time.Minute, 50*time.Millisecond, "history is filled in")
}

func assertStory(t *testing.T, db *pgx.Conn) {
	var protocols, fewestHours int
	require.NoError(t, db.QueryRow(t.Context(), `
		SELECT count(DISTINCT protocol), min(hours) FROM demo.pools p,
		LATERAL (SELECT count(*) AS hours FROM demo.pool_hour WHERE pool = p.pool AND fee_exact AND swap_count > 0) AS traded`,
	).Scan(&protocols, &fewestHours))
	assert.Equal(t, 3, protocols)
	assert.GreaterOrEqual(t, fewestHours, 48)

	// Whether the other pools earn enough for net_apr depends on the tide.
	rows, _ := db.Query(t.Context(), `SELECT kind || ' ' || dex FROM demo.signals WHERE kind <> 'net_apr' OR dex = 'pancake' ORDER BY id`)
	sent, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	assert.Equal(t, []string{"net_apr pancake", "burst uniswap", "smart_lp pancake", "liquidity_pull uniswap4", "depeg pancake"}, sent)
}
