// Package rabbitmq publishes records to an exchange.
package rabbitmq

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/feed/sink"
)

type sender struct {
	spec    *v1alpha1.RabbitMQSink
	channel *amqp.Channel
	window  sink.Window
	// returned has room for all that is in flight, since the client reads nothing more while it is full.
	returned chan amqp.Return
	closed   chan *amqp.Error
	// connection ends with the reason for hanging up.
	connection context.Context
}

// Dial implements sink.Dial.
func Dial(ctx context.Context, spec *v1alpha1.Sink, config *tls.Config) (sink.Sender, error) {
	ctx, hangUp := context.WithCancelCause(ctx)
	conn, err := amqp.DialConfig(spec.RabbitMQ.URL, amqp.Config{
		TLSClientConfig: config, Dial: sink.Dialer{Context: ctx}.Dial, Locale: "en_US",
		Properties: amqp.Table{"connection_name": "chainindexer " + spec.Name},
	})
	if err != nil {
		hangUp(nil)
		return nil, explain(err)
	}
	go watchAlarms(conn.NotifyBlocked(make(chan amqp.Blocking, 1)), spec.Timeout.Duration/2, hangUp)
	s := &sender{spec: spec.RabbitMQ, connection: ctx}
	if s.channel, err = conn.Channel(); err != nil {
		return nil, explain(err)
	}
	s.returned = s.channel.NotifyReturn(make(chan amqp.Return, sink.MaxInFlight))
	s.closed = s.channel.NotifyClose(make(chan *amqp.Error, 1))
	return s, explain(s.channel.Confirm(false))
}

// watchAlarms sits out a short alarm, and names a longer one before the timeout would blame the network: under an
// alarm the broker reads nothing more from a publisher.
func watchAlarms(alarms <-chan amqp.Blocking, patience time.Duration, hangUp context.CancelCauseFunc) {
	timer := time.AfterFunc(patience, func() {
		hangUp(sink.Failf(sink.Refused, "the broker blocks all publishers, since it is low on disk or memory"))
	})
	timer.Stop()
	for alarm := range alarms {
		if timer.Stop(); alarm.Active {
			timer.Reset(patience)
		}
	}
}

func (s *sender) Send(_ context.Context, records []sink.Record) (int, error) {
	records, err := s.window.Take(records)
	if err != nil {
		return 0, err
	}
	var confirmations []*amqp.DeferredConfirmation
	for _, r := range records {
		const mandatory, immediate = true, false
		confirmation, err := s.channel.PublishWithDeferredConfirm(s.spec.Exchange, s.routingKey(r), mandatory, immediate, amqp.Publishing{
			MessageId: r.ID, Type: r.Type, ContentType: "application/json", DeliveryMode: amqp.Persistent, Body: r.Body,
		})
		if err != nil {
			break
		}
		confirmations = append(confirmations, confirmation)
	}
	count := 0
	for count < len(confirmations) && confirmations[count].Wait() { // a closed connection fails them all
		count++
	}
	// A message that no queue takes is confirmed too, after it has been returned.
	for len(s.returned) > 0 {
		id := (<-s.returned).MessageId
		if i := slices.IndexFunc(records[:count], func(r sink.Record) bool { return r.ID == id }); i >= 0 {
			count, err = i, sink.Failf(sink.Unroutable, "no queue is bound for the routing key %s", s.routingKey(records[i]))
		}
	}
	switch {
	case err != nil || count == len(records):
		return count, err
	case !s.channel.IsClosed() && count < len(confirmations):
		return count, sink.Failf(sink.Refused, "the broker rejected a message: a queue may be full")
	}
	var cause *amqp.Error
	select {
	case <-s.connection.Done():
	case cause = <-s.closed:
	}
	return count, cmp.Or(context.Cause(s.connection), explain(cmp.Or(cause, amqp.ErrClosed)))
}

func (s *sender) routingKey(r sink.Record) string { return cmp.Or(s.spec.RoutingKey, r.Subject) }

// explain leaves out the broker's text, which names the user and the virtual host.
func explain(err error) error {
	refusal, ok := errors.AsType[*amqp.Error](err)
	switch {
	case !ok:
		return err
	case refusal.Code == amqp.AccessRefused || refusal.Code == amqp.NotAllowed:
		return sink.Failf(sink.Unauthorized, "the broker refuses the login, the virtual host or the exchange")
	case refusal.Code == amqp.NotFound:
		return sink.Failf(sink.Unroutable, "the exchange does not exist")
	case refusal.Code == amqp.PreconditionFailed && strings.Contains(refusal.Reason, "message size"):
		return sink.Failf(sink.TooLarge, "a message is larger than the broker's max_message_size: raise it")
	case refusal.Server && refusal.Code != amqp.ConnectionForced:
		return sink.Failf(sink.Refused, "the broker closed the channel with code %d", refusal.Code)
	}
	return err
}
