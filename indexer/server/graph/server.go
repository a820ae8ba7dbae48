// Package graph serves a catalog by GraphQL, with a schema that is built at run time.
package graph

import (
	"context"
	"net/http"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/coder/websocket"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/chainindexer/chainindexer/indexer/feed"
	"github.com/chainindexer/chainindexer/indexer/query"
	"github.com/chainindexer/chainindexer/indexer/signals"
)

const (
	keepAlive     = 15 * time.Second
	cachedQueries = 128
)

// Backend is what a request is answered from.
type Backend struct {
	DB        *query.DB
	Feed      *feed.Feed
	Signals   *signals.Feed
	HeadDepth uint64
	// Authorize checks the credentials that come over a WebSocket.
	Authorize func(authorization string) error
	// Explain words an error for the client.
	Explain func(error) *gqlerror.Error
}

// client is a request, or a WebSocket.
type client struct {
	*Backend
	// streams says that it can be sent more than one response.
	streams bool
	drop    func()
	// spare is a buffer for the answer, if there is only one.
	spare []byte
}

type clientKey struct{}

func clientOf(ctx context.Context) *client { return ctx.Value(clientKey{}).(*client) }

// Server answers for one catalog.
type Server struct{ handler *handler.Server }

// New builds the schema of a catalog.
func New(catalog *query.Catalog) (*Server, error) {
	s, err := newSchema(catalog)
	if err != nil {
		return nil, err
	}
	h, documents := handler.New(s), lru.New[*ast.QueryDocument](cachedQueries)
	h.AddTransport(transport.Websocket{
		// The caller has checked the origin, unless there is a token, which no other site has.
		Implementation:   transport.CoderWebsocketImplementation{AcceptOptions: websocket.AcceptOptions{InsecureSkipVerify: true}},
		InitTimeout:      keepAlive,
		PongOnlyInterval: keepAlive, KeepAlivePingInterval: keepAlive,
		PayloadReadLimit: new(int64(MaxRequestBytes)),
		InitFunc: func(ctx context.Context, payload transport.InitPayload) (context.Context, *transport.InitPayload, error) {
			return ctx, nil, clientOf(ctx).Authorize(payload.Authorization())
		},
	})
	h.AddTransport(transport.SSE{KeepAlivePingInterval: keepAlive})
	h.AddTransport(transport.GET{})
	h.AddTransport(post{})
	h.SetQueryCache(documents)
	h.Use(limits{documents})
	return &Server{h}, nil
}

// Streams reports whether a request is for a WebSocket or for server-sent events.
func Streams(r *http.Request) bool {
	return transport.Websocket{}.Supports(r) || transport.SSE{}.Supports(r)
}

// Serve answers a request.
func (s *Server) Serve(backend *Backend, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	drop := func() {
		cancel()
		control := http.NewResponseController(w)
		_, _ = control.SetWriteDeadline(time.Now()), control.SetReadDeadline(time.Now())
	}
	s.handler.ServeHTTP(w, r.WithContext(context.WithValue(ctx, clientKey{}, &client{Backend: backend, streams: Streams(r), drop: drop})))
}

func (s *schema) Schema() *ast.Schema { return s.types }

// Complexity is left to limits and cost.
func (s *schema) Complexity(context.Context, string, string, int, map[string]any) (int, bool) {
	return 0, false
}

func (s *schema) Exec(ctx context.Context) graphql.ResponseHandler {
	operation := graphql.GetOperationContext(ctx)
	if operation.Operation.Operation == ast.Subscription {
		return s.subscribe(ctx, s.compile(operation, operation.Operation.SelectionSet, "Subscription"))
	}
	data, err := s.query(ctx, s.compile(operation, operation.Operation.SelectionSet, "Query"))
	if err != nil {
		return graphql.OneShot(failure(ctx, err))
	}
	return graphql.OneShot(&graphql.Response{Data: data})
}

func failure(ctx context.Context, err error) *graphql.Response {
	return &graphql.Response{Errors: gqlerror.List{clientOf(ctx).Explain(err)}}
}
