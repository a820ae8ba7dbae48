// Package sinks_test runs the binary against webhooks and brokers, and checks what their consumers end up with.
package sinks_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/brokers"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

var token, market = fakechain.Address(1), fakechain.Address(2)

const tokenContract = "name: token, abi: {standard: erc20}, events: [Transfer]"

// world is a chain, and an indexer whose manifest follows contracts and sinks at each apply.
type world struct {
	*harness.Indexer
	t         *testing.T
	chain     *fakechain.Chain
	url       string
	rng       *rand.Rand
	contracts []string
	sinks     map[string]string
	secrets   map[string]bool
}

func newWorld(t *testing.T, blocks int) *world {
	w := &world{Indexer: harness.New(t, ""), t: t, chain: fakechain.New(t), rng: rand.New(rand.NewPCG(1, 0)), sinks: map[string]string{}, secrets: map[string]bool{}}
	w.url, w.contracts = w.chain.Endpoint().URL(), []string{fmt.Sprintf("{%s, addresses: [%q]}", tokenContract, token)}
	w.fork(0, blocks)
	return w
}

// fork has a transfer in each block at least.
func (w *world) fork(drop, count int) {
	blocks := fakechain.RandomBlocks(w.rng, count, token)
	for i := range blocks {
		blocks[i].Txs = append(blocks[i].Txs, fakechain.Tx{Logs: []fakechain.Log{fakechain.Transfer(token, token, market, w.rng.Uint64())}})
	}
	w.chain.Reorg(drop, blocks...)
}

// set adds or replaces a sink. Pairs of edits replace text in the fields that the broker gives.
func (w *world) set(name string, broker brokers.Broker, fields string, edits ...string) {
	given, secrets := broker.Sink()
	w.sinks[name], w.secrets[secrets] = fmt.Sprintf("{name: %s, %s, %s}", name, fields, strings.NewReplacer(edits...).Replace(given)), true
}

func (w *world) apply() {
	w.Apply("chainId: 31337\nheadDepth: 0\npollInterval: 50ms\nendpoints: [{name: node, url: %q}]\ncontracts: [%s]\nsinks: [%s]%s%s", w.url,
		strings.Join(w.contracts, ", "), strings.Join(slices.Sorted(maps.Values(w.sinks)), ", "), brokers.TLSSecret(), strings.Join(slices.Sorted(maps.Keys(w.secrets)), ""))
}

func (w *world) start(flags ...string) {
	w.apply()
	w.Start(flags...)
}

func (w *world) indexed() { w.AwaitScanned(w.chain.Head()) }

func awaitSink(ix *harness.Indexer, name string, holds func(v1alpha1.SinkStatus) bool) (found v1alpha1.SinkStatus) {
	ix.Await(func() error {
		for _, found = range ix.Status().Sinks {
			if found.Name == name && holds(found) {
				return nil
			}
		}
		return fmt.Errorf("sink %s is not as expected", name)
	})
	return found
}

func reason(want string) func(v1alpha1.SinkStatus) bool {
	return func(s v1alpha1.SinkStatus) bool { return s.Reason == want && s.Ready == (want == "Delivering") }
}

// delivered mines a block, since a height alone does not tell a branch, and waits for sinks to have it.
func (w *world) delivered(names ...string) {
	w.t.Helper()
	w.fork(0, 1)
	w.indexed()
	for _, name := range names {
		awaitSink(w.Indexer, name, func(s v1alpha1.SinkStatus) bool { return s.Ready && s.Block == int64(w.chain.Head().Number) })
	}
}

type message struct {
	Type, Contract, Event, ID string
	Data                      json.RawMessage
}

func received(t *testing.T, broker brokers.Broker) (messages []message) {
	for _, body := range broker.Messages() {
		var m message
		require.NoError(t, json.Unmarshal(body, &m))
		messages = append(messages, m)
	}
	return messages
}

// held applies messages as a consumer does, and returns the ids that are left of a view, in the order of their arrival.
func held(messages []message, view string) (ids []string) {
	for _, m := range messages {
		switch i := slices.Index(ids, m.ID); {
		case m.Contract+"_"+m.Event != view:
		case m.Type == "reset":
			ids = nil
		case m.Type == "add" && i < 0:
			ids = append(ids, m.ID)
		case m.Type == "retract" && i >= 0:
			ids = slices.Delete(ids, i, i+1)
		}
	}
	return ids
}

// ids returns those of a view's rows from a block on, in the chain's order.
func (w *world) ids(view string, from uint64) []string {
	ids := w.Rows(`SELECT concat_ws(':', $1::text, hex(block_hash), tx_index, log_index) FROM `+view+` WHERE block_number >= $2 ORDER BY block_number, tx_index, log_index`, view, from)
	require.NotEmpty(w.t, ids)
	return ids
}

// exact checks that a consumer has the token's transfers from a block on, and nothing else.
func (w *world) exact(broker brokers.Broker, from uint64) {
	w.t.Helper()
	require.Equal(w.t, w.ids("token_transfer", from), held(received(w.t, broker), "token_transfer"), "%T", broker)
}
