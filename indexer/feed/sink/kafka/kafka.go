// Package kafka produces records to a topic.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/feed/sink"
)

// Kafka's default limit on a batch, and the bounds within which the client takes another.
const defaultBytes, minBytes, maxBytes = 1_000_012, 512, 64 << 20

type sender struct {
	client *kgo.Client
	window sink.Window
}

// Dial implements sink.Dial. The client's defaults make it idempotent, and have it wait for all in-sync replicas.
func Dial(ctx context.Context, spec *v1alpha1.Sink, config *tls.Config) (sink.Sender, error) {
	// The client tries them in order, so a first one that hangs would use up the timeout of every attempt.
	seeds := slices.Clone(spec.Kafka.Brokers)
	rand.Shuffle(len(seeds), func(i, j int) { seeds[i], seeds[j] = seeds[j], seeds[i] })
	options := []kgo.Opt{
		kgo.WithContext(ctx), kgo.ClientID("chainindexer"), kgo.SeedBrokers(seeds...),
		kgo.DefaultProduceTopic(spec.Kafka.Topic), kgo.DisableClientMetrics(),
		// Enough for a change of leader. By default a refusal such as too few replicas is retried for ever, unseen.
		kgo.RecordRetries(3), kgo.MetadataMinAge(time.Second),
	}
	if config != nil {
		options = append(options, kgo.DialTLSConfig(config))
	}
	if login := spec.Kafka.SASL; login != nil {
		options = append(options, kgo.SASL(mechanism(login)))
	}
	limit, err := inspect(ctx, spec.Kafka.Topic, options)
	if err != nil {
		return nil, explain(err)
	}
	client, err := kgo.NewClient(append(options, kgo.ProducerBatchMaxBytes(int32(limit)))...)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, client.Close)
	return &sender{client, sink.Window{MaxBytes: limit}}, nil
}

func mechanism(login *v1alpha1.KafkaSASL) sasl.Mechanism {
	switch salted := (scram.Auth{User: login.Username, Pass: login.Password}); login.Mechanism {
	case "SCRAM-SHA-256":
		return salted.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		return salted.AsSha512Mechanism()
	}
	return plain.Auth{User: login.Username, Pass: login.Password}.AsMechanism()
}

// inspect checks a topic, and returns its limit on a batch.
func inspect(ctx context.Context, topic string, options []kgo.Opt) (limit int, err error) {
	client, err := kgo.NewClient(options...)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	if err := client.Ping(ctx); err != nil {
		return 0, err
	}
	metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}).RequestWith(ctx, client)
	if err != nil {
		return 0, err
	}
	for _, t := range metadata.Topics {
		if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
			return 0, err
		}
	}
	settings, err := (&kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{"cleanup.policy", "max.message.bytes"}},
	}}).RequestWith(ctx, client)
	if err != nil {
		return 0, err
	}
	if len(settings.Resources) == 0 || settings.Resources[0].ErrorCode == kerr.TopicAuthorizationFailed.Code {
		return 0, sink.Failf(sink.Unauthorized, "the user needs DescribeConfigs on the topic, to see that it is not compacted")
	}
	if err := kerr.ErrorForCode(settings.Resources[0].ErrorCode); err != nil {
		return 0, err
	}
	limit = defaultBytes
	for _, setting := range settings.Resources[0].Configs {
		switch {
		case setting.Value == nil:
		case setting.Name == "cleanup.policy" && strings.Contains(*setting.Value, "compact"):
			return 0, sink.Failf(sink.Refused, "the topic is compacted, and would keep only the last message of each key: set its cleanup.policy to delete")
		case setting.Name == "max.message.bytes":
			if stated, err := strconv.Atoi(*setting.Value); err == nil {
				limit = min(max(stated, minBytes), maxBytes)
			}
		}
	}
	return limit, nil
}

func (s *sender) Send(ctx context.Context, records []sink.Record) (int, error) {
	records, err := s.window.Take(records)
	if err != nil {
		return 0, err
	}
	produced := make([]*kgo.Record, len(records))
	for i, r := range records {
		produced[i] = &kgo.Record{Key: []byte(r.Key), Value: r.Body, Headers: []kgo.RecordHeader{
			{Key: "id", Value: []byte(r.ID)}, {Key: "type", Value: []byte(r.Type)},
		}}
	}
	count := len(records)
	for _, result := range s.client.ProduceSync(ctx, produced...) { // in the order of their answers
		if result.Err == nil {
			continue
		}
		if i := slices.Index(produced[:count], result.Record); i >= 0 {
			count, err = i, result.Err
		}
	}
	return count, explain(err)
}

func explain(err error) error {
	if _, ok := errors.AsType[*kgo.ErrFirstReadEOF](err); ok || errors.Is(err, io.EOF) {
		return sink.Failf(sink.Unreachable, "the broker closed the connection: check tls and sasl")
	}
	refusal, ok := errors.AsType[*kerr.Error](err)
	if !ok {
		return err
	}
	reason := sink.Refused
	switch refusal {
	case kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed:
		reason = sink.Unauthorized
	case kerr.UnknownTopicOrPartition, kerr.UnknownTopicID:
		reason = sink.Unroutable
	case kerr.MessageTooLarge, kerr.RecordListTooLarge:
		reason = sink.TooLarge
	}
	return sink.Failf(reason, "%s", refusal) // the client's own words for the code
}
