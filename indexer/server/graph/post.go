package graph

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
)

// post writes an answer's data as it is. gqlgen's own transport parses it again, which takes longer than making it.
type post struct{ transport.POST }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (post) Do(w http.ResponseWriter, r *http.Request, exec graphql.GraphExecutor) {
	w.Header().Set("Content-Type", "application/json")
	params, decoder := &graphql.RawParams{}, json.NewDecoder(r.Body)
	decoder.UseNumber()
	if err := decoder.Decode(params); err != nil {
		transport.SendErrorf(w, http.StatusBadRequest, "the body is not a GraphQL request: %v", err)
		return
	}
	operation, faults := exec.CreateOperationContext(r.Context(), params)
	if faults != nil {
		transport.SendError(w, http.StatusUnprocessableEntity, faults...)
		return
	}
	const before, after = `{"data":`, "}\n"
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	clientOf(r.Context()).spare = (*buffer)[:0]
	respond, ctx := exec.DispatchOperation(r.Context(), operation)
	switch response := respond(ctx); {
	case response == nil: // the client has gone
	case response.Errors != nil:
		transport.SendError(w, http.StatusOK, response.Errors...)
	default:
		*buffer = append(slices.Insert(response.Data, 0, []byte(before)...), after...)
		w.Header().Set("Content-Length", strconv.Itoa(len(*buffer)))
		_, _ = w.Write(*buffer)
	}
}
