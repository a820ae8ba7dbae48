package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ChainIndexer keeps a complete, reorg-safe copy of a chain's events in PostgreSQL.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=cidx
// +kubebuilder:printcolumn:name="Chain",type=integer,JSONPath=`.spec.chainId`
// +kubebuilder:printcolumn:name="Indexed",type=integer,JSONPath=`.status.indexedBlock`
// +kubebuilder:printcolumn:name="Lag",type=integer,JSONPath=`.status.lag`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Synced",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Synced")].status`
// +kubebuilder:printcolumn:name="Backfilled",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Backfilled")].status`
// +kubebuilder:printcolumn:name="Finalized",type=integer,priority=1,JSONPath=`.status.finalizedBlock`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name may have at most 63 characters"
type ChainIndexer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Which chain to read, through which endpoints, and what to store.
	Spec ChainIndexerSpec `json:"spec"`

	// What the operator and the indexer have found.
	// +kubebuilder:default={"observedGeneration":-1}
	Status ChainIndexerStatus `json:"status,omitempty,omitzero"`
}

// SchemaName is the PostgreSQL schema that holds the resource's views.
func (ci *ChainIndexer) SchemaName() string {
	if db := ci.Spec.Database; db != nil && db.Schema != "" {
		return db.Schema
	}
	return strings.NewReplacer("-", "_", ".", "_").Replace(ci.Name)
}

// ChainIndexerList is a list of ChainIndexers.
//
// +kubebuilder:object:root=true
type ChainIndexerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ChainIndexer `json:"items"`
}

// ChainIndexerSpec says which chain to read, through which endpoints, and what to store.
//
// +kubebuilder:validation:XValidation:rule="has(self.contracts) || has(self.pools)",message="set contracts, pools or both"
// +kubebuilder:validation:XValidation:rule="!has(self.signals) || has(self.pools)",message="signals need pools"
type ChainIndexerSpec struct {
	// The chain's id, which every endpoint must report. It picks a preset for the settings that are left out,
	// and cannot be changed.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="chainId cannot be changed; create another ChainIndexer"
	ChainID int64 `json:"chainId"`

	// The JSON-RPC providers or nodes to read from. Each is probed, and used only once it has passed.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	Endpoints []Endpoint `json:"endpoints"`

	// How many blocks to keep back from the tip; 0 is allowed. Defaults to the chain's preset, which is 5 on most.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	HeadDepth *int32 `json:"headDepth,omitempty"`

	// The most blocks to ask for in one eth_getLogs. When left out, it starts at the chain's preset and adapts.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100000000
	LogChunk *int32 `json:"logChunk,omitempty"`

	// The depth, in blocks, at which rows count as confirmed. When left out, they do once they are final.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Confirmations *int32 `json:"confirmations,omitempty"`

	// How often to ask for the head, such as 500ms or 2s. When left out, it follows from the block time.
	// With a WebSocket URL, polling is the fallback.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1ms')",message="must be a duration of 1ms or more with its unit, such as 500ms or 2s"
	PollInterval *metav1.Duration `json:"pollInterval,omitempty"`

	// How much of the history is proven against receipts roots.
	// +kubebuilder:default={}
	Verification Verification `json:"verification,omitempty,omitzero"`

	// Where the rows go. Under the operator, a connection is required.
	Database *Database `json:"database,omitempty"`

	// What to index. Each event of each contract gets a view named <contract>_<event>. Required unless there are pools.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=512
	// +listType=map
	// +listMapKey=name
	Contracts []Contract `json:"contracts,omitempty"`

	// Views that aggregate events by key, and stay exact through reorgs.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	Rollups []Rollup `json:"rollups,omitempty"`

	// Liquidity pools to keep hourly figures for.
	Pools *Pools `json:"pools,omitempty"`

	// Signals on those pools.
	Signals *Signals `json:"signals,omitempty"`

	// Who may read the rows over HTTP.
	API API `json:"api,omitempty,omitzero"`

	// Webhooks and brokers that get every event, and every retraction, at least once.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	Sinks []Sink `json:"sinks,omitempty"`

	// How history is loaded.
	// +kubebuilder:default={}
	Backfill Backfill `json:"backfill,omitempty,omitzero"`

	// Stops the pods and the probes, and with them all calls to the endpoints. The rows stay.
	Suspend bool `json:"suspend,omitempty"`

	// How many pods to run. One writes, the others stand by to take over, and all serve reads.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=16
	Replicas int32 `json:"replicas,omitempty"`

	// Where the pods send traces.
	Monitoring Monitoring `json:"monitoring,omitempty,omitzero"`

	// Overrides for the pods, the backfill's too.
	PodTemplate *PodTemplate `json:"podTemplate,omitempty"`
}

// ReadBy is how an endpoint is asked for logs.
//
// +kubebuilder:validation:Enum=Range;Block
type ReadBy string

// The ways to read.
const (
	ReadByRange ReadBy = "Range"
	ReadByBlock ReadBy = "Block"
)

// Endpoint is one JSON-RPC provider or node.
//
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.urlFrom)",message="set exactly one of url and urlFrom"
// +kubebuilder:validation:XValidation:rule="!(has(self.wsURL) && has(self.wsURLFrom))",message="set at most one of wsURL and wsURLFrom"
type Endpoint struct {
	// Stands for the endpoint in status, events, logs and metrics, where its URL never appears.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9._-]*$`
	Name string `json:"name"`

	// The http:// or https:// URL. Use urlFrom for one that holds a key.
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url,omitempty"`

	// Takes the URL from a Secret.
	URLFrom *SecretSource `json:"urlFrom,omitempty"`

	// A ws:// or wss:// URL that announces new blocks, so that they are seen without polling.
	// +kubebuilder:validation:MaxLength=2048
	WSURL string `json:"wsURL,omitempty"`

	// Takes the WebSocket URL from a Secret.
	WSURLFrom *SecretSource `json:"wsURLFrom,omitempty"`

	// Takes HTTP headers from a Secret, as one "Name: value" on each line.
	HeadersFrom *SecretSource `json:"headersFrom,omitempty"`

	// Lower is preferred, and equals share the load. Defaults to 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	Priority int32 `json:"priority,omitempty"`

	// The most requests to send in a second. When left out, the rate is learnt from refusals.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	MaxRequestsPerSecond int32 `json:"maxRequestsPerSecond,omitempty"`

	// A daily budget of calls, kept across restarts. The head is served first. Unlimited when left out.
	// +kubebuilder:validation:Minimum=0
	CallsPerDay int64 `json:"callsPerDay,omitempty"`

	// Range asks eth_getLogs for many blocks at once. Block never asks for a range: it is slower, and is the way
	// to use an endpoint that is FailOpen.
	// +kubebuilder:default=Range
	ReadBy ReadBy `json:"readBy,omitempty"`

	// Headers holds what HeadersFrom resolved to.
	Headers map[string][]string `json:"-"`
}

// VerificationMode is how much of the history gets proven.
//
// +kubebuilder:validation:Enum=Sampled;Full
type VerificationMode string

// The verification modes.
const (
	VerifySampled VerificationMode = "Sampled"
	VerifyFull    VerificationMode = "Full"
)

// Verification says how history is audited.
type Verification struct {
	// Sampled proves about 300 blocks of what each endpoint served. Full proves every block, behind the fast path.
	// +kubebuilder:default=Sampled
	Mode VerificationMode `json:"mode,omitempty"`

	// The most calls a day to spend on auditing and repairing history. Defaults to 20,000 for Sampled, and to
	// no limit for Full.
	// +kubebuilder:validation:Minimum=0
	CallsPerDay int64 `json:"callsPerDay,omitempty"`
}

// Database says where the rows go.
//
// +kubebuilder:validation:XValidation:rule="has(self.host) ? !has(self.urlFrom) && has(self.name) && has(self.usernameFrom) : !(has(self.name) || has(self.usernameFrom) || has(self.passwordFrom))",message="set either urlFrom, or host with name, usernameFrom and optionally passwordFrom"
// +kubebuilder:validation:XValidation:rule="!has(self.sslMode) || has(self.host)",message="sslMode goes with host; with urlFrom, put sslmode in the connection string"
// +kubebuilder:validation:XValidation:rule="!has(self.sslMode) || !has(self.caFrom) || self.sslMode == 'verify-full'",message="caFrom implies sslMode: verify-full"
type Database struct {
	// Takes a PostgreSQL connection string from a Secret, such as the key uri of CloudNativePG's <cluster>-app.
	URLFrom *SecretSource `json:"urlFrom,omitempty"`

	// The server, as host or host:port, for a Secret that holds only credentials.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=260
	Host string `json:"host,omitempty"`

	// The database on that host.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name,omitempty"`

	// Takes the user name for that host from a Secret.
	UsernameFrom *SecretSource `json:"usernameFrom,omitempty"`

	// Takes the password for that host from a Secret.
	PasswordFrom *SecretSource `json:"passwordFrom,omitempty"`

	// How to use TLS with that host, as libpq's sslmode. Defaults to prefer.
	// +kubebuilder:validation:Enum=disable;allow;prefer;require;verify-ca;verify-full
	SSLMode string `json:"sslMode,omitempty"`

	// Takes PEM certificates from a Secret, such as the key ca.crt of CloudNativePG's <cluster>-ca. TLS is then
	// required, and the server's certificate and host name are verified against them.
	CAFrom *SecretSource `json:"caFrom,omitempty"`

	// The schema that holds the views. Defaults to the resource's name, with _ for each - and dot.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9_]+$') && !self.startsWith('pg_')",message="must be lower-case letters, digits and _, and not start with pg_"
	Schema string `json:"schema,omitempty"`

	// Existing roles that get SELECT on the views, now and after rebuilds.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	Readers []string `json:"readers,omitempty"`

	// URL holds the connection string that the fields above resolved to.
	URL string `json:"-"`

	// CA holds the PEM certificates that CAFrom resolved to.
	CA []byte `json:"-"`
}

// SecretSource names a value in a Secret.
type SecretSource struct {
	// A key of a Secret in the resource's namespace.
	SecretKeyRef KeyRef `json:"secretKeyRef"`
}

// ConfigMapSource names a value in a ConfigMap.
type ConfigMapSource struct {
	// A key of a ConfigMap in the resource's namespace.
	ConfigMapKeyRef KeyRef `json:"configMapKeyRef"`
}

// KeyRef names one key of an object in the resource's namespace.
type KeyRef struct {
	// The object's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9][a-z0-9.-]*$`
	Name string `json:"name"`

	// The key within its data.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9._-]+$`
	Key string `json:"key"`
}
