package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// API says who may read the rows over HTTP.
type API struct {
	// Takes the bearer token from a Secret. When left out, the operator generates one, and keeps it under the key
	// token of the Secret <name>-api.
	TokenFrom *SecretSource `json:"tokenFrom,omitempty"`

	// Token holds what TokenFrom resolved to.
	Token string `json:"-"`
}

// Sink is a webhook or broker that gets events.
//
// +kubebuilder:validation:XValidation:rule="[has(self.webhook), has(self.kafka), has(self.rabbitmq), has(self.nats)].exists_one(set, set)",message="set exactly one of webhook, kafka, rabbitmq and nats"
// +kubebuilder:validation:XValidation:rule="!has(self.signals) || !has(self.events)",message="a sink gets events or signals, not both: add a second sink"
type Sink struct {
	// Stands for the sink in status, logs and metrics, and names its cursor: a sink under a new name starts afresh.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9._-]*$`
	Name string `json:"name"`

	// Contracts, such as usdc, or events of theirs, such as usdc/Transfer. Defaults to all.
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=256
	Events []string `json:"events,omitempty"`

	// Sends the group's signals in place of events; {} sends all. from is then latest, start or a signal's id, and
	// level and order do not apply.
	Signals *SinkSignals `json:"signals,omitempty"`

	// When an event is sent: as soon as it is stored (latest), or once it is confirmed or finalized.
	// +kubebuilder:validation:Enum=latest;confirmed;finalized
	// +kubebuilder:default=latest
	Level string `json:"level,omitempty"`

	// chain sends a contract's events by position, once none before them is missing. commit sends them as they are
	// stored, the head before history.
	// +kubebuilder:validation:Enum=chain;commit
	// +kubebuilder:default=chain
	Order string `json:"order,omitempty"`

	// Where a new sink begins: latest, start or a block's number. A later edit does not move its cursor.
	// +kubebuilder:default=latest
	// +kubebuilder:validation:XValidation:rule="type(self) in [int] ? self >= 0 && self <= 2147483647 : self in ['latest', 'start']",message="must be latest, start, or a block number from 0 to 2147483647 without quotes"
	From *intstr.IntOrString `json:"from,omitempty"`

	// How long to wait for a connection or an acknowledgement before trying again.
	// +kubebuilder:default="15s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')",message="must be a duration of 1s or more with its unit, such as 30s"
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// Requires TLS. {} trusts the system's authorities, as an https://, amqps:// or tls:// URL does without it.
	TLS *SinkTLS `json:"tls,omitempty"`

	// Posts batches of messages, signed as Standard Webhooks has it.
	Webhook *WebhookSink `json:"webhook,omitempty"`

	// Produces to a Kafka topic, with the contract's name as the key.
	Kafka *KafkaSink `json:"kafka,omitempty"`

	// Publishes to a RabbitMQ exchange.
	RabbitMQ *RabbitMQSink `json:"rabbitmq,omitempty"`

	// Publishes to a NATS JetStream stream.
	NATS *NATSSink `json:"nats,omitempty"`
}

// SinkTLS says whom to trust, and how to prove who we are.
//
// +kubebuilder:validation:XValidation:rule="has(self.certFrom) == has(self.keyFrom)",message="set certFrom and keyFrom together"
type SinkTLS struct {
	// Takes PEM certificates from a Secret, to be trusted in place of the system's.
	CAFrom *SecretSource `json:"caFrom,omitempty"`

	// Takes a PEM client certificate from a Secret.
	CertFrom *SecretSource `json:"certFrom,omitempty"`

	// Takes that certificate's PEM key from a Secret.
	KeyFrom *SecretSource `json:"keyFrom,omitempty"`

	// CA, Cert and Key hold what the fields above resolved to.
	CA   []byte `json:"-"`
	Cert string `json:"-"`
	Key  string `json:"-"`
}

// SinkURL says where a sink is.
type SinkURL struct {
	// The URL. Use urlFrom for one that holds a password or a key.
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url,omitempty"`

	// Takes the URL from a Secret.
	URLFrom *SecretSource `json:"urlFrom,omitempty"`
}

// WebhookSink is a receiver at an http:// or https:// URL.
//
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.urlFrom)",message="set exactly one of url and urlFrom"
type WebhookSink struct {
	SinkURL `json:",inline"`

	// Takes the signing secret from a Secret: whsec_ and at least 24 bytes in base64. While it holds several, one on
	// each line, a request is signed with each.
	SecretFrom *SecretSource `json:"secretFrom"`

	// Takes further HTTP headers from a Secret, as one "Name: value" on each line.
	HeadersFrom *SecretSource `json:"headersFrom,omitempty"`

	// The most messages in one request.
	// +kubebuilder:default=100
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	BatchSize int32 `json:"batchSize,omitempty"`

	// Keys and Headers hold what SecretFrom and HeadersFrom resolved to.
	Keys    [][]byte            `json:"-"`
	Headers map[string][]string `json:"-"`
}

// KafkaSink is a topic.
type KafkaSink struct {
	// Brokers to find the cluster by, as host:port.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=260
	// +kubebuilder:validation:items:Pattern=`^([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\]):[0-9]{1,5}$`
	Brokers []string `json:"brokers"`

	// The topic, which must exist and must not be compacted.
	// +kubebuilder:validation:MaxLength=249
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]+$`
	Topic string `json:"topic"`

	// Logs in with a user name and a password.
	SASL *KafkaSASL `json:"sasl,omitempty"`
}

// KafkaSASL is a login.
//
// +kubebuilder:validation:XValidation:rule="has(self.username) != has(self.usernameFrom)",message="set exactly one of username and usernameFrom"
type KafkaSASL struct {
	// PLAIN sends the password as it is, so use it with tls.
	// +kubebuilder:validation:Enum=PLAIN;SCRAM-SHA-256;SCRAM-SHA-512
	Mechanism string `json:"mechanism"`

	// The user name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Username string `json:"username,omitempty"`

	// Takes the user name from a Secret.
	UsernameFrom *SecretSource `json:"usernameFrom,omitempty"`

	// Takes the password from a Secret.
	PasswordFrom *SecretSource `json:"passwordFrom"`

	// Password holds what PasswordFrom resolved to.
	Password string `json:"-"`
}

// RabbitMQSink is an exchange of the server at amqp://user:password@host/vhost, or amqps://.
//
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.urlFrom)",message="set exactly one of url and urlFrom"
// +kubebuilder:validation:XValidation:rule="has(self.exchange) || has(self.routingKey)",message="set exchange, or routingKey to the name of a queue"
type RabbitMQSink struct {
	SinkURL `json:",inline"`

	// The exchange, which must exist. When left out, routingKey names a queue.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[!-~]+$`
	Exchange string `json:"exchange,omitempty"`

	// The routing key of every message. Defaults to <contract>.<event>.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[!-~]+$`
	RoutingKey string `json:"routingKey,omitempty"`
}

// NATSSink is a subject of the server at nats://host, or tls://. Commas part the URLs of a cluster.
//
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.urlFrom)",message="set exactly one of url and urlFrom"
type NATSSink struct {
	SinkURL `json:",inline"`

	// Messages go to <subject>.<contract>.<event>, so a stream must take <subject>.> in.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`
	Subject string `json:"subject"`

	// Takes a .creds file from a Secret. A token, or a user and a password, go in the URL instead.
	CredentialsFrom *SecretSource `json:"credentialsFrom,omitempty"`

	// Credentials holds what CredentialsFrom resolved to.
	Credentials string `json:"-"`
}

// SinkStatus says how far a sink has got.
type SinkStatus struct {
	// The sink's name in the spec.
	Name string `json:"name"`

	// Whether the last attempt to reach it succeeded.
	Ready bool `json:"ready"`

	// Its state in a word, such as Starting, Delivering, Unreachable, Unauthorized, Unroutable, TooLarge or Refused.
	Reason string `json:"reason,omitempty"`

	// What went wrong, and what to do about it.
	Message string `json:"message,omitempty"`

	// The block through which it has acknowledged all that has been released to it.
	Block int64 `json:"block,omitempty"`

	// How many messages it has acknowledged.
	Delivered int64 `json:"delivered,omitempty"`
}
