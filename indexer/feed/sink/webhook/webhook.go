// Package webhook posts records as Standard Webhooks has it.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/feed/sink"
	"github.com/chainindexer/chainindexer/indexer/rpc"
)

// A request takes no further message once it has this many bytes.
const fullRequest = 512 << 10

type sender struct {
	spec    *v1alpha1.WebhookSink
	client  *http.Client
	signers []*standardwebhooks.Webhook
	size    int
}

// Dial implements sink.Dial. It sends nothing.
func Dial(ctx context.Context, spec *v1alpha1.Sink, config *tls.Config) (sink.Sender, error) {
	s := &sender{spec: spec.Webhook, size: int(spec.Webhook.BatchSize), client: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	context.AfterFunc(ctx, s.client.CloseIdleConnections)
	for _, key := range s.spec.Keys {
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, err
		}
		s.signers = append(s.signers, signer)
	}
	return s, nil
}

// Send makes one request, or smaller ones for as long as the receiver finds them too large.
func (s *sender) Send(ctx context.Context, records []sink.Record) (int, error) {
	body, count := []byte(`{"messages":[`), 0
	for ; count < min(len(records), s.size) && len(body) < fullRequest; count++ {
		body = append(append(body, records[count].Body...), ',')
	}
	body = append(body[:len(body)-1], "]}"...)
	request, err := s.request(ctx, fmt.Sprintf("%s-%d", records[0].ID, count), body)
	if err != nil {
		return 0, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, err
	}
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection can be used again
	_ = response.Body.Close()

	code := response.StatusCode
	failure := sink.Failf(sink.Refused, "the receiver answered %d %s", code, http.StatusText(code))
	switch {
	case code/100 == 2:
		return count, nil
	case code == http.StatusRequestEntityTooLarge && count > 1:
		s.size = count / 2
		return s.Send(ctx, records)
	case code == http.StatusRequestEntityTooLarge:
		failure = sink.Failf(sink.TooLarge, "%s to one message of %s, of %d bytes: raise its limit", failure.Message, records[0].Subject, len(body))
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		failure.Reason = sink.Unauthorized
	case code/100 == 3:
		failure.Message += ", and redirects are not followed: give the final URL"
	}
	failure.RetryAfter = rpc.RetryAfter(response.Header.Get("Retry-After"))
	return 0, failure
}

func (s *sender) request(ctx context.Context, id string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.spec.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	now, signatures := time.Now(), make([]string, len(s.signers))
	for i, signer := range s.signers {
		if signatures[i], err = signer.Sign(id, now, body); err != nil {
			return nil, err
		}
	}
	request.Header.Set("User-Agent", "chainindexer")
	request.Header["Idempotency-Key"] = nil // not sent; it lets net/http retry when an idle connection turns out closed
	maps.Copy(request.Header, s.spec.Headers)
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host) // net/http ignores the header
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return request, nil
}
