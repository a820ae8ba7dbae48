package brokers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/internal/localpg/tether"
	"github.com/chainindexer/chainindexer/test/must"
)

// RabbitMQMaxBytes is the server's max_message_size.
const RabbitMQMaxBytes = 64 << 10

const rabbitConfig = `
listeners.tcp = none
listeners.ssl.default = 127.0.0.1:%d
ssl_options.certfile = %[2]s/certificate
ssl_options.keyfile = %[2]s/key
ssl_options.verify = verify_none
default_user = app
default_pass = %s
max_message_size = %d
distribution.listener.interface = 127.0.0.1
`

// RabbitMQ is a real server, with a topic exchange "events" and a queue that takes all from it.
type RabbitMQ struct {
	t        testing.TB
	port     int
	env      []string
	log      string
	stop     func()
	messages [][]byte
}

// NewRabbitMQ starts the server that hack/tools.sh has installed.
func NewRabbitMQ(t testing.TB) *RabbitMQ {
	folder := t.TempDir()
	r := &RabbitMQ{t: t, port: FreePort(t), log: filepath.Join(folder, "log")}
	certificate, key := identity()
	for name, content := range map[string][]byte{
		"certificate": certificate, "key": key, "plugins": []byte("[]."), "rabbitmq.conf": fmt.Appendf(nil, rabbitConfig, r.port, folder, Password, RabbitMQMaxBytes),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	r.env = append(os.Environ(), "HOME="+folder, "RABBITMQ_NODENAME=rabbit@localhost", "RABBITMQ_LOGS=-", "RABBITMQ_LOG_BASE="+folder,
		"RABBITMQ_MNESIA_BASE="+folder, "RABBITMQ_CONFIG_FILE="+folder+"/rabbitmq.conf", "RABBITMQ_ENABLED_PLUGINS_FILE="+folder+"/plugins",
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=+sbwt none +sbwtdcpu none +sbwtdio none",
		fmt.Sprint("RABBITMQ_DIST_PORT=", FreePort(t)), fmt.Sprint("ERL_EPMD_PORT=", FreePort(t)), "ERL_EPMD_ADDRESS=127.0.0.1")
	t.Cleanup(r.run("epmd")) // or Erlang would start one that outlives the test
	t.Cleanup(func() { r.Stop() })
	r.Start()
	r.Bind("events", "#", nil)
	return r
}

// run starts a program, and returns what stops it.
func (r *RabbitMQ) run(program string) (stop func()) {
	path, err := exec.LookPath(filepath.Join("..", "..", ".tools", "bin", program))
	require.NoError(r.t, err, "run hack/tools.sh rabbitmq")
	ctx, cancel := context.WithCancel(context.Background())
	cmd := must.Get(tether.Command(ctx, must.Get(filepath.Abs(path))))
	log := must.Get(os.OpenFile(r.log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	defer log.Close()
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = r.env, filepath.Dir(r.log), log, log
	require.NoError(r.t, cmd.Start())
	return func() {
		cancel()
		_ = cmd.Wait()
	}
}

func (r *RabbitMQ) url(password string) string {
	return fmt.Sprintf("amqps://app:%s@127.0.0.1:%d/", password, r.port)
}

// Sink implements Broker.
func (r *RabbitMQ) Sink() (fields, secrets string) {
	return fmt.Sprintf("%s, rabbitmq: {urlFrom: %s, exchange: events}", TLS, From("rabbitmq", "url")),
		Secret("rabbitmq", map[string]string{"url": r.url(Password), "wrong": r.url("x" + Password)})
}

// Start implements Broker.
func (r *RabbitMQ) Start() {
	r.stop = r.run("rabbitmq-server")
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		conn, err := amqp.DialTLS(r.url(Password), mutualTLS())
		require.NoError(t, err, "%s", must.Get(os.ReadFile(r.log)))
		_ = conn.Close()
	}, 3*time.Minute, 100*time.Millisecond)
}

// Stop implements Broker.
func (r *RabbitMQ) Stop() { r.stop() }

// RaiseAlarm restarts the server with a limit on free disk space that no machine meets.
func (r *RabbitMQ) RaiseAlarm() {
	r.Stop()
	config := filepath.Join(filepath.Dir(r.log), "rabbitmq.conf")
	require.NoError(r.t, os.WriteFile(config, append(must.Get(os.ReadFile(config)), "disk_free_limit.absolute = 1000000GB\n"...), 0o600))
	r.Start()
}

func (r *RabbitMQ) with(work func(*amqp.Channel)) {
	conn := must.Get(amqp.DialTLS(r.url(Password), mutualTLS()))
	defer conn.Close()
	work(must.Get(conn.Channel()))
}

// Bind makes an exchange and a queue of one name, and binds them.
func (r *RabbitMQ) Bind(name, pattern string, queueArguments amqp.Table) {
	r.with(func(channel *amqp.Channel) {
		require.NoError(r.t, channel.ExchangeDeclare(name, amqp.ExchangeTopic, true, false, false, false, nil))
		must.Get(channel.QueueDeclare(name, true, false, false, false, queueArguments))
		require.NoError(r.t, channel.QueueBind(name, pattern, name, false, nil))
	})
}

// Messages implements Broker.
func (r *RabbitMQ) Messages() [][]byte {
	r.with(func(channel *amqp.Channel) {
		waiting := must.Get(channel.QueueDeclarePassive("events", true, false, false, false, nil)).Messages
		deliveries := must.Get(channel.Consume("events", "", false, false, false, false, nil))
		for i := range waiting {
			delivery := <-deliveries
			if r.messages = append(r.messages, delivery.Body); i == waiting-1 {
				require.NoError(r.t, delivery.Ack(true))
			}
		}
	})
	return r.messages
}
