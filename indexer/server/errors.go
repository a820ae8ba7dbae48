package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/chainindexer/chainindexer/indexer/feed"
	"github.com/chainindexer/chainindexer/indexer/query"
	"github.com/chainindexer/chainindexer/indexer/store"
)

const undefinedTable = "42P01"

// refusal is an error that knows its status.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

// problem is an error as a client is told it.
type problem struct {
	status  int
	Message string `json:"error"`
	*query.Blocks
}

func is[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

// isBadValue reports a data exception, which is how PostgreSQL refuses a filter's value.
func isBadValue(err error) bool {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refused.Code[:2] == "22"
}

// explain words an error for a client. What the database says may name its host or its user, and so goes to the log alone.
func explain(source *Source, err error) problem {
	if known, ok := errors.AsType[refusal](err); ok {
		return problem{status: known.status, Message: known.message}
	}
	if conflict, ok := errors.AsType[query.Conflict](err); ok {
		return problem{http.StatusConflict, conflict.Error(), conflict.Blocks}
	}
	if missed, ok := errors.AsType[query.Expired](err); ok {
		return problem{http.StatusGone, missed.Error(), &missed.Blocks}
	}
	if gap, ok := errors.AsType[gapError](err); ok {
		return problem{http.StatusConflict, gap.Error(), &gap.Blocks}
	}
	p := problem{status: http.StatusServiceUnavailable, Message: err.Error()}
	refused, _ := errors.AsType[*pgconn.PgError](err)
	switch {
	case is[query.Invalid](err):
		p.status = http.StatusBadRequest
	case is[query.NotFound](err):
		p.status = http.StatusNotFound
	case errors.Is(err, query.ErrRestored):
		p.status = http.StatusGone
	case errors.Is(err, query.ErrBusy) || errors.Is(err, feed.ErrBusy) || errors.Is(err, feed.ErrClosed):
	case query.TimedOut(err):
		p.status = http.StatusGatewayTimeout
		p.Message = fmt.Sprintf("the database took more than %s: narrow the range of blocks, or filter on a column that has an index", query.Timeout)
	case isBadValue(err):
		p.status, p.Message = http.StatusBadRequest, "a filter's value is not valid: "+refused.Message
	case refused != nil && refused.Code[:2] == "42" && refused.Code != undefinedTable: // a statement that it does not take
		source.Log.Warn("the database has refused a request's query", "error", store.Describe(err))
		p.status, p.Message = http.StatusInternalServerError, "the database has refused the query: see the indexer's log"
	default:
		source.Log.Debug("a request has failed", "error", store.Describe(err))
		p.Message = "the database is not available, or has no schema yet: see /v1/status"
	}
	return p
}

func writeError(source *Source, w http.ResponseWriter, err error) {
	p := explain(source, err)
	switch p.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(p.status)
	_ = json.NewEncoder(w).Encode(p) // it fails only if the client has gone
}
