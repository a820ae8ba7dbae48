package signals

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"math/rand/v2"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
