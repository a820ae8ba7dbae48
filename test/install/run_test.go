//go:build install

package install_test

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/internal/localpg"
)

// accounts are root and nobody, or else just the caller, who is nil.
func accounts(t *testing.T) map[string]*syscall.Credential {
	if os.Geteuid() != 0 {
		t.Log("run this as root to try root too")
		return map[string]*syscall.Credential{"the caller": nil}
	}
	u, err := user.Lookup("nobody")
	require.NoError(t, err)
	var nobody syscall.Credential
	_, err = fmt.Sscan(u.Uid+" "+u.Gid, &nobody.Uid, &nobody.Gid)
	require.NoError(t, err)
	return map[string]*syscall.Credential{"root": nil, "nobody": &nobody}
}

func TestIndexesADevnetWithNoDatabaseGiven(t *testing.T) {
	node, err := devnet.Start(devnet.Options{})
	require.NoError(t, err)
	defer node.Close()
	require.NoError(t, node.Trade(80))
	token := node.Tokens()[0]
	var want []string
	for _, log := range node.Logs(token) {
		if log.Topics[0] == devnet.TransferTopic {
			want = append(want, fmt.Sprintf("%d %d %x", log.BlockNumber, log.Index, log.TxHash))
		}
	}
	require.NotEmpty(t, want)

	for source, binary := range map[string]string{"the release": fromRelease(t), "a clone": fromClone(t)} {
		for who, account := range accounts(t) {
			t.Run("from "+source+" as "+who, func(t *testing.T) {
				home := filepath.Join(publicDir(t), "home")
				require.NoError(t, os.Mkdir(home, 0o700))
				if account != nil {
					require.NoError(t, os.Chown(home, int(account.Uid), int(account.Gid)))
				}
				chainindexer := func(args ...string) string {
					cmd := exec.CommandContext(t.Context(), binary, args...)
					cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
					cmd.SysProcAttr = &syscall.SysProcAttr{Credential: account}
					return output(t, cmd)
				}
				assert.Regexp(t, `^chainindexer v\d+\.\d+\.\d+`, chainindexer("version"))
				chainindexer("init", "--rpc", node.HTTPURL(), "--address", token.Hex(), "--standard", "erc20", "--name", "token", "-o", "token.yaml")
				chainindexer("run", "-f", "token.yaml", "--once", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0")
				assert.Equal(t, want, storedTransfers(t, filepath.Join(home, ".local/share/chainindexer/token/postgres")))
			})
		}
	}
}

func storedTransfers(t *testing.T, folder string) []string {
	server, err := localpg.Start(t.Context(), folder)
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Stop()) }()
	conn, err := pgx.Connect(t.Context(), server.URL())
	require.NoError(t, err)
	defer conn.Close(t.Context())
	rows, _ := conn.Query(t.Context(), `
		SELECT concat_ws(' ', block_number, log_index, encode(tx_hash, 'hex')) FROM token.token_transfer ORDER BY block_number, log_index`)
	transfers, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	return transfers
}
