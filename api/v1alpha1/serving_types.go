package v1alpha1

// API says who may read the rows over HTTP.
type API struct {
	// Takes the bearer token from a Secret.
	TokenFrom *SecretSource `json:"tokenFrom,omitempty"`

	// Token holds what TokenFrom resolved to.
	Token string `json:"-"`
}

// Sink is a webhook or broker that gets events.
type Sink struct {
	// Stands for the sink in status, logs and metrics, and names its cursor.
	Name string `json:"name"`
}

// SinkStatus says how far a sink has got.
type SinkStatus struct {
	// The sink's name in the spec.
	Name string `json:"name"`
}
