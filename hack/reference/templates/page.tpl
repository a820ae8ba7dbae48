{{- define "gvList" -}}
<!-- Written by make generate from the comments in api/v1alpha1. Do not edit. -->
# Reference

Every field of a [ChainIndexer](#chainindexer), as `kubectl explain chainindexer` describes it.
[The resource](resource.md) has examples, and what no single field says.
{{ range . }}{{ range .SortedTypes }}{{ if markdownShouldRenderType . }}{{ template "type" . }}{{ end }}{{ end }}{{ end }}
{{- end -}}

{{- define "text" }}{{ . | trim | replace "\n" " " | replace "|" "\\|" | replace "<" "&lt;" }}{{ end -}}

{{- /* A large bound comes as 1e+06. */ -}}
{{- define "rule" -}}
{{ if regexMatch `^M\w+: [\d.]+e\+\d+$` . }}{{ splitList " " . | first }} {{ splitList " " . | last | float64 | int64 }}{{ else }}{{ template "text" . }}{{ end }}
{{- end -}}

{{- define "type" }}
## {{ .Name }}

{{ template "text" .Doc }}
{{- with .SortedReferences }} Used in {{ range $i, $user := . }}{{ if $i }}, {{ end }}{{ markdownRenderTypeLink $user }}{{ end }}.{{ end }}
{{ range index .Markers "kubebuilder:validation:XValidation" }}
- Rule: {{ template "text" .Message }}.
{{- end }}
{{- if index .Markers "kubebuilder:validation:XValidation" }}
{{ end }}
{{- if .Members }}
| Field | Type | Meaning | Allowed |
|---|---|---|---|
{{- range .Members }}
| `{{ .Name }}` | {{ markdownRenderType .Type }} | {{ template "text" .Doc }}
{{- if and .Default (ne .Default "{  }") }} Default: `{{ .Default }}`.{{ end }} | {{ range $i, $rule := .Validation }}{{ if $i }}; {{ end }}{{ template "rule" $rule }}{{ end }} |
{{- end }}
{{ end }}
{{- end -}}
