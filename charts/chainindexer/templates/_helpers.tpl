{{/* It leaves room for "-operator" in a Service's 63 characters. */}}
{{- define "chainindexer.fullname" -}}
{{- ternary .Release.Name (print .Release.Name "-" .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 54 | trimSuffix "-" }}
{{- end }}

{{- define "chainindexer.name" -}}
{{ include "chainindexer.fullname" . }}-operator
{{- end }}

{{- define "chainindexer.selector" -}}
app.kubernetes.io/name: chainindexer
app.kubernetes.io/component: operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "chainindexer.labels" -}}
{{ include "chainindexer.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimAll "-_." }}
{{- end }}

{{/* Takes the root and further labels, and gives those with the chart's own. */}}
{{- define "chainindexer.labelsWith" -}}
{{ merge (include "chainindexer.labels" (first .) | fromYaml) (last . | default dict) | toYaml }}
{{- end }}
