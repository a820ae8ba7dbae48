package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/internal/localpg/tether"
)

const manifest = `apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: demo
spec:
  chainId: %d
  endpoints:
    - name: devnet
      url: %s
      wsURL: %s
%s`

// indexer is the real program, run as a user would run it.
type indexer struct {
	binary, manifestFile, logFile, databaseURL, listen string
	flags                                              []string
}

func newIndexer(dir, binary string, p play, databaseURL string) (*indexer, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer free.Close()
	i := &indexer{
		binary: binary, manifestFile: filepath.Join(dir, "manifest.yaml"), logFile: filepath.Join(dir, "chainindexer.log"),
		databaseURL: databaseURL, listen: free.Addr().String(), flags: p.flags(),
	}
	text := fmt.Appendf(nil, manifest, devnet.ChainID, p.node().HTTPURL(), p.node().WSURL(), p.spec())
	return i, os.WriteFile(i.manifestFile, text, 0o644)
}

func (i *indexer) apiURL() string { return "http://" + i.listen }

func (i *indexer) run(ctx context.Context) error {
	log, err := os.Create(i.logFile)
	if err != nil {
		return err
	}
	defer log.Close()
	args := []string{"run", "-f", i.manifestFile, "--listen", i.listen, "--metrics-listen", "127.0.0.1:0"}
	cmd, err := tether.Command(ctx, i.binary, append(args, i.flags...)...)
	if err != nil {
		return err
	}
	cmd.Env = append(os.Environ(), "DATABASE_URL="+i.databaseURL) // as a flag, ps would show the password
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = log, log, 15*time.Second
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = cmd.Wait() // even a clean exit ends the demo
	said, _ := os.ReadFile(i.logFile)
	return fmt.Errorf("chainindexer ended (%s):\n%s", cmd.ProcessState, said[max(0, len(said)-2000):])
}

func (i *indexer) awaitReady(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, i.apiURL()+"/readyz", nil)
	if err != nil {
		return err
	}
	for {
		if response, err := http.DefaultClient.Do(request); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return nil
			}
		}
		if err := sleep(ctx, refreshInterval); err != nil {
			return err
		}
	}
}
