package signals

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"math/rand/v2"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/must"
)

type message struct {
	Type, Cursor, Message string
	Live                  bool
	Data                  signal
}

// resumers connect to a stream at a cursor, each as its transport does.
var resumers = []func(ctx context.Context, url, cursor string) (*harness.Stream, error){
	func(ctx context.Context, url, cursor string) (*harness.Stream, error) {
		return harness.DialSocket(ctx, url+"&cursor="+cursor)
	},
	func(ctx context.Context, url, cursor string) (*harness.Stream, error) {
		request := must.Get(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))
		request.Header.Set("Last-Event-ID", cursor)
		return harness.RequestEvents(request)
	},
}

// subscribe returns what reads the next message of the signals' stream, other than progress.
func subscribe(t *testing.T, ix *harness.Indexer, parameters string) func() message {
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	t.Cleanup(cancel)
	stream, err := harness.DialEvents(ctx, "http://"+ix.Address("listen")+"/v1/signals/stream?"+parameters)
	require.NoError(t, err)
	return func() message {
		for {
			var m message
			if require.NoError(t, stream.Decode(&m)); m.Type != "progress" {
				return m
			}
		}
	}
}

// wanderer subscribes to any of some pods by any transport, leaves at random, and comes back with its cursor.
type wanderer struct {
	mu  sync.Mutex
	ids []string
}

func (w *wanderer) run(ctx context.Context, t *testing.T, seed uint64, addresses []string) {
	rng, cursor := rand.New(rand.NewPCG(seed, 0)), ""
	for ctx.Err() == nil {
		visit, leave := context.WithTimeout(ctx, time.Duration(50+rng.IntN(500))*time.Millisecond)
		address := "http://" + addresses[rng.IntN(len(addresses))] + "/v1/signals/stream?from=start"
		stream, err := resumers[rng.IntN(len(resumers))](visit, address, cursor)
		for left := 1 + rng.IntN(5); left > 0 && err == nil; {
			var m message
			if err = stream.Decode(&m); err != nil {
				break
			}
			assert.Empty(t, m.Message)
			if cursor = m.Cursor; m.Type == "signal" {
				w.mu.Lock()
				w.ids, left = append(w.ids, fmt.Sprint(m.Data.ID)), left-1
				w.mu.Unlock()
			}
		}
		if deadline, _ := visit.Deadline(); visit.Err() == nil && time.Now().Before(deadline) {
			assert.NoError(t, err)
		}
		leave()
	}
}

func (w *wanderer) seen() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.ids)
}

func TestCursorsAndReaders(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.ChainID)
	m.pool("ANY", 1e6)
	m.usualHours(1)
	m.FinalizeAll()
	ix := m.start(everyHour)
	trade := func(hour, signals int) {
		m.tradeIn(hour)
		ix.AwaitRows(`SELECT count(*) FROM signals`, fmt.Sprint(signals))
	}
	trade(1, 2)
	ix.Stop()
	restore := ix.Backup()
	ix.Start("--clock-file", m.Clock)
	ix.AwaitCondition("Ready", "Indexing")

	listener, err := ix.DB.Acquire(t.Context())
	require.NoError(t, err)
	_, err = listener.Exec(t.Context(), "LISTEN lpsignal_signals")
	require.NoError(t, err)
	latest, second := subscribe(t, ix, "category=risk"), subscribe(t, ix, "from=2")
	trade(2, 4)
	note, err := listener.Conn().WaitForNotification(t.Context())
	require.NoError(t, err)
	assert.JSONEq(t, `{"chain": 1337, "id": 3}`, note.Payload)
	listener.Release()
	assert.Equal(t, at(3, 0), latest().Data.AsOf)
	kept, lost := second(), second()
	assert.Equal(t, []int64{2, 3}, []int64{kept.Data.ID, lost.Data.ID})
	paged := *get[signal](t, ix, "/v1/signals?limit=3").Next

	for parameters, fault := range map[string]string{"from=soon": "write latest, start or", "cursor=7": "use from", "kinds=burst": "its filters are"} {
		code, body := ix.Get("/v1/signals/stream?" + parameters)
		assert.Equal(t, http.StatusBadRequest, code)
		assert.Contains(t, body, fault)
	}

	// The restored database gives the ids 3 and 4 out again.
	ix.Stop()
	restore()
	ix.Start("--clock-file", m.Clock)
	ix.AwaitRows(`SELECT max(id) FROM signals`, "4")
	for _, path := range []string{"/v1/signals/stream?cursor=" + lost.Cursor, "/v1/signals?limit=3&cursor=" + paged} {
		code, body := ix.Get(path)
		assert.Equal(t, http.StatusGone, code, body)
	}
	assert.EqualValues(t, 3, subscribe(t, ix, "cursor="+kept.Cursor)().Data.ID)

	// A resource takes its cooldowns into a group, whose signals its readers may see and nothing else.
	role := fmt.Sprint("reader", rand.Uint64())
	ix.Rows(`CREATE ROLE ` + role)
	defer ix.Rows(`DROP OWNED BY ` + role + `; DROP ROLE ` + role)
	ix.Apply("database: {readers: [%s]}\n%s", role, m.spec(m.Proxy.URL, "group: desk, "+strings.Replace(everyHour, "1h", "2h", 1)))
	ix.AwaitRows(`SELECT max(id) FROM signals`, "-1")
	m.tradeIn(3)
	awaitArchived(ix, 4)
	trade(4, 6)
	assert.Equal(t, []string{"t"}, ix.Rows(`SELECT DISTINCT as_of = $1 FROM signals WHERE id > 0`, at(5, 0)))
	_, err = ix.DB.Exec(t.Context(), `SET LOCAL ROLE `+role+`; TABLE signals; TABLE signal_chains`)
	require.NoError(t, err)
	_, err = ix.DB.Exec(t.Context(), `SET LOCAL ROLE `+role+`; DELETE FROM signals`)
	assert.ErrorContains(t, err, "permission denied")
}
