package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/pgtest"
)

// Indexer is a manifest named "test", a database of its own, and the process that runs them, if any.
type Indexer struct {
	// File is the manifest. URL is the database as the binary gets it; DB searches the schema "test".
	File, URL string
	DB        *pgxpool.Pool

	t       testing.TB
	output  *output
	process *exec.Cmd
	exited  chan struct{}
	exit    error
	started int // where the present process's output begins
}

// New writes a manifest as Apply does, and starts nothing.
func New(t testing.TB, spec string, args ...any) *Indexer {
	t.Helper()
	url := pgtest.URL(t)
	config, err := pgxpool.ParseConfig(url)
	require.NoError(t, err)
	config.ConnConfig.RuntimeParams["search_path"] = "test"
	config.ConnConfig.RuntimeParams["timezone"] = "UTC"
	db, err := pgxpool.NewWithConfig(context.Background(), config)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	ix := (&Indexer{t: t, URL: url, DB: db}).Twin()
	ix.Apply(spec, args...)
	return ix
}

// Start is New, and starts the process.
func Start(t testing.TB, spec string, args ...any) *Indexer {
	t.Helper()
	ix := New(t, spec, args...)
	ix.Start()
	return ix
}

// Twin returns an indexer on the same database, with a copy of the manifest and no process.
func (ix *Indexer) Twin() *Indexer {
	t := ix.t
	twin := &Indexer{t: t, URL: ix.URL, DB: ix.DB, File: filepath.Join(t.TempDir(), "manifest.yaml"), output: &output{}}
	if ix.File != "" {
		manifest, err := os.ReadFile(ix.File)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(twin.File, manifest, 0o600))
	}
	t.Cleanup(func() {
		twin.Kill()
		assert.NotContains(t, twin.Output(), fakechain.Secret)
		assert.NotContains(t, twin.Output(), "DATA RACE")
		if t.Failed() {
			t.Log(twin.Output())
		}
	})
	return twin
}

// Apply replaces the manifest; a running process picks that up. spec is a format for YAML that may be indented with
// tabs as a whole, and may go on with further documents after a line "---".
func (ix *Indexer) Apply(spec string, args ...any) {
	ix.t.Helper()
	text := regexp.MustCompile(`(?m)^\t+`).ReplaceAllString(fmt.Sprintf(spec, args...), "")
	text, rest, more := strings.Cut(text, "\n---\n")
	text = "apiVersion: chainindexer.dev/v1alpha1\nkind: ChainIndexer\nmetadata: {name: test}\nspec:\n  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n"
	if more {
		text += "---\n" + rest
	}
	ix.write(text)
}

// SetMetadata gives the manifest other metadata than Apply does, in YAML's flow style.
func (ix *Indexer) SetMetadata(metadata string) {
	manifest, err := os.ReadFile(ix.File)
	require.NoError(ix.t, err)
	ix.write(strings.Replace(string(manifest), "{name: test}", strings.ReplaceAll(metadata, "\t", " "), 1))
}

// write replaces the manifest in one step, since a running process may read it at any time.
func (ix *Indexer) write(text string) {
	require.NoError(ix.t, os.WriteFile(ix.File+".new", []byte(text), 0o600))
	require.NoError(ix.t, os.Rename(ix.File+".new", ix.File))
}

// Start starts `chainindexer run`.
func (ix *Indexer) Start(flags ...string) {
	ix.t.Helper()
	ix.started = len(ix.Output())
	process := Command(ix.t, append([]string{"run", "-f", ix.File, "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"}, flags...)...)
	process.Env = append(process.Env, "DATABASE_URL="+ix.URL)
	process.Stdout, process.Stderr = ix.output, ix.output
	require.NoError(ix.t, process.Start())
	exited := make(chan struct{})
	ix.process, ix.exited = process, exited
	go func() {
		ix.exit = process.Wait()
		close(exited)
	}()
}

// Once runs with --once to the end, which must be a success.
func (ix *Indexer) Once() {
	ix.t.Helper()
	ix.Start("--once")
	require.NoError(ix.t, ix.Wait())
}

// Wait returns how the process ended.
func (ix *Indexer) Wait() error {
	ix.t.Helper()
	select {
	case <-ix.exited:
	case <-time.After(Patience):
		_ = ix.process.Process.Signal(syscall.SIGQUIT) // for its stacks
		<-ix.exited
		require.FailNow(ix.t, "the process did not end")
	}
	ix.process = nil
	return ix.exit
}

// Process returns the running process.
func (ix *Indexer) Process() *os.Process { return ix.process.Process }

// Stop sends SIGTERM, on which the process must end cleanly.
func (ix *Indexer) Stop() {
	ix.t.Helper()
	require.NoError(ix.t, ix.Process().Signal(syscall.SIGTERM))
	require.NoError(ix.t, ix.Wait())
}

// Kill ends the process, if there is one, without warning.
func (ix *Indexer) Kill() {
	if ix.process != nil {
		_ = ix.Process().Kill()
		_ = ix.Wait()
	}
}

// Request runs a command such as verify on the manifest and the database.
func (ix *Indexer) Request(args ...string) (string, error) {
	return Run(ix.t, append(args, "-f", ix.File, "--database-url", ix.URL)...)
}

// Output returns what the processes have printed.
func (ix *Indexer) Output() string { return ix.output.String() }

// Address returns what the process chose for "listen" or "metrics-listen".
func (ix *Indexer) Address(flag string) (address string) {
	ix.t.Helper()
	pattern := regexp.MustCompile(`flag=` + flag + ` address=(\S+)\n`)
	ix.Await(func() error {
		match := pattern.FindStringSubmatch(ix.Output()[ix.started:])
		if match == nil {
			return fmt.Errorf("it has not said where --%s is", flag)
		}
		address = match[1]
		return nil
	})
	return address
}

// Get returns the status code and the body for a path; /metrics goes to its own address.
func (ix *Indexer) Get(path string) (int, string) {
	ix.t.Helper()
	flag := "listen"
	if path == "/metrics" {
		flag = "metrics-listen"
	}
	reply, err := http.Get("http://" + ix.Address(flag) + path)
	require.NoError(ix.t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(ix.t, err)
	require.NotContains(ix.t, string(body), fakechain.Secret)
	return reply.StatusCode, string(body)
}

// Metric returns the value of a series, or 0.
func (ix *Indexer) Metric(series string) float64 {
	_, body := ix.Get("/metrics")
	match := regexp.MustCompile(`(?m)^chainindexer_` + regexp.QuoteMeta(series) + ` (\S+)$`).FindStringSubmatch(body)
	if match == nil {
		return 0
	}
	value, _ := strconv.ParseFloat(match[1], 64)
	return value
}

// Status returns /v1/status.
func (ix *Indexer) Status() (status v1alpha1.ChainIndexerStatus) {
	ix.t.Helper()
	_, body := ix.Get("/v1/status")
	require.NoError(ix.t, json.Unmarshal([]byte(body), &status))
	return status
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
