// Package rpc is the client of one JSON-RPC endpoint. It batches calls, keeps to the endpoint's limits on
// rate and batch size, sorts refusals into kinds, and keeps the endpoint's URL and headers out of its errors.
package rpc

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Config describes an endpoint. Only URL is required.
type Config struct {
	Name, URL, WSURL string
	Headers          http.Header
	// ChainID, unless 0, is the chain that the WebSocket must be on. No probe goes that way.
	ChainID uint64
	// MaxRequestsPerSecond counts calls, not HTTP requests. At 0 there is no limit until one is learnt.
	MaxRequestsPerSecond int
	Budget               *Budget
	// Dial replaces the system's dialer, and any proxy that the environment names.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
	// Observe is called each time that a call has been sent, with nil for a success.
	Observe func(method string, err *Error)
}

// Client is safe for concurrent use.
type Client struct {
	config  Config
	http    *http.Client
	redact  func(string) string
	limiter *limiter
	batch   batchLimit
}

// New checks the configuration. It makes no connection.
func New(config Config) (*Client, error) {
	address, ok := parseURL(config.URL, "http", "https")
	if !ok {
		return nil, fmt.Errorf("endpoint %s: the URL is not a valid http:// or https:// URL", config.Name)
	}
	addresses := []*url.URL{address}
	if config.WSURL != "" {
		socket, ok := parseURL(config.WSURL, "ws", "wss")
		if !ok {
			return nil, fmt.Errorf("endpoint %s: the WebSocket URL is not a valid ws:// or wss:// URL", config.Name)
		}
		addresses = append(addresses, socket)
	}
	given := http.Header{}
	for name, values := range config.Headers {
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return nil, fmt.Errorf("endpoint %s: a header has a character that HTTP forbids, such as a line break", config.Name)
			}
			given.Add(name, value)
		}
	}
	config.Headers = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"chainindexer"}}
	maps.Copy(config.Headers, given)
	return &Client{
		config:  config,
		http:    newHTTPClient(config.Dial),
		redact:  newRedactor(addresses, given),
		limiter: newLimiter(config.MaxRequestsPerSecond),
	}, nil
}

func parseURL(text string, schemes ...string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && slices.Contains(schemes, u.Scheme) && u.Hostname() != "" && strings.TrimSpace(text) == text
}

// newHTTPClient speaks HTTP/1.1, so that a body held up by its meter stays in the sender's buffers and a dead
// connection takes only one request with it.
func newHTTPClient(dial func(context.Context, string, string) (net.Conn, error)) *http.Client {
	transport := &http.Transport{
		DialContext:         dial,
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     50 * time.Second,
		TLSHandshakeTimeout: 10 * time.Second,
	}
	if dial == nil {
		transport.Proxy = http.ProxyFromEnvironment
		transport.DialContext = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	}
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Name is the only thing about the endpoint that may be shown.
func (c *Client) Name() string { return c.config.Name }

// Close releases the idle connections. Calls under way end with their contexts.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// PausedUntil is when the wait after the last refusal for rate ends. It may be long past.
func (c *Client) PausedUntil() time.Time { return c.limiter.resumesAt() }

// Share has the client keep to its part of MaxRequestsPerSecond, where so many processes use the endpoint.
func (c *Client) Share(processes int) { c.limiter.share(processes) }
