package controllers

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

func TestGuard(t *testing.T) {
	allowed := func(g guard, host string) bool { return g.control("tcp", net.JoinHostPort(host, "80"), nil) == nil }
	for _, host := range []string{"10.244.0.1", "192.168.1.2", "100.64.0.1", "203.0.113.7", "2001:db8::1", "fd12::1", "64:ff9b::cb00:7107"} {
		assert.True(t, allowed(guard{}, host), host)
	}
	for _, host := range []string{"127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1"} {
		assert.False(t, allowed(guard{}, host), host)
		assert.True(t, allowed(guard{allowLoopback: true}, host), host)
	}
	for _, host := range []string{
		"", "0.0.0.0", "0.1.2.3", "::", "224.0.0.1", "255.255.255.255", "fe80::1%eth0", "unresolved.example",
		"169.254.169.254", "::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe", "fd00:ec2::254", "fd00:ec2::254%eth0", "100.100.100.200", "168.63.129.16",
	} {
		assert.False(t, allowed(guard{allowLoopback: true}, host), host)
	}
}

func TestGuardsRefusalIsExplained(t *testing.T) {
	refuse := func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Err: errForbiddenAddress}
	}
	verdict := probeThrough(refuse)(t.Context(), target{Endpoint: v1alpha1.Endpoint{URL: "http://rpc.example"}})
	assert.False(t, verdict.Ready)
	assert.Contains(t, verdict.Message, "does not call loopback")
}

func TestNoAnswerIsEchoed(t *testing.T) {
	const private = "what-only-the-operator-can-read"
	for _, answer := range []struct {
		code int
		body string
	}{
		{http.StatusOK, private},
		{http.StatusForbidden, private},
		{http.StatusOK, `{"` + private + `": 1}`},
		{http.StatusOK, `[{"jsonrpc": "2.0", "id": 0, "result": "` + private + `"}, {"jsonrpc": "2.0", "id": 1, "result": "` + private + `"}]`},
		{http.StatusOK, `{"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": "` + private + `"}}`},
	} {
		t.Run(answer.body, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(answer.code)
				_, _ = io.WriteString(w, answer.body)
			}))
			defer server.Close()
			verdict := probeThrough(new(net.Dialer).DialContext)(t.Context(), target{Endpoint: v1alpha1.Endpoint{URL: server.URL}})
			assert.Equal(t, "Unreachable", verdict.Reason)
			assert.NotContains(t, verdict.Message, private)
		})
	}
}
