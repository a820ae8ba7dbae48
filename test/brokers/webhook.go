package brokers

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/cenkalti/backoff/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/must"
)

// Webhook verifies each request, and drops one whose webhook-id it has taken before.
type Webhook struct {
	t      testing.TB
	port   int
	server *http.Server

	mu       sync.Mutex
	answer   Answer
	taken    map[string]bool
	messages [][]byte
}

// Answer stands between a request with so many messages and take, which accepts them.
type Answer func(w http.ResponseWriter, r *http.Request, count int, take func())

func signingSecret(name string) string {
	return "whsec_" + base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%32s", name))
}

// NewWebhook starts a receiver.
func NewWebhook(t testing.TB) *Webhook {
	h := &Webhook{t: t, port: FreePort(t), taken: map[string]bool{}}
	h.Start()
	t.Cleanup(h.Stop)
	return h
}

// Sink implements Broker. The sink signs with two secrets, of which the receiver knows the second.
func (h *Webhook) Sink() (fields, secrets string) {
	name := fmt.Sprint("webhook-", h.port)
	return fmt.Sprintf("%s, webhook: {urlFrom: %s, secretFrom: %s, headersFrom: %s}", TLS, From(name, "url"), From(name, "secret"), From(name, "headers")),
		Secret(name, map[string]string{
			"url":    fmt.Sprintf("https://127.0.0.1:%d/%s", h.port, Password),
			"secret": signingSecret("next") + "\n" + signingSecret("present"), "headers": "Host: hooks.example\nAuthorization: Bearer " + Password,
		})
}

// Start implements Broker.
func (h *Webhook) Start() {
	// A process that another test is starting holds a copy of each socket for a moment, even of one just closed.
	listener, err := backoff.Retry(h.t.Context(), func() (net.Listener, error) {
		return tls.Listen("tcp", fmt.Sprint("127.0.0.1:", h.port), mutualTLS())
	}, backoff.WithMaxTries(5))
	require.NoError(h.t, err)
	h.server = &http.Server{Handler: http.HandlerFunc(h.serve), ErrorLog: log.New(io.Discard, "", 0)}
	go h.server.Serve(listener) //nolint:errcheck // it returns when it is closed
}

// Stop implements Broker.
func (h *Webhook) Stop() { _ = h.server.Close() }

// AnswerWith changes how the next requests are answered. nil takes them all.
func (h *Webhook) AnswerWith(answer Answer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answer = answer
}

func (h *Webhook) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	var batch struct{ Messages []json.RawMessage }
	assert.NoError(h.t, must.Get(standardwebhooks.NewWebhook(signingSecret("present"))).Verify(body, r.Header))
	assert.NoError(h.t, json.Unmarshal(body, &batch))
	assert.Equal(h.t, "POST hooks.example/"+Password+" Bearer "+Password, r.Method+" "+r.Host+r.URL.Path+" "+r.Header.Get("Authorization"))
	take := func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if id := r.Header.Get(standardwebhooks.HeaderWebhookID); !h.taken[id] {
			h.taken[id] = true
			for _, message := range batch.Messages {
				h.messages = append(h.messages, message)
			}
		}
	}
	h.mu.Lock()
	answer := h.answer
	h.mu.Unlock()
	if answer == nil {
		take()
	} else {
		answer(w, r, len(batch.Messages), take)
	}
}

// Messages implements Broker.
func (h *Webhook) Messages() [][]byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.messages)
}
