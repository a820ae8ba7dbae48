package server

import (
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// writeTimeout is how long a client may take to receive a page or a message.
const writeTimeout = time.Minute

// lists serves the resources of the catalog, as pages and as exports.
type lists struct{ exports chan struct{} }

func newLists() *lists { return &lists{exports: make(chan struct{}, maxExports)} }

func (l *lists) serve(source *Source, w http.ResponseWriter, r *http.Request) error {
	p := parametersOf(r)
	format := p.choice("format", "json", "ndjson", "csv")
	if format != "json" && p.rest.Has("limit") {
		return query.Invalidf("limit is for pages: an export has all rows that its filters select")
	}
	request := query.Request{
		Resource:   r.URL.Path,
		Limit:      p.count("limit", query.DefaultLimit, query.MaxLimit),
		Descending: p.choice("order", "asc", "desc") == "desc",
		SkipGaps:   p.choice("gaps", "wait", "skip") == "skip",
	}
	request.Cursor, _ = p.text("cursor")
	if request.Filter = query.Filter(p.rest); p.err != nil {
		return p.err
	}
	if format != "json" {
		return l.export(source, w, r, request, format)
	}
	page, err := source.DB.Page(r.Context(), request)
	if err != nil {
		return err
	}
	defer page.Release()
	if page.Waiting {
		w.Header().Set("Retry-After", "1")
	}
	body := bodies.Get().(*[]byte)
	defer bodies.Put(body)
	*body = appendPage((*body)[:0], page)
	writeBody(w, *body)
	return nil
}

var bodies = sync.Pool{New: func() any { return new([]byte) }}

// envelope is what a page has besides its items.
type envelope struct {
	Next    *string       `json:"next"`
	Whole   int64         `json:"wholeThrough"`
	Top     int64         `json:"indexedBlock"`
	Gap     *query.Blocks `json:"gap"`
	Waiting bool          `json:"waiting"`
}

func appendPage(body []byte, page *query.Page) []byte {
	body = append(append(body, `{"items":[`...), page.JSON(0, page.Len())...)
	e := envelope{Whole: page.Whole, Top: page.Top, Gap: page.Gap, Waiting: page.Waiting}
	if page.Next != "" {
		e.Next = &page.Next
	}
	rest, _ := json.Marshal(e) // it has only numbers and strings
	return append(append(append(body, "],"...), rest[1:]...), '\n')
}

func writeBody(w http.ResponseWriter, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	_, _ = w.Write(body) // it fails only if the client has gone
}

func serveActivity(source *Source, w http.ResponseWriter, r *http.Request) error {
	p := parametersOf(r)
	from, to, buckets := p.time("fromTime"), p.time("toTime"), p.count("buckets", query.DefaultBuckets, query.MaxBuckets)
	event, narrowed := p.text("event")
	if err := p.done(); err != nil {
		return err
	}
	var view *query.Relation
	if narrowed {
		catalog, err := source.DB.Catalog(r.Context())
		if err != nil {
			return err
		}
		resource, _, err := catalog.Find("/v1/events/" + event)
		if err != nil {
			return query.Invalidf("event: there is no %.200q: write contract/event, as /v1/catalog lists them", event)
		}
		view = resource.Relation
	}
	activity, err := source.DB.Activity(r.Context(), view, from, to, buckets)
	if err != nil {
		return err
	}
	return writeJSON(w, activity)
}
