{{- if .Values.prometheusRule.enabled }}
{{- $options := .Values.prometheusRule }}
{{- $unknown := $options.disabled }}
{{- $rules := list }}
{{- range .Files.Get "files/alerts.yaml" | fromYamlArray }}
{{- $unknown = without $unknown .alert }}
{{- if not (has .alert $options.disabled) }}
{{- $_ := set . "labels" (merge dict ($options.alertLabels | default dict) .labels) }}
{{- $_ = set .annotations "runbook_url" (print $options.runbookURL "#" (lower .alert)) }}
{{- $rules = append $rules . }}
{{- end }}
{{- end }}
{{- with $unknown }}{{ fail (print "prometheusRule.disabled: no such alert: " (join ", " .)) }}{{ end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "chainindexer.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "chainindexer.labelsWith" (list . $options.labels) | nindent 4 }}
spec:
  groups:
    - name: chainindexer
      rules: {{- toYaml $rules | nindent 8 }}
{{- end }}
