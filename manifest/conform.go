package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// conform makes each scalar of a resource the type that the schema expects, so that YAML does not guess: left alone,
// it would read the address 0x00…a11ce as a number. It reports the fields that the schema does not know.
func conform(node *yaml.Node, root *schema.Structural) error {
	c := conformer{followed: map[alias]bool{}}
	c.visit(nil, node, root)
	return errors.Join(c.errs...)
}

type conformer struct {
	followed map[alias]bool
	errs     []error
}

type alias struct {
	target *yaml.Node
	path   string
}

var (
	// YAML would read these as octal.
	zeroPadded = regexp.MustCompile(`^0+([0-9]+)$`)
	// In much of the world 20.000 is twenty thousand, which would pass as twenty.
	dottedThousands = regexp.MustCompile(`^[1-9][0-9]{0,2}\.000$`)
)

func (c *conformer) visit(path *field.Path, node *yaml.Node, s *schema.Structural) {
	switch {
	case len(c.errs) >= maxProblems:
	case node.Kind == yaml.AliasNode:
		if a := (alias{node.Alias, path.String()}); !c.followed[a] {
			c.followed[a] = true
			c.visit(path, node.Alias, s)
		}
	case node.Tag == "!!null", s.XPreserveUnknownFields:
	case (s.Type == "integer" || s.XIntOrString) && node.Style == 0 && dottedThousands.MatchString(node.Value):
		c.errs = append(c.errs, fmt.Errorf("line %d: %s is %s; write a whole number without a dot", node.Line, path, node.Value))
	case node.Kind == yaml.ScalarNode:
		conformScalar(node, s)
	case s.Type == "string" && strings.HasSuffix(path.String(), ".abi.json"):
		c.asJSONText(path, node)
	case s.Type == "string":
		c.errs = append(c.errs, fmt.Errorf("line %d: %s must be one value, not a list or a mapping; put text with [, { or \": \" in quotes", node.Line, path))
	case node.Kind == yaml.SequenceNode && s.Items != nil:
		if v := s.ValueValidation; v != nil && v.MaxItems != nil && int64(len(node.Content)) > *v.MaxItems {
			// The schema's validator would go on to every item, and compares each fault with every other.
			c.errs = append(c.errs, fmt.Errorf("line %d: %s should have at most %d items", node.Line, path, *v.MaxItems))
			return
		}
		for i, item := range node.Content {
			c.visit(path.Index(i), item, s.Items)
		}
	case node.Kind == yaml.MappingNode && s.Type == "object":
		for pair := range slices.Chunk(node.Content, 2) {
			c.visitField(path, pair[0], pair[1], s)
		}
	}
}

func conformScalar(node *yaml.Node, s *schema.Structural) {
	var truth bool
	switch {
	case s.Type == "string":
		node.Tag = "!!str"
	case s.Type == "boolean" && node.Style == 0 && node.Decode(&truth) == nil: // kubectl takes yes and no
		node.Tag, node.Value = "!!bool", fmt.Sprint(truth)
	case node.Style == 0 && zeroPadded.MatchString(node.Value):
		node.Tag, node.Value = "!!int", zeroPadded.ReplaceAllString(node.Value, "$1")
	}
}

func (c *conformer) visitField(path *field.Path, key, value *yaml.Node, s *schema.Structural) {
	property, known := s.Properties[key.Value]
	switch {
	case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
		for _, merged := range value.Content {
			c.visit(path, merged, s)
		}
	case key.Tag == "!!merge":
		c.visit(path, value, s)
	case len(c.errs) >= maxProblems:
	case path == nil && (key.Value == "metadata" || key.Value == "status"):
	case known:
		c.visit(path.Child(key.Value), value, &property)
	case s.AdditionalProperties != nil:
		key.Tag = "!!str"
		c.visit(path.Key(key.Value), value, s.AdditionalProperties.Structural)
	default:
		// A key that lacks the space after its colon runs on into the value, which may be a secret.
		name, _, runOn := strings.Cut(key.Value, ":")
		hint := "the fields there are " + strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", ")
		if runOn {
			name, hint = name+":…", "put a space after the colon"
		}
		c.errs = append(c.errs, fmt.Errorf("line %d: unknown field %q; %s", key.Line, path.Child(name).String(), hint))
	}
}

// asJSONText takes an ABI that was pasted without quotes, and so parsed as part of the document.
func (c *conformer) asJSONText(path *field.Path, node *yaml.Node) {
	var abi any
	var text []byte
	err := node.Decode(&abi)
	if err == nil {
		text, err = json.Marshal(abi)
	}
	if err != nil {
		c.errs = append(c.errs, fmt.Errorf("line %d: %s is not JSON: %w", node.Line, path, err))
		return
	}
	*node = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: string(text)}
}
