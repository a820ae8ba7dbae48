package server

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/chainindexer/chainindexer/indexer/query"
	"github.com/chainindexer/chainindexer/indexer/server/graph"
)

// perCatalog keeps what follows from the newest catalog.
type perCatalog[T any] struct {
	mu      sync.Mutex
	catalog *query.Catalog
	value   T
}

func (p *perCatalog[T]) get(source *Source, r *http.Request, build func(*query.Catalog) (T, error)) (value T, err error) {
	catalog, err := source.DB.Catalog(r.Context())
	if err != nil {
		return value, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.catalog != catalog {
		if value, err = build(catalog); err != nil {
			return value, refusal{http.StatusInternalServerError, "the views cannot be described: " + err.Error()}
		}
		p.catalog, p.value = catalog, value
	}
	return p.value, nil
}

type graphQL struct{ servers perCatalog[*graph.Server] }

func (g *graphQL) serve(source *Source, w http.ResponseWriter, r *http.Request) error {
	upgrade := r.Header.Get("Upgrade") != ""
	if r.Method == http.MethodGet && !upgrade && !r.URL.Query().Has("query") && strings.Contains(r.Header.Get("Accept"), "text/html") {
		w.Header().Set("Location", "./#/graphql") // relative, so that it keeps a proxy's prefix
		w.WriteHeader(http.StatusFound)
		return nil
	}
	// A browser cannot set a header on a WebSocket, so there the token may come with the first message.
	denied := checkToken(source, r.Header.Get("Authorization"))
	if denied != nil && !upgrade {
		return denied
	}
	if err := readBody(w, r); err != nil {
		return err
	}
	server, err := g.servers.get(source, r, graph.New)
	if err != nil {
		return err
	}
	if !graph.Streams(r) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(query.Timeout + writeTimeout))
	}
	server.Serve(&graph.Backend{
		DB: source.DB, Feed: source.Feed, Signals: source.Signals, HeadDepth: source.HeadDepth,
		Authorize: func(authorization string) error {
			if denied == nil {
				return nil
			}
			return checkToken(source, authorization)
		},
		Explain: func(err error) *gqlerror.Error { return explain(source, err).forGraphQL() },
	}, w, r)
	return nil
}

// readBody takes in a request's body, within limits of size and time.
func readBody(w http.ResponseWriter, r *http.Request) error {
	if r.Method != http.MethodPost {
		return nil
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(query.Timeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, graph.MaxRequestBytes))
	switch {
	case is[*http.MaxBytesError](err):
		return refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d KB", graph.MaxRequestBytes>>10)}
	case err != nil:
		return refusal{http.StatusRequestTimeout, fmt.Sprintf("the body did not arrive within %s", query.Timeout)}
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return control.SetReadDeadline(time.Time{})
}

func (p problem) forGraphQL() *gqlerror.Error {
	extensions := map[string]any{"code": strings.ToUpper(strings.ReplaceAll(http.StatusText(p.status), " ", "_"))}
	if p.Blocks != nil {
		extensions["fromBlock"], extensions["toBlock"] = p.From, p.To
	}
	return &gqlerror.Error{Message: p.Message, Extensions: extensions}
}
