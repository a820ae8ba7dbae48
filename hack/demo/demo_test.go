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

func TestDemoShowsRowsEndsCleanlyAndRunsAgain(t *testing.T) {
	bin, dir := t.TempDir(), t.TempDir()
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, ".", "../../cmd/chainindexer").CombinedOutput()
	require.NoError(t, err, "%s", out)

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			demo := exec.CommandContext(ctx, filepath.Join(bin, "demo"), "-dir", dir, "-binary", filepath.Join(bin, "chainindexer"))
			demo.Stderr = os.Stderr
			stdout, err := demo.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, demo.Start())
			lines := bufio.NewScanner(stdout)
			for !strings.HasPrefix(lines.Text(), "+ block") {
				require.True(t, lines.Scan(), "the demo ended before it showed a row")
			}

			out, err := exec.CommandContext(ctx, "sh", "-c", `. "$0" && echo "$RPC_URL" "$DATABASE_URL" "$API_URL"`, filepath.Join(dir, "env")).Output()
			require.NoError(t, err)
			urls := strings.Fields(string(out))
			require.Len(t, urls, 3)
			assertServing(ctx, t, urls[0], urls[1], urls[2])

			require.NoError(t, demo.Process.Signal(signal))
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

func assertServing(ctx context.Context, t *testing.T, rpcURL, databaseURL, apiURL string) {
	t.Helper()
	status, err := http.Get(apiURL + "/v1/status")
	require.NoError(t, err)
	defer status.Body.Close()
	assert.Equal(t, http.StatusOK, status.StatusCode)

	chain, err := ethclient.DialContext(ctx, rpcURL)
	require.NoError(t, err)
	defer chain.Close()
	head, err := chain.BlockNumber(ctx)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, head, uint64(historyBlocks))

	conn, err := pgx.Connect(ctx, databaseURL)
	require.NoError(t, err)
	defer conn.Close(ctx)
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		var mints int
		require.NoError(t, conn.QueryRow(ctx, "SELECT count(*) FROM demo.token_transfer WHERE block_number = 1").Scan(&mints))
		assert.Equal(t, len(devnet.Traders()), mints)
	}, time.Minute, 50*time.Millisecond, "history is filled in")
}
