// Package migrations holds the numbered steps that build an indexer's schema.
package migrations

import "embed"

// Files are templates for tern, which get the schema's quoted name as .schema.
//
//go:embed *.sql
var Files embed.FS
