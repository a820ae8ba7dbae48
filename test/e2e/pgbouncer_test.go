//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// startPgBouncer pools a database in transaction mode, for clients that use TLS. It returns its address, and the
// private CA of its certificate.
func startPgBouncer(t *testing.T, database *url.URL) (address, ca string) {
	folder, err := os.MkdirTemp("", "pgbouncer") // not t.TempDir, which only its owner may enter
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	require.NoError(t, os.Chmod(folder, 0o755))

	listener := listen(t)
	listener.Close()
	address = listener.Addr().String()
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	ca, certificate, key := issueCertificate(t, host)
	password, _ := database.User.Password()
	for name, text := range map[string]string{
		"server.crt": certificate, "server.key": key, "users": fmt.Sprintf("%q %q\n", database.User.Username(), password),
		"pgbouncer.ini": fmt.Sprintf(`[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
pool_mode = transaction
server_login_retry = 1
auth_type = scram-sha-256
auth_file = users
client_tls_sslmode = require
client_tls_cert_file = server.crt
client_tls_key_file = server.key
`, database.Hostname(), database.Port(), host, port),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}

	pooler := exec.CommandContext(t.Context(), "pgbouncer", "--quiet", "pgbouncer.ini")
	if os.Geteuid() == 0 { // whom it refuses
		pooler.Args = append(pooler.Args, "--user", "nobody")
	}
	pooler.Dir = folder
	require.NoError(t, pooler.Start())
	t.Cleanup(func() { _ = pooler.Wait() }) // it is killed
	return address, ca
}

// issueCertificate makes a CA, and has it certify an IP address. All three results are PEM.
func issueCertificate(t *testing.T, ip string) (ca, certificate, key string) {
	encode := func(kind string) func([]byte, error) string {
		return func(der []byte, err error) string {
			require.NoError(t, err)
			return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
		}
	}
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	serverKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	expiry := time.Now().Add(time.Hour)
	root := &x509.Certificate{Subject: pkix.Name{CommonName: "private CA"}, NotAfter: expiry, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	server := &x509.Certificate{Subject: pkix.Name{CommonName: "database"}, NotAfter: expiry, IPAddresses: []net.IP{net.ParseIP(ip)}}
	return encode("CERTIFICATE")(x509.CreateCertificate(rand.Reader, root, root, caKey.Public(), caKey)),
		encode("CERTIFICATE")(x509.CreateCertificate(rand.Reader, server, root, serverKey.Public(), caKey)),
		encode("PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(serverKey))
}
