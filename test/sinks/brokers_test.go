package sinks_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/brokers"
	"github.com/chainindexer/chainindexer/test/fakechain"
)

const (
	saleEvent = "Sale((address buyer, (uint256 id, bytes tag)[] items) deal, string note)"
	saleTypes = "Sale((address,(uint256,bytes)[]),string)"
)

// sale is of one item, and has a note of a number of words.
func sale(noteWords int) fakechain.Log {
	var data []byte
	for _, n := range []uint64{2 * 32, 10 * 32, 0xb0b, 2 * 32, 1, 32, 1<<63 + 1, 2 * 32, 32, 0xcafe, uint64(32 * noteWords)} {
		word := fakechain.Word(n)
		data = append(data, word[:]...)
	}
	return fakechain.Event(market, append(data, strings.Repeat("\"<é>\\ and so on, for 32 bytes. ", noteWords)...), fakechain.Topic(saleTypes))
}

func marketContract() string {
	return fmt.Sprintf("{name: market, addresses: [%q], abi: {signatures: [%q]}}", market, saleEvent)
}

// One test, since RabbitMQ takes long to start.
func TestBrokers(t *testing.T) {
	t.Parallel()
	hook, kafka, nats, rabbit := brokers.NewWebhook(t), brokers.NewKafka(t), brokers.NewNATS(t), brokers.NewRabbitMQ(t)
	all := map[string]brokers.Broker{"webhook": hook, "kafka": kafka, "nats": nats, "rabbitmq": rabbit}
	names := slices.Sorted(maps.Keys(all))
	w := newWorld(t, 20)
	w.chain.MineLogs(sale(1))
	w.fork(0, 20)
	for name, broker := range all {
		w.set(name, broker, "from: start, timeout: 5s")
	}
	w.start()
	exact := func() {
		t.Helper()
		w.delivered(names...)
		for _, broker := range all {
			w.exact(broker, 0)
		}
	}

	t.Log("history and a reorg")
	exact()
	w.fork(3, 4)
	exact()

	t.Log("an event that comes back after its retraction is not dropped as a repeat")
	last := w.ids("token_transfer", w.chain.Head().Number)[0]
	output, err := w.Request("rewind", "--to", fmt.Sprint(w.chain.Head().Number-2))
	require.NoError(t, err, output)
	exact()
	for name, broker := range all {
		var types []string
		for _, m := range received(t, broker) {
			if m.ID == last {
				types = append(types, m.Type)
			}
		}
		assert.Equal(t, []string{"add", "retract", "add"}, slices.Compact(types), name)
	}

	t.Log("the brokers stop in mid-stream, and indexing goes on")
	w.fork(0, 100)
	awaitSink(w.Indexer, "rabbitmq", func(s v1alpha1.SinkStatus) bool { return s.Block > int64(w.chain.Head().Number-100) })
	for _, name := range names {
		w.fork(2, 3)
		all[name].Stop()
	}
	standby := w.Twin()
	standby.Start()
	w.fork(4, 5)
	w.indexed()
	for _, name := range names {
		status := awaitSink(w.Indexer, name, reason("Unreachable"))
		assert.Equal(t, status.Block, awaitSink(standby, name, reason("Unreachable")).Block)
		assert.NotContains(t, status.Message, "127.0.0.1")
		_, metrics := w.Get("/metrics")
		assert.Contains(t, metrics, fmt.Sprintf("chainindexer_sink_ready{reason=\"Unreachable\",sink=%q} 0\n", name))
		assert.Contains(t, metrics, fmt.Sprintf("chainindexer_sink_block{sink=%q} %d\n", name, status.Block))
		assert.Contains(t, metrics, fmt.Sprintf("chainindexer_sink_messages_total{sink=%q} %d\n", name, status.Delivered))
	}

	t.Log("the writer is killed, the standby takes over, and the brokers come back")
	w.Kill()
	w.Indexer = standby
	for _, name := range names {
		w.fork(2, 3)
		all[name].Start()
	}
	exact()

	t.Log("kills in mid-stream")
	for range 2 {
		w.fork(1, 6)
		w.indexed()
		w.Kill()
		w.fork(5, 6)
		w.Start()
	}
	exact()

	t.Log("a new contract is announced by a reset, and its tuples are as REST has them")
	w.contracts = append(w.contracts, marketContract())
	w.apply()
	w.AwaitRows(`SELECT count(*) FROM market_sale`, "1")
	for _, broker := range all { // with no further block, which would add a confirmation
		w.Await(func() error {
			if len(held(received(t, broker), "market_sale")) == 0 {
				return fmt.Errorf("%T has no sale", broker)
			}
			return nil
		})
	}
	code, body := w.Get("/v1/events/market/sale")
	require.Equal(t, http.StatusOK, code, body)
	var page struct{ Items []json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(body), &page))
	require.Contains(t, body, `"9223372036854775809"`)
	for name, broker := range all {
		sales := slices.DeleteFunc(received(t, broker), func(m message) bool { return m.Contract != "market" })
		assert.Equal(t, "reset", sales[0].Type, name)
		assert.Equal(t, w.ids("market_sale", 0), held(sales, "market_sale"), name)
		assert.JSONEq(t, string(page.Items[0]), string(sales[len(sales)-1].Data), name)
	}
	exact()
	w.Stop()

	t.Run("a refusal holds the sink up, and is named", func(t *testing.T) { testRefusals(t, kafka, nats, rabbit) })
}

func testRefusals(t *testing.T, kafka *brokers.Kafka, nats *brokers.NATS, rabbit *brokers.RabbitMQ) {
	w := newWorld(t, 3)
	before := len(w.chain.Logs())
	w.chain.MineLogs(sale(brokers.RabbitMQMaxBytes / 32))
	w.fork(0, 10)
	w.contracts = append(w.contracts, marketContract())
	require.NoError(t, kafka.CreateTopic("small", 1, map[string]string{"max.message.bytes": "4096"}))
	require.NoError(t, kafka.CreateTopic("compacted", 1, map[string]string{"cleanup.policy": "compact"}))
	for topic, fault := range map[string]kfake.Fault{
		"hidden":   {Keys: []kmsg.Key{kmsg.DescribeConfigs}, Resource: "hidden", Err: kerr.TopicAuthorizationFailed},
		"degraded": {Keys: []kmsg.Key{kmsg.Produce}, Topic: "degraded", Err: kerr.NotEnoughReplicas},
	} {
		require.NoError(t, kafka.CreateTopic(topic, 1, nil))
		fault.Count = -1
		kafka.Fault(fault)
	}
	nats.SetStream("small", jetstream.StreamConfig{MaxMsgSize: 4096})
	nats.SetStream("full", jetstream.StreamConfig{MaxMsgs: 2, Discard: jetstream.DiscardNew})
	rabbit.Bind("sales", "market.*", nil)
	rabbit.Bind("full", "#", amqp.Table{"x-max-length": 2, "x-overflow": "reject-publish"})

	cases := map[string]struct {
		broker          brokers.Broker
		old, new        string
		reason, message string
		delivered       int
	}{
		"kafka-topic":       {kafka, "topic: events", "topic: absent", "Unroutable", "UNKNOWN_TOPIC", 0},
		"kafka-compacted":   {kafka, "topic: events", "topic: compacted", "Refused", "cleanup.policy", 0},
		"kafka-size":        {kafka, "topic: events", "topic: small", "TooLarge", "market.sale", before},
		"kafka-settings":    {kafka, "topic: events", "topic: hidden", "Unauthorized", "DescribeConfigs", 0},
		"kafka-replicas":    {kafka, "topic: events", "topic: degraded", "Refused", "NOT_ENOUGH_REPLICAS", 0},
		"kafka-login":       {kafka, "key: password", "key: wrong", "Unreachable", "sasl", 0}, // the fake hangs up, where Kafka says why
		"kafka-authority":   {kafka, brokers.TLS, "tls: {}", "Unreachable", "set tls.caFrom", 0},
		"nats-subject":      {nats, "subject: events", "subject: absent", "Unroutable", "absent.token.transfer", 0},
		"nats-size":         {nats, "subject: events", "subject: small", "TooLarge", "max_msg_size", before},
		"nats-full":         {nats, "subject: events", "subject: full", "Refused", "maximum messages", 2},
		"nats-connections":  {nats, "key: user", "key: excess", "Refused", "connections", 0},
		"nats-login":        {nats, "key: user", "key: stranger", "Unauthorized", "credentials", 0},
		"rabbitmq-exchange": {rabbit, "exchange: events", "exchange: absent", "Unroutable", "exchange", 0},
		"rabbitmq-binding":  {rabbit, "exchange: events", "exchange: sales, routingKey: unbound", "Unroutable", "unbound", 0},
		"rabbitmq-full":     {rabbit, "exchange: events", "exchange: full", "Refused", "full", 2},
		"rabbitmq-size":     {rabbit, "exchange: events", "routingKey: events", "TooLarge", "max_message_size", before},
		"rabbitmq-login":    {rabbit, "key: url", "key: wrong", "Unauthorized", "login", 0},
	}
	try := func(some ...brokers.Broker) { // a resource has at most 16 sinks
		clear(w.sinks)
		for name, c := range cases {
			if slices.Contains(some, c.broker) {
				w.set(name, c.broker, "from: start", c.old, c.new)
			}
		}
		w.start()
		for name := range w.sinks {
			c := cases[name]
			status := awaitSink(w.Indexer, name, func(s v1alpha1.SinkStatus) bool { return reason(c.reason)(s) && int(s.Delivered) >= c.delivered })
			assert.Contains(t, strings.ToLower(status.Message), strings.ToLower(c.message), name)
			assert.EqualValues(t, c.delivered, status.Delivered, name)
		}
	}
	try(kafka, rabbit)
	w.Stop()
	try(nats)
	for name, stream := range map[string]string{"nats-size": "small", "nats-full": "full"} {
		nats.SetStream(stream, jetstream.StreamConfig{})
		w.delivered(name)
		assert.EqualValues(t, len(w.chain.Logs()), awaitSink(w.Indexer, name, reason("Delivering")).Delivered)
	}

	t.Log("a Kafka broker that hangs is passed over, and RabbitMQ's alarm is named")
	hanging, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer hanging.Close()
	w.set("kafka-seed", kafka, "from: start, timeout: 2s", "brokers: [", fmt.Sprintf("brokers: [%q, ", hanging.Addr()))
	w.set("rabbitmq-alarm", rabbit, "timeout: 4s")
	rabbit.RaiseAlarm()
	w.apply()
	awaitSink(w.Indexer, "rabbitmq-alarm", reason("Delivering"))
	w.delivered("kafka-seed")
	assert.Contains(t, awaitSink(w.Indexer, "rabbitmq-alarm", reason("Refused")).Message, "low on disk")
}
