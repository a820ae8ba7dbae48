package engine_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

var anyPorts = []string{"--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"}

func TestHealthMetricsAndStatus(t *testing.T) {
	w := newWorld(t, 40)
	ix := w.start(endpoints(endpoint("honest", w.Endpoint()), endpoint("clamping", w.Endpoint(with(faults{Clamp: true})))))
	w.exact(ix)
	for _, path := range []string{"/healthz", "/readyz"} {
		code, _ := ix.Get(path)
		assert.Equal(t, http.StatusOK, code, path)
	}
	ix.AwaitCondition("Backfilled", "Complete")
	awaitEndpoint(ix, "clamping", "FailOpen")
	honest := awaitEndpoint(ix, "honest", "FailClosed")
	assert.EqualValues(t, 20, honest.Probe.Refused)
	assert.Positive(t, honest.Audit.Blocks)

	for series, want := range map[string]int{
		"head_block": 40, "indexed_block": 40, "finalized_block": 32, "block_time_seconds": 12, `scanned_block{contract="token"}`: 40,
		`events_total{contract="token"}`: len(w.truth(0, 40)), `condition{type="Ready"}`: 1,
		`endpoint_ready{endpoint="honest",reason="FailClosed"}`: 1, `probes_total{endpoint="clamping",reason="FailClosed"}`: 0,
	} {
		assert.EqualValues(t, want, ix.Metric(series), series)
	}

	out, err := harness.Run(t, "status", "--address", ix.Address("listen"))
	require.NoError(t, err)
	for _, line := range []string{`40 +40 +32 +32`, `Synced +True`, `honest +true +FailClosed +\d+ blocks, would catch`, `clamping +false +FailOpen.*readBy: Block`, `token +41 of 41 +40`} {
		assert.Regexp(t, "(?m)^"+line, out)
	}
}

func TestSIGTERMStopsCleanlyWhileANodeHangs(t *testing.T) {
	w := newWorld(t, 40)
	node := w.Endpoint()
	node.Hold(getLogs, token.Hex())
	ix := w.start(only(node))
	ix.AwaitRows(transfers, w.truth(w.Finalized()+1, 40)...) // the head does not wait for history
	ix.AwaitCondition("Ready", "Indexing")
	ix.AwaitCondition("Backfilled", "Loading")
	ix.Stop()
	assert.Equal(t, []string{"t"}, ix.Rows(`SELECT expires <= now() FROM _lease`), "the next writer need not wait")

	ix.Start("--once")
	ix.AwaitCondition("Synced", "Following")
	require.NoError(t, ix.Process().Signal(syscall.SIGTERM))
	require.Error(t, ix.Wait(), "--once succeeds only when all is indexed")

	node.Heal()
	ix.Once()
	w.exact(ix)
}

func TestReadsStandardInputAndStartsItsOwnPostgreSQL(t *testing.T) {
	w := newWorld(t, 30)
	manifest, err := os.ReadFile(w.indexer(`endpoints: [{name: node, urlFrom: {secretKeyRef: {name: rpc, key: url}}}]`,
		"---", fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: rpc}, stringData: {url: %q}}", w.Endpoint().URL())).File)
	require.NoError(t, err)
	dir, err := os.MkdirTemp("", "data") // under root, the server's user must be able to reach it
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	require.NoError(t, os.Chmod(dir, 0o755))
	command := func(args ...string) *exec.Cmd {
		cmd := harness.Command(t, append(args, "-f", "-", "--data-dir", dir)...)
		cmd.Stdin = strings.NewReader(string(manifest))
		return cmd
	}
	out, err := command(append([]string{"run", "--once"}, anyPorts...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)

	run := command(append([]string{"run"}, anyPorts...)...)
	log, err := run.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, run.Start())
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "endpoint is ready"); {
		require.True(t, lines.Scan())
	}
	out, err = command("verify").CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "23 proven")

	address, err := os.ReadFile(filepath.Join(dir, "url"))
	require.NoError(t, err)
	db, err := pgx.Connect(t.Context(), strings.TrimSpace(string(address)))
	require.NoError(t, err)
	var count int
	require.NoError(t, db.QueryRow(t.Context(), `SELECT count(*) FROM test.token_transfer`).Scan(&count))
	assert.Len(t, w.truth(0, 30), count)
	require.NoError(t, run.Process.Signal(syscall.SIGTERM))
	require.NoError(t, run.Wait())
	require.Error(t, db.Ping(t.Context()), "the server ends with the indexer")
}

func TestDrawsAProgressBarOnATerminal(t *testing.T) {
	w := newWorld(t, 40)
	ix := w.indexer(only(w.Endpoint()))
	run := harness.Command(t, append([]string{"run", "-f", ix.File, "--database-url", ix.URL}, anyPorts...)...)
	terminal, err := pty.StartWithSize(run, &pty.Winsize{Rows: 24, Cols: 100})
	require.NoError(t, err)
	defer terminal.Close()
	awaitBar := func(screen *bufio.Reader, text string) {
		for frame := ""; !strings.Contains(frame, "100% |█") || !strings.Contains(frame, text); {
			frame, err = screen.ReadString('\r')
			require.NoError(t, err)
		}
	}
	screen := bufio.NewReader(terminal)
	awaitBar(screen, "at block 40, history: Complete")
	w.grow(1)
	awaitBar(screen, "at block 41")
	_, err = terminal.WriteString("\x03")
	require.NoError(t, err)
	require.NoError(t, run.Wait())
}

func TestProbeCommand(t *testing.T) {
	w := newWorld(t, 0)
	w.MineEmpty(300)
	anyHashIsEmpty := hook(getLogs, emptyByHash)
	for _, c := range []struct {
		name    string
		faults  func(*faults)
		flags   string
		verdict string
	}{
		{"honest", with(faults{}), "--chain-id 31337", "FailClosed"},
		{"clamp", with(faults{Clamp: true}), "", "FailOpen"},
		{"range limit", with(faults{MaxRange: 10}), "", "FailClosed"},
		{"clamp behind a vague range limit", with(faults{Clamp: true, MaxRange: 10, Refusal: fakechain.Vague}), "", "FailOpen"},
		{"rate limit", with(faults{RateLimit: 70}), "", "FailClosed"},
		{"flaky and lagging", with(faults{Flaky: 0.1, Lag: 20, LagShare: 0.3}), "", "FailClosed"},
		{"flaky, lagging clamp", with(faults{Clamp: true, Flaky: 0.1, Lag: 20, LagShare: 0.3}), "", "FailOpen"},
		{"clamp, by block", with(faults{Clamp: true}), "--read-by Block", "FailClosed"},
		{"any hash is empty, with receipts", anyHashIsEmpty, "--read-by Block", "FailClosed"},
		{"any hash is empty, without", func(f *faults) { anyHashIsEmpty(f); f.NoReceipts = true }, "--read-by Block", "FailOpen"},
		{"wrong chain", with(faults{}), "--chain-id 1", "WrongChain"},
		{"down", with(faults{Down: true}), "", "Unreachable"},
		{"quotes its key", func(f *faults) {
			f.Hook = func(*fakechain.Call) *fakechain.Answer {
				return &fakechain.Answer{Error: &fakechain.Error{Message: "bad api key=" + fakechain.Secret, Status: http.StatusUnauthorized}}
			}
		}, "", "Unreachable"},
	} {
		out, err := harness.Run(t, append([]string{"probe", w.Endpoint(c.faults).URL()}, strings.Fields(c.flags)...)...)
		assert.Regexp(t, `verdict: +`+c.verdict+`\n(?s:.*)refused: +\d+`, out, c.name)
		assert.Equal(t, c.verdict == "FailClosed", err == nil, c.name)
		assert.NotContains(t, out, fakechain.Secret, c.name)
	}
	out, err := harness.Run(t, "probe", w.Endpoint().WSURL())
	require.Error(t, err)
	assert.Contains(t, out, "http://")
	assert.NotContains(t, out, fakechain.Secret)
}

// emptyByHash is eth_getLogs on a node that says [] of a block that it does not have.
func emptyByHash(call *fakechain.Call) *fakechain.Answer {
	if strings.Contains(string(call.Params[0]), "blockHash") && call.Usual().Error != nil {
		return &fakechain.Answer{Result: "[]"}
	}
	return nil
}

func TestMistakesInTheSpecAreNamed(t *testing.T) {
	w := newWorld(t, 20)
	node := only(w.Endpoint())
	running, fresh := w.start(node), w.indexer(node)
	w.exact(running)
	for cause, fields := range map[string][]string{
		"headDeptth": {node, "headDeptth: 3"},
		"function":   {node, contract("events: [balanceOf]")},
		"0x1234":     {node, `contracts: [{name: token, addresses: ["0x1234"], abi: {standard: erc20}}]`},
		"nowhere":    {`endpoints: [{name: node, urlFrom: {secretKeyRef: {name: nowhere, key: url}}}]`},
	} {
		fresh.Apply("%s", spec(w.ID(), fields...))
		out, err := fresh.Request("run", "--once")
		require.Error(t, err)
		assert.Contains(t, out, cause)

		running.Apply("%s", spec(w.ID(), fields...))
		running.Await(func() error {
			return harness.Expect(strings.Contains(running.AwaitCondition("Stalled", "InvalidSpec").Message, cause), "the status to name %s", cause)
		})
	}
	w.grow(2)
	w.exact(running) // on the spec from before
	running.Apply("%s", spec(w.ID(), node))
	running.AwaitCondition("Ready", "Indexing")
}

func TestAWrongChainIsNamed(t *testing.T) {
	w := newWorld(t, 20)
	node := only(w.Endpoint())
	ix := w.start(node, "chainId: 1")
	require.Error(t, ix.Wait())
	const cause = "serves chain 31337, not chain 1"
	assert.Contains(t, ix.Output(), cause)

	ix.Start("--supervised")
	assert.Contains(t, ix.AwaitCondition("Ready", "WrongChain").Message, cause)
	assert.Contains(t, ix.AwaitCondition("Synced", "NoEndpoint").Message, cause)
	ix.AwaitRows(`SELECT count(*) FROM token_transfer`, "0") // the schema does not wait for a probe
	ix.Apply("%s", spec(w.ID(), node))
	w.exact(ix)
}

func TestAnUnusableDatabaseIsNamed(t *testing.T) {
	w := newWorld(t, 0)
	ix := w.indexer(only(w.Endpoint()))
	good, err := url.Parse(ix.URL)
	require.NoError(t, err)
	for cause, change := range map[string]url.URL{
		"no such file":   {RawQuery: "host=" + t.TempDir()},
		"does not exist": {Path: "absent"},
		"password":       {User: url.UserPassword(good.User.Username(), fakechain.Secret)},
	} {
		ix.URL = (&url.URL{
			Scheme: good.Scheme, Host: good.Host,
			User: cmp.Or(change.User, good.User), Path: cmp.Or(change.Path, good.Path), RawQuery: cmp.Or(change.RawQuery, good.RawQuery),
		}).String()
		ix.Start()
		require.Error(t, ix.Wait())
		assert.Regexp(t, "cannot connect to the database: .*"+cause, ix.Output())

		ix.Start("--supervised")
		assert.Contains(t, ix.AwaitCondition("DatabaseReady", "DatabaseError").Message, cause)
		healthy, _ := ix.Get("/healthz")
		ready, _ := ix.Get("/readyz")
		assert.Equal(t, []int{http.StatusOK, http.StatusServiceUnavailable}, []int{healthy, ready})
		ix.Stop()
	}
}

func TestLogsCanBeJSON(t *testing.T) {
	w := newWorld(t, 20)
	ix := w.indexer(only(w.Endpoint()))
	out, err := ix.Request("run", "--once", "--log-format", "json", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0")
	require.NoError(t, err, out)
	var entries []string
	for lines := bufio.NewScanner(strings.NewReader(out)); lines.Scan(); {
		var entry struct{ Level, Msg, Endpoint string }
		require.NoError(t, json.Unmarshal(lines.Bytes(), &entry), lines.Text())
		entries = append(entries, fmt.Sprint(entry))
	}
	assert.Contains(t, entries, "{INFO endpoint is ready node}")
	assert.Equal(t, harness.Transfers(w.Logs(), token), ix.Rows(transfers))
}
