package server

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3gen"

	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/indexer/query"
)

type openAPI struct{ documents perCatalog[[]byte] }

func (o *openAPI) serve(source *Source, w http.ResponseWriter, r *http.Request) error {
	if err := parametersOf(r).done(); err != nil {
		return err
	}
	document, err := o.documents.get(source, r, func(catalog *query.Catalog) ([]byte, error) { return describe(source, catalog) })
	if err == nil {
		writeBody(w, document)
	}
	return err
}

func describe(source *Source, catalog *query.Catalog) ([]byte, error) {
	doc := &openapi3.T{
		OpenAPI: "3.0.3", Info: &openapi3.Info{Title: "chainindexer: " + source.Resource.Name, Version: "1"},
		Components: &openapi3.Components{Schemas: openapi3.Schemas{}},
	}
	if token(source) != "" {
		doc.Components.SecuritySchemes = openapi3.SecuritySchemes{"token": {Value: openapi3.NewSecurityScheme().WithType("http").WithScheme("bearer")}}
		doc.Security = openapi3.SecurityRequirements{{"token": {}}}
	}
	// These have capitals, which no view's name has.
	for name, value := range map[string]any{"Problem": problem{}, "Envelope": envelope{}, "Catalog": contents{}, "Activity": query.Activity{}, "Chains": chainList{}} {
		schema, err := openapi3gen.NewSchemaRefForValue(value, nil)
		if err != nil {
			return nil, err
		}
		doc.Components.Schemas[name] = schema.Value.NewRef()
	}
	add := func(path, id, about string, answer *openapi3.SchemaRef, parameters ...*openapi3.Parameter) openapi3.Content {
		content := openapi3.NewContentWithJSONSchemaRef(answer)
		operation := &openapi3.Operation{OperationID: id, Summary: about, Responses: openapi3.NewResponses(
			openapi3.WithName("200", openapi3.NewResponse().WithDescription(about).WithContent(content)),
			openapi3.WithName("default", openapi3.NewResponse().WithDescription("Why the request is refused.").WithJSONSchemaRef(component("Problem"))),
		)}
		for _, p := range parameters {
			operation.AddParameter(p)
		}
		doc.AddOperation(path, http.MethodGet, operation)
		return content
	}
	add("/v1/catalog", "Catalog", "What there is to read.", component("Catalog"))
	add("/v1/activity", "Activity", "Logs over time.", component("Activity"),
		parameter("event", "contract/event. Without it, all logs count.", openapi3.NewStringSchema()),
		parameter("buckets", "The most buckets.", countSchema(query.DefaultBuckets, query.MaxBuckets)),
		parameter("fromTime", timeHelp, openapi3.NewStringSchema()), parameter("toTime", timeHelp, openapi3.NewStringSchema()))
	add("/v1/signals/chains", "Chains", "Whether each chain of the group is Synced or Delayed.", component("Chains"))
	for _, r := range catalog.Resources {
		doc.Components.Schemas[r.Name] = rowSchema(r).NewRef()
		page := openapi3.NewObjectSchema()
		page.Properties = maps.Clone(doc.Components.Schemas["Envelope"].Value.Properties)
		page.WithProperty("items", &openapi3.Schema{Type: &openapi3.Types{"array"}, Items: component(r.Name)})
		page.Required = slices.Sorted(maps.Keys(page.Properties))
		for _, path := range r.Paths {
			_, variable, _ := strings.Cut(path, "{")
			variable, _, varies := strings.Cut(variable, "}")
			id, parameters := r.Name, listSchema(r, variable)
			if varies {
				id += "_By_" + variable
			}
			content := add(path, id, r.About, page.NewRef(), parameters...)
			content["text/csv"], content["application/x-ndjson"] = openapi3.NewMediaType(), openapi3.NewMediaType()
		}
	}
	return json.Marshal(doc)
}

func component(name string) *openapi3.SchemaRef {
	return openapi3.NewSchemaRef("#/components/schemas/"+name, nil)
}

const timeHelp = "RFC 3339, a date or Unix seconds. Included."

func parameter(name, help string, schema *openapi3.Schema) *openapi3.Parameter {
	return openapi3.NewQueryParameter(name).WithDescription(help).WithSchema(schema)
}

func countSchema(usual, most float64) *openapi3.Schema {
	return openapi3.NewIntegerSchema().WithMin(1).WithMax(most).WithDefault(usual)
}

func choiceSchema(options ...any) *openapi3.Schema {
	return openapi3.NewStringSchema().WithEnum(options...).WithDefault(options[0])
}

// listSchema returns the parameters of a list, one of whose columns may be in its path.
func listSchema(r *query.Resource, inPath string) []*openapi3.Parameter {
	all := []*openapi3.Parameter{
		parameter("limit", "The most rows in a page.", countSchema(query.DefaultLimit, query.MaxLimit)),
		parameter("order", "By "+strings.Join(r.Key, ", ")+".", choiceSchema("asc", "desc")),
		parameter("cursor", "`next` of the page before, whose filters and order must be sent again.", openapi3.NewStringSchema()),
		parameter("gaps", "What to do at blocks that are not stored yet.", choiceSchema("wait", "skip")),
		parameter("format", "csv and ndjson export all rows, and take no limit.", choiceSchema("json", "ndjson", "csv")),
	}
	if r.Block != "" {
		block := openapi3.NewInt64Schema().WithMin(0)
		all = append(all, parameter("fromBlock", "Included.", block), parameter("toBlock", "Included.", block))
	}
	if r.Time != "" {
		all = append(all, parameter("fromTime", timeHelp, openapi3.NewStringSchema()), parameter("toTime", timeHelp, openapi3.NewStringSchema()))
	}
	taken := map[string]bool{}
	for _, p := range all {
		taken[p.Name] = true
	}
	for _, column := range r.Filterable() {
		kind, isList := column.Kind()
		for _, operator := range column.Operators() {
			name, schema := column.Name+"."+operator, kindSchema(kind)
			if kind == query.JSON || kind == query.Time || isList && operator != "has" {
				schema = openapi3.NewStringSchema()
			}
			if operator == "eq" {
				if name = column.Name; name == inPath {
					all = append(all, openapi3.NewPathParameter(name).WithSchema(schema))
					continue
				}
			}
			if query.Repeatable(operator) {
				schema = openapi3.NewArraySchema().WithItems(schema)
			}
			if taken[name] {
				name = "args." + name
			}
			all, taken[name] = append(all, parameter(name, "", schema)), true
		}
	}
	return all
}

func rowSchema(r *query.Resource) *openapi3.Schema {
	row := openapi3.NewObjectSchema()
	for i, column := range r.Columns {
		kind, isList := column.Kind()
		schema := kindSchema(kind)
		switch {
		case isList:
			schema = openapi3.NewArraySchema().WithItems(schema)
		case kind == query.JSON && column.Shape != nil:
			schema = shapeSchema(column.Shape)
		}
		if schema.Nullable = !r.Required(i); column.Shape != nil {
			schema.Description = column.Shape.Type
		}
		row.WithProperty(column.Name, schema)
		row.Required = append(row.Required, column.Name)
	}
	return row
}

func shapeSchema(shape *decode.Shape) *openapi3.Schema {
	switch size := int64(len(shape.Components)); {
	case shape.Element != nil:
		return openapi3.NewArraySchema().WithItems(shapeSchema(shape.Element))
	case size == 0:
		return kindSchema(query.KindInTuple(shape))
	case !shape.Keyed:
		return openapi3.NewArraySchema().WithItems(openapi3.NewSchema()).WithMinItems(size).WithMaxItems(size)
	}
	tuple := openapi3.NewObjectSchema()
	for _, c := range shape.Components {
		tuple.WithProperty(c.Name, shapeSchema(c.Shape))
		tuple.Required = append(tuple.Required, c.Name)
	}
	return tuple
}

func kindSchema(kind query.Kind) *openapi3.Schema {
	switch kind {
	case query.Boolean:
		return openapi3.NewBoolSchema()
	case query.Int:
		return openapi3.NewInt32Schema()
	case query.Long:
		return openapi3.NewInt64Schema()
	case query.Float:
		return openapi3.NewFloat64Schema()
	case query.Decimal:
		return openapi3.NewStringSchema().WithPattern(`^-?\d+(\.\d+)?$`)
	case query.Bytes:
		return openapi3.NewStringSchema().WithPattern(`^0x([0-9a-fA-F]{2})*$`)
	case query.Time:
		return openapi3.NewDateTimeSchema()
	case query.Text:
		return openapi3.NewStringSchema()
	}
	return openapi3.NewSchema()
}
