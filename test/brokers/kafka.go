package brokers

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const partitions = 3

// Kafka is franz-go's fake, with the topic "events".
type Kafka struct {
	*kfake.Cluster
	t      testing.TB
	port   int
	folder string
}

// NewKafka starts a broker.
func NewKafka(t testing.TB) *Kafka {
	k := &Kafka{t: t, port: FreePort(t), folder: t.TempDir()}
	k.Start()
	t.Cleanup(k.Stop)
	require.NoError(t, k.CreateTopic("events", partitions, nil))
	return k
}

// Sink implements Broker.
func (k *Kafka) Sink() (fields, secrets string) {
	return fmt.Sprintf("%s, kafka: {brokers: ['127.0.0.1:%d'], topic: events, sasl: {mechanism: SCRAM-SHA-512, username: app, passwordFrom: %s}}", TLS, k.port, From("kafka", "password")),
		Secret("kafka", map[string]string{"password": Password + "\n", "wrong": "x" + Password})
}

// Start implements Broker.
func (k *Kafka) Start() {
	var err error
	k.Cluster, err = kfake.NewCluster(kfake.Ports(k.port), kfake.DataDir(k.folder), kfake.TLS(mutualTLS()), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "app", Password))
	require.NoError(k.t, err)
}

// Stop implements Broker.
func (k *Kafka) Stop() { k.Close() }

// Messages implements Broker. It takes one partition after the other, as a consumer may.
func (k *Kafka) Messages() (bodies [][]byte) {
	for partition := range int32(partitions) {
		client, err := kgo.NewClient(kgo.SeedBrokers(k.ListenAddrs()...), kgo.DialTLSConfig(mutualTLS()), kgo.SASL(scram.Auth{User: "app", Pass: Password}.AsSha512Mechanism()),
			kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{"events": {partition: kgo.NewOffset().AtStart()}}))
		require.NoError(k.t, err)
		for end := len(bodies) + int(k.PartitionInfo("events", partition).HighWatermark); len(bodies) < end; {
			fetches := client.PollFetches(k.t.Context())
			require.NoError(k.t, fetches.Err())
			fetches.EachRecord(func(r *kgo.Record) { bodies = append(bodies, r.Value) })
		}
		client.Close()
	}
	return bodies
}
