{{- if .Values.dashboard.enabled }}
{{- $labels := merge dict (.Values.dashboard.labels | default dict) (dict "grafana_dashboard" "1") }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "chainindexer.fullname" . }}-dashboard
  namespace: {{ .Values.dashboard.namespace | default .Release.Namespace | quote }}
  labels: {{- include "chainindexer.labelsWith" (list . $labels) | nindent 4 }}
  {{- with .Values.dashboard.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  chainindexer.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
