// Package manifest reads a ChainIndexer from files as the API server would admit it, and fills in what it refers to.
package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// ConfigMapFolder is where a folder given to Load may keep ConfigMaps as plain files: configmaps/NAME/KEY.
const ConfigMapFolder = "configmaps"

// An Option edits the resource before it is resolved.
type Option func(*v1alpha1.ChainIndexer)

// WithDatabaseURL stands in for the spec's connection, whose Secrets then need not exist. An empty url does nothing.
func WithDatabaseURL(url string) Option {
	return func(ci *v1alpha1.ChainIndexer) {
		if url == "" {
			return
		}
		db := &v1alpha1.Database{URL: url}
		if old := ci.Spec.Database; old != nil {
			db.Schema, db.Readers = old.Schema, old.Readers
		}
		ci.Spec.Database = db
	}
}

// Load returns the one ChainIndexer in paths: defaulted, validated and resolved against the Secrets and ConfigMaps
// beside it. A path is a file, a folder, or "-" for stdin. The namespace is "default" unless the manifest names one.
func Load(paths []string, stdin io.Reader, options ...Option) (*v1alpha1.ChainIndexer, error) {
	var in input
	for _, path := range paths {
		if err := in.readPath(path, stdin); err != nil {
			return nil, err
		}
	}
	doc, err := in.indexer()
	if err != nil {
		return nil, err
	}
	ci, err := admit(doc)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", doc.file, err)
	}
	for _, option := range options {
		option(ci)
	}
	if err := Resolve(context.Background(), ci, in.lookup(ci.Namespace)); err != nil {
		return nil, fmt.Errorf("%s: %w", doc.file, err)
	}
	if ci.Namespace == "" {
		ci.Namespace = metav1.NamespaceDefault
	}
	return ci, nil
}

// input is everything that the paths hold.
type input struct {
	documents []document
	folders   []string
}

func (in *input) readPath(path string, stdin io.Reader) error {
	if path == "-" {
		return in.read("standard input", stdin)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return in.readFile(path)
	}
	in.folders = append(in.folders, path)
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if strings.HasPrefix(name, ".") || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			continue
		}
		if err := in.readFile(filepath.Join(path, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (in *input) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return in.read(path, file)
}

func (in *input) read(name string, r io.Reader) error {
	documents, err := parse(name, r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	in.documents = append(in.documents, documents...)
	return nil
}

func (in *input) indexer() (document, error) {
	var found []document
	var kinds []string
	for _, doc := range in.documents {
		if doc.Kind == v1alpha1.Kind {
			found = append(found, doc)
		}
		if len(kinds) < maxProblems {
			kinds = append(kinds, doc.Kind)
		}
	}
	switch len(found) {
	case 0:
		return document{}, fmt.Errorf("no document has kind: %s; the kinds found are %q", v1alpha1.Kind, kinds)
	case 1:
		return found[0], nil
	default:
		return document{}, fmt.Errorf("one process runs one %s, but found %q in %s and %q in %s", v1alpha1.Kind,
			found[0].Metadata.Name, found[0].file, found[1].Metadata.Name, found[1].file)
	}
}

// lookup prefers later documents, as applying them in order would.
func (in *input) lookup(namespace string) Lookup {
	return func(_ context.Context, object Object) (map[string][]byte, error) {
		for _, doc := range slices.Backward(in.documents) {
			elsewhere := namespace != "" && doc.Metadata.Namespace != "" && doc.Metadata.Namespace != namespace
			if doc.Kind == object.Kind && doc.Metadata.Name == object.Name && !elsewhere {
				return doc.data()
			}
		}
		if object.Kind == KindConfigMap {
			for _, folder := range in.folders {
				data, err := readKeys(filepath.Join(folder, ConfigMapFolder, object.Name))
				if !errors.Is(err, fs.ErrNotExist) {
					return data, err
				}
			}
		}
		return nil, fmt.Errorf("%w; add it to the manifest, or pass its file with another -f", ErrNotFound)
	}
}

func readKeys(folder string) (map[string][]byte, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{}
	for _, entry := range entries {
		// No key starts with two dots, but the kubelet's own entries do.
		if entry.IsDir() || strings.HasPrefix(entry.Name(), "..") {
			continue
		}
		if data[entry.Name()], err = ReadFile(filepath.Join(folder, entry.Name())); err != nil {
			return nil, err
		}
	}
	return data, nil
}
