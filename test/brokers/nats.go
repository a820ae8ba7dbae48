package brokers

import (
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/must"
)

// NATS is a server in operator mode, with a stream for the subject "events".
type NATS struct {
	t       testing.TB
	options *server.Options
	server  *server.Server
	// The credentials of a user of its account, of another's, and of one that may have no connection.
	user, stranger, excess []byte
}

// NewNATS starts a server.
func NewNATS(t testing.TB) *NATS {
	operator, accounts := must.Get(nkeys.CreateOperator()), &server.MemAccResolver{}
	account := func(connections int64, limits jwt.JetStreamLimits) nkeys.KeyPair {
		key := must.Get(nkeys.CreateAccount())
		claims := jwt.NewAccountClaims(must.Get(key.PublicKey()))
		claims.Limits.Conn, claims.Limits.JetStreamLimits = connections, limits
		require.NoError(t, accounts.Store(claims.Subject, must.Get(claims.Encode(operator))))
		return key
	}
	userOf := func(account nkeys.KeyPair) []byte {
		key := must.Get(nkeys.CreateUser())
		return must.Get(jwt.FormatUserConfig(must.Get(jwt.NewUserClaims(must.Get(key.PublicKey())).Encode(account)), must.Get(key.Seed())))
	}
	n := &NATS{
		t: t, user: userOf(account(jwt.NoLimit, jwt.JetStreamLimits{DiskStorage: -1, Streams: -1, Consumer: -1})),
		stranger: userOf(must.Get(nkeys.CreateAccount())), excess: userOf(account(0, jwt.JetStreamLimits{})),
	}
	n.options = &server.Options{
		Host: "127.0.0.1", Port: FreePort(t), NoSigs: true, JetStream: true, StoreDir: t.TempDir(), TLSConfig: mutualTLS(), TLSTimeout: 30, AuthTimeout: 30,
		TrustedOperators: []*jwt.OperatorClaims{jwt.NewOperatorClaims(must.Get(operator.PublicKey()))},
		AccountResolver:  accounts, SystemAccount: must.Get(account(jwt.NoLimit, jwt.JetStreamLimits{}).PublicKey()),
	}
	n.Start()
	t.Cleanup(n.Stop)
	n.SetStream("events", jetstream.StreamConfig{})
	return n
}

// Sink implements Broker.
func (n *NATS) Sink() (fields, secrets string) {
	return fmt.Sprintf("%s, nats: {url: 'tls://127.0.0.1:%d', subject: events, credentialsFrom: %s}", TLS, n.options.Port, From("nats", "user")),
		Secret("nats", map[string]string{"user": string(n.user), "stranger": string(n.stranger), "excess": string(n.excess)})
}

// Start implements Broker.
func (n *NATS) Start() {
	n.server = must.Get(server.NewServer(n.options.Clone()))
	n.server.Start()
	require.True(n.t, n.server.ReadyForConnections(time.Minute))
}

// Stop implements Broker.
func (n *NATS) Stop() {
	n.server.Shutdown()
	n.server.WaitForShutdown()
}

func (n *NATS) connect() jetstream.JetStream {
	conn, err := nats.Connect(n.server.ClientURL(), nats.Secure(mutualTLS()), nats.UserCredentialBytes(n.user), nats.NoReconnect(), nats.Timeout(time.Minute))
	require.NoError(n.t, err)
	n.t.Cleanup(conn.Close)
	return must.Get(jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute)))
}

// SetStream creates or changes the stream of a subject.
func (n *NATS) SetStream(subject string, config jetstream.StreamConfig) {
	config.Name, config.Subjects = subject, []string{subject + ".>"}
	_, err := n.connect().CreateOrUpdateStream(n.t.Context(), config)
	require.NoError(n.t, err)
}

// Messages implements Broker.
func (n *NATS) Messages() (bodies [][]byte) {
	stream := must.Get(n.connect().Stream(n.t.Context(), "events"))
	messages := must.Get(must.Get(stream.OrderedConsumer(n.t.Context(), jetstream.OrderedConsumerConfig{})).Messages())
	defer messages.Stop()
	for range stream.CachedInfo().State.Msgs {
		bodies = append(bodies, must.Get(messages.Next()).Data())
	}
	return bodies
}
