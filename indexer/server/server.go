// Package server answers an indexer's HTTP requests.
package server

import (
	"encoding/json"
	"net/http"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/server/page"
)

// Indexer is what is being served.
type Indexer interface {
	Ready() bool
	Status() v1alpha1.ChainIndexerStatus
	Source() *Source
}

// route answers a request from a source. It writes nothing if it returns an error.
type route func(*Source, http.ResponseWriter, *http.Request) error

// Handler serves the probes, the status, the rows and the page.
func Handler(indexer Indexer) http.Handler {
	mux := http.NewServeMux()
	open := func(pattern string, serve route) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			source := indexer.Source()
			err := checkSite(source, r)
			if err == nil {
				err = serve(source, w, r)
			}
			if err != nil {
				writeError(source, w, err)
			}
		})
	}
	guarded := func(pattern string, serve route) {
		open(pattern, func(source *Source, w http.ResponseWriter, r *http.Request) error {
			if err := checkToken(source, r.Header.Get("Authorization")); err != nil {
				return err
			}
			return serve(source, w, r)
		})
	}
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !indexer.Ready() {
			http.Error(w, "the database is not open, or refuses the spec; see /v1/status", http.StatusServiceUnavailable)
		}
	})
	open("GET /v1/status", func(source *Source, w http.ResponseWriter, r *http.Request) error {
		return writeJSON(w, statusFor(source, r, indexer.Status()))
	})
	guarded("GET /v1/catalog", serveCatalog)
	guarded("GET /v1/activity", serveActivity)
	guarded("GET /v1/stream", serveStream)
	guarded("GET /v1/signals/stream", serveSignalStream)
	guarded("GET /v1/signals/chains", serveSignalChains)
	guarded("GET /v1/", newLists().serve)
	guarded("GET /openapi.json", new(openAPI).serve)
	graphQL := new(graphQL).serve // it checks the token itself
	open("GET /graphql", graphQL)
	open("POST /graphql", graphQL)
	files := page.Handler()
	mux.Handle("GET /{$}", files)
	mux.Handle("GET /assets/", files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func writeJSON(w http.ResponseWriter, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		writeBody(w, append(data, '\n'))
	}
	return err
}
