package manifest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// document is one Kubernetes object in a file.
type document struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Metadata   struct {
		Name        string            `yaml:"name"`
		Namespace   string            `yaml:"namespace"`
		Labels      map[string]string `yaml:"labels"`
		Annotations map[string]string `yaml:"annotations"`
		Rest        map[string]any    `yaml:",inline"`
	} `yaml:"metadata"`

	file string
	node *yaml.Node
}

func parse(file string, r io.Reader) ([]document, error) {
	text, err := readBounded(r)
	if err == nil {
		err = checkMarks(text)
	}
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n")) // files that were joined keep their byte order marks
	var documents []document
	var size expansion
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w (the usual causes are uneven indentation, a tab, a no-break space, a code fence and missing quotes)", err)
		}
		objects, err := objectsIn(file, root.Content[0], &size)
		if err != nil {
			return nil, err
		}
		documents = append(documents, objects...)
	}
}

// objectsIn unwraps the lists that kubectl get prints, and skips what is no object, such as an ABI in the same folder.
func objectsIn(file string, node *yaml.Node, size *expansion) ([]document, error) {
	if node.Kind != yaml.MappingNode {
		return nil, nil
	}
	kind := valueOf(node, "kind").Value
	if err := checkKeys(node); err != nil && kind != "" {
		return nil, err
	}
	switch kind {
	case "List":
		var documents []document
		for _, item := range valueOf(node, "items").Content {
			objects, err := objectsIn(file, item, size)
			if err != nil {
				return nil, err
			}
			documents = append(documents, objects...)
		}
		return documents, nil
	case v1alpha1.Kind, KindSecret, KindConfigMap:
		if err := size.add(node, 0); err != nil {
			return nil, err
		}
		doc := document{file: file, node: node}
		err := node.Decode(&doc)
		return []document{doc}, err
	default:
		return []document{{Kind: kind}}, nil
	}
}

// valueOf finds a key's value without decoding the mapping, whose size is not yet checked.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return &yaml.Node{}
}

// data returns the values of a Secret or a ConfigMap.
func (d document) data() (map[string][]byte, error) {
	var fields struct {
		Data       map[string]string `yaml:"data"`
		StringData map[string]string `yaml:"stringData"`
		BinaryData map[string]string `yaml:"binaryData"`
	}
	if err := d.node.Decode(&fields); err != nil {
		// The decoder's own message would quote the value.
		return nil, fmt.Errorf("its data at %s line %d must map each key, once, to text", d.file, d.node.Line)
	}
	encoded, plain, plainField := fields.BinaryData, fields.Data, "data"
	if d.Kind == KindSecret {
		encoded, plain, plainField = fields.Data, fields.StringData, "stringData"
	}
	data := map[string][]byte{}
	for key, text := range encoded {
		value, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			return nil, fmt.Errorf("key %q in %s is not base64; plain text goes under %s", key, d.file, plainField)
		}
		data[key] = value
	}
	for key, text := range plain {
		data[key] = []byte(text)
	}
	return data, nil
}
