package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/config/crd"
)

// admit does what the API server does on creation, by the same CustomResourceDefinition.
func admit(doc document) (*v1alpha1.ChainIndexer, error) {
	root, err := resourceSchema()
	if err != nil {
		return nil, fmt.Errorf("read the built-in schema: %w", err)
	}
	if err := errors.Join(checkHeader(doc), conform(doc.node, root)); err != nil {
		return nil, err
	}
	var fields struct {
		Spec any `json:"spec,omitempty" yaml:"spec"`
	}
	if err := doc.node.Decode(&fields); err != nil {
		return nil, err
	}
	object := map[string]any{"metadata": map[string]any{"name": doc.Metadata.Name}}
	if err := convert(fields, &object); err != nil {
		return nil, err
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(object, root)
	defaulting.Default(object, root)
	delete(object, "status")
	if err := check(object, root); err != nil {
		return nil, err
	}
	ci := &v1alpha1.ChainIndexer{
		TypeMeta: metav1.TypeMeta{APIVersion: doc.APIVersion, Kind: doc.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: doc.Metadata.Namespace, Labels: doc.Metadata.Labels, Annotations: doc.Metadata.Annotations,
		},
	}
	return ci, convert(object, ci)
}

// serverMetadata is what kubectl get prints besides the fields of a document's Metadata.
var serverMetadata = []string{
	"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "finalizers", "generateName",
	"generation", "managedFields", "ownerReferences", "resourceVersion", "selfLink", "uid",
}

func checkHeader(doc document) error {
	var errs []error
	if want := v1alpha1.GroupVersion.String(); doc.APIVersion != want {
		errs = append(errs, fmt.Errorf("apiVersion is %q, but must be %s", doc.APIVersion, want))
	}
	if len(validation.IsDNS1123Subdomain(doc.Metadata.Name)) > 0 {
		errs = append(errs, fmt.Errorf("metadata.name is %q, but must be lower-case letters and digits, with - or . between them", doc.Metadata.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(doc.Metadata.Rest)) {
		if !slices.Contains(serverMetadata, name) {
			errs = append(errs, fmt.Errorf("unknown field %q", "metadata."+name))
		}
	}
	return errors.Join(errs...)
}

// check runs the CEL rules last, since they rely on the types being right.
func check(object map[string]any, root *schema.Structural) error {
	var problems []string
	for _, err := range validate.NewSchemaValidator(root.ToKubeOpenAPI(), nil, "", strfmt.Default).Validate(object).Errors {
		problems = append(problems, strings.TrimPrefix(strings.Replace(err.Error(), " in body ", " ", 1), "."))
	}
	for _, err := range listtype.ValidateListSetsAndMaps(nil, root, object) {
		problems = append(problems, err.Error())
	}
	if len(problems) == 0 {
		problems = brokenRules(nil, object, root)
	}
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(problems)
	problems = slices.Compact(problems)
	return errors.New(strings.Join(problems[:min(len(problems), maxProblems)], "\n"))
}

var resourceSchema = sync.OnceValues(func() (*schema.Structural, error) {
	var parsed any
	if err := yaml.Unmarshal(crd.YAML, &parsed); err != nil {
		return nil, err
	}
	var definition apiextensionsv1.CustomResourceDefinition
	if err := convert(parsed, &definition); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	published := definition.Spec.Versions[0].Schema.OpenAPIV3Schema
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(published, &props, nil); err != nil {
		return nil, err
	}
	return schema.NewStructural(&props)
})

// convert goes through JSON, keeping integers as the int64 that Kubernetes' libraries expect.
func convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(text, to)
}
