package sink

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"time"
)

// The reasons in a sink's status.
const (
	Starting   = "Starting"
	Delivering = "Delivering"

	Unreachable   = "Unreachable"
	Unauthorized  = "Unauthorized"
	Unroutable    = "Unroutable"
	TooLarge      = "TooLarge"
	Refused       = "Refused"
	ReadFailed    = "ReadFailed"
	CursorRefused = "CursorRefused"
)

// Failure is why a sink is held up, in words that hold no secret. It is tried again.
type Failure struct {
	Reason, Message string
	// RetryAfter is how long the receiver has asked to be left alone.
	RetryAfter time.Duration
}

func (f *Failure) Error() string { return f.Reason + ": " + f.Message }

// Failf returns a failure.
func Failf(reason, format string, args ...any) *Failure {
	return &Failure{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// failureOf words a transport's error without its text, which may hold a URL or what the other side has sent.
func failureOf(connection context.Context, err error) *Failure {
	if failure, ok := errors.AsType[*Failure](context.Cause(connection)); ok {
		return failure
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return Failf(Unreachable, "%s", call.Err)
	}
	message := "the connection broke, or the other side speaks another protocol"
	switch op, _ := errors.AsType[*net.OpError](err); {
	case is[*net.DNSError](err):
		message = "the host name does not resolve"
	case is[x509.UnknownAuthorityError](err):
		message = "the server's certificate is signed by an unknown authority: set tls.caFrom"
	case is[x509.HostnameError](err):
		message = "the server's certificate is for another host name"
	case is[*tls.CertificateVerificationError](err):
		message = "the server's certificate has expired, or is otherwise not valid"
	case is[tls.RecordHeaderError](err):
		message = "the server does not speak TLS"
	case op != nil && op.Op == "remote error":
		message = "the server ended the handshake: " + op.Err.Error()
	}
	return Failf(Unreachable, "%s", message)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
