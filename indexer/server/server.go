// Package server answers an indexer's HTTP requests.
package server

import (
	"encoding/json"
	"net/http"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// Indexer is what is being served.
type Indexer interface {
	Ready() bool
	Status() v1alpha1.ChainIndexerStatus
	Source() *Source
}

// Handler serves /healthz, /readyz and /v1/status.
func Handler(indexer Indexer) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !indexer.Ready() {
			http.Error(w, "the database is not open, or refuses the spec; see /v1/status", http.StatusServiceUnavailable)
		}
	})
	mux.HandleFunc("GET /v1/status", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(indexer.Status()) // it fails only if the client has gone
	})
	return mux
}
