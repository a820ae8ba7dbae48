// Package brokers runs what sinks deliver to: a webhook's receiver, RabbitMQ, NATS and a fake Kafka. Each listens on
// loopback, asks for TLS and a login, keeps its messages over a restart, and stops with the test.
package brokers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/must"
)

// Password is in every login. The harness fails a test whose process prints it.
const Password = fakechain.Secret

// Broker is a destination, which is running when it is made.
type Broker interface {
	// Sink returns the fields of a sink that delivers to it, and the Secrets that those need beside TLSSecret.
	Sink() (fields, secrets string)
	Stop()
	Start()
	// Messages returns the bodies that a consumer has got so far, in its order.
	Messages() [][]byte
}

// Secret returns a document of a manifest.
func Secret(name string, data map[string]string) string {
	text, _ := json.Marshal(data)
	return fmt.Sprintf("\n---\n{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: %s}", name, text)
}

// From refers to a Secret's key.
func From(name, key string) string {
	return fmt.Sprintf("{secretKeyRef: {name: %s, key: %s}}", name, key)
}

// TLS is the field of a sink that has it trust the brokers, and the brokers it.
var TLS = fmt.Sprintf("tls: {caFrom: %[1]s, certFrom: %[1]s, keyFrom: %s}", From("tls", "crt"), From("tls", "key"))

// TLSSecret returns the Secret that TLS refers to.
func TLSSecret() string {
	certificate, key := identity()
	return Secret("tls", map[string]string{"crt": string(certificate), "key": string(key)})
}

// identity is one self-signed certificate that serves as authority, server and client.
var identity = sync.OnceValues(func() (certificate, key []byte) {
	private := must.Get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "brokers"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must.Get(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must.Get(x509.MarshalPKCS8PrivateKey(private))})
})

// mutualTLS does for either side.
func mutualTLS() *tls.Config {
	pair, roots := must.Get(tls.X509KeyPair(identity())), x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	return &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: roots, ClientCAs: roots, ClientAuth: tls.RequireAndVerifyClientCert}
}

// FreePort returns a loopback port on which nothing listens.
func FreePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
