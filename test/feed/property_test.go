package feed_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

// consumer applies messages to a copy of the views. It saves its cursor now and then, hangs up at random, and resumes.
type consumer struct {
	parameters string
	// where selects the rows that it should end with.
	where string

	mu       sync.Mutex
	rows     map[string]string
	cursor   string
	retracts int
}

func (c *consumer) run(ctx context.Context, dial dialer, address *atomic.Value, rng *rand.Rand) {
	for ctx.Err() == nil {
		s, err := dial(ctx, fmt.Sprintf("http://%s/v1/stream?%s&cursor=%s", address.Load(), c.parameters, c.cursor))
		if err != nil {
			select { // the indexer is down
			case <-ctx.Done():
			case <-time.After(20 * time.Millisecond):
			}
			continue
		}
		for range 2 + rng.IntN(80) {
			m, err := next(s)
			if err != nil {
				break
			}
			if c.apply(m); c.cursor == "" || rng.IntN(8) == 0 {
				c.cursor = m.Cursor
			}
		}
		s.Close()
	}
}

func (c *consumer) apply(m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch m.Type {
	case "add":
		c.rows[m.ID] = m.ID + "|" + m.Row.Value
	case "retract":
		delete(c.rows, m.ID)
		c.retracts++
	case "reset":
		maps.DeleteFunc(c.rows, func(id, _ string) bool { return strings.HasPrefix(id, m.Contract+"_"+m.Event+":") })
	}
}

func (c *consumer) check(ix *harness.Indexer) error {
	var want []string
	for _, view := range []string{"token_transfer", "other_transfer"} {
		want = append(want, ix.Rows(fmt.Sprintf(`SELECT concat_ws(':', '%s', hex(block_hash), tx_index, log_index), value FROM %[1]s WHERE %s`, view, c.where))...)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if have := slices.Sorted(maps.Values(c.rows)); !slices.Equal(have, slices.Sorted(slices.Values(want))) {
		return fmt.Errorf("%s has %d rows that are not the views' %d", c.parameters, len(have), len(want))
	}
	return nil
}

// forges has an endpoint's range answers carry wrong amounts, which a later reading repairs by a retraction and an add.
func forges(f *fakechain.Faults) {
	f.Hook = func(call *fakechain.Call) *fakechain.Answer {
		answer := call.Usual()
		if call.Method == "eth_getLogs" && !strings.Contains(string(call.Params[0]), "blockHash") {
			answer.Result = strings.Replace(answer.Result, `"data":"0x0`, `"data":"0x1`, 1)
		}
		return answer
	}
}

func TestAConsumerEndsWithExactlyTheViews(t *testing.T) {
	const finality = 12
	w := newWorld(t, 60, fakechain.BlockSeconds(0))
	w.rng = harness.Seeded(t)
	set := func(fault func(*fakechain.Faults)) {
		w.node.Set(func(f *fakechain.Faults) { *f = fakechain.Faults{FinalityDepth: finality}; fault(f) })
	}
	heal := func() { set(func(*fakechain.Faults) {}) }
	heal()
	third := fakechain.Address(5)
	edits := [][]chain.Address{{other}, {other, token}, {third, other}, {token}}
	edit := func() { w.index(contract("token", token), contract("other", edits[w.rng.IntN(len(edits))]...)) }
	edit()
	var address atomic.Value
	start := func() { w.Start(); address.Store(w.Address("listen")) }
	start()

	consumers := []*consumer{
		{parameters: "from=start", where: "true"},
		{parameters: "from=start&order=commit", where: "true"},
		{parameters: "from=55", where: "block_number >= 55"},
		{parameters: "from=70&order=commit", where: "block_number >= 70"},
		{parameters: "from=start&level=confirmed", where: "confirmed"},
		{parameters: "from=start&level=finalized&order=commit", where: "finalized"},
		{parameters: "from=start&events=token/transfer,other&value.gte=500", where: "value >= 500"},
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for i, c := range consumers {
		c.rows = map[string]string{}
		rng := rand.New(rand.NewPCG(w.rng.Uint64(), 0))
		running.Go(func() { c.run(ctx, []dialer{harness.DialEvents, harness.DialSocket}[i%2], &address, rng) })
	}

	grow := func() chain.Header { return w.fork(0, 1+w.rng.IntN(8)) }
	fork := func() { depth := 1 + w.rng.IntN(finality-1); w.fork(depth, depth+1) }
	agree := func() {
		w.AwaitScanned(grow())
		for _, c := range consumers {
			w.Await(func() error { return c.check(w.Indexer) })
		}
	}
	repair := func(fault func(*fakechain.Faults)) func() {
		return func() {
			w.AwaitScanned(grow())
			set(fault)
			w.AwaitScanned(w.MineBlocks(fakechain.BlockOf(transfer(700), transfer(800)), fakechain.BlockOf(transfer(900)), fakechain.Block{}))
			heal()
			w.AwaitRows(`SELECT min(last_finalized_block) FROM indexer_checkpoints`, fmt.Sprint(w.fork(0, finality).Number-finality))
		}
	}
	actions := []func(){
		func() { grow() }, fork, fork, agree, agree, edit,
		func() { w.AwaitScanned(grow()); fork() },
		func() {
			for range 3 { // a shorter branch shows only against a stored header
				w.AwaitScanned(w.fork(0, 1))
			}
			w.AwaitScanned(w.fork(3, 1))
			w.fork(3, 6)
		},
		func() { w.Kill(); fork(); start() },
		func() { w.Kill(); w.fork(0, 30); start() },
		repair(forges),
		repair(func(f *fakechain.Faults) { f.Hide = func(l *chain.Log) bool { return l.Index == 1 } }),
		func() {
			w.AwaitScanned(grow())
			out, err := w.Request("rewind", "--to", fmt.Sprint(w.Head().Number-20))
			require.NoError(t, err, out)
		},
	}
	repair(forges)() // before the endpoint is caught, and is asked for ranges no more
	shuffle := func() {
		for _, i := range w.rng.Perm(len(actions)) {
			actions[i]()
		}
	}
	shuffle()
	w.index(contract("token", token), strings.Replace(contract("other", other), "abi:", "events: [Approval], abi:", 1))
	w.AwaitRows(`SELECT count(*) FROM other_transfer`, "0")
	agree()
	edit()
	shuffle()
	agree()
	assert.Equal(t, harness.Transfers(w.Logs(), token), w.Rows(harness.TransfersIn("token_transfer")))
	assert.Equal(t, []string{"reorg", "repair", "rewind"}, w.Rows(`SELECT DISTINCT kind FROM reorgs WHERE logs_removed > 0 ORDER BY 1`))
	stop()
	running.Wait()
	assert.NotZero(t, consumers[0].retracts)
}
