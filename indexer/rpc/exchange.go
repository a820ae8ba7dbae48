package rpc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	silenceLimit = 30 * time.Second
	// slowestAnswer ends an answer that trickles. Time that the meter holds it up does not count.
	slowestAnswer = 5 * time.Minute
	meterEvery    = 256 << 10
	pageExcerpt   = 1024
	longestPause  = time.Hour
)

var errSilent = &Error{Kind: Timeout, detail: "nothing arrived for " + silenceLimit.String()}

// exchange makes one HTTP request and sets every call's Err. It returns the answer's Retry-After.
func (c *Client) exchange(caller context.Context, calls []*Call) time.Duration {
	ctx, cancel := context.WithCancelCause(caller)
	defer cancel(nil)
	watchdog := time.AfterFunc(silenceLimit, func() { cancel(errSilent) })
	defer watchdog.Stop()
	broken := func(err error) *Error {
		switch {
		case caller.Err() != nil:
			return canceled(caller.Err())
		case ctx.Err() != nil:
			return errSilent
		}
		return unreachable(err)
	}

	response, err := c.post(ctx, encodeRequest(calls))
	if err != nil {
		c.fail(calls, broken(err))
		return 0
	}
	defer func() { _ = response.Body.Close() }()
	watchdog.Reset(silenceLimit)
	body := &body{source: response.Body, options: optionsOf(ctx), watchdog: watchdog, broken: broken}
	body.options.sizeLimit = min(body.options.sizeLimit, largestAnswer(calls))
	for i, failure := range readReplies(body, response.StatusCode, calls) {
		if calls[i].Err = nil; failure != nil {
			c.fail(calls[i:i+1], failure)
		}
	}
	return RetryAfter(response.Header.Get("Retry-After"))
}

func (c *Client) post(ctx context.Context, payload []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.config.URL, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header, request.Host = c.config.Headers, c.config.Headers.Get("Host")
	return c.http.Do(request)
}

// largestReplies are for the methods whose replies do not grow with a block's logs.
var largestReplies = map[string]int{
	"eth_chainId": 1 << 20, "eth_blockNumber": 1 << 20, "eth_getBlockByNumber": 64 << 20,
}

func largestAnswer(calls []*Call) (bytes int) {
	for _, call := range calls {
		bytes += cmp.Or(largestReplies[call.method], defaultSizeLimit)
	}
	return bytes
}

func tooLarge(what string, limit int) *Error {
	return &Error{Kind: TooManyResults, detail: fmt.Sprintf("%s is over %d bytes", what, limit)}
}

// encodeRequest numbers the calls from 1.
func encodeRequest(calls []*Call) []byte {
	encoded := make([][]byte, len(calls))
	for i, call := range calls {
		encoded[i] = fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, i+1, call.method, call.params)
	}
	if len(calls) == 1 {
		return encoded[0]
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(encoded, []byte(",")))
}

// RetryAfter reads the header of that name, up to an hour. It is 0 where there is none.
func RetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestPause)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(time.Until(date), longestPause)
	}
	return 0
}

// body reads a response under the size limit, the meter and the watchdog.
type body struct {
	source   io.Reader
	options  options
	watchdog *time.Timer
	broken   func(error) *Error

	size, metered int
	waited        time.Duration
	excerpt       []byte // the start, in case it is an error page
	failure       *Error // why reading stopped early
	stopped       bool   // by the meter
}

func (b *body) Read(p []byte) (int, error) {
	if b.failure != nil {
		return 0, b.failure
	}
	asked := time.Now()
	n, err := b.source.Read(p)
	b.waited += time.Since(asked)
	b.watchdog.Reset(silenceLimit)
	b.size += n
	b.excerpt = append(b.excerpt, p[:min(n, pageExcerpt-len(b.excerpt))]...)
	switch {
	case b.size > b.options.sizeLimit:
		b.failure = tooLarge("the answer", b.options.sizeLimit)
	case b.waited > slowestAnswer:
		b.failure = &Error{Kind: Timeout, detail: "the answer has not ended after " + slowestAnswer.String()}
	case err != nil && !errors.Is(err, io.EOF):
		b.failure = b.broken(err)
		return n, nil
	case b.size-b.metered >= meterEvery:
		b.meter()
	}
	if b.failure != nil {
		return 0, b.failure
	}
	return n, err
}

func (b *body) meter() {
	if b.options.meter == nil || b.size == b.metered || b.stopped {
		return
	}
	b.watchdog.Stop()
	defer b.watchdog.Reset(silenceLimit)
	if err := b.options.meter(b.size - b.metered); err != nil {
		b.failure, b.stopped = canceled(err), true
	}
	b.metered = b.size
}

// finish reads the little that may follow the JSON, which frees the connection for the next request.
func (b *body) finish() {
	_, _ = io.CopyN(io.Discard, b, pageExcerpt)
	b.meter()
}
