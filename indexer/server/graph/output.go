package graph

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/go-faster/jx"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/chainindexer/chainindexer/indexer/query"
)

// field is a selected field, with fragments and directives applied.
type field struct {
	*ast.Field
	// key starts it in the answer, and source is its name in a row.
	key, source string
	// typename is set for __typename.
	typename string
	// place is where source is in a page's rows, counted from 1, once that is known.
	place     int
	arguments map[string]any
	fields    []field
}

func (s *schema) compile(operation *graphql.OperationContext, set ast.SelectionSet, typ string) (fields []field) {
	for _, collected := range graphql.CollectFields(operation, set, []string{typ}) {
		f := field{Field: collected.Field, key: `"` + collected.Alias + `":`, source: cmp.Or(s.renamed[typ+"."+collected.Name], collected.Name)}
		if f.Name == "__typename" {
			f.typename = `"` + typ + `"`
		}
		if len(f.Definition.Arguments) > 0 {
			f.arguments = f.ArgumentMap(operation.Variables)
		}
		if len(collected.Selections) > 0 {
			f.fields = s.compile(operation, collected.Selections, f.Definition.Type.Name())
		}
		fields = append(fields, f)
	}
	return fields
}

// resolver is an object whose fields are worked out when they are asked for.
type resolver func(*field) any

// row is one of a page's.
type row struct {
	page  *query.Page
	index int
}

func (r *row) value(f *field) []byte {
	if f.place == 0 {
		if f.place = r.page.Resource.Place(f.source) + 1; f.place == 0 {
			return nil
		}
	}
	return r.page.Value(r.index, f.place-1)
}

// output writes an answer, and keeps the first error.
type output struct {
	buf []byte
	err error
	// values is a stack of the fields of the JSON objects that are being written.
	values []jx.Raw
}

func (o *output) text(text string) { o.buf = append(o.buf, text...) }

func (o *output) object(fields []field, value func(i int)) {
	o.text("{")
	for i := 0; i < len(fields) && o.err == nil; i++ {
		if i > 0 {
			o.text(",")
		}
		if o.text(fields[i].key); fields[i].typename != "" {
			o.text(fields[i].typename)
		} else {
			value(i)
		}
		if len(o.buf) > maxAnswerBytes {
			o.err = errAnswerSize
		}
	}
	o.text("}")
}

// value writes a resolver, a row, JSON, a list of those, a value of introspection or a scalar.
func (o *output) value(value any, f *field) {
	switch v := value.(type) {
	case resolver:
		o.object(f.fields, func(i int) { o.value(v(&f.fields[i]), &f.fields[i]) })
		return
	case *row:
		o.object(f.fields, func(i int) { o.project(v.value(&f.fields[i]), &f.fields[i]) })
		return
	case []byte:
		o.project(v, f)
		return
	case string:
		w := jx.Writer{Buf: o.buf}
		w.Str(v)
		o.buf = w.Buf
		return
	}
	switch v := reflect.ValueOf(value); {
	case value == nil || v.Kind() == reflect.Pointer && v.IsNil():
		o.text("null")
	case v.Kind() == reflect.Slice:
		o.text("[")
		for i := range v.Len() {
			if i > 0 {
				o.text(",")
			}
			if item := v.Index(i); item.Kind() == reflect.Struct {
				o.value(item.Addr().Interface(), f)
			} else {
				o.value(item.Interface(), f)
			}
		}
		o.text("]")
	case v.Kind() == reflect.Pointer && v.Elem().Kind() == reflect.Struct:
		o.value(introspect(v), f)
	default:
		scalar, _ := json.Marshal(value) // a number, a boolean or a string
		o.buf = append(o.buf, scalar...)
	}
}

// introspect resolves the fields of one of gqlgen's introspection types by their names. Nothing here is deprecated.
func introspect(v reflect.Value) resolver {
	return func(f *field) any {
		name := strings.ToUpper(f.Name[:1]) + f.Name[1:]
		if typ, ok := v.Interface().(interface{ Kind() string }); ok && !kindHas(typ.Kind(), f.Name) {
			return nil
		}
		switch method := v.MethodByName(name); {
		case !method.IsValid():
			return v.Elem().FieldByName(name).Interface()
		case method.Type().NumIn() == 1:
			return method.Call([]reflect.Value{reflect.ValueOf(true)})[0].Interface()
		default:
			return method.Call(nil)[0].Interface()
		}
	}
}

// kindHas reports whether a field of __Type applies to a kind of type. The specification wants the others null.
func kindHas(kind, field string) bool {
	only, limited := map[string]string{
		"fields": "OBJECT", "interfaces": "OBJECT", "possibleTypes": "UNION", "enumValues": "ENUM",
		"inputFields": "INPUT_OBJECT", "isOneOf": "INPUT_OBJECT", "specifiedByURL": "SCALAR",
	}[field]
	return !limited || kind == only
}

var errReshaped = query.Invalidf("the rows do not have these fields, since the spec has been edited: ask again, on a new connection, when they are rebuilt")

// project writes the selected fields of a JSON value.
func (o *output) project(value []byte, f *field) {
	if value == nil {
		o.err = errReshaped
		return
	}
	if f.SelectionSet == nil || value[0] == 'n' {
		o.buf = append(o.buf, value...)
		return
	}
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	if d.ResetBytes(value); value[0] == '[' {
		separator := ""
		o.text("[")
		_ = d.Arr(func(d *jx.Decoder) error { // it is our own JSON
			o.text(separator)
			separator = ","
			o.project(next(d), f)
			return o.err
		})
		o.text("]")
		return
	}
	base := len(o.values)
	o.values = append(o.values, make([]jx.Raw, len(f.fields))...)
	_ = d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		member := next(d)
		for i := range f.fields {
			if f.fields[i].source == string(key) {
				o.values[base+i] = member
			}
		}
		return nil
	})
	o.object(f.fields, func(i int) { o.project(o.values[base+i], &f.fields[i]) })
	o.values = o.values[:base]
}

// next returns the next value, without the space before it.
func next(d *jx.Decoder) jx.Raw {
	d.Next()
	value, _ := d.Raw()
	return value
}
