package manifest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on a file. A list of 100,000 addresses takes 5 MB and as many values.
const (
	maxFileBytes = 32 << 20
	maxValues    = 1_000_000
	maxDepth     = 256
	maxKeys      = 2048 // the YAML decoder compares each key of a mapping with every other
	maxProblems  = 20
)

func readBounded(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("it has more than %d MiB, which is the limit", maxFileBytes>>20)
	}
	return text, err
}

// ReadFile is os.ReadFile within the limit on size.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := readBounded(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// checkMarks bounds the values before they are parsed, since each takes a hundred times the two bytes that can spell it.
func checkMarks(text []byte) error {
	marks := 0
	for _, mark := range []byte(",:-?[{") {
		marks += bytes.Count(text, []byte{mark})
	}
	if marks > maxValues {
		return fmt.Errorf("it has more than %d of the marks , : - ? [ and {, which is the limit", maxValues)
	}
	return nil
}

// expansion measures a file's objects as they will be once their aliases are followed.
type expansion struct{ values, bytes int }

func (e *expansion) add(node *yaml.Node, depth int) error {
	e.values, e.bytes = e.values+1, e.bytes+len(node.Value)
	switch {
	case e.values > maxValues || e.bytes > maxFileBytes:
		return fmt.Errorf("with its aliases followed it has more than %d values or %d MiB, which are the limits", maxValues, maxFileBytes>>20)
	case depth > maxDepth:
		return fmt.Errorf("line %d: it nests more than %d deep, or an anchor contains itself", node.Line, maxDepth)
	case node.Kind == yaml.AliasNode:
		return e.add(node.Alias, depth+1)
	case node.Kind == yaml.MappingNode:
		if err := checkKeys(node); err != nil {
			return err
		}
	}
	for _, child := range node.Content {
		if err := e.add(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys stops at the first repeat, where the decoder would report every pair.
func checkKeys(mapping *yaml.Node) error {
	if len(mapping.Content) > 2*maxKeys {
		return fmt.Errorf("line %d: a mapping has more than %d keys, which is the limit", mapping.Line, maxKeys)
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if first, repeated := lines[key.Value]; repeated {
			name, _, _ := strings.Cut(key.Value, ":") // without a space after it, a key runs on into its value
			return fmt.Errorf("line %d: key %.80q already defined at line %d (between two objects goes a line ---)", key.Line, name, first)
		}
		lines[key.Value] = key.Line
	}
	return nil
}
