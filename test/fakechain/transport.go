package fakechain

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"
)

type request struct {
	ID     json.RawMessage
	Method string
	Params []json.RawMessage
}

// response is the reply to one HTTP request or WebSocket message.
type response struct {
	text
	status int
}

var responses = sync.Pool{New: func() any { return new(response) }}

func (e *Endpoint) serveHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != path {
		http.Error(w, "unknown key", http.StatusUnauthorized)
		return
	}
	if r.Header.Get("Upgrade") != "" {
		e.serveSocket(w, r)
		return
	}
	message, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	out := responses.Get().(*response)
	defer responses.Put(out)
	*out = response{text: out.text[:0]}

	f := e.currentFaults()
	e.respond(r.Context(), out, message, nil)
	if f.Down {
		panic(http.ErrAbortHandler)
	}
	if e.draw(f.Flaky) {
		e.spoil(out)
	}
	if out.status == http.StatusTooManyRequests && f.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int((f.RetryAfter+time.Second-1)/time.Second)))
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(out.text)))
	w.WriteHeader(cmp.Or(out.status, http.StatusOK))
	_, _ = w.Write(out.text) // the client may have gone
}

// spoil ruins a response in one of three ways, each as likely.
func (e *Endpoint) spoil(out *response) {
	switch {
	case e.draw(1.0 / 3):
		*out = response{text: text("<html>Bad Gateway</html>"), status: http.StatusBadGateway}
	case e.draw(1.0 / 2):
		*out = response{}
		out.fail(nil, &Error{Code: codeInternal, Message: "internal error", Status: http.StatusInternalServerError})
	default:
		out.text = out.text[:len(out.text)/2]
	}
}

// respond answers a call or a batch. The socket is nil over HTTP.
func (e *Endpoint) respond(ctx context.Context, out *response, message []byte, s *socket) {
	isBatch := bytes.HasPrefix(bytes.TrimSpace(message), []byte("["))
	if !isBatch {
		message = bytes.Join([][]byte{[]byte("["), message, []byte("]")}, nil)
	}
	var calls []request
	if err := json.Unmarshal(message, &calls); err != nil || len(calls) == 0 {
		out.fail(nil, errorf(codeParse, "parse error"))
		return
	}
	admitted, f := e.admit(calls), e.currentFaults()
	if f.Down {
		return
	}
	if f.Latency > 0 {
		select {
		case <-time.After(f.Latency):
		case <-ctx.Done():
		}
	}
	switch {
	case isBatch && exceeds(len(calls), f.MaxBatch):
		out.fail(nil, f.refuse(codeInvalidRequest, "batch too large: the limit is %d calls", f.MaxBatch))
		return
	case isBatch:
		out.raw("[")
		defer out.raw("]")
	}
	for i, call := range calls {
		if i > 0 {
			out.raw(",")
		}
		if admitted {
			e.answer(ctx, out, call, s)
		} else {
			out.fail(call.ID, &Error{Code: codeLimit, Message: "rate limit exceeded", Status: http.StatusTooManyRequests})
		}
	}
}

func (e *Endpoint) answer(ctx context.Context, out *response, call request, s *socket) {
	e.awaitRelease(ctx, call)
	usual := func(result *text) *Error {
		n := e.pickNode()
		n.socket = s
		return n.serve(result, call.Method, call.Params)
	}
	serve := usual
	if hook := e.currentFaults().Hook; hook != nil {
		replaced := hook(&Call{Method: call.Method, Params: call.Params, Context: ctx, Usual: func() *Answer {
			var result text
			if err := usual(&result); err != nil {
				return &Answer{Error: err}
			}
			return &Answer{Result: string(result)}
		}})
		if replaced != nil {
			serve = func(result *text) *Error {
				result.raw(cmp.Or(replaced.Result, "null"))
				return replaced.Error
			}
		}
	}
	start := len(out.text)
	out.begin(call.ID).raw(`"result":`)
	if err := serve(&out.text); err != nil {
		out.text = out.text[:start]
		out.fail(call.ID, err)
		return
	}
	out.raw("}")
}

func (out *response) begin(id json.RawMessage) *text {
	return out.raw(`{"jsonrpc":"2.0","id":`).raw(cmp.Or(string(id), "null")).raw(",")
}

func (out *response) fail(id json.RawMessage, failure *Error) {
	encoded, err := json.Marshal(failure)
	if err != nil {
		panic("fakechain: an Error's Data must marshal: " + err.Error())
	}
	out.begin(id).raw(`"error":`).verbatim(encoded).raw("}")
	out.status = cmp.Or(out.status, failure.Status)
}
