// Package page serves the indexer's web page from files embedded in the binary.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"time"
)

//go:embed static
var embedded embed.FS

// policy lets the page load and call its own origin alone, and turns every use of a string as markup into an error.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// Handler serves the page at / and its files under /assets/. They hold no data, and so need no token.
func Handler() http.Handler {
	files := http.NewServeMux()
	files.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "index.html") })
	files.HandleFunc("GET /assets/{name...}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "assets/"+r.PathValue("name")) })
	return files
}

func serve(w http.ResponseWriter, r *http.Request, name string) {
	content, err := fs.ReadFile(embedded, "static/"+name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	// Asking each time keeps a browser from mixing the modules of two versions.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
