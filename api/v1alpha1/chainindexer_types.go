package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ChainIndexer keeps a complete, reorg-safe copy of a chain's events in PostgreSQL.
type ChainIndexer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ChainIndexerSpec   `json:"spec"`
	Status ChainIndexerStatus `json:"status,omitempty"`
}

// ChainIndexerSpec says which chain to read, through which endpoints, and what to store.
type ChainIndexerSpec struct {
	ChainID       int64            `json:"chainId"`
	Endpoints     []Endpoint       `json:"endpoints"`
	HeadDepth     *int32           `json:"headDepth,omitempty"`
	LogChunk      *int32           `json:"logChunk,omitempty"`
	Confirmations *int32           `json:"confirmations,omitempty"`
	PollInterval  *metav1.Duration `json:"pollInterval,omitempty"`
	Verification  Verification     `json:"verification,omitzero"`
	Database      *Database        `json:"database,omitempty"`
	Contracts     []Contract       `json:"contracts"`
	Rollups       []Rollup         `json:"rollups,omitempty"`
}

// ReadBy is how an endpoint is asked for logs.
type ReadBy string

// The ways to read.
const (
	ReadByRange ReadBy = "Range"
	ReadByBlock ReadBy = "Block"
)

// Endpoint is one JSON-RPC provider or node.
type Endpoint struct {
	Name                 string        `json:"name"`
	URL                  string        `json:"url,omitempty"`
	URLFrom              *SecretSource `json:"urlFrom,omitempty"`
	WSURL                string        `json:"wsURL,omitempty"`
	WSURLFrom            *SecretSource `json:"wsURLFrom,omitempty"`
	HeadersFrom          *SecretSource `json:"headersFrom,omitempty"`
	Priority             int32         `json:"priority,omitempty"`
	MaxRequestsPerSecond int32         `json:"maxRequestsPerSecond,omitempty"`
	CallsPerDay          int64         `json:"callsPerDay,omitempty"`
	ReadBy               ReadBy        `json:"readBy,omitempty"`

	// Headers holds what HeadersFrom resolved to.
	Headers map[string][]string `json:"-"`
}

// VerificationMode is how much of the history gets proven.
type VerificationMode string

// The verification modes.
const (
	VerifySampled VerificationMode = "Sampled"
	VerifyFull    VerificationMode = "Full"
)

// Verification says how history is audited.
type Verification struct {
	Mode        VerificationMode `json:"mode,omitempty"`
	CallsPerDay int64            `json:"callsPerDay,omitempty"`
}

// Database says where the rows go.
type Database struct {
	URLFrom      *SecretSource `json:"urlFrom,omitempty"`
	Host         string        `json:"host,omitempty"`
	Name         string        `json:"name,omitempty"`
	UsernameFrom *SecretSource `json:"usernameFrom,omitempty"`
	PasswordFrom *SecretSource `json:"passwordFrom,omitempty"`
	Schema       string        `json:"schema,omitempty"`
	Readers      []string      `json:"readers,omitempty"`

	// URL holds the connection string that the fields above resolved to.
	URL string `json:"-"`
}

// SecretSource names a value in a Secret.
type SecretSource struct {
	SecretKeyRef KeyRef `json:"secretKeyRef"`
}

// ConfigMapSource names a value in a ConfigMap.
type ConfigMapSource struct {
	ConfigMapKeyRef KeyRef `json:"configMapKeyRef"`
}

// KeyRef names one key of an object in the resource's namespace.
type KeyRef struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}
