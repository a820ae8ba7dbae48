package server

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-faster/jx"

	"github.com/chainindexer/chainindexer/indexer/query"
)

const (
	maxExports = 4
	// exportRows is how many rows an export reads at once.
	exportRows = 5000
)

var errExports = refusal{http.StatusTooManyRequests, fmt.Sprintf("%d exports are running, which is the limit: try again", maxExports)}

// gapError refuses an export that would lack rows.
type gapError struct{ query.Blocks }

func (g gapError) Error() string {
	return fmt.Sprintf("blocks %d to %d are not stored and checked yet: try again later, narrow the range, or ask for what there is with gaps=skip", g.From, g.To)
}

// format writes an export's rows. The writer beneath it keeps the first error.
type format interface {
	row(object []byte)
	// fail ends the file with something that no reader takes for a row.
	fail(problem)
}

// export streams all pages. Once it has begun, a failure breaks off the response.
func (l *lists) export(source *Source, w http.ResponseWriter, r *http.Request, request query.Request, extension string) error {
	select {
	case l.exports <- struct{}{}:
		defer func() { <-l.exports }()
	default:
		return errExports
	}
	request.Limit = exportRows
	next := func() (*query.Page, error) {
		page, err := source.DB.Page(r.Context(), request)
		if err == nil && page.Gap != nil && !request.SkipGaps {
			return nil, gapError{*page.Gap}
		}
		return page, err
	}
	page, err := next()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s.%s"`, page.Resource.Name, extension))
	w.Header().Set("Whole-Through", strconv.FormatInt(page.Whole, 10))
	out, control := bufio.NewWriterSize(w, 64<<10), http.NewResponseController(w)
	var file format = ndjsonFile{out}
	if w.Header().Set("Content-Type", "application/x-ndjson"); extension == "csv" {
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		file = newCSVFile(out, page.Resource)
	}
	for r.Method != http.MethodHead {
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
		for _, row := range page.Rows {
			file.row(row)
		}
		page.Release()
		if out.Flush() != nil {
			panic(http.ErrAbortHandler)
		}
		if request.Cursor = page.Next; page.Next == "" {
			break
		}
		if page, err = next(); err != nil {
			file.fail(explain(source, err))
			_, _ = out.Flush(), control.Flush()
			panic(http.ErrAbortHandler)
		}
	}
	return nil
}

type ndjsonFile struct{ out *bufio.Writer }

func (f ndjsonFile) row(object []byte) {
	_, _ = f.out.Write(object)
	_ = f.out.WriteByte('\n')
}

func (f ndjsonFile) fail(p problem) {
	line, _ := json.Marshal(p) // it has only numbers and strings
	_, _ = f.out.Write(append([]byte("FAILED "), line...))
}

type csvFile struct {
	out     *bufio.Writer
	csv     *csv.Writer
	decoder jx.Decoder
	isText  []bool
	cells   []string
}

func newCSVFile(out *bufio.Writer, r *query.Resource) *csvFile {
	f := &csvFile{out: out, csv: csv.NewWriter(out)} // which shares the buffer
	for _, column := range r.Columns {
		kind, _ := column.Kind()
		f.isText, f.cells = append(f.isText, kind == query.Text), append(f.cells, column.Name)
	}
	_ = f.csv.Write(f.cells)
	return f
}

func (f *csvFile) row(object []byte) {
	f.cells = f.cells[:0]
	f.decoder.ResetBytes(object)
	_ = f.decoder.ObjBytes(func(d *jx.Decoder, _ []byte) (err error) { // the row is our own JSON
		var cell string
		switch d.Next() {
		case jx.Null:
			err = d.Null()
		case jx.String:
			if cell, err = d.Str(); f.isText[len(f.cells)] {
				cell = inert(cell)
			}
		default:
			var value jx.Raw
			value, err = d.Raw()
			cell = string(value)
		}
		f.cells = append(f.cells, cell)
		return err
	})
	_ = f.csv.Write(f.cells)
}

// inert puts an apostrophe before text that a spreadsheet may take for a formula, a number or a date, and before text
// that starts with one, so that taking a leading apostrophe away always gives the text back.
func inert(text string) string {
	if text == "" || strings.IndexFunc(text, unicode.IsLetter) == 0 {
		return text
	}
	return "'" + text
}

func (f *csvFile) fail(p problem) {
	_, _ = f.out.WriteString(`"FAILED: ` + strings.ReplaceAll(p.Message, `"`, "'"))
}
