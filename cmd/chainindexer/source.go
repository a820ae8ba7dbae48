package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/manifest"
)

// source says which resource is meant, and where its database is.
type source struct {
	Files       []string `name:"file" short:"f" required:"" sep:"none" placeholder:"FILE" help:"Manifest, folder or - for standard input. Repeat it for Secrets and ConfigMaps."`
	DatabaseURL string   `env:"DATABASE_URL" placeholder:"URL" help:"Stands in for the spec's connection."`
	DataDir     string   `placeholder:"DIR" help:"Folder of the local PostgreSQL that is used when no database is given. Default: ~/.local/share/chainindexer/NAME."`
}

func (s *source) load() (*v1alpha1.ChainIndexer, error) {
	return manifest.Load(s.Files, os.Stdin, manifest.WithDatabaseURL(s.DatabaseURL))
}

func hasDatabase(ci *v1alpha1.ChainIndexer) bool {
	return ci.Spec.Database != nil && ci.Spec.Database.URL != ""
}

// urlFile is where the URL of the local PostgreSQL is kept, for users and for the other commands.
func (s *source) urlFile(ci *v1alpha1.ChainIndexer) (string, error) {
	if s.DataDir != "" {
		return filepath.Join(s.DataDir, "url"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "chainindexer", ci.Name, "url"), err
}

// loadWithDatabase is load, and falls back on the local PostgreSQL that `run` has started.
func (s *source) loadWithDatabase() (*v1alpha1.ChainIndexer, error) {
	ci, err := s.load()
	if err != nil || hasDatabase(ci) {
		return ci, err
	}
	file, err := s.urlFile(ci)
	if err != nil {
		return nil, err
	}
	url, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("no database was given (--database-url, DATABASE_URL or spec.database), and `run` has started none: %w", err)
	}
	manifest.WithDatabaseURL(strings.TrimSpace(string(url)))(ci)
	return ci, nil
}
