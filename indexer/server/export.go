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
	row(rows *query.Rows, i int)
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
		for i := range page.Len() {
			file.row(page.Rows, i)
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

func (f ndjsonFile) row(rows *query.Rows, i int) {
	_, _ = f.out.Write(rows.JSON(i, i+1))
	_ = f.out.WriteByte('\n')
}

func (f ndjsonFile) fail(p problem) {
	line, _ := json.Marshal(p) // it has only numbers and strings
	_, _ = f.out.Write(append([]byte("FAILED "), line...))
}

type csvFile struct {
	out    *bufio.Writer
	csv    *csv.Writer
	isText []bool
	cells  []string
}

func newCSVFile(out *bufio.Writer, r *query.Resource) *csvFile {
	f := &csvFile{out: out, csv: csv.NewWriter(out)} // which shares the buffer
	for _, column := range r.Columns {
		kind, isList := column.Kind()
		f.isText, f.cells = append(f.isText, kind == query.Text && !isList), append(f.cells, column.Name)
	}
	_ = f.csv.Write(f.cells)
	return f
}

func (f *csvFile) row(rows *query.Rows, i int) {
	for column := range f.cells {
		switch value := rows.Value(i, column); {
		case string(value) == "null":
			f.cells[column] = ""
		case f.isText[column]:
			f.cells[column] = inert(query.Plain(value))
		default:
			f.cells[column] = query.Plain(value)
		}
	}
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
