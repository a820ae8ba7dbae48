// Package feed_test subscribes to a running indexer, as applications do.
package feed_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

var (
	token, other = fakechain.Address(1), fakechain.Address(2)
	alice, bob   = fakechain.Address(3), fakechain.Address(4)
)

type world struct {
	*fakechain.Chain
	*harness.Indexer
	t    *testing.T
	rng  *rand.Rand
	node *fakechain.Endpoint
}

// newWorld returns a chain of some random blocks, and an indexer of the token that is not yet started.
func newWorld(t *testing.T, blocks int, options ...fakechain.Option) *world {
	t.Parallel()
	w := &world{Chain: fakechain.New(t, options...), t: t, rng: rand.New(rand.NewPCG(1, 0))}
	w.node, w.Indexer = w.Endpoint(), harness.New(t, "")
	w.index(contract("token", token))
	w.fork(0, blocks)
	return w
}

func (w *world) index(contracts ...string) {
	w.Apply("chainId: %d\nheadDepth: 0\nconfirmations: 3\npollInterval: 50ms\nendpoints: [{name: node, url: %q}]\ncontracts: [%s]",
		w.ID(), w.node.URL(), strings.Join(contracts, ", "))
}

func contract(name string, addresses ...chain.Address) string {
	list, _ := json.Marshal(addresses)
	return fmt.Sprintf("{name: %s, addresses: %s, abi: {standard: erc20}}", name, list)
}

func (w *world) fork(drop, blocks int) chain.Header {
	return w.Reorg(drop, fakechain.RandomBlocks(w.rng, blocks, token, token, other)...)
}

func transfer(value uint64) fakechain.Log { return fakechain.Transfer(token, alice, bob, value) }

type message struct {
	Type, Contract, Event, ID, Cursor, Message string
	Live                                       bool
	Block                                      int64
	Data                                       json.RawMessage
	Row                                        row `json:"-"`
}

type row struct {
	Block                int64 `json:"block_number"`
	Index                int64 `json:"log_index"`
	Value                string
	Confirmed, Finalized bool
}

type dialer func(ctx context.Context, url string) (*harness.Stream, error)

var transports = map[string]dialer{"events": harness.DialEvents, "socket": harness.DialSocket}

func next(s *harness.Stream) (m message, err error) {
	if err = s.Decode(&m); err == nil && m.Data != nil {
		err = json.Unmarshal(m.Data, &m.Row)
	}
	return m, err
}

// subscription is a stream whose faults fail the test.
type subscription struct {
	*harness.Stream
	t *testing.T
}

func subscribe(t *testing.T, ix *harness.Indexer, dial dialer, parameters string) subscription {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	t.Cleanup(cancel)
	var s *harness.Stream
	ix.Await(func() (err error) {
		s, err = dial(ctx, "http://"+ix.Address("listen")+"/v1/stream?"+parameters)
		return err
	})
	t.Cleanup(s.Close)
	return subscription{s, t}
}

func (w *world) subscribe(parameters string) subscription {
	w.t.Helper()
	return subscribe(w.t, w.Indexer, harness.DialEvents, parameters)
}

// event returns the next message that is no progress.
func (s subscription) event() message {
	s.t.Helper()
	for {
		m, err := next(s.Stream)
		require.NoError(s.t, err)
		if m.Type != "progress" {
			return m
		}
	}
}

// history returns what comes before the progress that says live, and that.
func (s subscription) history() (messages []message, progress message) {
	s.t.Helper()
	for {
		m, err := next(s.Stream)
		require.NoError(s.t, err)
		require.NotEqual(s.t, "error", m.Type, m.Message)
		if m.Type != "progress" {
			messages = append(messages, m)
		} else if m.Live {
			return messages, m
		}
	}
}

// expect reads messages, each given as its type and its value, if it has one.
func (s subscription) expect(want ...string) (messages []message) {
	s.t.Helper()
	for _, one := range want {
		messages = append(messages, s.event())
		m := messages[len(messages)-1]
		require.Equal(s.t, one, strings.TrimSpace(m.Type+" "+m.Row.Value), m.Message)
	}
	return messages
}
