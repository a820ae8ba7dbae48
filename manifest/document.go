package manifest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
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
	var documents []document
	for decoder := yaml.NewDecoder(r); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w (the usual causes are uneven indentation, a tab, a no-break space, a code fence and missing quotes)", err)
		}
		objects, err := objectsIn(file, root.Content[0])
		if err != nil {
			return nil, err
		}
		documents = append(documents, objects...)
	}
}

// objectsIn unwraps the lists that kubectl get prints, and skips what is no object, such as an ABI in the same folder.
func objectsIn(file string, node *yaml.Node) ([]document, error) {
	if node.Kind != yaml.MappingNode {
		return nil, nil
	}
	var header struct {
		Kind  string    `yaml:"kind"`
		Items yaml.Node `yaml:"items"`
	}
	if err := node.Decode(&header); err != nil {
		return nil, err
	}
	switch header.Kind {
	case "List":
		var documents []document
		for _, item := range header.Items.Content {
			objects, err := objectsIn(file, item)
			if err != nil {
				return nil, err
			}
			documents = append(documents, objects...)
		}
		return documents, nil
	case v1alpha1.Kind, KindSecret, KindConfigMap:
		doc := document{file: file, node: node}
		err := node.Decode(&doc)
		return []document{doc}, err
	default:
		return []document{{Kind: header.Kind}}, nil
	}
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
