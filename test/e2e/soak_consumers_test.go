//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/harness"
)

type message struct {
	Type, ID, Event, Cursor string
	Data                    struct{ Value string }
}

// replica is what a consumer makes of its messages.
type replica struct {
	mu        sync.Mutex
	byID      map[string]string
	retracted int
}

func (r *replica) apply(messages ...message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range messages {
		if r.byID == nil || m.Type == "reset" {
			r.byID = map[string]string{}
		}
		switch m.Type {
		case "add":
			r.byID[m.ID] = m.ID + " " + m.Data.Value
		case "retract":
			delete(r.byID, m.ID)
			r.retracted++
		}
	}
}

func (r *replica) rows() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Values(r.byID))
}

func (r *replica) retractions() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.retracted
}

func (c *soaked) webhook() http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Messages []message }
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil || c.webhookDown.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		c.copies["webhook"].apply(body.Messages...)
	}
}

type broker struct {
	url    string
	stream jetstream.Stream
}

func startBroker(t *testing.T) *broker {
	server, err := natsserver.NewServer(&natsserver.Options{Host: hostIP(t), Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.Shutdown)
	require.True(t, server.ReadyForConnections(patience))
	conn, err := nats.Connect(server.ClientURL())
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "soak", Subjects: []string{"soak.>"}})
	require.NoError(t, err)
	return &broker{server.ClientURL(), stream}
}

// subscribe applies a chain's messages to a replica, and returns the broker's URL.
func (b *broker) subscribe(t *testing.T, chain string, to *replica) string {
	consumer, err := b.stream.OrderedConsumer(t.Context(), jetstream.OrderedConsumerConfig{FilterSubjects: []string{"soak." + chain + ".>"}})
	require.NoError(t, err)
	consuming, err := consumer.Consume(func(delivery jetstream.Msg) {
		var m message
		assert.NoError(t, json.Unmarshal(delivery.Data(), &m))
		to.apply(m)
	})
	require.NoError(t, err)
	t.Cleanup(consuming.Stop)
	return b.url
}

// read keeps a subscriber, who connects anew every few seconds, and a reader of pages on the resource's Service.
func (c *soaked) read(ctx context.Context, t *testing.T, readers *sync.WaitGroup) {
	service := "http://" + kubectl(t, "get", "service", c.name+"-indexer", "--output", "jsonpath={.spec.clusterIP}") + ":8080"
	repeat := func(path func() string, read func(io.Reader)) {
		for pace := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-pace {
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, service+path(), nil)
			request.Header.Set("Authorization", "Bearer "+apiKey)
			reply, err := (&http.Client{Timeout: 5 * time.Second}).Do(request)
			if err != nil {
				continue
			}
			if reply.StatusCode == http.StatusOK {
				read(reply.Body)
			} else {
				body, _ := io.ReadAll(reply.Body)
				assert.Equal(t, http.StatusServiceUnavailable, reply.StatusCode, "%s: %s", request.URL, body)
			}
			reply.Body.Close()
		}
	}
	var cursor string
	readers.Go(func() {
		repeat(func() string { return "/v1/stream?events=token&from=start&cursor=" + cursor }, func(body io.Reader) {
			for events := harness.ReadEvents(io.NopCloser(body)); ; {
				var m message
				if events.Decode(&m) != nil {
					return
				}
				c.copies["feed"].apply(m)
				cursor = m.Cursor
			}
		})
	})
	readers.Go(func() {
		repeat(func() string { return "/v1/events/token/transfer?order=desc" }, func(body io.Reader) {
			if _, err := io.Copy(io.Discard, body); err == nil {
				c.pages.Add(1)
			}
		})
	})
}
