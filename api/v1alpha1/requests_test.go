package v1alpha1

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func annotated(annotations ...string) *ChainIndexer {
	ci := &ChainIndexer{}
	ci.Annotations = map[string]string{}
	for _, annotation := range annotations {
		name, value, _ := strings.Cut(annotation, "=")
		ci.Annotations[AnnotationPrefix+name] = value
	}
	return ci
}

func TestRequests(t *testing.T) {
	for annotation, want := range map[string]Request{
		"verify=":           {},
		"verify=@again":     {},
		"verify=7":          {From: 7, To: new(uint64(7))},
		"verify=7-":         {From: 7},
		"verify=7-9@a@b":    {From: 7, To: new(uint64(9))},
		"rewind=0":          {To: new(uint64(0))},
		"rebuild=my-token":  {Name: "my-token"},
		"drop= old @monday": {Name: "old"},
		"reprobe=":          {},
		"reprobe=main@2":    {Name: "main"},
	} {
		want.Key = AnnotationPrefix + annotation
		want.Kind, _, _ = strings.Cut(annotation, "=")
		got, err := annotated(annotation, "reconcile=now").Requests()
		require.NoError(t, err)
		assert.Equal(t, []Request{want}, got)
	}
}

func TestMalformedRequestLeavesTheOthers(t *testing.T) {
	for _, annotation := range []string{
		"verify=9-7", "verify=-7", "verify=all", "verify=1-2-3", "rewind=", "rewind=-1", "rewind=0x10", "rewind=9223372036854775808", "drop=", "rebuild=@1",
	} {
		got, err := annotated(annotation, "reprobe=").Requests()
		assert.ErrorContains(t, err, AnnotationPrefix+annotation+": the value must be")
		assert.Len(t, got, 1, annotation)
	}
}
