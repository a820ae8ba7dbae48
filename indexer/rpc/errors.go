package rpc

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

// Kind says why a call failed, and so what may help.
type Kind uint8

// The kinds of failure.
const (
	Unknown        Kind = iota // a refusal in words never seen
	RangeTooWide               // too many blocks
	TooManyResults             // too many logs or bytes, by the endpoint's limit or ours
	FilterTooLarge             // too many addresses or topics
	BatchTooLarge              // too many calls in a request
	RateLimited                // too many calls in a while
	Timeout                    // the endpoint gave up, or fell silent
	BeyondHead                 // the node does not have the block yet
	NotFound                   // a null result, or words to that effect
	NullRound                  // the chain has no block at that height
	Pruned                     // the node no longer has the block or its state
	Auth                       // the key or the plan does not allow it
	Unsupported                // no such method, or not in this form
	Reverted                   // eth_call ran and failed
	Unreachable                // no connection, an error page, or a cut or malformed body
	BudgetSpent                // not sent, because of a Budget
	Canceled                   // the caller's context or meter ended the call
)

var kindNames = [...]string{
	Unknown: "unknown", RangeTooWide: "range_too_wide", TooManyResults: "too_many_results",
	FilterTooLarge: "filter_too_large", BatchTooLarge: "batch_too_large", RateLimited: "rate_limited",
	Timeout: "timeout", BeyondHead: "beyond_head", NotFound: "not_found", Pruned: "pruned", Auth: "auth",
	Unsupported: "unsupported", Reverted: "reverted", Unreachable: "unreachable", BudgetSpent: "budget_spent",
	Canceled: "canceled", NullRound: "null_round",
}

// String is fit for a metric label.
func (k Kind) String() string { return kindNames[k] }

// Error is the failure of one call. It holds no part of the endpoint's URL or headers.
type Error struct {
	Endpoint, Method string
	Kind             Kind
	// MaxRange and Suggested are what the endpoint stated, which may be false.
	MaxRange  uint64
	Suggested *chain.Range

	maxBatch int
	status   int    // of HTTP
	detail   string // in our words
	message  string // in the provider's, redacted
	shared   bool   // the answer to a whole request, not to this call
	cause    error  // of Canceled
}

// KindOf returns the kind of the Error that err wraps, or Unknown.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok && e != nil {
		return e.Kind
	}
	return Unknown
}

func (e *Error) Error() string {
	if e.message == "" {
		return e.Summary()
	}
	return fmt.Sprintf("%s: %q", e.Summary(), e.message)
}

// Summary is Error without the provider's words, for places that others read.
func (e *Error) Summary() string {
	kind := strings.ReplaceAll(e.Kind.String(), "_", " ")
	switch e.Kind {
	case Unknown:
		kind = "refused"
	case Auth:
		kind = "not authorized"
	}
	text := fmt.Sprintf("endpoint %s: %s: %s", e.Endpoint, e.Method, kind)
	if e.status != 0 && e.status != http.StatusOK {
		text += fmt.Sprintf(" (HTTP %d)", e.status)
	}
	if e.detail != "" {
		text += ": " + e.detail
	}
	return text
}

// Refused reports whether a node looked at the call and said no.
func (e *Error) Refused() bool {
	switch e.Kind {
	case RateLimited, Timeout, Unreachable, BatchTooLarge, BudgetSpent, Canceled:
		return false
	default:
		return true
	}
}

// Unwrap returns the context's or the meter's error, if one ended the call.
func (e *Error) Unwrap() error { return e.cause }

func canceled(cause error) *Error { return &Error{Kind: Canceled, cause: cause} }

// unreachable words a network error anew, because the standard library's text quotes URLs and addresses.
func unreachable(err error) *Error {
	e := &Error{Kind: Unreachable, detail: "the connection failed or was cut"}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		e.detail = "the host name does not resolve"
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		e.detail = "the TLS certificate is not trusted"
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		e.detail = errno.Error()
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		e.detail = "the server does not speak TLS"
	} else if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		e.detail = "connecting timed out"
	}
	return e
}

// malformed takes a decoder's error, which never quotes the answer.
func malformed(err error) *Error { return &Error{Kind: Unreachable, detail: err.Error()} }

// named returns a copy of the error that says whose it is.
func (c *Client) named(method string, e *Error) *Error {
	named := *e
	named.Endpoint, named.Method, named.message = c.config.Name, method, c.redact(e.message)
	return &named
}
