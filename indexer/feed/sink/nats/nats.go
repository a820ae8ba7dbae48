// Package nats publishes records to JetStream.
package nats

import (
	"context"
	"crypto/tls"
	"errors"
	"strings"
	"syscall"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/feed/sink"
)

const messageExceedsMaximum jetstream.ErrorCode = 10054

type sender struct {
	prefix string
	stream jetstream.JetStream
	window sink.Window
	// broken ends with what the server has to say apart from acknowledgements, or with the connection.
	broken context.Context
}

// Dial implements sink.Dial. The client neither reconnects nor retries by itself, which could change the order.
func Dial(ctx context.Context, spec *v1alpha1.Sink, config *tls.Config) (sink.Sender, error) {
	broken, fail := context.WithCancelCause(ctx)
	options := []nats.Option{
		nats.Name("chainindexer " + spec.Name), nats.NoReconnect(), nats.Timeout(spec.Timeout.Duration),
		nats.SetCustomDialer(sink.Dialer{Context: ctx}), nats.SkipHostLookup(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { fail(err) }),
		nats.ClosedHandler(func(conn *nats.Conn) { fail(conn.LastError()) }),
	}
	if config != nil {
		options = append(options, nats.Secure(config))
	}
	if credentials := spec.NATS.Credentials; credentials != "" {
		options = append(options, nats.UserCredentialBytes([]byte(credentials)))
	}
	conn, err := nats.Connect(spec.NATS.URL, options...)
	if err != nil {
		return nil, explain(err)
	}
	context.AfterFunc(ctx, conn.Close)
	stream, err := jetstream.New(conn, jetstream.WithPublishAsyncMaxPending(sink.MaxInFlight+1))
	return &sender{spec.NATS.Subject + ".", stream, sink.Window{MaxBytes: int(conn.MaxPayload())}, broken}, err
}

func (s *sender) Send(_ context.Context, records []sink.Record) (int, error) {
	records, err := s.window.Take(records)
	var answers []jetstream.PubAckFuture
	for _, r := range records {
		var answer jetstream.PubAckFuture
		message := &nats.Msg{Subject: s.prefix + r.Subject, Data: r.Body, Header: nats.Header{jetstream.MsgIDHeader: {r.ID}}}
		if answer, err = s.stream.PublishMsgAsync(message, jetstream.WithRetryAttempts(0)); err != nil {
			break
		}
		answers = append(answers, answer)
	}
	for i, answer := range answers {
		select {
		case <-answer.Ok():
		case err := <-answer.Err():
			if errors.Is(err, jetstream.ErrNoStreamResponse) {
				return i, sink.Failf(sink.Unroutable, "no stream takes the subject %s", answer.Msg().Subject)
			}
			return i, explain(err)
		case <-s.broken.Done():
			return i, explain(context.Cause(s.broken))
		}
	}
	return len(answers), explain(err)
}

func explain(err error) error {
	switch refusal, byStream := errors.AsType[*jetstream.APIError](err); {
	case err == nil:
		return nil
	case byStream && refusal.ErrorCode == messageExceedsMaximum:
		return sink.Failf(sink.TooLarge, "a message is larger than the stream's max_msg_size: raise it")
	case byStream:
		return sink.Failf(sink.Refused, "the stream answered with error %d: %.100s", refusal.ErrorCode, refusal.Description)
	case errors.Is(err, nats.ErrPermissionViolation):
		return sink.Failf(sink.Unauthorized, "the user must be allowed to publish to the subject, and to subscribe to _INBOX.>")
	case strings.HasPrefix(strings.ToLower(err.Error()), "nats: auth"): // at the login these are not the client's sentinels
		return sink.Failf(sink.Unauthorized, "the server refuses the credentials")
	case strings.Contains(strings.ToLower(err.Error()), "connections exceeded"):
		return sink.Failf(sink.Refused, "the server or the account has all the connections that it allows")
	case errors.Is(err, nats.ErrNoServers):
		return sink.Failf(sink.Unreachable, "%s", syscall.ECONNREFUSED)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return sink.Failf(sink.Unreachable, "the server does not speak TLS")
	}
	return err
}
